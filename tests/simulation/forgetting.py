"""What people hide, bring back and erase. They are told what went, and that must be true."""

from functools import partial

from omoide.journal.entries import Memory
from tests.simulation.model import FORGET, UNDO
from tests.simulation.statements import keys_in
from tests.simulation.talking import CONVERSATIONS, Talking
from tests.simulation.things import Wish


def _ids_in(reply):
    return {each["id"] for kind in ("messages", "parts", "facts", "lines") for each in reply[kind]}


def _is_true_of(reply, went):
    """Say whether it lists what went. It may also list parts that were out of sight for another reason."""
    return went <= _ids_in(reply) <= went | {part["id"] for part in reply["parts"]}


class Forgetting(Talking):
    ACTIONS = {  # noqa: RUF012
        "hide": 5,
        "ask to forget": 2.5,
        "say forget that": 2,
        "restore": 3,
        "ask to undo": 2,
        "erase": 6,
        "wipe": 0.8,
        "delete a persona": 0.4,
        "delete a user": 0.3,
    }

    def target(self, memory, kind):
        """Return a wish to forget something, and the fields that name it; or None if nothing is there."""
        world, ledger = self.world, self.oracle.ledgers[memory]
        items = [item for item in ledger.items.values() if item.keys and not (item.erased or item.dropped)]
        if not (item := world.pick(each for each in items if each.kind in ("said", "fact"))):
            return None
        way = world.pick(
            ["text", "text", "text", "ids", "ids", "ids", "part", "part", "conversation", "coincidence"]
        )
        statement = self.oracle.statements[world.pick(sorted(keys_in(item.text)))]
        if way == "part" and item.kind == "said" and not item.by_hand and statement.text in item.text:
            parts = [{"id": item.id, "quote": statement.text}]
            return Wish(kind, parts=[(item.id, statement.key)]), {"parts": parts}
        if way == "coincidence" and statement.coincidence:
            return Wish(kind, coincidence=statement.coincidence), {"text": statement.coincidence}
        if way == "ids":
            return Wish(kind, ids=[item.id]), {"ids": [item.id]}
        if way == "conversation" and item.kind == "said" and item.record.conversation:
            return Wish(kind, conversation=item.record.conversation), {
                "conversation": item.record.conversation
            }
        stated = [each for each in self.oracle.statements.values() if each.memory == memory]
        statement = world.pick(stated[-3:]) if world.chance(0.3) else statement
        return Wish(kind, key=statement.key), {"text": statement.word}

    def hide(self, memory):
        if not (target := self.target(memory, "hide")):
            return False
        wish, fields = target
        if reply := self.call(memory, "POST", "/hide", wish, **fields):
            self.world.check(_is_true_of(reply, wish.went), 7, f"{wish.went} went, but the reply is {reply}")
        return self._perhaps_regret(self.restore, memory)

    def ask_to_forget(self, memory):
        if not (statement := self.stated(memory)) or statement.times_said:
            return False
        statement.times_said += 1
        return self._hide_in_chat(memory, f"{FORGET} {statement.word}")

    def say_forget_that(self, memory):
        return self._hide_in_chat(memory, "Forget that.")

    def _hide_in_chat(self, memory, text):
        name = self.world.pick(filter(None, CONVERSATIONS))
        wish = Wish("hide", conversation=name)
        if reply := self.chat(memory, text, wish, conversation=name):
            hidden = self.oracle.ledgers[memory].known(wish.went)  # a wipe before a retry leaves none
            self.world.check(reply["receipts"] or not hidden, 7, f"{wish.went} went with no receipt")
        return self._perhaps_regret(partial(self.ask_to_undo, conversation=name), memory)

    def _perhaps_regret(self, undo, memory):
        if self.world.chance(0.3):
            self.world.start(partial(undo, memory), self.world.pick([2, 100]) * self.world.random.random())

    def restore(self, memory):
        ledger = self.oracle.ledgers[memory]
        things = [thing for item in ledger.items.values() for thing in (item, *item.parts)]
        if not (item := self.world.pick(item for item in things if item.hides)):
            return False
        hide = self.world.pick(sorted(item.hides))
        ways = [("/restore", {"hide": hide}), ("/undo", {"receipt": hide}), ("/restore", {"ids": [item.id]})]
        path, fields = self.world.pick(ways)
        return self.call(memory, "POST", path, Wish("restore"), **fields)

    def ask_to_undo(self, memory, conversation=""):
        text = self.world.pick(["Undo that.", UNDO])
        self.chat(memory, text, Wish("undo"), conversation=conversation or self.world.pick(CONVERSATIONS))

    def erase(self, memory):
        """Look at a preview, and then confirm it; or, as a script does, confirm at once."""
        if not (target := self.target(memory, "erase")):
            return False
        wish, fields = target
        if self.world.chance(0.7):
            if not (preview := self.call(memory, "POST", "/forget", **fields)):
                return None
            if self.world.chance(0.15) and (spared := self.world.pick(sorted(_ids_in(preview)))):
                wish.spared, fields["except"] = spared, [spared]
            wish.previewed, fields["preview"] = _ids_in(preview), preview["preview"]
            self.world.pause(0, 5, 30)
        self.oracle.edits.asked_to_erase.add(wish.key or wish.coincidence)
        if reply := self.call(memory, "POST", "/forget", wish, confirm=True, **fields):
            self.world.check(_is_true_of(reply, wish.went), 7, f"{wish.went} went, but the reply is {reply}")
            self._check_done(memory, reply, wish.promised)
        return None

    def wipe(self, memory, path="/memory"):
        ledger = self.oracle.ledgers[memory]
        began, stated = self.world.now, {key for item in ledger.items.values() for key in item.keys}
        if reply := self.call(memory, "DELETE", path, confirm=True):
            self.world.check(ledger.wiped_at >= began, 3, "a wipe stored nothing")
            self._check_done(memory, reply, stated)

    def _check_done(self, memory, reply, keys):
        """Once the reply says so, it must be gone; unless the person has said it again meanwhile."""
        if reply["done"]:
            self.oracle.check_stores(keys & self.oracle.ledgers[memory].erases.promised.keys())

    def delete_a_persona(self, _):
        self.wipe(Memory("demo", "1"), "/personas/1")

    def delete_a_user(self, memory):
        user = self.users[memory.user]
        if user.revoked:  # its gist would be out of reach, as the reply would say
            return False
        user.leaving = True
        return self.call(Memory(user.name), "DELETE", f"/users/{user.name}", confirm=True)
