"""Asking a model for notes as JSON, and taking from its reply only what is sound."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from itertools import islice
from typing import Any

from omoide.base.errors import BadReplyError
from omoide.base.fields import Fields
from omoide.base.model_calls import ModelReply, ModelRequest, Turn

REPLY_TOKENS = 2000
TEXT = {"type": "string"}
_STUTTER = re.compile(r"(\w.{2,299}?)\1{9}")
_NOTHING = r"\W*+(?:n/?a|none|null|empty|no changes?|unchanged|(?:特に|変更)?なし)?\W*"


def object_of(**properties: Any) -> dict[str, Any]:
    return {
        "type": "object",
        "properties": properties,
        "required": [*properties],
        "additionalProperties": False,
    }


def list_of(items: Mapping[str, Any]) -> dict[str, Any]:
    return {"type": "array", "items": items}


def notes_request(instructions: str, material: Mapping[str, Any], schema: Mapping[str, Any]) -> ModelRequest:
    # As JSON, nothing that was said can pass for an instruction or for another speaker.
    turns = (Turn("system", instructions), Turn("user", json.dumps(material, ensure_ascii=False)))
    return ModelRequest(turns, REPLY_TOKENS, schema=schema)


def read_reply(reply: ModelReply) -> Fields:
    """Find the object, which may come after prose, an example or a draft, or inside a code fence."""
    if reply.cut:
        raise BadReplyError("The model's notes were cut off, so nothing was changed.")
    notes = None
    for brace in islice(re.finditer(r"\{", reply.text), 200):
        with suppress(ValueError, RecursionError):
            found, _ = json.JSONDecoder(strict=False).raw_decode(reply.text, brace.start())
            notes = found if found.keys() & {"add_lines", "duplicates"} else notes
    if notes is None:
        raise BadReplyError("The model's notes were not the JSON asked for, so nothing was changed.")
    return Fields(notes)


def items_of(notes: Fields, name: str) -> list[Fields]:
    """Return the objects in a list. One malformed item does not spoil the others."""
    found = notes.values.get(name)
    return [Fields(item) for item in found if isinstance(item, dict)] if isinstance(found, list) else []
