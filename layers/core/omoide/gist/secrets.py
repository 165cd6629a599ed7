"""Which notes stay out of the Gist, and whether its history holds one that should have."""

from collections.abc import Mapping, Sequence

from omoide.forgetting.telling import codes
from omoide.gist.files import FileLine, file_names
from omoide.gist.parsing import File
from omoide.gist.state import OwnGist
from omoide.index.store import Index
from omoide.journal.entries import Memory
from omoide.journal.facts import Fact
from omoide.journal.summary import Line
from omoide.language.credentials import masked
from omoide.notes.likeness import retells, subject_words

Note = Fact | Line


def withheld(index: Index) -> set[str]:
    """Return the ids of the notes that show only as placeholders. An import's facts wait to be judged."""
    facts = index.facts.current()
    not_judged = {fact.id for fact in facts if fact.batch and fact.review and fact.secret is None}
    return not_judged | {note.id for note in _secret_among([*facts, *index.lines.visible()], index)}


def _secret_among(notes: Sequence[Note], index: Index) -> list[Note]:
    """Return the notes that are marked secret, and those that would give away one that is."""
    marked: list[Note] = [*index.facts.secret(), *(line for line in index.lines.everything() if line.secret)]
    if not marked:
        return []
    secret_codes = {code for secret in marked for code in codes(secret.text)}
    secret_words = [(secret, subject_words(secret.text)) for secret in marked]

    def gives_one_away(note: Note) -> bool:
        words = subject_words(note.text)
        return not secret_codes.isdisjoint(codes(note.text)) or any(
            retells(words, told) or (bool(words & told) and _is_line_about(note, secret))
            for secret, told in secret_words
        )

    return [note for note in notes if note.secret or gives_one_away(note)]


def _is_line_about(note: Note, secret: Note) -> bool:
    """Say whether the note is a summary line drawn from the message that a secret fact came from."""
    is_line_and_fact = isinstance(note, Line) and isinstance(secret, Fact)
    return is_line_and_fact and not set(note.sources).isdisjoint(secret.sources)


def shows_a_secret(files: Mapping[str, str], memory: Memory, index: Index) -> bool:
    """Say whether the memory's files have a credential in them, or a note that is secret by now."""
    summary, facts = (files.get(name, "") for name in file_names(memory.persona))
    if masked(summary) != summary or masked(facts) != facts:
        return True
    secrets = _secret_among([*index.facts.current(), *index.lines.visible()], index)
    lines = [*File.parse(summary, "summary", memory).lines(), *File.parse(facts, "facts", memory).lines()]
    in_the_open = {sign for line in lines if not line.is_placeholder for sign in (line.id, line.mark)}
    return any(note.id in in_the_open or FileLine.of(note).mark in in_the_open for note in secrets)


def history_has_hidden_notes(gist: OwnGist, persona: str, index: Index) -> bool:
    """Say whether a note that is hidden now, or that ended before it was marked secret, was written there."""
    notes: list[Note] = [*index.facts.out_of_sight(), *index.lines.everything()]
    ids = index.hides.hidden(note.id for note in notes if not note.secret)
    for fact in index.facts.secret():
        was_in_the_open = any(not version.secret for version, _ in index.facts.earlier_versions(fact.id))
        if was_in_the_open and not index.facts.current_among([fact.id]):
            ids.add(fact.id)
    return any(gist.may_have_been_written(persona, *span) for span in index.listings.spans(ids))
