"""What a memory holds and what has gone from it, checked against what the person wished as it happens.

It reads the journal only to learn when a thing comes or goes. Whether it should have, it judges by the
person's wish, by the preview that they saw, and by the statements' words in it.
"""

import math

from omoide.journal import operations as op
from tests.simulation import selected
from tests.simulation.statements import keys_in
from tests.simulation.things import Act, Item, Wish


class Ledger:
    def __init__(self, memory, oracle):
        self.memory, self._oracle, self._world = memory, oracle, oracle.world
        self.statements, self.items, self.hides, self.erases = oracle.statements, {}, {}, Act()
        self.wiped_at = self.last_removal_at = self.last_erase_at = -math.inf
        self.last_wipe = 0  # its entry

    @property
    def requests(self):
        """The ids of the messages that have asked for a hide, and of their replies."""
        return {id for act in self.hides.values() for id in act.request}

    def holding(self, key, *kinds):
        items = self.items.values()
        return [each for each in items if key in each.keys and each.kind in kinds and not each.erased]

    def visible(self, *kinds):
        return [each for each in self.items.values() if each.kind in kinds and each.is_visible]

    def forgotten_since(self, key):
        return min(act.promised.get(key, math.inf) for act in (self.erases, *self.hides.values()))

    def take(self, entry, wish):
        receipts = [
            receipt
            for operation in entry.operations
            if isinstance(operation, op.AddMessages)
            for message in operation.messages
            for receipt in message.receipts
        ]
        for operation in entry.operations:
            match operation:
                case op.AddMessages(messages):
                    self._add_messages(messages, wish)
                case op.PutFacts(facts):
                    self._put_notes("fact", facts)
                case op.EditSummary(lines, dropped):
                    self._put_notes("line", lines)
                    for item in self.known(dropped):
                        item.dropped = True
                case op.Hide():
                    self._hide(operation, wish, receipts)
                case op.Restore():
                    self._restore(operation, wish)
                case op.Replace(ids):
                    self._replace(self.known(ids), wish, entry)
                case op.Erase(ids):
                    self._erase(self.known(ids), wish)
                case op.Wipe():
                    self._wipe(entry)

    def known(self, ids):
        return [self.items[id] for id in ids if id in self.items]

    def _add_messages(self, messages, wish):
        for message in (each for each in messages if each.id not in self.items):
            kind, keys = "said" if message.role == "user" else "answer", keys_in(message.content)
            self.items[message.id] = Item(message.id, kind, message, keys, by_hand=message.origin == "note")
            if message.cut:
                self._world.counts["seen: an answer was cut short"] += 1
            for key in keys & wish.says if kind == "said" else ():  # saying it again teaches it again
                for act in (self.erases, *self.hides.values()):
                    act.promised.pop(key, None)

    def _put_notes(self, kind, notes):
        for note in notes:
            item = self.items.setdefault(note.id, Item(note.id, kind, note, frozenset()))
            item.record, item.keys, item.dropped = note, item.keys | keys_in(note.text), False
            if kind == "fact" and note.sources[1:]:
                self._world.counts["seen: a fact with several sources"] += 1
            item.by_hand |= any(source.by_hand for source in self.known(note.sources))

    def _hide(self, hide, wish, receipts):
        going = self.known(hide.ids)
        wish = wish if wish.kind == "hide" else Wish()  # an erase syncs the Gist, which may hide things too
        if wish.kind:
            named = self._named(wish, receipts)
        elif hide.id in self.hides and all(item.by_hand and item.kind == "said" for item in going):
            named = []  # a stale edit of a hidden note, which is hidden with it
        else:
            named = self._oracle.edits.removed_among(self.memory, going)
        act = self.hides.setdefault(hide.id, Act())
        act.request += hide.request
        self._take_away(act, named, going, wish)
        wish.went |= {item.id for item in going if item.is_visible}
        for item in self.known(hide.ids + hide.request):
            item.hides.add(hide.id)

    def _erase(self, going, wish):
        self._world.check(wish.kind == "erase", 7, "something was erased unasked")
        for item in going if wish.previewed is not None else ():
            self._world.check(item.id in wish.previewed, 7, f"the preview did not show {item}")
        act = Act()
        self._take_away(act, self._named(wish, []), going, wish)
        self.erases.promised = act.promised | self.erases.promised
        self.erases.named |= act.named
        wish.went, self.last_erase_at = {item.id for item in going}, self._world.now
        for item in going:
            item.erased = True

    def _named(self, wish, receipts):
        if wish.key:
            return self.holding(wish.key, "said", "fact")
        if wish.conversation and not receipts:
            talk = [each for each in self.items.values() if each.kind in ("said", "answer")]
            return [each for each in talk if each.record.conversation == wish.conversation]
        if wish.ids:
            return [item for item in self.known(wish.ids) if not item.erased]
        # After "forget that", the receipt tells the person what it was.
        named = self.known(id for receipt in receipts for id in receipt.items)
        for item in (each for each in named if each.kind != "fact"):
            self._world.check(item.record.conversation == wish.conversation, 7, f'"that" was not {item}')
        return named

    def _take_away(self, act, named, going, wish):
        """Check that all that goes tells of what was named, and note what the person may now count on."""
        world = self._world
        act.named |= selected.keys_told_of(self, named, going + self.known(act.request))
        act.named.update([wish.key] if wish.key else [])
        world.counts["checked: a thing that went"] += len(going)
        for item in selected.not_selected(self, named, going, act.named):
            world.check(False, 7, f"{item} went with {sorted(act.named)}")
        if not wish.key and all(item.kind != "fact" for item in named):
            for fact in selected.said_elsewhere(self, going):
                world.check(False, 7, f"{fact} was also said elsewhere")
        promised = selected.promised(self, named, wish, act.request)
        act.promised = dict.fromkeys(promised, world.now) | act.promised
        wish.promised |= promised
        self.last_removal_at = world.now

    def _restore(self, restore, wish):
        # Nobody here puts a deleted line back in the Gist on purpose.
        self._world.check(wish.kind in ("restore", "undo"), 2, f"{restore.ids} came back unasked")
        act = self.hides[restore.hide]
        for item in self.known(restore.ids):
            item.hides.discard(restore.hide)
            item.restored_at = self._world.now
        act.promised.clear()

    def _replace(self, going, wish, entry):
        """A regenerated exchange goes, a remember that is undone, and what an undo or an edit outdates."""
        stored = [fact for each in entry.operations if isinstance(each, op.PutFacts) for fact in each.facts]
        outdated = {source for fact in stored for source in fact.sources[:-1]}
        talk = [item for item in going if item.kind in ("said", "answer")]
        earlier = [item for item in self.items.values() if item.replaced_at < math.inf]
        for item in going:
            if wish.kind == "replace" and item in talk:
                first = self.items[wish.ids[0]].record
                is_selected = item.record.conversation == first.conversation and item.record.at >= first.at
            elif wish.kind == "replace":
                is_selected = any(item.keys & each.keys for each in talk + earlier)
            elif item.kind == "fact":
                is_selected = wish.kind == "undo" and item.id in self._remembered()
            else:
                is_selected = item.id in self.requests or (item.by_hand and item.id in outdated)
            self._world.check(is_selected, 7, f"{item} was replaced")
            item.replaced_at = min(item.replaced_at, self._world.now)
        self.last_removal_at = self._world.now

    def _remembered(self):
        answers = (item.record for item in self.items.values() if item.kind == "answer")
        return {id for each in answers for receipt in each.receipts for id in receipt.items}

    def _wipe(self, entry):
        keys = {key for item in self.items.values() for key in item.keys}
        keys |= self._oracle.edits.typed_into(self.memory)
        self.erases.promised = dict.fromkeys(keys, self._world.now) | self.erases.promised
        self.items, self.hides = {}, {}
        self.wiped_at = self.last_removal_at = self._world.now
        self.last_wipe = entry.number
