"""What people say to the assistant, and what they read back."""

import re
from datetime import UTC, datetime

from tests.simulation.model import LOOK, REMEMBER
from tests.simulation.oracle import Sent
from tests.simulation.people import People
from tests.simulation.statements import keys_in
from tests.simulation.things import Wish
from tests.simulation.world import DAY

CONVERSATIONS = ("", "one", "one", "two")  # a blank one is the device's latest
_AGAIN = ("{}", "Again: {}", "Still: {}")
_TRIES = 3
_RECEIPTS = re.compile(r"\n\n[A-Z][a-z ]+: .*")


class Talking(People):
    ACTIONS = {  # noqa: RUF012
        "say": 14,
        "say two things": 2,
        "say it again": 4,
        "change my mind": 2,
        "ask": 7,
        "ask to remember": 3,
        "regenerate": 2.5,
        "import a message": 1,
        "read": 2,
    }

    def chat(self, memory, text, wish=None, **fields):
        """Send a message, streamed or not, until the device hears back or gives up. Return any reply."""
        world, wish = self.world, wish or Wish()
        wish.says, sent = keys_in(text), Sent(memory, text, world.now)
        if wish.says:  # other texts are not its own
            self.oracle.sent.append(sent)
        body = {"text": text, "request_id": world.random.randbytes(4).hex()} | fields
        body.setdefault("conversation", world.pick(CONVERSATIONS))
        for _ in range(_TRIES):
            reply, has_left = self._try(sent, body, wish)
            if reply.status == 200:
                sent.is_acknowledged = sent.is_whole = True
                sent.answer = _RECEIPTS.sub("", reply.body["answer"])
                return reply.body
            if has_left or 400 <= reply.status < 500:
                break
            world.pause(3, 3, 100)
        return None

    def _try(self, sent, body, wish):
        """Return the reply, and whether the person left before its end."""
        world, began, memory = self.world, self.world.now, sent.memory
        path = world.pick(["/ask", "/ask/stream"])
        leaves_after = world.pick([1, 2]) if path == "/ask/stream" and world.chance(0.2) else None
        if world.chance(0.06):
            world.start(lambda: self._stop(memory, body["request_id"]), 3 * world.random.random())
        reply = self.send(memory, "POST", path, body, wish, leaves_after)
        answer = _RECEIPTS.sub("", reply.body.get("answer") or "".join(reply.pieces))
        self.oracle.saw_text(f"{answer} {reply.body.get('sources')}", memory, began, "a reply", wish.says)
        has_left = len(reply.pieces) == leaves_after
        if has_left and not reply.met_a_fault and self.oracle.ledgers[memory].last_removal_at < began:
            world.counts["seen: a client left a stream"] += 1
            sent.is_acknowledged, sent.answer = True, answer
        return reply, has_left

    def _stop(self, memory, request_id):
        self.world.counts["action: stop an answer"] += 1
        self.call(memory, "POST", "/ask/stop", request_id=request_id)

    def stated(self, memory):
        """Return one of the statements that the person can see, if there are any."""
        item = self.world.pick(item for item in self.oracle.ledgers[memory].visible("said") if item.keys)
        return item and self.oracle.statements.within(item.text)[0]

    def _again(self, statement):
        statement.times_said += 1
        return _AGAIN[statement.times_said].format(statement.text)

    def say(self, memory):
        self.chat(memory, self.oracle.statements.new(memory).text)

    def say_two_things(self, memory):
        self.chat(memory, ". ".join(self.oracle.statements.new(memory).text for _ in range(2)))

    def say_it_again(self, memory):
        if not (statement := self.stated(memory)) or statement.times_said + 1 == len(_AGAIN):
            return False
        return self.chat(memory, self._again(statement))

    def change_my_mind(self, memory):
        if not (old := self.stated(memory)) or old.rival:
            return False
        old.rival = new = self.oracle.statements.new(memory)
        new.rival = old
        return self.chat(memory, new.text)

    def ask(self, memory):
        text = self.world.pick(["Any plans?", "Hello.", LOOK])
        self.chat(memory, text, record=self.world.chance(0.8))

    def ask_to_remember(self, memory):
        self.chat(memory, f"{REMEMBER} {self.oracle.statements.new(memory).text}")

    def regenerate(self, memory):
        questions = [item for item in self.oracle.ledgers[memory].visible("said") if item.record.key]
        if not (old := self.world.pick(questions[-3:])):
            return False
        text = self.oracle.statements.new(memory).text
        return self.chat(memory, text, Wish("replace", ids=[old.id]), replaces=old.id, conversation="")

    def import_a_message(self, memory):
        sent = Sent(memory, self.oracle.statements.new(memory).text, self.world.now)
        self.oracle.sent.append(sent)
        at = datetime.fromtimestamp(self.world.now - DAY, UTC).isoformat()
        messages, wish = [{"role": "user", "content": sent.text, "at": at}], Wish(says=keys_in(sent.text))
        tries = (self.call(memory, "POST", "/import", wish, messages=messages) for _ in range(_TRIES))
        sent.is_acknowledged = any(tries)

    def read(self, memory):
        began, path = self.world.now, self.world.pick(["/memory", "/history", "/search", "/conversations"])
        self.oracle.saw_text(str(self.call(memory, "GET", path, q="plan")), memory, began, "a reply")
