"""How each operation changes the index."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby

from omoide.index.clocks import Clocks
from omoide.index.hides import REFUSED, REPLACED
from omoide.index.partial import safe_part_of
from omoide.index.parts import Parts
from omoide.journal import operations as op
from omoide.journal.entries import Entry
from omoide.journal.messages import Message
from omoide.journal.parts import parts_among, quote_id


def replay(index: Parts, entries: Sequence[Entry], clocks: Clocks, *, is_whole: bool) -> Clocks:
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


def _add(index: Parts, arrivals: Sequence[tuple[Entry, Message]]) -> None:
    """Add the messages whose ids are new. A writer with a partial index cannot know which are not."""
    ids = [message.id for _, message in arrivals]
    stored, erased = {head.id for head in index.messages.heads(ids)}, index.erasures.erased(ids)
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
    index.lines.note_typed(new)
    index.hides.let_in([message.reply_to for message in new], REFUSED)


class _Replay:
    """Applies one entry. An operation may name items that are gone, as it does once a journal is blanked."""

    def __init__(self, index: Parts, entry: Entry, clocks: Clocks) -> None:
        self.index, self.entry = index, entry
        self.clocks = replace(clocks, entry=entry.number)

    def run(self, *, is_whole: bool) -> Clocks:
        for operation in self.entry.operations:
            self._apply(operation if is_whole else safe_part_of(operation, self.index))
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
                    op.EditSummary(tuple(map(index.lines.with_author, lines)), tuple(index.lines.all_ids()))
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
        heads = index.messages.heads(ids)
        places = [(head.entry, head.id) for head in heads] + index.embeddings.entries_with(heads)
        index.erasures.blank(ids, places, self.entry)
        index.messages.erase(heads)
        # A dropped line or title may tell of what is erased, in words that no search would find.
        index.erasures.prune(self.entry.number, self.entry)
        index.facts.erase(ids)
        self._erase_earlier_wordings({head.id for head in heads})
        index.lines.remove(ids)
        index.titles.erase(ids)
        index.hides.erase(ids)
        self._relist(ids)
        # A replay finds erased notes blanked, so for it to agree, every erase counts as changing them.
        self._tick("notes", "removal", "forgetting", "erase")

    def _erase_parts(self, ids: Sequence[str]) -> None:
        """Blank the parts among these ids, with the vectors and the quotes that were made from them."""
        index, entry, parts = self.index, self.entry, parts_among(ids)
        if not (heads := index.messages.heads(parts)):
            return
        places = [(head.entry, head.id) for head in heads] + index.embeddings.entries_with(heads)
        index.erasures.blank([], [(number, part.id) for number, id in places for part in parts[id]], entry)
        for head in heads:
            index.erasures.blank_within(head.id, [part.id for part in parts[head.id]], entry)
        index.texts.blank(heads)
        index.lines.remove(list(parts))  # which drops the wording that is kept of a typed one
        self._revise_messages(ids)
        for fact in index.facts.erase_quotes_of_parts(parts):
            index.erasures.blank_within(fact.id, [quote_id(fact)], entry)

    def _revise_messages(self, ids: Sequence[str]) -> None:
        """Index and embed again the messages of the parts among these ids."""
        if (parts := parts_among(ids)) and (heads := self.index.messages.heads(parts)):
            self.index.messages.revise(heads)
            self.index.embeddings.expect(head.seq for head in heads)

    def _erase_earlier_wordings(self, erased: set[str]) -> None:
        """Erase what a corrected fact used to say, once no message that said so is left."""
        index = self.index
        for fact in index.facts.drawn_from(erased):
            *earlier, _ = index.facts.wordings(fact.id)
            going = [
                each for each in earlier if each.sources & erased and not index.messages.heads(each.sources)
            ]
            ids = {version.version_id for each in going for version in each.versions} - {fact.version_id}
            index.facts.erase_versions(fact.id, ids)
            index.erasures.blank_within(fact.id, ids, self.entry)

    def _wipe(self) -> None:
        """Erase everything. The messages go by whole segments, however many there are."""
        index = self.index
        ids = [*index.messages.typed_by_hand(), *index.hides.all_left_out()]
        ids += [*index.facts.all_ids(), *index.lines.all_ids(), *(t.id for t in index.titles.everything())]
        index.messages.erase_all()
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
