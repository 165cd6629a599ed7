"""Asking a model for notes as JSON, and storing only what is sound and still current."""

import json
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from itertools import islice
from typing import Any, TypeVar

from omoide.base.errors import BadReplyError
from omoide.base.fields import Fields
from omoide.base.model_calls import ModelReply, ModelRequest, Turn
from omoide.base.settings import Settings
from omoide.base.text import BYTES_PER_TOKEN, size
from omoide.index.store import Index
from omoide.journal.entries import Memory
from omoide.journal.operations import Operation
from omoide.memory.commits import Decision, change_notes
from omoide.memory.services import Services

REPLY_TOKENS = 4000
ITEM_BYTES = 60  # of JSON around each message, fact or line in a request
_Item = TypeVar("_Item")


def object_of(**properties: Any) -> dict[str, Any]:
    return {
        "type": "object",
        "properties": properties,
        "required": [*properties],
        "additionalProperties": False,
    }


def list_of(items: Mapping[str, Any]) -> dict[str, Any]:
    return {"type": "array", "items": items}


TEXT, FLAG, NUMBER = {"type": "string"}, {"type": "boolean"}, {"type": "integer"}
NUMBERS = list_of(NUMBER)
SECRET = "a PIN, a password, a door or recovery code, or an account, card or ID number"


def reply_tokens(settings: Settings) -> int:
    return min(REPLY_TOKENS, settings.context // 3)


def room_for_material(instructions: str, schema: Mapping[str, Any], settings: Settings) -> int:
    """Return how many bytes of notes and messages fit in a request."""
    in_words = "" if settings.provider_of().enforces_schemas else json.dumps(schema)
    return (settings.context - reply_tokens(settings)) * BYTES_PER_TOKEN - size(instructions + in_words)


def notes_request(
    instructions: str, material: Mapping[str, Any], schema: Mapping[str, Any], settings: Settings
) -> ModelRequest:
    # As JSON, nothing that was said can pass for an instruction or for another speaker.
    turns = (Turn("system", instructions), Turn("user", json.dumps(material, ensure_ascii=False)))
    return ModelRequest(turns, reply_tokens(settings), schema=schema)


def read_reply(reply: ModelReply, schema: Mapping[str, Any]) -> Fields:
    """Return the last object with a list that was asked for. Prose or a draft may surround it."""
    if reply.cut:
        raise BadReplyError("The model's notes were cut off, so nothing was changed.")
    notes = None
    for brace in islice(re.finditer(r"\{", reply.text), 200):
        with suppress(ValueError, RecursionError):
            found, _ = json.JSONDecoder(strict=False).raw_decode(reply.text, brace.start())
            if any(isinstance(found.get(name), list) for name in schema["properties"]):
                notes = found
    if notes is None or not _fits(notes, schema["properties"]):
        raise BadReplyError("The model's notes were not the JSON asked for, so nothing was changed.")
    return Fields(notes)


def _fits(notes: Mapping[str, Any], asked_for: Mapping[str, Any]) -> bool:
    """Say whether the notes can be read. A server that ignores the schema lets a model use its own names."""
    if asked_for.keys() - notes.keys() and any(notes[name] for name in notes.keys() - asked_for.keys()):
        return False
    for name, wanted in asked_for.items():
        fields, items = wanted["items"].get("properties"), notes.get(name)
        if fields and items and not (isinstance(items, list) and any(_has(fields, each) for each in items)):
            return False
    return True


def _has(fields: Mapping[str, Any], item: Any) -> bool:
    texts = (name for name, kind in fields.items() if kind == TEXT)
    return isinstance(item, dict) and all(isinstance(item.get(name), str) for name in texts)


def items_of(notes: Fields, name: str) -> list[Fields]:
    """Return the objects in a list. One malformed item does not spoil the others."""
    found = notes.values.get(name)
    return [Fields(item) for item in found if isinstance(item, dict)] if isinstance(found, list) else []


def chosen(items: Sequence[_Item], notes: Fields, name: str) -> list[_Item]:
    """Return the items that a field names by their numbers, counted from 1. Any other value names none."""
    value = notes.values.get(name)
    numbers = dict.fromkeys(map(str, value if isinstance(value, list) else [value]))
    by_number = {str(number): item for number, item in enumerate(items, 1)}
    return [by_number[number] for number in numbers if number in by_number]


def store_unless_stale(memory: Memory, decide: Decision, seen: int, services: Services) -> bool:
    """Store notes on the memory as it was at entry `seen`, and return whether it still was so.

    New messages do not spoil them, but an edit, a hide or an erase does.
    """

    def decide_if_fresh(index: Index) -> Sequence[Operation]:
        return [] if max(index.last.notes, index.last.removal) > seen else decide(index)

    return change_notes(memory, decide_if_fresh, services) is not None
