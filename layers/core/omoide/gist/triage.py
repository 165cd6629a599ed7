"""Deciding what becomes of each saved line. Nothing hidden or erased comes back, and no secret is lost.

A typed line becomes a message whose id comes from the line and from the file that it was typed into. So a
line that was merged, and then changed, hidden or erased, is known when an old tab saves it again.
"""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

from omoide.gist.changes import is_fixed_by, is_typed
from omoide.gist.file_format import PLACEHOLDER, FileLine, line_fingerprint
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
    message: str  # the id of the message that keeps it
    old: FileLine | None = None


@dataclass(frozen=True)
class SetAside:
    """A line that is kept only as a message; a hidden one, if it tells of a hidden note."""

    line: FileLine
    message: str
    hidden_with: str = ""


Outcome = Kept | Written | SetAside


class Triage:
    def __init__(
        self, save: Save, index: Index, comparison: Comparison, is_erased: Callable[[str], bool]
    ) -> None:
        self._save, self._index, self._comparison, self._is_erased = save, index, comparison, is_erased

    def outcomes(self) -> Iterator[Outcome]:
        """Yield them in the file's order. A stale line has none."""
        dropped, repeats = self._comparison.dropped.copy(), Counter[str]()
        for old, line in self._comparison.changes.lines:
            if old and not is_typed(old, line):
                yield Kept(old, line)
            elif dropped[line.fingerprint] and not self._may_put_back:
                dropped[line.fingerprint] -= 1
            elif not line.is_placeholder:
                message = self._message_id(line, repeats[line.fingerprint])
                repeats[line.fingerprint] += 1
                if not self._is_stale(line) and not (old and self._has_been_overtaken(old, line)):
                    yield self._outcome(old, line, message)

    @property
    def _may_put_back(self) -> bool:
        """Whether the save may put back a dropped line: its base lacks it, and no hide or erase took it."""
        return self._comparison.has_base and not self._save.predates(self._index.last.forgetting)

    def _message_id(self, line: FileLine, repeat: int) -> str:
        words = f"fact {line.text}" if self._save.file.kind == "facts" else identity(line.text)
        cause = (words, str(repeat)) if repeat else (words,)
        id = message_id(self._save.memory.key, self._save.seed, *cause)
        if self._comparison.has_base and self._was_taken_back(line, id):
            return message_id(self._save.memory.key, self._save.revision, *cause)
        return id

    def _was_taken_back(self, line: FileLine, message: str) -> bool:
        """Say whether an earlier save typed the line, and a later one changed it or took it out."""
        is_gone = line.fingerprint not in self._current_fingerprints
        if not is_gone or line.fingerprint not in self._save.versions.typed:
            return False
        return self._index.knows(message) and not self._index.forgotten([message])

    @cached_property
    def _current_fingerprints(self) -> set[str]:
        return {line.fingerprint for line in self._comparison.current_lines}

    def _is_stale(self, line: FileLine) -> bool:
        """Say whether it is, or is made from, something that has been corrected, hidden or erased since."""
        index, save = self._index, self._save
        is_from_before_a_wipe = save.predates(index.last.wipe) and not index.knows(line.id)
        if line.id and (index.erasures.erased([line.id]) or is_from_before_a_wipe):
            return True
        # An erase takes every dropped line. And with no header, there is no telling whether one was edited.
        if self._was_dropped(line) and (save.predates(index.last.erase) or not save.file.header):
            return True
        if line.id and not save.file.header and line.fingerprint in self._earlier_fingerprints(line.id):
            return True
        return line.fingerprint in self._hidden.by_fingerprint or self._is_erased(line.text)

    def _has_been_overtaken(self, old: FileLine, line: FileLine) -> bool:
        """Say whether the old line has been erased, or corrected while this edit only mends a typo in it."""
        if self._was_erased(old):
            return True
        fact = self._index.facts.get(old.id)
        is_corrected = fact is not None and not is_fixed_by(old.text, FileLine.of(fact).text)
        only_mends_a_typo = is_fixed_by(old.text, line.text) and is_fixed_by(line.text, old.text)
        return is_corrected and only_mends_a_typo

    def _was_erased(self, old: FileLine) -> bool:
        """Say whether a line that an earlier save typed has been erased. It has no tag to go by."""
        return not self._index.knows(old.id) and self._is_erased(old.text)

    def _was_dropped(self, line: FileLine) -> bool:
        return line.id.startswith("s") and not self._index.knows(line.id)

    def _outcome(self, old: FileLine | None, line: FileLine, message: str) -> Outcome:
        if hidden := self._hidden_thing_in(old, line):
            return SetAside(line, message, hidden)
        was_withheld = old is not None and old.id in self._comparison.unreadable
        if PLACEHOLDER in line.text and (was_withheld or line.secret):
            return SetAside(line, message)
        if was_withheld:  # its author could not see what they wrote over
            return Written(replace(line, secret=True), message)
        return Written(line, message, old)

    def _hidden_thing_in(self, old: FileLine | None, line: FileLine) -> str:
        """Return the id of what it tells of, if that was hidden after the file was written."""
        if not self._save.predates(self._index.last.forgetting):
            return ""
        words = subject_words(line.text)
        for hidden in self._hidden_notes_edited_by(old, line):
            if are_alike(words, subject_words(hidden.text)) or is_fixed_by(hidden.text, line.text):
                return hidden.id
        if not self._save.file.header and (retold := self._hidden.retold_in(words)):
            return retold
        if self._was_dropped(
            line
        ):  # what it was drawn from is no longer recorded, so only its words can tell
            return self._hidden.sole_holder_of_any(words)
        return ""

    def _hidden_notes_edited_by(self, old: FileLine | None, line: FileLine) -> list[FileLine]:
        tagged = [self._hidden.by_id[line.id]] if line.id in self._hidden.by_id else []
        if not old or self._index.visible([old.id]):
            return tagged
        return [*tagged, *self._hidden.by_fingerprint.get(old.fingerprint, [])]

    def _earlier_fingerprints(self, id: str) -> set[str]:
        facts = self._index.facts
        versions = [*facts.as_stored([id]), *(version for version, _ in facts.earlier_versions(id))]
        return {line_fingerprint(version.text) for version in versions}

    @cached_property
    def _hidden(self) -> "_Hidden":
        """The hidden notes, unless the file was written after the last hide."""
        is_news = self._save.predates(self._index.last.forgetting)
        return _Hidden(self._index, self._index.hides.all_hidden() if is_news else set())


