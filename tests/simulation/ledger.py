"""What a memory holds and what has gone from it, checked against what the person wished as it happens.

It reads the journal only to learn when a thing comes or goes. Whether it should have, it judges by the
person's wish, by the preview that they saw, and by the statements' words in it.
"""

import math
from dataclasses import dataclass, field

from omoide.journal import operations as op
from tests.simulation.statements import keys_in


@dataclass
class Wish:
    """What the person means by a request."""

    kind: str = ""  # "hide", "erase", "restore", "undo", "replace" or "wipe"
    key: str = ""  # of the statement that they name by its word
    ids: list = field(default_factory=list)  # that they name, or that the model does for them
    conversation: str = ""  # that they name
    says: frozenset = frozenset()  # the keys of what they state in it
    previewed: set | None = None
    went: set = field(default_factory=set)  # the ids that it took out of sight, or erased
    promised: set = field(default_factory=set)  # the keys of what it made omoide forget


@dataclass(eq=False)
class Item:
    id: str
    kind: str  # "said" or typed by the person; "answer", "fact" or "line"
    record: object  # as last stored
    keys: frozenset  # in any version
    by_hand: bool = False
    hides: set = field(default_factory=set)
    replaced_at: float = math.inf
    erased: bool = False
    dropped: bool = False
    restored_at: float = -math.inf

    @property
    def text(self):
        return self.record.content if self.kind in ("said", "answer") else self.record.text

    @property
    def is_visible(self):
        return not (self.hides or self.replaced_at < math.inf or self.erased or self.dropped)

    def __str__(self):
        return f"{self.kind} {self.id} {self.text[:120]!r}"


@dataclass
class Act:
    """A hide or an erase."""

    named: set = field(default_factory=set)  # keys; whatever goes must tell of one of these
    promised: dict = field(default_factory=dict)  # by key, since when it must be out of every prompt
    request: tuple = ()


