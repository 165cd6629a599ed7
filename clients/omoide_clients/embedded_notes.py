"""Notes from a model too small for the fold's instructions.

Given those, it copies the conversation and makes every fact end today. It does better at continuing a list
of examples, so it is asked about one sentence at a time, and the JSON is put together here.
"""

import json
import re
from typing import Any

from omoide.adapters.models.turns import defused
from omoide.base.model_calls import ModelRequest
from omoide.base.text import clip, one_line, size
from omoide_clients.embedded_network import Network

_NOTES = """\
Notes on what the user said.

Said: I don't eat meat.
Note: The user does not eat meat.

Said: Hello, nice to see you!
Note: none

Said: By the way, my son Ben turns six in May.
Note: The user's son Ben turns six in May.

Said: Write me a poem about rain.
Note: none

Said: Remember that the gate code is 52A.
Note: The gate code is 52A.

Said: Note this: I'm Sam, I play the cello and my flat is number 9.
Note: The user's name is Sam. The user plays the cello. The user's flat is number 9.

Said: Thanks, I like that answer.
Note: none

Said: {}
Note:"""
_SENTENCE_END = re.compile(r"(?<=[.!?])(?<!\b[DM]r\.)(?<!\bMs\.)(?<!\bMrs\.)(?<!\bSt\.)\s+|\n")
_QUESTION = re.compile(r"^(?:wh(?:at|ere|o|y|ich)|how)\b|\?$", re.I)
_STANDING = re.compile(r"user's name|allerg")
# The model cannot tell a change from an addition, so only what has one value at a time is replaced.
_HOME = re.compile(r"The user (?:now |has )?(?:lives in|moved to) [A-Z]")
_SINGLE = re.compile(r"(.* (?:name|address|number|code|password|spot)) is ")
_SENTENCES = 40  # so that a fold ends in minutes; the rest stays searchable
_SENTENCE_BYTES = 400
_NOTE_TOKENS = 80


def write_notes(request: ModelRequest, network: Network) -> str:
    """Answer a fold. A compaction, which has no messages, gets its summary back and no duplicates."""
    material = json.loads(request.turns[-1].content)
    messages = material.get("messages", [])
    facts = []
    for sentence in _statements(messages)[:_SENTENCES]:
        for note in _notes(sentence, network):
            slot = _slot(note)
            replaces = [old["number"] for old in material["facts"] if slot and _slot(old["text"]) == slot]
            standing = slot == "home" or bool(_STANDING.search(note))
            facts.append({"quote": sentence, "text": note, "standing": standing, "replaces": replaces})
    lines = [*dict.fromkeys(f"- user: {fact['quote']}" for fact in facts)]
    lines = lines or [f"- {first['from']}: {clip(one_line(first['text']), 120)}" for first in messages[:1]]
    summary = "\n".join([material["summary"], *lines]).strip()
    return json.dumps({"summary": summary, "facts": facts}, ensure_ascii=False)


def _statements(messages: list[dict[str, Any]]) -> list[str]:
    said = "\n".join(message["text"] for message in messages if message["from"] == "user")
    sentences = dict.fromkeys(map(one_line, _SENTENCE_END.split(said)))
    return [each for each in sentences if 0 < size(each) <= _SENTENCE_BYTES and not _QUESTION.search(each)]


def _notes(sentence: str, network: Network) -> list[str]:
    text = ""
    for text in network.continuation(network.encode(_NOTES.format(defused(sentence))), _NOTE_TOKENS):
        if "\n" in text:
            break
    note = text.partition("\n")[0].strip()
    return [] if note.lower().strip(".") in ("", "none") else re.split(r"(?<=\.) (?=The )", note)


def _slot(note: str) -> str:
    if _HOME.match(note):
        return "home"
    return single[1] if (single := _SINGLE.match(note)) else ""
