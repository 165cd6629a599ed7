"""Turning other programs' records into messages: ChatGPT's conversations, and lists of messages."""

import re
import unicodedata
import warnings
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import datetime, timedelta, timezone, tzinfo
from typing import Any, cast

from dateutil import parser

from omoide.base.errors import InvalidInputError
from omoide.base.fields import Fields
from omoide.journal.messages import MAX_MESSAGE_BYTES, Message
from omoide.transfer.records import parse_message

_ROLES = {"human": "user", "ai": "assistant", "bot": "assistant", "model": "assistant"}
_UNSEEN_ROLES = ("system", "developer", "tool", "function")
_TIME_FIELDS = ("at", "timestamp", "time", "date", "created_at", "create_time")
_CITATION = re.compile("\ue200[^\ue200\ue201]*\ue201")
_JST = timezone(timedelta(hours=9))
_DEFAULTS = (datetime.fromisoformat("2000-01-01"), datetime.fromisoformat("2004-03-03"))
_SPELLINGS = {
    r"(\d+)年 ?(\d+)月 ?(\d+)日": r"\1-\2-\3 ",
    r"\(?[月火水木金土日](?:曜日?)?\)?|(?<=[-+]\d{4}) \(.*\)": " ",  # a weekday, or a zone's name
    r"(\d+)[時分](?=\d)": r"\1:",
    "時": ":00",
    "[分秒]": "",
    r"午前 ?([\d:]+)": r" \1 am",
    r"午後 ?([\d:]+)": r" \1 pm",
    r"(?:GMT|UTC) ?(?=[-+])": "",  # dateutil would turn the sign round, as POSIX does
}
_PIECE = MAX_MESSAGE_BYTES // 4  # characters, of up to four bytes


def messages_of(records: Iterable[tuple[str, Any]], zone: tzinfo, date: str | None) -> Iterator[Message]:
    """A message without a time takes that of the one before it; the first one, `date`."""
    now = datetime.now(zone)
    at = _time(date, zone, "--date") if date else None
    for where, given in _flattened(records):
        role = given.text("role", required=True).strip().lower()
        if stated := next((given.values[name] for name in _TIME_FIELDS if given.has(name)), None):
            at = _time(stated, zone, where)
        if role in _UNSEEN_ROLES:
            continue
        text = _text(given)
        if text and not at:
            raise InvalidInputError(f'{where} has no time in "at". Add one, or say when with --date.')
        for start in range(0, len(text), _PIECE):
            if (piece := text[start : start + _PIECE]).strip():
                fields = {"role": _ROLES.get(role, role), "content": piece, "at": str(at)}
                yield parse_message(Fields(fields | {"name": given.values.get("name")}, where), now)


def _flattened(records: Iterable[tuple[str, Any]]) -> Iterator[tuple[str, Fields]]:
    for where, record in records:
        values = {name.strip().lower(): value for name, value in Fields(record, where).values.items()}
        if "mapping" not in values:
            yield where, Fields(values, where)
            continue
        try:
            shown = list(_shown_branch(values))
        except (LookupError, TypeError, AttributeError, ValueError):
            raise InvalidInputError(f"{where}: this conversation's tree of messages is damaged.") from None
        for n, message in enumerate(shown, 1):
            yield f"{where}, message {n}", Fields(message, f"{where}, message {n}")


def _shown_branch(conversation: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """Edits and regenerations make a tree. What was on screen is the path down to `current_node`."""
    nodes, branch = conversation["mapping"], {}
    id = conversation.get("current_node") or next(reversed(nodes), None)
    while id is not None:
        if id in branch:
            raise ValueError("a loop")
        branch[id], id = nodes[id].get("message"), nodes[id].get("parent")
    at = None
    for message in filter(None, reversed(branch.values())):
        # A reply can be stamped before its question, but it was shown after it.
        at = max(filter(None, (message.get("create_time"), at)), default=conversation.get("create_time"))
        content = message.get("content") or {}
        hidden = (message.get("metadata") or {}).get("is_visually_hidden_from_conversation")
        # Tool calls have another recipient; reasoning and custom instructions have no parts.
        if not hidden and message.get("recipient") in (None, "all"):
            yield {"role": message["author"]["role"], "content": content.get("parts") or "", "at": at}


def _text(given: Fields) -> str:
    name = "text" if "content" not in given.values else "content"
    content = given.values.get(name, 0)
    if isinstance(content, list):  # of parts, some of them images
        parts = (part.get("text") if isinstance(part, dict) else part for part in content)
        content = "\n".join(part for part in parts if isinstance(part, str))
    if not isinstance(content, str | None):
        raise given.error("content", "is missing or is not text")
    text = re.sub("[\ud800-\udfff]", "\ufffd", content or "")  # half an emoji, where a text was cut
    return _CITATION.sub("", text).replace("\r\n", "\n").strip()


def _time(value: Any, zone: tzinfo, where: str) -> datetime:
    text = unicodedata.normalize("NFKC", str(value)).strip()
    try:
        if re.fullmatch(r"\d{9,10}(\.\d*)?|\d{12,13}(\.0)?", text):  # seconds or milliseconds since 1970
            return datetime.fromtimestamp(float(text) / (1000 if float(text) > 1e11 else 1), zone)
        at = _spelled_time(text, where)
    except (ValueError, OverflowError, Warning):
        raise InvalidInputError(f"{where}: write the time like 2025-03-10T09:30:00+09:00.") from None
    return at if at.tzinfo else at.replace(tzinfo=zone)


def _spelled_time(text: str, where: str) -> datetime:
    with suppress(ValueError):
        return datetime.fromisoformat(text)
    text = text[:100]
    for spelling, usual in _SPELLINGS.items():
        text = re.sub(spelling, usual, text)
    with warnings.catch_warnings(action="error"):  # it would only warn of a zone that it does not know
        # Two readings with other defaults agree only if the text leaves nothing to guess.
        one, other = (
            parser.parse(text, default=default, dayfirst=dayfirst, yearfirst=dayfirst, tzinfos={"JST": _JST})
            for default, dayfirst in ((_DEFAULTS[0], False), (_DEFAULTS[1], not re.match(r"\d{4}", text)))
        )
    if one != other:
        raise InvalidInputError(f"{where}: its date can be read in two ways. Write it like 2025-03-10.")
    return cast(datetime, one)
