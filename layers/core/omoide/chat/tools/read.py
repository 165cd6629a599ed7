"""The `read` tool: one past message, whole and in pages, with the turns around it."""

from datetime import UTC, datetime

from omoide.base.errors import NotFoundError
from omoide.base.fields import Fields
from omoide.base.text import clip
from omoide.chat.tools.definition import OverMcp, OwnTool, Result, schema, text
from omoide.chat.tools.recall import Reader, message_for_model, neighbour_for_model
from omoide.index.store import Index
from omoide.journal.entries import Memory
from omoide.journal.messages import MAX_MESSAGE_BYTES, Message
from omoide.language.credentials import masked
from omoide.memory.commits import current
from omoide.memory.services import Services

_TURNS_AROUND = 2


def _read_over_mcp(memory: Memory, given: Fields, now: datetime, services: Services) -> Result:
    return _read(Reader(memory, now.tzinfo or UTC, services), given)


class Read(OwnTool):
    schema = schema(
        "read",
        "Read a past message whole, with the turns around it.",
        "id",
        id=text("The message's id."),
        after=text('The "next" of the last page.'),
    )
    over_mcp = OverMcp(schema, _read_over_mcp, {"readOnlyHint": True})

    def run(self, given: Fields, room: int) -> Result:
        return _read(Reader.during(self.work, room), given)


def _read(reader: Reader, given: Fields) -> Result:
    id, start = given.text("id", 100, required=True), given.integer("after", 0, MAX_MESSAGE_BYTES)
    with current(reader.memory, reader.services) as index:
        message = index.messages.get(id) if _usable(reader, index, [id]) else None
        if not message:
            raise NotFoundError("There is no message with that id.", field="id")
        before = _beside(reader, index, message, newest_first=True)
        after = _beside(reader, index, message, newest_first=False)
    page = message.content[start:].encode()[: reader.room].decode(errors="ignore")
    end = start + len(page)
    return {
        **message_for_model(message, page, reader.zone),
        "next": str(end) if end < len(message.content) else None,
        "before": before,
        "after": after,
    }


def _beside(reader: Reader, index: Index, message: Message, *, newest_first: bool) -> list[Result]:
    if not message.conversation:
        return []
    heads = index.messages.page(
        message.id, _TURNS_AROUND, newest_first=newest_first, conversation=message.conversation
    )
    turns = index.messages.many(_usable(reader, index, [head.id for head in heads]))
    return [neighbour_for_model(turn, clip(masked(turn.content), reader.room // 16)) for turn in turns]


def _usable(reader: Reader, index: Index, ids: list[str]) -> set[str]:
    return index.visible(ids).difference(index.hides.refused(ids), reader.without)
