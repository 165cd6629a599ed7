"""Masking strings in the known shape of a credential: an API key, a token, a private key."""

import re
import string

MASK = "[credential]"
_BLANK = "\x1a"  # ASCII's "substitute". One byte, as is every character of a credential.

_KEY = r"[\w-]"
_BY_PREFIX = [
    rf"sk-(?=[\w-]{{0,200}}[A-Z0-9]){_KEY}{{20,}}",  # OpenAI, Anthropic and those like them
    r"(?:gsk|hf|r8|npm|gh[pousr]|whsec)_[A-Za-z0-9]{30,}",  # Groq, Hugging Face, GitHub and others
    r"github_pat_\w{30,}",
    r"[sr]k_(?:live|test)_\w{16,}",  # Stripe
    rf"(?:glpat|xox[abeprs]|xapp|xai|pplx|pypi|GOCSPX)-(?=[\w-]{{0,200}}[A-Z0-9]){_KEY}{{20,}}",
    r"(?:AKIA|ASIA)[A-Z0-9]{16}",  # AWS
    rf"AIza{_KEY}{{30,}}|ya29\.{_KEY}{{30,}}",  # Google
    rf"SG\.{_KEY}{{16,}}\.{_KEY}{{16,}}",  # SendGrid
    rf"eyJ{_KEY}{{8,}}\.eyJ{_KEY}{{8,}}\.{_KEY}*",  # a JSON Web Token
    r"[a-z]{2,8}_[0-9a-f]{8,32}_[0-9a-f]{48}",  # omoide's own
]
# Keys of no known shape are told by what stands before them, which is kept.
_BY_LABEL = [
    r"(?i:bearer +)(?=[a-zA-Z._~+/-]{0,200}\d)(?P<bearer>[\w.~+/-]{20,}=*)",
    r"""(?i:(?:api|access|secret)[_ -]?key|secret|token)["']? ?[:=] ?["']?"""
    r"(?=[a-zA-Z_+/-]{0,200}\d)(?P<assigned>[\w+/-]{20,}=*)",
    r"://[\w.%-]{0,64}:(?P<in_url>[\w.%~!$&*+=-]{1,200})(?=@)",
]
_PRIVATE_KEY = (
    r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----"
    r"(?:(?:(?!-----)[\s!-~])*+-----END [A-Z ]{0,40}-----|(?:\s*[\w+/=]{16,})*)"  # whole, or cut short
)
_IN_A_KEY = (string.ascii_letters + string.digits + "_.~+/-").encode()
_AS_X = bytes.maketrans(_IN_A_KEY, b"x" * len(_IN_A_KEY))
_SHORTEST_KEY = b"x" * 20
_CREDENTIAL = "|".join([rf"(?<![\w-])(?:{'|'.join(_BY_PREFIX)})", *_BY_LABEL, _PRIVATE_KEY])


def masked(text: str) -> str:
    """Return the text with MASK in place of each credential, and of what is left of a blanked one."""
    text = blanked(text)
    return re.sub(f"{_BLANK}+", MASK, text) if _BLANK in text else text


def blanked(text: str) -> str:
    """Return the text with its credentials overwritten, and as long as it was.

    Cut a part out of this and then mask it: a credential that is cut in two no longer has its shape.
    """
    if not _may_hold_one(text):
        return text
    return re.sub(_CREDENTIAL, _overwritten, text, flags=re.ASCII)


def _may_hold_one(text: str) -> bool:
    """Say whether the text is worth searching. Most are not, and this takes far less time."""
    has_a_long_run = _SHORTEST_KEY in text.encode("ascii", "replace").translate(_AS_X)
    return has_a_long_run or "://" in text or "-----BEGIN" in text


def _overwritten(found: re.Match[str]) -> str:
    secret = found[found.lastgroup or 0]
    return found[0].removesuffix(secret) + _BLANK * len(secret)
