"""What a memory holds and what has gone from it, checked against what the person wished as it happens.

It reads the journal only to learn when a thing comes or goes. Whether it should have, it judges by the
person's wish, by the preview that they saw, and by the statements' words in it.
"""

import math
from dataclasses import replace

from omoide.journal import operations as op
from omoide.journal.parts import Part, parts_among, with_blanks
from tests.simulation import selected
from tests.simulation.statements import keys_in
from tests.simulation.things import Act, Item, Piece, Wish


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
                case op.Hide(id) if id.startswith(op.REPLACEMENT):
                    self._take_place_of(operation, wish, entry)
                case op.Hide():
                    self._hide(operation, wish, receipts)
                case op.Restore():
                    self._restore(operation, wish)
                case op.Replace(ids):
                    self._replace(self.known(ids), wish, entry)
                case op.Erase(ids):
                    self._erase(self.known(ids), wish)
                case op.Wipe():
                    self._wipe(entry, wish)

    def known(self, ids):
        ids = list(ids)
        parts = [part for id, parts in parts_among(ids).items() if id in self.items for part in parts]
        return [*(self.items[id] for id in ids if id in self.items), *map(self._piece, parts)]

    def _piece(self, part):
        message = self.items[part.message]
        if not any(each.part == part for each in message.parts):
            message.parts.append(Piece(message, part))
        return next(each for each in message.parts if each.part == part)

    def _check_device(self, wish, *makers):
        """Check that a `chat` key undoes or replaces only what was done with it."""
        if wish.device and not wish.device.is_full:
            self._world.counts["checked: a chat key's change"] += 1
            self._world.check(set(makers) <= {wish.device}, 9, "a chat key undid or replaced another's doing")

    def _add_messages(self, messages, wish):
        for message in (each for each in messages if each.id not in self.items):
            kind, keys = "said" if message.role == "user" else "answer", keys_in(message.content)
            by_hand = message.origin == "note"
            self.items[message.id] = Item(
                message.id, kind, message, [message.content], keys, by_hand, wish.device
            )
            if message.cut:
                self._world.counts["seen: an answer was cut short"] += 1
            for key in keys & wish.says if kind == "said" else ():  # saying it again teaches it again
                for act in (self.erases, *self.hides.values()):
                    act.promised.pop(key, None)

    def _put_notes(self, kind, notes):
        for note in notes:
            item = self.items.setdefault(note.id, Item(note.id, kind, note, [], frozenset()))
            item.texts.append(note.text)
            item.record, item.keys, item.dropped = note, item.keys | keys_in(note.text), False
            if kind == "fact" and note.sources[1:]:
                self._world.counts["seen: a fact with several sources"] += 1
            item.by_hand |= any(source.by_hand for source in self.known(note.sources))

    def _hide(self, hide, wish, receipts):
        going = self.known(hide.ids)
        wish = wish if wish.kind == "hide" else Wish()  # an erase syncs the Gist, which may hide things too
        if wish.kind:
            named = self._named(wish, receipts)
        elif hide.id in self.hides and all(item.kind == "said" and item.by_hand for item in going):
            named = going  # a stale edit of a hidden note, which is hidden with it
        else:
            named = self._oracle.edits.removed_among(self.memory, going)
        act = self.hides.setdefault(hide.id, Act(wish.device))
        act.request += hide.request
        self._take_away(act, named, going, wish)
        wish.went |= {item.id for item in going if item.is_visible and not _lies_in_a_gap(item)}
        for item in self.known(hide.ids + hide.request):
            item.hides.add(hide.id)

    def _erase(self, going, wish):
        self._world.check(wish.kind == "erase", 7, "something was erased unasked")
        self._check_device(wish, None)
        for item in going if wish.previewed is not None else ():
            self._world.check(item.id in wish.previewed, 7, f"the preview did not show {item}")
        act = Act()
        self._take_away(act, self._named(wish, []), going, wish)
        self.erases.promised = act.promised | self.erases.promised
        self.erases.named |= act.named
        wish.went, self.last_erase_at = {item.id for item in going}, self._world.now
        for item in going:
            item.erased = True
            if item.kind == "part":
                message = item.whole
                message.record = replace(message.record, content=with_blanks(message.text, [item.part]))
                message.keys = keys_in(message.text)

    def _named(self, wish, receipts):
        if wish.key:
            return self.holding(wish.key, "said", "answer", "fact")
        if wish.coincidence:
            return [each for each in self.items.values() if wish.coincidence in " ".join(each.texts)]
        if wish.conversation and not receipts:
            talk = [each for each in self.items.values() if each.kind in ("said", "answer")]
            return [
                each for each in talk if each.record.conversation == wish.conversation and not each.erased
            ]
        if wish.ids or wish.parts:
            quoted = [self._stating(self.items[id], key) for id, key in wish.parts if id in self.items]
            return [item for item in (*self.known(wish.ids), *filter(None, quoted)) if not item.erased]
        # After "forget that", the receipt tells the person what it was.
        named = self.known(id for receipt in receipts for id in receipt.items)
        for item in (each for each in named if each.kind != "fact"):
            self._world.check(item.record.conversation == wish.conversation, 7, f'"that" was not {item}')
        return named

    def _stating(self, message, key):
        """Return the part of a message with that statement, unless it has been erased."""
        quote = self.statements[key].text
        if (start := message.text.find(quote)) < 0:
            return None
        return Piece(message, Part.of(message.id, message.text, start, start + len(quote)))

    def _take_away(self, act, named, going, wish):
        """Check that all that goes tells of what was named, and note what the person may now count on."""
        world = self._world
        by_text = wish.key or wish.coincidence
        subject = [item for item in named if not (by_text and item.kind == "answer")]
        act.named |= selected.keys_told_of(self, subject, going + self.known(act.request))
        act.named.update([wish.key] if wish.key else [])
        world.counts["checked: a thing that went"] += len(going)
        world.counts["seen: a part went"] += any(item.kind == "part" for item in going)
        world.check(all(item.id != wish.spared for item in going), 7, f"{wish.spared} was not spared")
        for item in selected.said_but_not_named(self, named, going):
            world.check(False, 8, f"{item} went with {[*map(str, named)]}")
        for item in selected.not_selected(self, named, going, act.named):
            world.check(False, 7, f"{item} went with {sorted(act.named)}")
        if not by_text and all(item.kind not in ("fact", "part") for item in named):
            for fact in selected.said_elsewhere(self, going):
                world.check(False, 7, f"{fact} was also said elsewhere")
        promised = selected.promised(self, named, wish, act.request)
        act.promised = dict.fromkeys(promised, world.now) | act.promised
        wish.promised |= promised
        self.last_removal_at = world.now

    def _restore(self, restore, wish):
        items = self.known(restore.ids)
        if restore.hide not in self.hides:  # a regeneration that had failed has got its answer
            self._world.check(all(item.record.replaces for item in items), 7, f"{restore.ids} came back")
        else:
            # Nobody here puts a deleted line back in the Gist on purpose.
            self._world.check(wish.kind in ("restore", "undo"), 2, f"{restore.ids} came back unasked")
            self._check_device(wish, self.hides[restore.hide].device)
            self.hides[restore.hide].promised.clear()
        for item in items:
            item.hides.discard(restore.hide)
            item.restored_at = self._world.now
            if restore.hide not in self.hides or restore.hide.startswith(op.REPLACEMENT):
                item.replaced_at = math.inf

    def _take_place_of(self, act, wish, entry):
        """The turns that a regeneration or an edit replaces go, with the notes on them."""
        world, going = self._world, self.known(act.ids)
        talk = [item for item in going if item.kind in ("said", "answer")]
        stored = [each for each in entry.operations if isinstance(each, op.AddMessages)]
        world.check(wish.kind == "replace" and stored, 8, f"{act.ids} were replaced by no answer")
        self._check_device(wish, *(item.device for item in talk if item.kind == "said"))
        world.counts["checked: a replacement"] += 1
        for item in going:
            if item.kind == "said":
                world.check(self._was_given_up(item, wish), 8, f"{item} was replaced")
            elif item.kind == "answer":
                questions = self.known([item.record.reply_to])
                world.check(
                    all(self._was_given_up(each, wish) for each in questions), 7, f"{item} was replaced"
                )
            else:
                world.check(any(item.keys & each.keys for each in talk), 7, f"{item} was replaced")
            world.check(item.is_visible, 7, f"{item} was another act's")
            item.hides.add(act.id)
            item.replaced_at = world.now
        self.hides[act.id] = Act(wish.device)
        self.last_removal_at = world.now

    def _was_given_up(self, question, wish):
        """Say whether the person meant to be rid of it, or it was their own failed try at replacing."""
        answered = {each.record.reply_to for each in self.items.values() if each.kind == "answer"}
        is_failed_try = question.record.replaces and question.id not in answered
        return wish.gives_up(question) or (is_failed_try and question.device is wish.device)

    def _replace(self, going, wish, entry):
        """A remember that is undone goes, a regeneration that fails, and what an undo or an edit outdates."""
        for item in going:
            if item.kind == "fact":
                savers = [each for each in self.items.values() if item.id in _remembered_by(each)]
                is_selected = wish.kind == "undo" and savers
                self._check_device(wish, *(each.device for each in savers[:1]))
            elif item.kind == "said" and item.record.replaces and item.id not in self.requests:
                is_selected = any(each.text == item.text for each in self.known([item.record.replaces]))
            else:
                is_selected = item.id in self.requests or (item.by_hand and item.id in self._outdated(entry))
            self._world.check(is_selected, 7, f"{item} was replaced")
            item.replaced_at = min(item.replaced_at, self._world.now)
        self.last_removal_at = self._world.now

    def _outdated(self, entry):
        """Return the ids of the typed wordings that an entry corrects, or whose lines it drops."""
        facts = [fact for each in entry.operations if isinstance(each, op.PutFacts) for fact in each.facts]
        dropped = [id for each in entry.operations if isinstance(each, op.EditSummary) for id in each.drop]
        of_lines = (source for line in self.known(dropped) for source in line.record.sources)
        return {*(source for fact in facts for source in fact.sources[:-1]), *of_lines}

    def _wipe(self, entry, wish):
        self._check_device(wish, None)
        keys = {key for item in self.items.values() for key in item.keys}
        keys |= self._oracle.edits.typed_into(self.memory)
        self.erases.promised = dict.fromkeys(keys, self._world.now) | self.erases.promised
        self.items, self.hides = {}, {}
        self.wiped_at = self.last_removal_at = self._world.now
        self.last_wipe = entry.number


def _remembered_by(item):
    return [id for each in item.record.receipts for id in each.items] if item.kind == "answer" else []


def _lies_in_a_gap(item):
    """Say whether it is a part of a longer one that is out of sight already."""
    if item.kind != "part":
        return False
    gaps = (each.part for each in item.whole.parts if not each.is_visible)
    return any(gap.start <= item.part.start and item.part.end <= gap.end for gap in gaps)
