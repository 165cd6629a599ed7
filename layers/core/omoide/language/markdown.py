"""Reading an answer's Markdown, with markdown-it-py. The page and speech both start from its tokens."""

import re
from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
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


def tokens(text: str) -> list["Token"]:
    """Return the text's tokens in reading order, those within a line among those of its block."""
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
    normalize_link = parser.normalizeLink
    parser.normalizeLink = lambda url: normalize_link(url.translate(_AS_WRITTEN))  # type: ignore[method-assign]
    return parser
