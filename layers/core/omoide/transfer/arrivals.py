"""Checking the body of an import, and turning it into the records that it brings."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import NamedTuple, get_args

from omoide.agenda.schedule import read_dates
from omoide.base.fields import Fields
from omoide.base.text import digest, one_line, plain
from omoide.files.keeping import STORED_PIECE_BYTES
from omoide.journal.entries import FORMAT
from omoide.journal.facts import MAX_FACT_BYTES, Fact
from omoide.journal.format1 import stage_of
from omoide.journal.messages import (
    MAX_FILE_BYTES,
    MAX_FILES,
    MAX_MESSAGE_BYTES,
    MAX_NAME_BYTES,
    Message,
    Role,
    Stage,
    Title,
    message_id,
)
from omoide.journal.operations import Hide
from omoide.journal.parts import Part
from omoide.journal.summary import Line
from omoide.transfer.exporting import MAX_IDS, MAX_RECORDS, MAX_VERSIONS, MESSAGE_ID, parse_exported
from omoide.transfer.readers.plain_text import check_is_summary
from omoide.transfer.readers.times import CLOCK_MARGIN

Item = Message | Fact | Line | Title
_PARTS = ("messages", "facts", "summary", "titles", "lines", "hides", "files")
_MAX_HIDDEN_PARTS = 2000  # of one message
_MOST_TEXT_PARTS = 20_000
_HIDE_ID = r"h\w{1,40}"
UNRECORDED_HIDE = "h" + digest("format 1")  # stands for all the acts of an export that did not record them


@dataclass(frozen=True)
class Arrival:
    """A record, and how it stood in the memory that exported it."""

    item: Item
    stage: Stage | None = None
    hidden_by: tuple[str, ...] = ()  # the ids of hides
    request_for: tuple[str, ...] = ()  # the hides that it asked for, or answered
    replaced: bool = False
    refused: bool = False
    # A fact's earlier wordings: each with when it was changed, and the fact's sources until then.
    versions: tuple[tuple[str, datetime, tuple[str, ...]], ...] = ()
    hidden_parts: tuple[tuple[str, str], ...] = ()  # of a message: the ids of a part, and of its hide


class Piece(NamedTuple):
    """Some of a file's bytes."""

    file: str
    number: int
    data: bytes


@dataclass(frozen=True)
class Body:
    arrivals: Sequence[Arrival]
    format: int = 0  # of the export that it is a page of, if any
    hides: Sequence[Hide] = ()  # with no ids: the arrivals name them
    summary: str = ""  # in plain text, as the person's own
    pieces: Sequence[Piece] = ()


class MessageIds:
    """Makes ids from all that each message is, so that a second import finds it there, or erased."""

    def __init__(self) -> None:
        self._taken: set[int] = set()  # as numbers, which take half the memory
        self._repeats: Counter[datetime] = Counter()

    def next(self, role: str, name: str, text: str, at: datetime) -> str:
        """Return a message's id.

        The same words twice at one time are two messages: from the repeat on, each counts as later.
        """
        while True:
            moved = at + timedelta(microseconds=self._repeats[at])
            id = message_id(role, name, text, str(moved.timestamp()))
            if (number := int(id[1:], 16)) not in self._taken:
                self._taken.add(number)
                return id
            self._repeats[at] += 1


def parse_body(given: Fields, now: datetime) -> Body:
    if not any(map(given.has, _PARTS)):
        raise given.error("messages", 'is missing, and there is no "summary"', "missing")
    if format := given.integer("format", 1, FORMAT):
        return _exported_body(given, format, now)
    check_is_summary(given.text("summary"), '"summary"')
    facts = [_saved_fact(each, now) for each in given.objects("facts", MAX_RECORDS)]
    items: list[Item] = [*_messages(given, now), *_titles(given), *facts]
    return Body([*map(Arrival, items)], summary=given.text("summary"))


def _messages(body: Fields, now: datetime) -> list[Message]:
    """Return them by time, in which order the index finds each one's conversation and question."""
    ids, messages = MessageIds(), []
    for given in body.objects("messages", MAX_RECORDS):
        at = _past_time(given, now)
        role, name = given.choice("role", get_args(Role)), one_line(given.text("name", MAX_NAME_BYTES))
        content = given.text("content", MAX_MESSAGE_BYTES, required=True)
        id = _our_id(given, "id") or ids.next(role, name, content, at)
        conversation = given.text("conversation", MAX_NAME_BYTES) or body.text("conversation", MAX_NAME_BYTES)
        messages.append(
            Message(id, role, content, at, "import", name, _our_id(given, "reply_to"), conversation)
        )
    return sorted(messages, key=lambda message: message.at)


def _past_time(given: Fields, now: datetime) -> datetime:
    at = given.time("at", now.tzinfo)
    if at > now + CLOCK_MARGIN:
        raise given.error("at", "is in the future, or lacks its UTC offset", "too_high")
    return at


def _our_id(given: Fields, name: str) -> str:
    """Return a message's id if it is one of omoide's. Other programs' ids are of no use here."""
    id = str(given.values.get(name))
    return id if re.fullmatch(MESSAGE_ID, id) else ""


