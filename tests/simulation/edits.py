"""The edits that people make by hand, and what must come of each."""

import math
import re
from dataclasses import dataclass, field

from omoide.gist.file_format import file_names
from tests.simulation.statements import coincidences_in, keys_in

ERASED = "its owner erased the note that it changes, or asked to erase its text"
WIPED = "it was saved to the files of a memory that its owner had erased"
DELETED = "its owner deleted the gist before it was read"
RACE = "it was saved in the last moment of a replaced gist"
# GitHub has no conditional delete. The moment is a read that lags, then a call that stalls and is sent again.
RACE_SECONDS = 12
_ASKED_ABOUT = re.compile(r"<!-- (\w{11}) [^>]*delete it again")


@dataclass(eq=False)
class Save:
    """One save on github.com, or through the API. `excuse` says why it may be lost, if it may."""

    opened_at: float
    gist: object = field(default=None, repr=False)
    at: float = math.inf
    revision: str = ""
    excuse: str = ""
    is_ambiguous: bool = False  # an edit in another tab would have given the very same lines
    is_certain: bool = True  # not if the person was never told that it had been taken


@dataclass
class Typed:
    statement: object
    kind: str  # "fact" or "line"
    save: Save
    over: "Shown | None" = None  # what it changes


@dataclass(frozen=True)
class Shown:
    """A note as the person saw it. One that they had only just typed has no id."""

    kind: str
    text: str
    id: str = ""

    def is_of(self, item):
        return item.kind == self.kind and (item.id == self.id or item.text.endswith(self.text))


@dataclass
class Removal:
    memory: object
    shown: Shown
    save: Save
    still_holds: bool = True


