"""A list of messages, from JSON or from a table, under the field names that programs commonly use."""

import re
from collections.abc import Mapping
from datetime import datetime
from functools import lru_cache
from typing import Any

from omoide.base.text import clip, digest, one_line, plain
from omoide.journal.messages import MAX_NAME_BYTES, Role
from omoide.transfer.readers.items import Item, Said, Skipped, as_title, refusal
from omoide.transfer.readers.times import Times

# The first name that a record has is the one that counts.
ROLE_FIELDS = ("role", "sender", "author", "speaker", "from", "役割", "話者", "送信者", "発言者")
TEXT_FIELDS = ("content", "text", "message", "body", "本文", "内容", "メッセージ", "発言")
_TIME_FIELDS = ("at", "timestamp", "datetime", "date_time", "created_at", "create_time", "日時")
_DAY_FIELDS, _CLOCK_FIELDS = ("date", "日付"), ("time", "時刻", "時間")
CONVERSATION_FIELDS = ("conversation_id", "conversation", "chat_id", "thread_id", "session_id", "会話")
_TITLE_FIELDS = ("title", "conversation_title", "タイトル")
_ROLES: dict[str, Role] = dict.fromkeys(("user", "human", "me", "ユーザー", "自分"), "user")
_ROLES |= dict.fromkeys(("assistant", "ai", "bot", "model", "アシスタント"), "assistant")
_ROLES |= dict.fromkeys(("chatgpt", "claude", "gemini"), "assistant")
_UNSEEN_ROLES = {"system": Skipped("system"), "developer": Skipped("system")}
_UNSEEN_ROLES |= {"tool": Skipped("tools"), "function": Skipped("tools")}
_LOOKS_LIKE_AN_ID = re.compile(r"(?=.*\d)[!-~]+")


@lru_cache(maxsize=256)
def field_name(written: str) -> str:
    """Return a field's name in the form that is compared: "Created At" and "createdAt" are "created_at"."""
    return re.sub("[ -]", "_", plain(re.sub("(?<=[a-z])(?=[A-Z])", " ", written.strip("\ufeff"))))


def fields_of(record: Any, where: str) -> dict[str, Any]:
    if not isinstance(record, dict):
        raise refusal("bad_record", f"{where} must be a JSON object.")
    return {field_name(name): value for name, value in record.items()}


def stated_time(fields: Mapping[str, Any]) -> Any:
    """Return the time as the record has it: in one field, or as a date and a time of day."""
    day, clock = _first(fields, _DAY_FIELDS), _first(fields, _CLOCK_FIELDS)
    if day and clock and len(str(clock)) <= len("12:00:00.000 pm +09:00") and ":" not in str(day):
        return _first(fields, _TIME_FIELDS) or f"{day} {clock}"
    return _first(fields, _TIME_FIELDS) or day or clock


class MessageList:
    """Reads a file's messages in order. One without a time takes that of the one before it."""

    def __init__(self, times: Times) -> None:
        self._times = times
        self._latest: datetime | None = None

    def read(self, fields: Mapping[str, Any], where: str, around: Mapping[str, Any]) -> Item:
        """Return one message. `around` holds the fields of the conversation whose list it is in."""
        role = plain(str(_first(fields, ROLE_FIELDS) or ""))
        if stated := stated_time(fields):
            self._latest = self._times.read(stated, where)
        if role in _UNSEEN_ROLES:
            return _UNSEEN_ROLES[role]
        if role not in _ROLES:
            raise refusal("bad_record", f'{where}: "role" must be user or assistant. A name goes in "name".')
        if not (text := _text_of(fields, where)).strip():
            return Skipped("tools" if fields.get("tool_calls") else "empty")
        at = self._latest or self._times.undated(where)
        name = clip(one_line(str(fields.get("name") or "")), MAX_NAME_BYTES)
        return Said(_ROLES[role], text, at, *_conversation_of({**around, **fields}), name)

    def begin(self, conversation: Mapping[str, Any], where: str) -> None:
        """Start on a conversation's list. Its own time serves for messages that have none."""
        if stated := stated_time(conversation):
            self._latest = self._times.read(stated, where)


def _first(fields: Mapping[str, Any], names: tuple[str, ...]) -> Any:
    return next((fields[name] for name in names if fields.get(name) not in (None, "")), None)


def _text_of(fields: Mapping[str, Any], where: str) -> str:
    content = _first(fields, TEXT_FIELDS)
    if isinstance(content, list):  # of parts, some of them images
        parts = (part.get("text") if isinstance(part, dict) else part for part in content)
        return "\n".join(part for part in parts if isinstance(part, str))
    if isinstance(content, str | None) and not fields.keys().isdisjoint(TEXT_FIELDS):
        return content or ""
    raise refusal("bad_record", f'{where}: "content" is missing or is not text.')


def _conversation_of(fields: Mapping[str, Any]) -> tuple[str, str]:
    """Return a conversation's name and title. No erase reaches a name, so a title never serves as one."""
    name = one_line(str(_first(fields, CONVERSATION_FIELDS) or ""))
    title = as_title(_first(fields, _TITLE_FIELDS))
    if fields.keys().isdisjoint(_TITLE_FIELDS) and not _LOOKS_LIKE_AN_ID.fullmatch(name):
        name, title = "", as_title(name)
    if title and not name:
        name = f"import-{digest(title)}"
    return clip(name, MAX_NAME_BYTES), title
