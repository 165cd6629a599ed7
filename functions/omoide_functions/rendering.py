"""An answer's Markdown as elements for the page to draw. Text stays text, so no HTML is ever parsed."""

import re
from collections.abc import Iterator
from itertools import groupby
from typing import TYPE_CHECKING, Any

from omoide.language.formulas import Node, mathml
from omoide.language.markdown import URL_REST, tokens

if TYPE_CHECKING:
    from markdown_it.token import Token

Element = list[Any]  # a tag, its attributes, and then its children: texts and elements
_BARE_URL = re.compile(rf"(https?://{URL_REST})")
_SAFE_URL = re.compile(r"(?:https?://|mailto:).{1,2000}", re.IGNORECASE)
_MAX_DEPTH = 60  # emphasis can nest without end, and JSON cannot
_CLOSERS = {"**": "**", "`": "`", "](": ")"}
_MOST_UNRENDERED = 0.02  # of the open block: rendering a long one at every piece would take quadratic time
_MOST_COLOURED, _LONGEST_COLOURED_LINE = 20_000, 500  # characters; a lexer's patterns slow down on more
# The classes that the style sheet colours, by how the name of Pygments's kind of token begins.
_COLOURS = {
    **dict.fromkeys(("Keyword", "Operator.Word", "Name.Tag", "Generic.Deleted"), "keyword"),
    **dict.fromkeys(("Literal.String", "Generic.Inserted"), "string"),
    **dict.fromkeys(("Name.Function", "Name.Class", "Name.Builtin", "Name.Attribute"), "name"),
    "Literal": "constant",
    "Comment": "comment",
}


def render(markdown: str) -> list[Element]:
    """Return an element for each block. An image becomes a link, so that nothing is fetched."""
    return [_coloured(block) for _, block in _blocks(markdown)]


