"""An answer's Markdown as elements for the page to draw. Text stays text, so no HTML is ever parsed."""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from omoide.language.markdown import URL_REST, tokens

if TYPE_CHECKING:
    from markdown_it.token import Token

Element = list[Any]  # a tag, its attributes, and then its children: texts and elements
_BARE_URL = re.compile(rf"(https?://{URL_REST})")
_SAFE_URL = re.compile(r"(?:https?://|mailto:).{1,2000}", re.IGNORECASE)
_MAX_DEPTH = 60  # emphasis can nest without end, and JSON cannot
_CLOSERS = {"**": "**", "`": "`", "](": ")"}
_MOST_UNRENDERED = 0.02  # of the open block: rendering a long one at every piece would take quadratic time


def render(markdown: str) -> list[Element]:
    """Return an element for each block. An image becomes a link, so that nothing is fetched."""
    return [block for _, block in _blocks(markdown)]


def with_rendering(messages: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Return the messages, with `rendered` added to each answer."""
    return [m | {"rendered": render(m["content"])} if m["role"] == "assistant" else m for m in messages]


class LiveRendering:
    """Renders an answer while it arrives. Only its last blocks can change, so only they are read again."""

    def __init__(self) -> None:
        self._finished_blocks = 0
        self._open_text = ""
        self._unrendered = 0

    def add(self, piece: str) -> dict[str, Any]:
        """Return `rendered`, which replaces the blocks after the first `keep`; or nothing for now."""
        self._open_text += piece
        self._unrendered += len(piece)
        if self._unrendered < _MOST_UNRENDERED * len(self._open_text):
            return {}
        blocks = _blocks_with_marks_closed(self._open_text)
        update = {"keep": self._finished_blocks, "rendered": [block for _, block in blocks]}
        self._unrendered = 0
        if finished := blocks[:-2]:  # "2" can still become the next item of the list before it
            first_open_line, _ = blocks[-2]
            self._finished_blocks += len(finished)
            self._open_text = re.split(r"\r\n?|\n", self._open_text, maxsplit=first_open_line)[-1]
        return update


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
