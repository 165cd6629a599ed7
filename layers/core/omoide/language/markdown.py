"""Reading an answer's Markdown, with markdown-it-py. The page and speech both start from its tokens."""

import re
from functools import cache
from typing import TYPE_CHECKING

from omoide.language.formulas import MAX_FORMULA

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.rules_block import StateBlock
    from markdown_it.rules_inline import StateInline
    from markdown_it.token import Token

# Only ASCII, since Japanese follows a URL with no space; and not the punctuation that ends its sentence.
_URL_CHARACTER = "[0-9A-Za-z_/#%&=+@~$-]"
_URL_WORD = "(?<=[/=#])[一-鿿ァ-ヺー]++"  # as in /wiki/東京; hiragana would be the sentence going on
URL_REST = rf"(?:[.,;:!?']*+(?:{_URL_CHARACTER}|{_URL_WORD}|\((?:{_URL_CHARACTER}|[.,])*+\)))++"

# CommonMark misreads two things that models often write. Unicode keeps these characters for a program's
# own use, and the parser takes them for letters.
_TIMES, _PADDING = "\ufdd0", "\ufdd1"
_AS_WRITTEN = str.maketrans({_TIMES: "*", _PADDING: None})
# "2*3 and 4*5" would lose both of its signs to emphasis.
_MULTIPLICATION = re.compile(r"(?<=[0-9A-Za-z)])\*(?=[0-9A-Za-z(])|(?<=[0-9])\*\*(?=[0-9])")
# In **「これ」**です, a mark between punctuation and a letter would not close.
_BESIDE_JAPANESE_PUNCTUATION = re.compile(r"(?<=\*)(?=[「『（【“])|(?<=[」』）】”。、！？：％%])(?=\*+\w)")

# A formula is short, and holds no second opening mark, so that no text is read more than a few times.
_IN_BRACKETS = r"(?:[^\\]|\\[^()\[\]])++"
_BLOCK_FORMULA = re.compile(rf"(?:\\\[({_IN_BRACKETS})\\\]|\$\$((?:[^\\$]|\\.)++)\$\$)[ \t]*+\Z", re.DOTALL)
_HAS_A_SIGN = r"(?=[^\\=^_$]*+(?:[=^_]|\\[A-Za-z]))"  # unlike \[1\], or a restaurant's "$$ to $$$"
_INLINE_FORMULA = rf"""(?x)
    \\\( (?P<inline> {_IN_BRACKETS} ) \\\)
    | \\\[ {_HAS_A_SIGN} (?P<block> {_IN_BRACKETS} ) \\\]
    | \$\$ {_HAS_A_SIGN} (?P<block_in_dollars> [^$`]++ ) \$\$
    # As in Pandoc, dollars hug a formula, and no digit follows. Nor is a price with words after it one.
    | (?<![0-9A-Za-z$]) \$ (?! [\s),.;:/*] | [0-9][^$\\]*? (?:\s[A-Za-z]{{2}}|[^\0-\x7f]) )
      (?P<in_dollars> [^$`\n]++ ) (?<![\s(/*]) \$ (?![0-9A-Za-z$])
"""


def tokens(text: str) -> list["Token"]:
    """Return the text's tokens in reading order, those within a line among those of its block.

    A formula's token has the type "formula", and the markup "block" if it stands on a line of its own.
    """
    text = _MULTIPLICATION.sub(lambda signs: _TIMES * len(signs[0]), text)
    found: list[Token] = []
    for token in _parser().parse(_BESIDE_JAPANESE_PUNCTUATION.sub(_PADDING, text)):
        found += (token.children or []) if token.type == "inline" else [token]
    for token in found:
        token.content = token.content.translate(_AS_WRITTEN)
    return found


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt  # here, so that the cold start of a plain answer does not pay for it

    # This preset has tables and strikethrough, and HTML stays text. Each level of nesting costs a pass.
    parser = MarkdownIt("js-default", {"tasklists": True, "maxNesting": 24})
    parser.block.ruler.before(
        "table", "formula", _block_formula, {"alt": ["paragraph", "blockquote", "list"]}
    )
    parser.inline.ruler.before("escape", "formula", _inline_formula)
    normalize_link = parser.normalizeLink
    parser.normalizeLink = lambda url: normalize_link(url.translate(_AS_WRITTEN))  # type: ignore[method-assign]
    return parser


def _block_formula(state: "StateBlock", first: int, end: int, silent: bool) -> bool:
    """Take a formula whose lines Markdown would read as a list or a heading, as it would "- b" or "="."""
    if state.is_code_block(first) or not _line(state, first).startswith(("\\[", "$$")):
        return False
    text = ""
    for last in range(first, end):
        line = _line(state, last)
        text += f"\n{line}" if text else line
        has_mark = re.search(r"(?<!\\)\\[\[\]]|\$\$", line if last > first else line[2:])
        if has_mark or not line or len(text) > MAX_FORMULA:
            break
    if not (found := _BLOCK_FORMULA.match(text)) or len(text) > MAX_FORMULA:
        return False
    if not silent:
        token = state.push("formula", "math", 0)
        token.content, token.markup, token.map = found[1] or found[2], "block", [first, last + 1]
        state.line = last + 1
    return True


def _line(state: "StateBlock", number: int) -> str:
    return state.src[state.bMarks[number] + state.tShift[number] : state.eMarks[number]]


def _inline_formula(state: "StateInline", silent: bool) -> bool:
    if state.src[state.pos] not in "\\$":
        return False
    found = re.compile(_INLINE_FORMULA).match(
        state.src, state.pos, min(state.posMax, state.pos + MAX_FORMULA)
    )
    if not (found and found.lastgroup):
        return False
    if not silent:
        token = state.push("formula", "math", 0)
        token.content, token.markup = found[found.lastgroup], "block" if "block" in found.lastgroup else ""
    state.pos = found.end()
    return True
