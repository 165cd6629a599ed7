"""Bringing history in, and taking everything away. Each page of an export is a valid import."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from functools import partial
from typing import Any, get_args

from omoide.base.fields import Fields
from omoide.base.text import batches, one_line, size
from omoide.forgetting.hiding import hide_id
from omoide.gist.files import File
from omoide.gist.merge import Edit
from omoide.index.store import Index
from omoide.journal import operations as op
from omoide.journal.entries import FORMAT, Memory
from omoide.journal.facts import MAX_FACT_BYTES, Fact
from omoide.journal.format1 import stage_of
from omoide.journal.messages import MAX_MESSAGE_BYTES, Message, Origin, Role, Stage, message_id
from omoide.journal.records import dumps
from omoide.journal.summary import Line, line_id, lines_of
from omoide.memory.commits import BATCH_BYTES, commit, current
from omoide.memory.services import Services
from omoide.memory.views import fact_json, message_json, page_of_messages

MAX_RECORDS = 500
_MESSAGE_ID, _FACT_ID = "m[0-9a-f]{16}", "f[0-9a-f]{10}"


@dataclass(frozen=True)
class _Record:
    item: Message | Fact
    hidden: bool = False
    stage: Stage | None = None


def distinct(messages: Iterable[Message]) -> Iterator[Message]:
    """Give each message an id made from all that it is, so that a second import finds it there.

    The same words twice in one second are two messages: from the repeat on, all move by a microsecond.
    """
    seen: set[str] = set()
    moved: Counter[datetime] = Counter()
    for m in messages:
        while True:
            at = m.at + timedelta(microseconds=moved[m.at])
            if (id := message_id(m.role, m.name, m.content, str(at.timestamp()))) not in seen:
                break
            moved[m.at] += 1
        seen.add(id)
        yield replace(m, id=id, at=at)


def parse_message(given: Fields, now: datetime) -> Message:
    at = given.time("at", now.tzinfo)
    if at > now + timedelta(minutes=10):  # it would stay ahead of what is said next
        raise given.error("at", "is in the future, or lacks its UTC offset")
    content = given.text("content", MAX_MESSAGE_BYTES, required=True)
    return Message(
        "", given.choice("role", get_args(Role)), content, at, "import", one_line(given.text("name", 200))
    )


def parse_import(given: Fields, now: datetime) -> tuple[list[_Record], str, bool]:
    """Return the records, the summary, and whether they come from an omoide export."""
    if not any(given.has(name) for name in ("messages", "facts", "summary")):
        raise given.error("messages", 'is missing, and there is no "summary"')
    exported = bool(given.integer("format", 1, FORMAT))
    messages = given.objects("messages", MAX_RECORDS)
    parsed = distinct([parse_message(each, now) for each in messages])
    records = [*map(_exported_message, messages, parsed)] if exported else [*map(_Record, parsed)]
    return (
        [*records, *map(_exported_fact, given.objects("facts", MAX_RECORDS))],
        given.text("summary"),
        exported,
    )


def import_records(memory: Memory, given: Fields, now: datetime, services: Services) -> dict[str, int]:
    """Check everything, then store what is new. No model is called."""
    records, summary, exported = parse_import(given, now)
    imported = 0
    parts = list(batches(records, lambda record: size(dumps(record.item)) + 60, BATCH_BYTES))
    for part in parts:
        carried = summary if exported and part is parts[-1] else ""
        if entry := commit(memory, partial(_importing, part, carried), services):
            imported += sum(
                len(vars(each).get(kind, ())) for each in entry.operations for kind in ("messages", "facts")
            )
    if summary and not exported:
        imported += _import_summary(memory, summary, now, services)
    return {"imported": imported}


def _importing(records: Sequence[_Record], summary: str, index: Index) -> list[op.Operation]:
    known = index.known(record.item.id for record in records)
    new = [*{record.item.id: record for record in records if record.item.id not in known}.values()]
    operations: list[op.Operation] = []
    if messages := tuple(record.item for record in new if isinstance(record.item, Message)):
        operations.append(op.AddMessages(messages))
    if facts := tuple(record.item for record in new if isinstance(record.item, Fact)):
        operations.append(op.PutFacts(facts))
    for stage in {record.stage for record in new if record.stage}:
        operations.append(
            op.SetStage(stage, tuple(record.item.id for record in new if record.stage == stage))
        )
    if hidden := tuple(record.item.id for record in new if record.hidden):
        operations.append(op.Hide(hide_id(), hidden))
    # An export's summary comes with its latest messages. If they are here already, so it has been.
    # And it may tell of anything that has been erased or hidden here.
    if summary and (new or not records) and index.last.forgetting <= index.last.wipe:
        texts, last = lines_of(summary), index.lines.last_place()
        lines = (Line(line_id(), text, last + n, untraced=True) for n, text in enumerate(texts, 1))
        operations.append(op.EditSummary(tuple(lines)))
    return operations


def _import_summary(memory: Memory, text: str, now: datetime, services: Services) -> int:
    """Take it in as if it had been typed into the Gist, and count the lines that were new."""
    file = replace(File.parse(text, memory), header=None)
    with current(memory, services) as index:
        before = index.messages.count()
        Edit(memory, file, File(None, []), "import", now).merge_summary(services)
        return int(index.messages.count() - before)


def _exported_message(given: Fields, message: Message) -> _Record:
    counts: dict[str, Any] = {
        n: given.integer(n, 0, 10**12) for n in ("input_tokens", "output_tokens", "latency_ms")
    }
    message = replace(
        message,
        id=given.matching("id", _MESSAGE_ID, "a message's id") or message.id,
        at=given.time("at"),
        origin=given.choice("origin", get_args(Origin), "chat"),
        reply_to=given.matching("reply_to", _MESSAGE_ID, "a message's id"),
        model=given.text("model", 500),
        cut=given.flag("cut"),
        **counts,
    )
    return _Record(message, given.flag("hidden"), stage_of(given.text("stage") or "held"))


def _exported_fact(given: Fields) -> _Record:
    if not re.fullmatch(_FACT_ID, given.text("id")):
        raise given.error("id", "must be a fact's id")
    fact = Fact(
        given.text("id"),
        one_line(given.text("text", MAX_FACT_BYTES, required=True)),
        given.time("at"),
        given.texts("sources", 10_000, 100),
        given.texts("keywords", 20, 100),
        given.flag("standing"),
        given.time("until").date() if given.has("until") else None,
        given.time("ended") if given.has("ended") else None,
        given.matching("replaced_by", _FACT_ID, "a fact's id"),
        given.time("restated") if given.has("restated") else None,
    )
    return _Record(fact, given.flag("hidden"))


def export_page(memory: Memory, after: str, services: Services) -> dict[str, Any]:
    """Return the facts, then the messages, and with the last of those the summary. Hidden ones too."""
    page: dict[str, Any] = {"format": FORMAT, "persona": memory.persona, "messages": [], "facts": []}
    with current(memory, services) as index:
        if not after.startswith("m"):
            if facts := index.facts.page_as_stored(after, MAX_RECORDS):
                hidden = index.hides.hidden(fact.id for fact in facts)
                listed = [fact_json(fact) | {"hidden": fact.id in hidden} for fact in facts]
                return page | {"facts": listed, "next": facts[-1].id}
            after = ""
        found = index.messages.page(after, MAX_RECORDS + 1, only_visible=False)
        ids = page_of_messages(found[:MAX_RECORDS])
        messages, stages, hidden = (
            index.messages.many(ids),
            index.messages.stages(ids),
            index.hides.hidden(ids),
        )
        page["messages"] = [
            message_json(m) | {"stage": stages[m.id], "hidden": m.id in hidden} for m in messages
        ]
        if len(found) > len(messages):
            return page | {"next": messages[-1].id}
        return page | {"summary": index.lines.text(), "next": None}
