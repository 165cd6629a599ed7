"""How each operation changes the index."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import groupby

from omoide.index.hides import REFUSED, REPLACED
from omoide.index.layout import Contents
from omoide.journal import operations as op
from omoide.journal.entries import Entry
from omoide.journal.facts import Fact, Wording
from omoide.journal.messages import Message
from omoide.journal.parts import parts_among, quote_id
from omoide.journal.summary import Line


@dataclass(frozen=True)
class Clocks:
    """The number of the last entry that..."""

    entry: int = 0  # ...was applied
    notes: int = 0  # ...changed the summary or the current facts
    removal: int = 0  # ...hid, replaced or erased something
    forgetting: int = 0  # ...hid or erased something
    erase: int = 0  # ...erased something
    wipe: int = 0  # ...erased everything
    scrub: int = 0  # ...a finished scrub covered
    compaction: int = 0  # ...a compaction covered


def replay(index: Contents, entries: Sequence[Entry], clocks: Clocks, *, is_whole: bool) -> Clocks:
    """Apply entries. Those that only add messages go in together, which is twice as quick."""
    for only_messages, run in groupby(entries, _only_adds_messages):
        if only_messages:
            together = list(run)
            _add(index, [(entry, message) for entry in together for message in _messages_of(entry)])
            clocks = replace(clocks, entry=together[-1].number)
        else:
            for entry in run:
                clocks = _Replay(index, entry, clocks).run(is_whole=is_whole)
    return clocks


def _only_adds_messages(entry: Entry) -> bool:
    return all(isinstance(operation, op.AddMessages) for operation in entry.operations)


def _messages_of(entry: Entry) -> list[Message]:
    return [m for each in entry.operations if isinstance(each, op.AddMessages) for m in each.messages]


def _add(index: Contents, arrivals: Sequence[tuple[Entry, Message]]) -> None:
    """Add the messages whose ids are new. A writer with a partial index cannot know which are not."""
    ids = [message.id for _, message in arrivals]
    stored, erased = {header.id for header in index.messages.headers(ids)}, index.erasures.erased(ids)
    new, entries = [], dict[str, int]()
    for entry, message in arrivals:
        if message.id in erased:
            index.erasures.blank([], [(entry.number, message.id)], entry)
        elif message.id in stored or message.id in entries:
            index.erasures.hold([message.id], entry)
        else:
            new.append(message)
            entries[message.id] = entry.number
    index.embeddings.expect(index.messages.add(new, entries))
    index.typed.add(new)
    index.hides.let_in([message.reply_to for message in new], REFUSED)


class _Replay:
    """Applies one entry. An operation may name items that are gone, as it does once a journal is blanked."""

    def __init__(self, index: Contents, entry: Entry, clocks: Clocks) -> None:
        self.index, self.entry = index, entry
        self.clocks = replace(clocks, entry=entry.number)

    def run(self, *, is_whole: bool) -> Clocks:
        for operation in self.entry.operations:
            self._apply(operation if is_whole else _safe_part_of(operation, self.index))
        return self.clocks

    def _apply(self, operation: op.Operation) -> None:
        index, entry = self.index, self.entry
        match operation:
            case op.AddMessages(messages):
                _add(index, [(entry, message) for message in messages])
            case op.Fingerprint():
                index.fingerprints.put(operation)
            case op.PutFacts(facts, at):
                index.facts.put(facts, replace(entry, at=at or entry.at))
                index.erasures.hold([id for fact in facts for id in (fact.id, fact.quoted) if id], entry)
                self._relist([fact.id for fact in facts])
                self._tick("notes")
            case op.RewriteSummary(lines):
                self._edit_summary(
                    op.EditSummary(tuple(map(index.typed.with_author, lines)), tuple(index.lines.all_ids()))
                )
            case op.EditSummary():
                self._edit_summary(operation)
            case op.PutTitles(titles):
                index.erasures.drop(index.titles.put(titles), entry)
                index.erasures.hold([title.id for title in titles], entry)
            case op.AddVectors(model, vectors):
                index.erasures.hold(index.embeddings.add(model, vectors, entry), entry)
            case op.SetStage(stage, ids):
                index.messages.set_stage(ids, stage)
            case op.QueueImports():
                index.messages.queue_imports()
            case op.Hide(id, ids, _, at):
                index.hides.add(operation, replace(entry, at=at or entry.at))
                self._revise_messages(ids)
                self._relist(ids)
                self._tick("removal")
                if not id.startswith(op.REPLACEMENT):
                    self._tick("forgetting")
            case op.Restore(hide, ids):
                index.hides.let_in(ids, hide)
                self._revise_messages(ids)
                self._relist(ids)
            case op.Replace(ids):
                index.hides.leave_out(ids, REPLACED)
                self._relist(ids)
                self._tick("removal")
            case op.Refuse(ids):
                index.hides.leave_out(ids, REFUSED)
            case op.Erase(ids, may_return):
                self._erase(ids)
                if not may_return:
                    index.erasures.remember(ids)
                    self._erase_parts(ids)
            case op.Wipe():
                self._wipe()
            case op.Prune(through):
                index.erasures.prune(through, entry)
            case op.Compacted(through):
                self.clocks = replace(self.clocks, compaction=through)
            case op.Scrubbed(through):
                index.erasures.finish(operation)
                self.clocks = replace(self.clocks, scrub=through)

    def _edit_summary(self, edit: op.EditSummary) -> None:
        index, ids = self.index, [line.id for line in edit.lines]
        index.lines.put(edit.lines)
        index.erasures.hold(ids, self.entry)
        index.erasures.keep(ids)
        index.lines.remove(edit.drop)
        index.erasures.drop(edit.drop, self.entry)
        self._relist([*ids, *edit.drop])
        self._tick("notes")

    def _erase(self, ids: Sequence[str]) -> None:
        index = self.index
        headers = index.messages.headers(ids)
        places = [(header.entry, header.id) for header in headers] + index.embeddings.entries_with(headers)
        index.erasures.blank(ids, places, self.entry)
        index.messages.erase(headers)
        # A dropped line or title may tell of what is erased, in words that no search would find.
        index.erasures.prune(self.entry.number, self.entry)
        index.facts.erase(ids)
        self._erase_earlier_wordings({header.id for header in headers})
        index.lines.remove(ids)
        index.typed.erase(ids)
        index.titles.erase(ids)
        index.hides.erase(ids)
        self._relist(ids)
        # A replay finds erased notes blanked, so for it to agree, every erase counts as changing them.
        self._tick("notes", "removal", "forgetting", "erase")

    def _erase_parts(self, ids: Sequence[str]) -> None:
        """Blank the parts among these ids, with the vectors, quotes and earlier wordings made from them."""
        index, entry, parts = self.index, self.entry, parts_among(ids)
        if not (headers := index.messages.headers(parts)):
            return
        places = [(header.entry, header.id) for header in headers] + index.embeddings.entries_with(headers)
        index.erasures.blank([], [(number, part.id) for number, id in places for part in parts[id]], entry)
        for header in headers:
            index.erasures.blank_within(header.id, [part.id for part in parts[header.id]], entry)
        index.texts.blank(headers)
        index.typed.erase(parts)
        self._revise_messages(ids)
        for fact in index.facts.erase_quotes_of_parts(parts):
            index.erasures.blank_within(fact.id, [quote_id(fact)], entry)
            *earlier, _ = index.facts.wordings(fact.id)
            self._erase_wordings(fact.id, [each for each in earlier if each.sources == {fact.quoted}])

    def _revise_messages(self, ids: Sequence[str]) -> None:
        """Index and embed again the messages of the parts among these ids."""
        if (parts := parts_among(ids)) and (headers := self.index.messages.headers(parts)):
            self.index.messages.revise(headers)
            self.index.embeddings.expect(header.seq for header in headers)

    def _erase_earlier_wordings(self, erased: set[str]) -> None:
        """Erase what a corrected fact used to say, once no message that said so is left."""
        index = self.index
        for fact in index.facts.drawn_from(erased):
            *earlier, _ = index.facts.wordings(fact.id)
            going = [
                each for each in earlier if each.sources & erased and not index.messages.headers(each.sources)
            ]
            self._erase_wordings(fact.id, going)

    def _erase_wordings(self, id: str, wordings: Sequence[Wording]) -> None:
        [fact] = self.index.facts.as_stored([id])
        ids = {version.version_id for each in wordings for version in each.versions} - {fact.version_id}
        self.index.facts.erase_versions(id, ids)
        self.index.erasures.blank_within(id, ids, self.entry)

    def _wipe(self) -> None:
        """Erase everything. The messages go by whole segments, however many there are."""
        index = self.index
        ids = [*index.hides.all_left_out()]
        ids += [*index.facts.all_ids(), *index.lines.all_ids(), *(t.id for t in index.titles.everything())]
        index.messages.erase_all()
        index.typed.erase_all()
        index.embeddings.forget_entries()
        self._erase(ids)
        index.erasures.wipe(self.entry)
        self._tick("wipe")

    def _relist(self, ids: Sequence[str]) -> None:
        index = self.index
        affected = [*ids, *index.facts.settle_endings(ids)]
        listed = index.facts.current_among(affected) + index.lines.visible_among(affected)
        if index.listings.update(affected, listed, self.entry.number):
            self._tick("notes")

    def _tick(self, *clocks: str) -> None:
        self.clocks = replace(self.clocks, **dict.fromkeys(clocks, self.entry.number))


def _safe_part_of(operation: op.Operation, index: Contents) -> op.Operation:
    """Return what a partial index, which has only a journal's latest entries, may take from an operation.

    Whatever hides or erases a thing comes after it, so such an index knows the fate of all that began within
    it. A fact or a line that is only changed there may have been hidden earlier, and is left out.
    """

    def began_here(note: Fact | Line) -> bool:
        sources = set(note.sources)
        return bool(sources) and len(index.messages.headers(sources)) == len(sources)

    match operation:
        case op.PutFacts(facts):
            known = {fact.id for fact in index.facts.as_stored(fact.id for fact in facts)}
            return replace(operation, facts=tuple(f for f in facts if f.id in known or began_here(f)))
        case op.RewriteSummary():  # its lines are all new
            return operation
        case op.EditSummary(lines):
            known = {line.id for line in index.lines.many(line.id for line in lines)}
            return replace(operation, lines=tuple(n for n in lines if n.id in known or began_here(n)))
        case _:
            return operation