class Ledger:
    def __init__(self, memory, oracle):
        self.memory, self._oracle, self._world = memory, oracle, oracle.world
        self.items, self.hides, self.erases = {}, {}, Act()
        self.wiped_at = self.last_removal_at = self.last_erase_at = -math.inf
        self.last_wipe = 0  # its entry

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
                    for item in self._known(dropped):
                        item.dropped = True
                case op.Hide():
                    self._hide(operation, wish, receipts)
                case op.Restore():
                    self._restore(operation, wish)
                case op.Replace(ids):
                    self._replace(self._known(ids), wish, entry)
                case op.Erase(ids):
                    self._erase(self._known(ids), wish)
                case op.Wipe():
                    self._wipe(entry)

    def _known(self, ids):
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
            item.by_hand |= any(source.by_hand for source in self._known(note.sources))

    def _hide(self, hide, wish, receipts):
        going = self._known(hide.ids)
        wish = wish if wish.kind == "hide" else Wish()  # an erase syncs the Gist, which may hide things too
        if wish.kind:
            named = self._named(wish, receipts)
        elif hide.id in self.hides and all(item.by_hand and item.kind == "said" for item in going):
            named = []  # a stale edit of a hidden note, which is hidden with it
        else:
            named = self._oracle.edits.removed_among(self.memory, going)
        act = self.hides.setdefault(hide.id, Act())
        act.request += hide.request
        self._take_away(act, named, going, wish, besides=hide.request)
        wish.went |= {item.id for item in going if item.is_visible}
        for item in self._known(hide.ids + hide.request):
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
            return self._known(wish.ids)
        # After "forget that", the receipt tells the person what it was.
        named = self._known(id for receipt in receipts for id in receipt.items)
        for item in named:
            self._world.check(item.record.conversation == wish.conversation, 7, f'"that" was not {item}')
        return named

    def _take_away(self, act, named, going, wish, besides=()):
        """Check that all that goes tells of what was named, and note what the person may now count on."""
        keys = {key for item in named for key in item.keys} | ({wish.key} if wish.key else set())
        act.named |= keys.union(*(fact.keys for key in keys for fact in self.holding(key, "fact")))
        requests = {id for each in self.hides.values() for id in each.request}
        act.named.update(
            *(item.keys for item in self._known(requests) if item in going or item.id in besides)
        )
        ids = {item.id for item in (*named, *self._earlier_wordings(going))}
        act.named.update(*(item.keys for item in self._earlier_wordings(going)))
        replies = [item for item in going if item.kind == "answer" and item.record.reply_to in ids | requests]
        for item in going:
            is_selected = item.id in ids or item.id in requests or item in replies or item.keys & act.named
            is_note = item.kind == "line" or (item.kind == "said" and item.by_hand)
            is_selected = is_selected or (is_note and any(item.keys & each.keys for each in replies))
            self._world.counts["checked: a thing that went"] += 1
            self._world.check(is_selected, 7, f"{item} went with {sorted(act.named)}")
            if item.kind == "fact" and not wish.key and all(each.kind != "fact" for each in named):
                self._check_has_no_other_source(item, going)
        if wish.key:
            promised = {wish.key} if self._is_found_by_its_word(wish.key) else set()
        else:
            promised = {key for key in keys if self._is_wholly_named(key, named, besides)}
        act.promised = dict.fromkeys(promised, self._world.now) | act.promised
        wish.promised |= promised
        self.last_removal_at = self._world.now

    def _earlier_wordings(self, going):
        """Return the questions that had already been replaced, in the conversations of others that go."""
        said = [item for item in going if item.kind == "said"]
        return [
            item
            for item in said
            if item.replaced_at < math.inf
            and any(
                each is not item and each.record.conversation == item.record.conversation for each in said
            )
        ]

    def _check_has_no_other_source(self, fact, going):
        staying = [each for each in self._known(fact.record.sources) if each.is_visible and each not in going]
        has_code = any(self._oracle.statements[key].code for key in fact.keys)
        is_a_duplicate = fact.record.duplicate or any(
            other.record.duplicate and other.record.replaced_by == fact.id
            for other in going
            if other.kind == "fact"
        )
        self._world.check(has_code or is_a_duplicate or not staying, 7, f"{fact} was also said elsewhere")

    def _is_found_by_its_word(self, key):
        """The model's own word for it stays in what the person has made of that by hand."""
        is_edited = any(item.by_hand for item in self.holding(key, "said", "fact"))
        return not (is_edited and self._oracle.statements[key].reworded)

    def _is_wholly_named(self, key, named, besides):
        """Say whether the person has named every place where they stated it; or any, if it has a code."""
        if not any(key in item.keys and item.kind in ("said", "fact") for item in named):
            return False
        if self._oracle.statements[key].code:
            return True
        sayings = [each for each in self.holding(key, "said") if each.id not in besides]
        facts = self.holding(key, "fact")
        if all(each in named for each in sayings):
            return all(fact in named or fact.keys == {key} for fact in facts)
        return len(sayings) == 1 and bool(facts) and all(fact in named for fact in facts)

    def _restore(self, restore, wish):
        if wish.kind not in ("restore", "undo"):
            self._oracle.edits.check_put_back(self.memory, self._known(restore.ids))
        act = self.hides[restore.hide]
        for item in self._known(restore.ids):
            item.hides.discard(restore.hide)
            item.restored_at = self._world.now
        act.promised.clear()

    def _replace(self, going, wish, entry):
        """A regenerated exchange goes, a remember that is undone, and what an undo or an edit outdates."""
        requests = {id for act in self.hides.values() for id in act.request}
        stored = [fact for each in entry.operations if isinstance(each, op.PutFacts) for fact in each.facts]
        outdated = {source for fact in stored for source in fact.sources[:-1]}
        talk = [item for item in going if item.kind in ("said", "answer")]
        for item in going:
            if wish.kind == "replace" and item in talk:
                first = self.items[wish.ids[0]].record
                is_selected = item.record.conversation == first.conversation and item.record.at >= first.at
            elif wish.kind == "replace":
                is_selected = any(item.keys & each.keys for each in talk) or any(
                    item.keys & each.keys and each.replaced_at < math.inf for each in self.items.values()
                )
            elif item.kind == "fact":
                is_selected = wish.kind == "undo" and item.id in self._remembered()
            else:
                is_selected = item.id in requests or (item.by_hand and item.id in outdated)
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
