"""Notes from a model too small for the summarizer's instructions.

Given those, it copies the conversation and makes every fact end today. It does better at continuing a list
of examples, so it is asked about one sentence at a time, and the notes are put together here.
"""

import re
from collections.abc import Mapping
from itertools import islice

from omoide.adapters.models.shaping import defused
from omoide.base.text import one_line, size
from omoide.ports import Record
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
# Nor can it judge what is secret, so all that sounds like it stays out of the Gist.
_SECRET = re.compile(
    r"\b(?:pin|pass(?:word|code|phrase|port)|code|key|token|secret|account|card)s?\b|\d{5}", re.I
)
_SENTENCES = 40  # so that a batch ends in minutes; the rest stays searchable
_SENTENCE_BYTES = 400
_NOTE_TOKENS = 80


def write_notes(said: Mapping[int, str], known: Mapping[int, str], network: Network) -> Record:
    """Return notes as `NoteTaker.take_notes` does."""
    lines, facts = [], []
    for sentence, sources in islice(_statements(said).items(), _SENTENCES):
        if notes := _notes(sentence, network):
            secret = sounds_secret(sentence)
            lines.append({"text": f"- user: {sentence}", "secret": secret, "sources": sources})
            facts += [{"quote": sentence, "secret": secret, **_fact(note, known)} for note in notes]
    return {"add_lines": lines, "facts": facts}


def sounds_secret(text: str) -> bool:
    return bool(_SECRET.search(text))


def _statements(said: Mapping[int, str]) -> dict[str, list[int]]:
    """Return the person's sentences that are no questions, each with the numbers of its messages."""
    statements: dict[str, list[int]] = {}
    for number, text in said.items():
        for sentence in map(one_line, _SENTENCE_END.split(text)):
            if 0 < size(sentence) <= _SENTENCE_BYTES and not _QUESTION.search(sentence):
                statements.setdefault(sentence, []).append(number)
    return statements


def _fact(note: str, known: Mapping[int, str]) -> Record:
    slot = _slot(note)
    replaces = [number for number, text in known.items() if slot and _slot(text) == slot]
    return {"text": note, "standing": slot == "home" or bool(_STANDING.search(note)), "replaces": replaces}


def _notes(sentence: str, network: Network) -> list[str]:
    text = ""
    for text in network.continuation(network.encode(_NOTES.format(defused(sentence))), _NOTE_TOKENS, "notes"):
        if "\n" in text:
            break
    note = text.partition("\n")[0].strip()
    return [] if note.lower().strip(".") in ("", "none") else re.split(r"(?<=\.) (?=The )", note)


def _slot(note: str) -> str:
    if _HOME.match(note):
        return "home"
    return single[1] if (single := _SINGLE.match(note)) else ""