class _Hidden:
    """Hidden notes and messages, to look up by what a saved line may have kept of them."""

    def __init__(self, index: Index, ids: set[str]) -> None:
        self._index, self._ids = index, ids
        notes = [*map(FileLine.of, index.facts.many(ids)), *map(FileLine.of, index.lines.many(ids))]
        self.by_id = {note.id: note for note in notes}
        self.by_fingerprint: dict[str, list[FileLine]] = {}
        self._by_one_word: dict[str, list[tuple[str, set[str]]]] = {}
        for note in notes:
            self.by_fingerprint.setdefault(note.fingerprint, []).append(note)
            if words := subject_words(note.text):
                self._by_one_word.setdefault(max(sorted(words), key=len), []).append((note.id, words))

    def retold_in(self, words: set[str]) -> str:
        """Return the id of a note that has only these words, if there is one."""
        candidates = (each for word in words for each in self._by_one_word.get(word, []))
        return min((id for id, its_words in candidates if retells(words, its_words)), default="")

    def sole_holder_of_any(self, words: set[str]) -> str:
        """Return the id of something hidden that has one of these words, where no visible note has it."""
        return min((self._holders[word] for word in words if word in self._holders), default="")

    @cached_property
    def _holders(self) -> dict[str, str]:
        index = self._index
        said = (header.id for header in index.messages.headers(self._ids) if header.role == "user")
        texts = {message.id: message.content for message in index.messages.many(said)}
        texts |= {id: note.text for id, note in self.by_id.items()}
        visible = [*(fact.text for fact in index.facts.current()), index.lines.text()]
        in_the_open = {word for text in visible for word in subject_words(text)}
        return {word: id for id, text in texts.items() for word in subject_words(text) - in_the_open}
