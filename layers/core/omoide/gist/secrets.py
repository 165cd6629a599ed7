"""Whether a gist's history holds a note that should have stayed out of it."""

from collections.abc import Mapping

from omoide.gist.files import FileLine, file_names
from omoide.gist.parsing import File
from omoide.gist.state import OwnGist
from omoide.index.store import Index
from omoide.journal.entries import Memory
from omoide.journal.facts import Fact
from omoide.journal.summary import Line
from omoide.language.credentials import masked
from omoide.notes.secrecy import secret_ids

Note = Fact | Line


def shows_a_secret(files: Mapping[str, str], memory: Memory, index: Index) -> bool:
    """Say whether the memory's files have a credential in them, or a note that is secret by now."""
    summary, facts = (files.get(name, "") for name in file_names(memory.persona))
    if masked(summary) != summary or masked(facts) != facts:
        return True
    ids = secret_ids(index)
    secrets: list[Note] = [*index.facts.many(index.facts.current_among(ids))]
    secrets += index.lines.many(index.lines.visible_among(ids))
    lines = [*File.parse(summary, "summary", memory).lines(), *File.parse(facts, "facts", memory).lines()]
    in_the_open = {sign for line in lines if not line.is_placeholder for sign in (line.id, line.mark)}
    return any(note.id in in_the_open or FileLine.of(note).mark in in_the_open for note in secrets)


def history_has_hidden_notes(gist: OwnGist, persona: str, index: Index) -> bool:
    """Say whether a note that is hidden now, or that ended before it was marked secret, was written there."""
    notes: list[Note] = [*index.facts.out_of_sight(), *index.lines.everything()]
    ids = index.hides.hidden(note.id for note in notes if _is_open(note))
    for fact in index.facts.secret():
        was_in_the_open = any(map(_is_open, (each for each, _ in index.facts.earlier_versions(fact.id))))
        if was_in_the_open and not index.facts.current_among([fact.id]):
            ids.add(fact.id)
    return any(gist.may_have_been_written(persona, *span) for span in index.listings.spans(ids))


def _is_open(note: Note) -> bool:
    return not note.secret and not note.awaits_judging