class Edits:
    def __init__(self, oracle):
        self._oracle, self._world = oracle, oracle.world
        self.saves, self.typed, self.removals, self.typos_fixed = [], [], [], []
        self.asked_about = {}  # by the id of a note, when the Gist last asked whether it had been deleted
        self.other_files = {}  # the Save by (user, name)
        self.asked_to_erase = set()  # keys and coincidences, even if the request failed

    def typed_into(self, memory):
        return {each.statement.key for each in self.typed if each.statement.memory == memory}

    def removed_among(self, memory, items):
        """Return the items whose lines the person has deleted, with what had been typed over those."""
        shown = [each.shown for each in self.removals if each.memory == memory]
        ids = {each.id for each in shown}
        over = {each.statement.key for each in self.typed if each.over and each.over.id in ids}
        notes = [item for item in items if item.kind in ("fact", "line")]
        return [item for item in notes if item.keys & over or any(each.is_of(item) for each in shown)]

    def stated_anew(self, memory, shown):
        """A file without its header is a script's, whose untagged lines count as typed now."""
        for removals in (self.removals, self.typos_fixed):
            for each in removals:
                each.still_holds &= each.memory != memory or each.shown.id != "" or each.shown not in shown

    def saw_call(self, request, response, gist):
        """Take note of a call of omoide's that GitHub has carried out."""
        world, (listed, newest) = self._world, self._world.invocation.listed or ("", "")
        if request.method == "DELETE" and listed == gist.id:  # so the very last call was a look for edits
            revisions = [*gist.revisions]
            for save in self.saves:
                is_unseen = save.revision in revisions[revisions.index(newest) + 1 :]
                if is_unseen and world.now - save.at <= RACE_SECONDS:
                    save.excuse = RACE
        is_listing = request.path.endswith("/commits")
        world.invocation.listed = (gist.id, response.body[0]["version"]) if is_listing else ()
        if request.method in ("POST", "PATCH"):
            world.counts[f"seen: gist {request.method}"] += 1
            world.note("    wrote", request.json["files"])
            self.asked_about |= dict.fromkeys(_ASKED_ABOUT.findall(str(request.json["files"])), world.now)

    def owner_deletes(self, gist):
        carried = [save for (_, name), save in self.other_files.items() if name in gist.files]
        for save in [*carried, *(save for save in self.saves if save.gist is gist)]:
            save.excuse = DELETED

    def check(self, ledger, facts, lines):
        """Check each edit of a memory, given the facts and the summary lines that it shows in the end."""
        listed = {"fact": facts, "line": lines}
        for each in self.typed:
            if each.statement.memory == ledger.memory and each.save.at > ledger.wiped_at:
                self._check_typed(each, ledger, listed[each.kind])
        for each in self.removals + self.typos_fixed:
            if each.memory == ledger.memory and each.save.at > ledger.wiped_at:
                self._check_removal(each, ledger, listed[each.shown.kind])

    def check_other_files(self, user, gist):
        for (owner, name), save in self.other_files.items():
            if owner == user:
                self._expect(gist.files.get(name) == name, save.excuse, f"lost the file {name}")

    def _check_typed(self, typed, ledger, listed):
        key, over = typed.statement.key, typed.over
        items = [item for item in ledger.items.values() if key in item.keys and item.by_hand]
        if not items and not typed.save.is_certain:
            return
        is_listed = any(key in keys_in(note["text"]) for note in listed)
        excuse = self._excuse(typed.save, ledger)
        texts = {key, *coincidences_in(typed.statement.text)}
        if not items and (texts & self.asked_to_erase or self._changes_what_was_erased(typed, ledger)):
            excuse = ERASED
        is_kept = is_listed or self._was_taken_out_later(typed, items)
        self._expect(is_kept, excuse, f"lost {typed}")
        if over and items and over.id:
            is_back = any((note["id"], note["text"]) == (over.id, over.text) for note in listed)
            self._expect(not is_back or self._was_restored(over, typed.save, ledger), "", f"undone: {typed}")

    def _was_taken_out_later(self, typed, items):
        """Say whether the person went on to change or remove it. The ledger has judged whatever else went."""
        key, notes = typed.statement.key, [item for item in items if item.kind == typed.kind]
        removed = [each.shown for each in self.removals]
        changed = removed + [each.over for each in self.typed if each.over and each is not typed]
        return bool(items) and (
            any(key in keys_in(shown.text) or any(map(shown.is_of, notes)) for shown in changed)
            or any(typed.over and typed.over.id == shown.id for shown in removed)
            or any(item.hides or item.erased for item in notes or items)
            or any(not notes and item.restored_at > typed.save.at for item in items)  # it was set aside
            or any(item.kind == "fact" and item.record.ended for item in notes)
            or any(item.kind == "fact" and item.replaced_at < math.inf for item in notes)  # by an undo
        )

    def _changes_what_was_erased(self, typed, ledger):
        if not typed.over:
            return False
        item = ledger.items.get(typed.over.id)
        # An erase destroys the lines that had been dropped, too.
        is_erased = item and (item.erased or (item.dropped and ledger.last_erase_at > typed.save.opened_at))
        return is_erased or not keys_in(typed.over.text).isdisjoint(self.asked_to_erase | ledger.erases.named)

    def _check_removal(self, removal, ledger, listed):
        shown = removal.shown
        left = [note for note in listed if note["text"].endswith(shown.text) and shown.id in ("", note["id"])]
        if removal.save.is_certain and removal.still_holds:
            is_out = not left or self._was_restored(shown, removal.save, ledger)
            if not is_out and self._was_handed_back(removal, left):
                self._world.counts["seen: the Gist asked whether a deletion was meant"] += 1
            else:
                self._expect(is_out, self._excuse(removal.save, ledger), f"not taken out: {removal}")

    def _was_handed_back(self, removal, left):
        """Say whether the save could be that of a tab which never showed the line, and the Gist asked."""
        asked_at = min(self.asked_about.get(note["id"], 0) for note in left)
        return removal.save.is_ambiguous and asked_at > removal.save.opened_at

    def _was_restored(self, shown, save, ledger):
        """Say whether it has been brought back, by a restore or by undoing what had ended it."""
        keys = keys_in(shown.text)
        rivals = {rival.key for key in keys if (rival := self._oracle.statements[key].rival)}
        items = ledger.items.values()
        is_rival_gone = any(
            item.kind == "fact" and item.keys & rivals and not item.is_visible for item in items
        )
        return (shown.kind == "fact" and is_rival_gone) or any(
            item.restored_at > save.opened_at for item in items if shown.is_of(item)
        )

    def _excuse(self, save, ledger):
        if save.gist and ledger.last_wipe:
            name = file_names(ledger.memory.persona)[0]
            first = next(files[name] for files in save.gist.revisions.values() if name in files)
            if int(re.search(r"entry (\d+)", first)[1]) < ledger.last_wipe:
                return WIPED
        return save.excuse

    def _expect(self, holds, excuse, detail):
        self._world.counts["checked: a hand edit"] += 1
        if not holds and excuse:
            self._world.counts[f"lost: {excuse}"] += 1
        self._world.check(holds or excuse, 2, detail)
