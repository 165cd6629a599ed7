"""How each operation changes the index."""

from collections.abc import Sequence
from dataclasses import replace

import apsw

from omoide.index.clocks import Clocks
from omoide.index.embeddings import Embeddings
from omoide.index.erasures import Erasures
from omoide.index.facts import Facts
from omoide.index.hides import REFUSED, REPLACED, Hides
from omoide.index.lines import Lines
from omoide.index.listings import Listings
from omoide.index.messages import Messages
from omoide.index.passages import Passages
from omoide.index.titles import Titles
from omoide.journal import operations as op
from omoide.journal.entries import Entry


class Parts:
    def __init__(self, db: apsw.Connection) -> None:
        self.db = db
        self.messages = Messages(db)
        self.passages = Passages(db)
        self.embeddings = Embeddings(db)
        self.titles = Titles(db)
        self.facts = Facts(db)
        self.lines = Lines(db)
        self.listings = Listings(db)
        self.hides = Hides(db)
        self.erasures = Erasures(db)


class Replay:
    """Applies one entry. An operation may name items that are gone, as it does once a journal is blanked."""

    def __init__(self, index: Parts, entry: Entry, clocks: Clocks) -> None:
        self.index, self.entry = index, entry
        self.clocks = replace(clocks, entry=entry.number)

    def run(self) -> Clocks:
        for operation in self.entry.operations:
            self._apply(operation)
        return self.clocks

    def _apply(self, operation: op.Operation) -> None:
        index, entry = self.index, self.entry
        match operation:
            case op.AddMessages(messages):
                index.messages.add(messages, entry)
                index.lines.note_typed(messages)
                index.hides.let_in([message.reply_to for message in messages], REFUSED)
                index.passages.add(messages)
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
                index.embeddings.add(model, vectors)
                index.erasures.hold(vectors, entry)
            case op.SetStage(stage, ids):
                index.messages.set_stage(ids, stage)
            case op.QueueImports():
                index.messages.queue_imports()
            case op.Hide(_, ids, _, at):
                index.hides.add(operation, replace(entry, at=at or entry.at))
                self._relist(ids)
                self._tick("removal", "forgetting")
            case op.Restore(hide, ids):
                index.hides.let_in(ids, hide)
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
            case op.Wipe():
                titles_ = [title.id for title in index.titles.everything()]
                self._erase(
                    [*index.messages.all_ids(), *index.facts.all_ids(), *index.lines.all_ids(), *titles_]
                )
                index.erasures.start_afresh()  # so that a backup can be imported
                self._tick("wipe")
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
        index.passages.erase(ids)
        index.embeddings.erase(ids)
        index.erasures.blank(ids, index.messages.erase(ids), self.entry)
        # A dropped line or title may tell of what is erased, in words that no search would find.
        index.erasures.prune(self.entry.number, self.entry)
        index.facts.erase(ids)
        index.lines.remove(ids)
        index.titles.erase(ids)
        index.hides.erase(ids)
        self._relist(ids)
        # A replay finds erased notes blanked, so for it to agree, every erase counts as changing them.
        self._tick("notes", "removal", "forgetting", "erase")

    def _relist(self, ids: Sequence[str]) -> None:
        index = self.index
        affected = [*ids, *index.facts.settle_endings(ids)]
        listed = index.facts.current_among(affected) + index.lines.visible_among(affected)
        if index.listings.update(affected, listed, self.entry.number):
            self._tick("notes")

    def _tick(self, *clocks: str) -> None:
        self.clocks = replace(self.clocks, **dict.fromkeys(clocks, self.entry.number))
