"""The queries and links of a look-up.

They are stored as the last paragraph of their answer, so that all that searches, forgets or exports a
message's text does the same for them. A client gets them apart from it.
"""

import re
from dataclasses import dataclass, field, replace
from typing import Any

from omoide.base.model_calls import Citation
from omoide.base.text import clip, size
from omoide.journal.messages import MAX_MESSAGE_BYTES, Message

_QUERY = re.compile(r"- 🔎 (.+)")
_LINK = re.compile(r"- 🔗 (.+) (https?://\S+)")


@dataclass
class LookedUp:
    queries: list[str] = field(default_factory=list)
    links: list[Citation] = field(default_factory=list)

    def as_json(self) -> dict[str, Any]:
        return {"queries": self.queries, "links": [link._asdict() for link in self.links]}


def with_look_up(answer: Message, looked_up: LookedUp) -> Message:
    if not (answer.content and looked_up.queries):
        return answer
    lines = [f"- 🔎 {query}" for query in looked_up.queries]
    lines += [f"- 🔗 {title} {url}" for title, url in looked_up.links]
    paragraph = "\n\n" + "\n".join(lines)
    words = clip(answer.content, MAX_MESSAGE_BYTES - size(paragraph))
    return replace(
        answer, content=words + paragraph, looked_up=True, cut=answer.cut or words != answer.content
    )


def split_answer(answer: Message) -> tuple[str, LookedUp]:
    """Return the model's words, and what it looked up. What is left of a line that was hidden is words."""
    looked_up = LookedUp()
    if not answer.looked_up:
        return answer.content, looked_up
    words, gap, paragraph = answer.content.rpartition("\n\n")
    others = []
    for line in paragraph.split("\n"):
        if query := _QUERY.fullmatch(line):
            looked_up.queries.append(query[1])
        elif link := _LINK.fullmatch(line):
            looked_up.links.append(Citation(link[1], link[2]))
        else:
            others.append(line)
    if others:
        words += gap + "\n".join(others)
    return words, looked_up


def words_in(answer: Message) -> str:
    return split_answer(answer)[0]
