"""Deciding what becomes of each saved line. Nothing hidden or erased comes back, and no secret is lost.

A typed line becomes a message whose id comes from the line and from the file that it was typed into. So a
line that was merged, and then changed, hidden or erased, is known when an old tab saves it again.
"""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

from omoide.forgetting.repeats import Repeats
from omoide.gist.changes import is_fixed_by, is_typed
from omoide.gist.files import PLACEHOLDER, FileLine, line_mark
from omoide.gist.save import Comparison, Save
from omoide.index.store import Index
from omoide.journal.messages import message_id
from omoide.journal.summary import identity
from omoide.notes.likeness import are_alike, retells, subject_words


@dataclass(frozen=True)
class Kept:
    """A line whose words are as they were, though its tag may not be."""

    old: FileLine
    line: FileLine


@dataclass(frozen=True)
class Written:
    """A new note, or a new wording of the `old` one."""

    line: FileLine
    note: str  # the id of the message that keeps it
    old: FileLine | None = None


@dataclass(frozen=True)
class SetAside:
    """A line that is kept only as a message; a hidden one, if it tells of a hidden note."""

    line: FileLine
    note: str
    hidden_with: str = ""


Outcome = Kept | Written | SetAside


class Triage:
    def __init__(
        self, save: Save, index: Index, comparison: Comparison, is_erased: Callable[[str], bool]
    ) -> None:
        self._save, self._index, self._comparison, self._is_erased = save, index, comparison, is_erased

    def outcomes(self) -> Iterator[Outcome]:
        """Yield them in the file's order. A stale line has none."""
        gone_marks, repeats = self._comparison.gone_marks.copy(), Counter[str]()
        for old, line in self._comparison.changes.lines:
            if old and not is_typed(old, line):
                yield Kept(old, line)
            elif gone_marks[line.mark] and not self._may_put_back:
                gone_marks[line.mark] -= 1
            elif not line.is_placeholder:
                note = self._note_id(line, repeats[line.mark])
                repeats[line.mark] += 1
                if not self._is_stale(line) and not (old and self._has_been_overtaken(old, line)):
                    yield self._outcome(old, line, note)

    @property
    def _may_put_back(self) -> bool:
        """Whether a line that omoide wrote and has dropped is one that the previous save took out."""
        return self._comparison.is_continued and not self._save.predates(self._index.last.forgetting)

    def _note_id(self, line: FileLine, repeat: int) -> str:
        words = f"fact {line.text}" if self._save.file.kind == "facts" else identity(line.text)
        cause = (words, str(repeat)) if repeat else (words,)
        id = message_id(self._save.memory.key, self._save.seed, *cause)
        if self._comparison.is_continued and self._was_taken_back(line, id):
            return message_id(self._save.memory.key, self._save.revision, *cause)
        return id

    def _was_taken_back(self, line: FileLine, note: str) -> bool:
        """Say whether an earlier save typed the line, and a later one changed it or took it out."""
        was_merged = self._index.knows(note) and not self._index.forgotten([note])
        return was_merged and line.mark in self._save.typed_earlier - self._current_marks

    @cached_property
    def _current_marks(self) -> set[str]:
        return {line.mark for line in self._comparison.current_lines}

    def _is_stale(self, line: FileLine) -> bool:
        """Say whether it is, or is made from, something that has been corrected, hidden or erased since."""
        index, save = self._index, self._save
        is_from_before_a_wipe = save.predates(index.last.wipe) and not index.knows(line.id)
        if line.id and (index.erasures.erased([line.id]) or is_from_before_a_wipe):
            return True
        # An erase takes every dropped line. And with no header, there is no telling whether one was edited.
        if self._was_dropped(line) and (save.predates(index.last.erase) or not save.file.header):
            return True
        if line.id and not save.file.header and line.mark in self._earlier_marks(line.id):
            return True
        return any(line.mark == hidden.mark for hidden, _ in self._hidden_since) or self._is_erased(line.text)

    def _has_been_overtaken(self, old: FileLine, line: FileLine) -> bool:
        """Say whether the line that it changes is erased; or corrected, where this only mends a typo."""
        if self._was_erased(old):
            return True
        fact = self._index.facts.get(old.id)
        is_corrected = fact is not None and not is_fixed_by(old.text, FileLine.of(fact).text)
        return is_corrected and is_fixed_by(old.text, line.text) and is_fixed_by(line.text, old.text)

    def _was_erased(self, old: FileLine) -> bool:
        """Say so of a line that an earlier save typed, which has no tag to go by."""
        return not self._index.knows(old.id) and self._is_erased(old.text)

    def _was_dropped(self, line: FileLine) -> bool:
        return line.id.startswith("s") and not self._index.knows(line.id)

    def _outcome(self, old: FileLine | None, line: FileLine, note: str) -> Outcome:
        if hidden := self._hidden_thing_in(old, line):
            return SetAside(line, note, hidden)
        was_withheld = old is not None and self._comparison.was_placeholder(old.id)
        if PLACEHOLDER in line.text and (was_withheld or line.secret):
            return SetAside(line, note)
        if was_withheld:  # its author could not see what they wrote over
            return Written(replace(line, secret=True), note)
        return Written(line, note, old)

    def _hidden_thing_in(self, old: FileLine | None, line: FileLine) -> str:
        """Return the id of what it tells of, if that was hidden after the file was written."""
        words = subject_words(line.text)
        edits_a_visible_note = old is not None and bool(self._index.visible([old.id]))
        for hidden, its_words in self._hidden_since:
            edits_it = hidden.id == line.id or (old and old.mark == hidden.mark and not edits_a_visible_note)
            if edits_it and (are_alike(words, its_words) or is_fixed_by(hidden.text, line.text)):
                return hidden.id
            if not self._save.file.header and retells(words, its_words):
                return hidden.id
        if self._was_dropped(line) and self._save.predates(self._index.last.forgetting):
            # What it was drawn from is no longer recorded, so only its words can tell.
            return next((id for id, repeats in self._repeats_of_hides if repeats.is_in(line.text)), "")
        return ""

    @cached_property
    def _repeats_of_hides(self) -> list[tuple[str, Repeats]]:
        """For each hide, one thing that it took, and how to tell a repeat of what the person had stated."""
        index, found = self._index, []
        for act in index.hides.acts("", -1):
            said = {head.id for head in index.messages.heads(act.ids) if head.role == "user"}
            texts = {message.id: message.content for message in index.messages.many(said)}
            texts |= {fact.id: fact.text for fact in index.facts.many(act.ids)}
            if texts:
                found.append((min(texts), Repeats(index, [*texts.values()], said)))
        return found

    def _earlier_marks(self, id: str) -> set[str]:
        facts = self._index.facts
        versions = [*facts.as_stored([id]), *(version for version, _ in facts.earlier_versions(id))]
        return {line_mark(version.text) for version in versions}

    @cached_property
    def _hidden_since(self) -> list[tuple[FileLine, set[str]]]:
        """The hidden notes with their words, unless the file was written after the last hide."""
        index = self._index
        if not self._save.predates(index.last.forgetting):
            return []
        ids = index.hides.hidden([*index.facts.all_ids(), *index.lines.all_ids()])
        lines = [*map(FileLine.of, index.facts.many(ids)), *map(FileLine.of, index.lines.many(ids))]
        return [(line, subject_words(line.text)) for line in lines]
