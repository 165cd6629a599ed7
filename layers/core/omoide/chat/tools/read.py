"""The `read` tool: one past message with the turns around it, or a file, whole and in pages."""

from dataclasses import replace
from datetime import UTC, datetime

from omoide.base.errors import NotFoundError
from omoide.base.fields import Fields
from omoide.base.text import clip
from omoide.chat.tools.definition import OverMcp, OwnTool, Result, schema, text
from omoide.chat.tools.recall import Reader, message_for_model, neighbour_for_model
from omoide.index.store import Index
from omoide.journal.entries import Memory
from omoide.journal.messages import MAX_MESSAGE_BYTES, Message, text_ids
from omoide.language.credentials import masked
from omoide.memory.commits import current
from omoide.memory.services import Services

_TURNS_AROUND = 2
_UNREAD = "(This part has not been read yet.)"


def _read_over_mcp(memory: Memory, given: Fields, now: datetime, services: Services) -> Result:
    return _read(Reader(memory, now.tzinfo or UTC, services), given)


class Read(OwnTool):
    schema = schema(
        "read",
        "Read a past message whole, with the turns around it; or a file, in pages.",
        "id",
        id=text("Its id."),
        after=text('The "next" of the last page.'),
    )
    over_mcp = OverMcp(schema, _read_over_mcp, {"readOnlyHint": True})

    def may_follow_the_web(self, given: Fields) -> bool:
        return True

    def run(self, given: Fields, room: int) -> Result:
        return _read(Reader.during(self.work, room), given)


def _read(reader: Reader, given: Fields) -> Result:
    id = given.text("id", 100, required=True)
    with current(reader.memory, reader.services) as index:
        message = index.messages.get(id) if _usable(reader, index, [id]) else None
        if not message:
            raise NotFoundError("There is no message with that id.", field="id")
        if message.file_id:
            return _page_of_file(reader, index, message, given)
        files = index.messages.many(_usable(reader, index, list(message.files)))
        before = _beside(reader, index, message, newest_first=True)
        after = _beside(reader, index, message, newest_first=False)
    start = given.integer("after", 0, MAX_MESSAGE_BYTES)
    page = message.content[start:].encode()[: reader.room].decode(errors="ignore")
    end = start + len(page)
    return {
        **message_for_model(message, page, reader.zone),
        "next": str(end) if end < len(message.content) else None,
        "before": before,
        "after": after,
        **({"files": [{"id": file.id, "name": file.content} for file in files]} if files else {}),
    }


def _page_of_file(reader: Reader, index: Index, message: Message, given: Fields) -> Result:
    """Return a part of a file's text. `after` counts the parts before it, and after a dot, its characters."""
    file = index.messages.get(message.file_id) or message
    ids = text_ids(file)
    first = ids.index(message.id) if message.id in ids else 0
    after = Fields({"after": str(given.values.get("after") or first)})
    parts, _, characters = after.matching("after", r"[0-9]{1,5}(\.[0-9]{1,6})?", 'a "next"').partition(".")
    place, start = int(parts), int(characters or 0)
    if place >= len(ids):
        raise NotFoundError(f"This file has {len(ids)} part(s) of text.", field="after")
    found = index.messages.many(_usable(reader, index, [ids[place]]))
    rest = found[0].content[start:] if found else _UNREAD
    page = rest.encode()[: reader.room].decode(errors="ignore")
    following = str(place + 1) if ids[place + 1 :] else None
    return {
        **message_for_model(replace(file, name=file.content), masked(page), reader.zone),
        "part": f"{place + 1} of {len(ids)}",
        "next": following if page == rest else f"{place}.{start + len(page)}",
    }


def _beside(reader: Reader, index: Index, message: Message, *, newest_first: bool) -> list[Result]:
    if not message.conversation:
        return []
    headers = index.messages.page(
        message.id, _TURNS_AROUND, newest_first=newest_first, conversation=message.conversation
    )
    turns = index.messages.many(_usable(reader, index, [header.id for header in headers]))
    return [neighbour_for_model(turn, clip(masked(turn.content), reader.room // 16)) for turn in turns]


def _usable(reader: Reader, index: Index, ids: list[str]) -> set[str]:
    return index.visible(ids).difference(index.hides.refused(ids), reader.without)