def with_rendering(messages: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Return the messages, with `rendered` added to each answer."""
    return [m | {"rendered": render(m["content"])} if m["role"] == "assistant" else m for m in messages]


class LiveRendering:
    """Renders an answer while it arrives. Only its last blocks can change, so only they are read again."""

    def __init__(self) -> None:
        self._finished_blocks = 0
        self._open_text = ""
        self._unrendered = 0
        self._last_but_one: tuple[Element, Element] = [], []  # plain, and coloured

    def add(self, piece: str) -> dict[str, Any]:
        """Return `rendered`, which replaces the blocks after the first `keep`; or nothing for now."""
        self._open_text += piece
        self._unrendered += len(piece)
        if self._unrendered < _MOST_UNRENDERED * len(self._open_text):
            return {}
        blocks = _blocks_with_marks_closed(self._open_text)
        update = {
            "keep": self._finished_blocks,
            "rendered": self._with_colours([block for _, block in blocks]),
        }
        self._unrendered = 0
        if finished := blocks[:-2]:  # "2" can still become the next item of the list before it
            first_open_line, _ = blocks[-2]
            self._finished_blocks += len(finished)
            self._open_text = re.split(r"\r\n?|\n", self._open_text, maxsplit=first_open_line)[-1]
        return update

    def _with_colours(self, blocks: list[Element]) -> list[Element]:
        """Colour each block once, when the next has begun."""
        if len(blocks) < 2:
            return blocks
        *earlier, last_but_one, last = blocks
        if self._last_but_one[0] != last_but_one:
            self._last_but_one = last_but_one, _coloured(last_but_one)
        return [*map(_coloured, earlier), self._last_but_one[1], last]


def _blocks_with_marks_closed(markdown: str) -> list[tuple[int, Element]]:
    """Return the blocks as if the last line's bold text, code or link had already been closed.

    The parser judges that: a mark that closes something leaves less text to read, and any other leaves more.
    """
    last_line = markdown.rpartition("\n")[2]
    closed = [markdown.rstrip(" *") + closer for mark, closer in _CLOSERS.items() if mark in last_line]
    readings = [_blocks(text) for text in (markdown, *closed)]
    return min(readings, key=lambda blocks: sum(_text_length(block) for _, block in blocks))


def _text_length(node: Element | str) -> int:
    return len(node) if isinstance(node, str) else sum(map(_text_length, node[2:]))


def _blocks(markdown: str) -> list[tuple[int, Element]]:
    """Return each block with the number of its first line."""
    root: Element = []
    path, first_lines = [root], []
    for token in tokens(markdown):
        if token.hidden:  # the paragraphs of a tight list
            continue
        if len(path) == 1 and token.map:
            first_lines.append(token.map[0])
        if token.nesting < 0:
            path.pop()
        elif token.nesting == 0:
            path[-1] += _leaves(token, in_link=any(each[0] == "a" for each in path[1:_MAX_DEPTH]))
        elif len(path) > _MAX_DEPTH:
            path.append(path[-1])
        else:
            path[-1].append(element := _opened(token))
            path.append(element)
    return list(zip(first_lines, root, strict=True))


def _opened(token: "Token") -> Element:
    if token.type == "link_open":
        return _link(str(token.attrs["href"]))
    if "start" in token.attrs:
        return ["ol", {"start": token.attrs["start"]}]
    if "style" in token.attrs:  # a column's alignment; the page's policy allows no style attribute
        return [token.tag, {"class": str(token.attrs["style"]).removeprefix("text-align:")}]
    if "checked" in token.meta:
        box = ["input", {"type": "checkbox", "disabled": True, "checked": token.meta["checked"]}]
        return ["li", {"class": "task"}, box]
    return [token.tag, {}]


def _leaves(token: "Token", *, in_link: bool) -> Iterator[Element | str]:
    match token.type:
        case "formula":
            yield _formula(token.content, is_block=token.markup == "block")
        case "fence" if token.info.strip() == "math":
            yield _formula(token.content, is_block=True)
        case "fence" | "code_block":
            yield ["pre", {"title": token.info.strip()}, token.content.removesuffix("\n")]
        case "code_inline":
            yield ["code", {}, token.content]
        case "softbreak" | "hardbreak" | "hr":
            yield [token.tag, {}]
        case "image" if not in_link:
            url = str(token.attrs["src"])
            yield [*_link(url), token.content or url]
        case _:
            for part in filter(None, _BARE_URL.split(token.content)):
                yield [*_link(part), part] if _BARE_URL.fullmatch(part) and not in_link else part


def _link(url: str) -> Element:
    return ["a", {"href": url}] if _SAFE_URL.fullmatch(url) else ["span", {}]


def _formula(tex: str, *, is_block: bool) -> Element:
    """Return it as MathML, or as the code that it is if that cannot be read."""
    if formula := mathml(tex, is_block=is_block):
        return _math_element(formula)
    return ["pre", {"title": "TeX"}, tex.strip()] if is_block else ["code", {}, tex]


def _math_element(node: Node) -> Element:
    needs_space = node.tag == "mi" and (len(node.text) > 1 or node.text == "±")  # or "sin x" reads "sinx"
    attributes = node.attributes | ({"class": "spaced"} if needs_space else {})
    return [node.tag, attributes, *filter(None, [node.text]), *map(_math_element, node.children)]


def _coloured(element: Element) -> Element:
    tag, attributes, *children = element
    if tag == "pre":
        return [tag, attributes, *_code_in_colours(children[0], attributes["title"])]
    return [tag, attributes, *(each if isinstance(each, str) else _coloured(each) for each in children)]


def _code_in_colours(code: str, title: str) -> list[Element | str]:
    """Return the code in stretches, each in its colour, if its title names a language that Pygments knows."""
    if not title or len(code) > _MOST_COLOURED or max(map(len, code.split("\n"))) > _LONGEST_COLOURED_LINE:
        return [code]
    from pygments.lexers import get_lexer_by_name  # here, so that only code pays for it
    from pygments.util import ClassNotFound

    try:
        lexer = get_lexer_by_name(title.split()[0], stripnl=False)
    except ClassNotFound:
        return [code]
    lexed = [(_colour_of(str(kind)), text) for kind, text in lexer.get_tokens(code + "\n")]
    if "".join(text for _, text in lexed) != code + "\n":  # what is copied must be what was written
        return [code]
    lexed = [(colour, text) for colour, text in lexed if text]
    lexed[-1] = lexed[-1][0], lexed[-1][1].removesuffix("\n")
    runs = (
        (colour, "".join(text for _, text in run)) for colour, run in groupby(lexed, lambda each: each[0])
    )
    return [["span", {"class": colour}, text] if colour else text for colour, text in runs if text]


def _colour_of(kind: str) -> str:
    return next((colour for name, colour in _COLOURS.items() if kind.startswith(f"Token.{name}")), "")