def _titles(body: Fields) -> Iterator[Title]:
    named = [(each, "text") for each in body.objects("titles", MAX_RECORDS)]
    for given, name in [*named, (body, "title")] if body.has("title") else named:
        conversation = given.text("conversation", MAX_NAME_BYTES, required=True)
        text = one_line(given.text(name, MAX_NAME_BYTES, required=True))
        yield Title("t" + digest(conversation, text, length=12), conversation, text)


def _saved_fact(given: Fields, now: datetime) -> Fact:
    """Return a fact from elsewhere. Only the person can make it an instruction."""
    text = one_line(given.text("text", MAX_FACT_BYTES, required=True))
    if given.has("id"):
        return replace(parse_exported(Fact, given), text=text).to_review()
    at = _past_time(given, now) if given.has("at") else now
    is_instruction = given.flag("instruction")
    fact = Fact("f" + digest("saved", plain(text), length=10), text, at, instruction=is_instruction)
    return fact.with_dates(read_dates(given, given.zone("zone") or now.tzinfo)).to_review()


def _exported_body(body: Fields, format: int, now: datetime) -> Body:
    for given in body.objects("messages", MAX_RECORDS):
        _past_time(given, now)
    kinds: dict[str, type[Item]] = {"messages": Message, "titles": Title, "facts": Fact, "lines": Line}
    arrivals = [
        _exported(kind, each) for name, kind in kinds.items() for each in body.objects(name, MAX_RECORDS)
    ]
    if format == 1:
        arrivals = [*map(_without_instruction, arrivals)]
        return Body([*arrivals, *map(Arrival, _untraced_lines(body.text("summary")))], format)
    hides, pieces = body.objects("hides", MAX_RECORDS), body.objects("files", MAX_RECORDS)
    return Body(arrivals, format, [*map(_hide, hides)], pieces=[*map(_piece, pieces)])


def _piece(given: Fields) -> Piece:
    given.text("id", required=True)
    file, _, number = given.matching("id", MESSAGE_ID + r"\.[0-9]{2}", "the id of a piece").partition(".")
    return Piece(file, int(number), given.base64("data", STORED_PIECE_BYTES))


def _check_file(message: Message, given: Fields) -> None:
    """Raise unless the message is a file as we store one, or has nothing of one."""
    given.integer("file_bytes", 0, MAX_FILE_BYTES)
    given.integer("text_parts", 0, _MOST_TEXT_PARTS)
    given.items("files", MAX_FILES)
    is_file = message.role == "file"
    if is_file != (message.origin == "file") or (message.conversation if is_file else message.media_type):
        raise given.error("role", "does not go with its other fields", "bad_format")


def _exported(kind: type[Item], given: Fields) -> Arrival:
    item: Item = parse_exported(kind, given)
    if isinstance(item, Message):
        _check_file(item, given)
    hidden_by, request_for = (given.texts(name, MAX_IDS, 50) for name in ("hidden_by", "request_for"))
    if not all(re.fullmatch(_HIDE_ID, id) for id in hidden_by + request_for):
        raise given.error("hidden_by", "must hold the ids of hides", "bad_format")
    if given.flag("hidden") and not (hidden_by or request_for):
        hidden_by = (UNRECORDED_HIDE,)
    versions = tuple(
        (
            each.text("text", MAX_FACT_BYTES, required=True),
            each.time("changed"),
            each.texts("sources", MAX_IDS, 50),
        )
        for each in given.objects("versions", MAX_VERSIONS)
    )
    stage = stage_of(given.text("stage") or "held") if kind is Message else None
    parts = tuple(_hidden_parts(item, given)) if isinstance(item, Message) else ()
    return Arrival(
        item, stage, hidden_by, request_for, given.flag("replaced"), given.flag("refused"), versions, parts
    )


def _hidden_parts(message: Message, given: Fields) -> Iterator[tuple[str, str]]:
    for each in given.objects("hidden_parts", _MAX_HIDDEN_PARTS):
        part = Part(message.id, each.integer("start", 0, 10**6), each.integer("end", 0, 10**6))
        if not part.fits(message.content):
            raise each.error("start", 'and "end" must enclose whole characters of the message', "bad_format")
        each.text("hidden_by", required=True)
        yield part.id, each.matching("hidden_by", _HIDE_ID, "the id of a hide")


def _without_instruction(arrival: Arrival) -> Arrival:
    """Return it as a standing fact if it claims to be an instruction, which format 1 did not have."""
    if isinstance(fact := arrival.item, Fact) and fact.instruction:
        return replace(arrival, item=fact.to_review())
    return arrival


def _hide(given: Fields) -> Hide:
    given.text("id", required=True)
    return Hide(given.matching("id", _HIDE_ID, "the id of a hide"), (), at=given.time("at"))


def _untraced_lines(summary: str) -> Iterator[Line]:
    """Yield the lines of a summary of format 1, which recorded neither their authors nor their sources."""
    seen: Counter[str] = Counter()
    for place, text in enumerate(filter(str.strip, summary.splitlines()), 1):
        seen[text] += 1
        yield Line("s" + digest("format 1", text, str(seen[text]), length=10), text, place, untraced=True)
