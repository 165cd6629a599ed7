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
QUESTIONS = ("Any plans?", "Hello.", LOOK)
_AGAIN = ("{}", "Again: {}", "Still: {}")
_TRIES = 3
RECEIPTS = re.compile(r"\n\n[A-Z][a-z ]+: .*")


class Talking(People):
    ACTIONS = {  # noqa: RUF012
        "say": 11,
        "say several things": 5,
        "say it again": 4,
        "change my mind": 2,
        "ask": 7,
        "ask to remember": 3,
        "regenerate": 3.5,
        "import a message": 1,
        "read": 2,
    }

    def chat(self, memory, text, wish=None, **fields):
        """Send a message, streamed or not, until the device hears back or gives up. Return any reply."""
        world, wish = self.world, wish or Wish()
        wish.says, sent = keys_in(text), Sent(memory, text, world.now)
        wish.device = wish.device or self.any_device(memory)
        if wish.says:  # other texts are not its own
            self.oracle.sent.append(sent)
        body = {"text": text, "request_id": world.random.randbytes(4).hex()} | fields
        body.setdefault("conversation", world.pick(CONVERSATIONS))
        for _ in range(_TRIES):
            reply, has_left = self._try(sent, body, wish)
            if reply.status == 200:
                sent.is_acknowledged = sent.is_whole = True
                sent.answer = RECEIPTS.sub("", reply.body["answer"])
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
        answer = RECEIPTS.sub("", reply.body.get("answer") or "".join(reply.pieces))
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
        item = self.world.pick(
            item for item in self.oracle.ledgers[memory].visible("said") if item.shown_keys
        )
        return item and self.oracle.statements[self.world.pick(sorted(item.shown_keys))]

    def _again(self, statement):
        statement.times_said += 1
        return _AGAIN[statement.times_said].format(statement.text)

    def say(self, memory):
        self.chat(memory, self.oracle.statements.new(memory).text)

    def say_several_things(self, memory):
        statements = [self.oracle.statements.new(memory) for _ in range(self.world.pick([2, 2, 3]))]
        self.chat(memory, ". ".join(each.text for each in statements))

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
        text = self.world.pick(QUESTIONS)
        self.chat(memory, text, record=self.world.chance(0.8))

    def ask_to_remember(self, memory):
        self.chat(memory, f"{REMEMBER} {self.oracle.statements.new(memory).text}")

    def regenerate(self, memory):
        """Ask again or ask something else, on a page that may be out of date, or from an older program."""
        world, ledger = self.world, self.oracle.ledgers[memory]
        if not (old := world.pick([item for item in ledger.visible("said") if item.record.key][-3:])):
            return False
        conversation, [first] = old.record.conversation, ledger.known([old.record.replaces]) or [old]
        seen = [item for item in ledger.visible("said", "answer") if item.record.conversation == conversation]
        seen.sort(key=lambda item: item.record.at)
        through = seen[-1] if world.chance(0.7) else None

        def gives_up(question):
            record = question.record
            is_unseen = through and record.at > through.record.at
            return record.conversation == conversation and record.at >= first.record.at and not is_unseen

        world.pause(0, 5, 30)
        text = old.text if old.text in QUESTIONS else self.oracle.statements.new(memory).text
        wish = Wish("replace", gives_up=gives_up)
        return self.chat(memory, text, wish, replaces=old.id, through=through and through.id, conversation="")

    def import_a_message(self, memory):
        sent = Sent(memory, self.oracle.statements.new(memory).text, self.world.now)
        self.oracle.sent.append(sent)
        at = datetime.fromtimestamp(self.world.now - DAY, UTC).isoformat()
        messages, wish = [{"role": "user", "content": sent.text, "at": at}], Wish(says=keys_in(sent.text))
        tries = (self.call(memory, "POST", "/import", wish, messages=messages) for _ in range(_TRIES))
        sent.is_acknowledged = any(tries)

    def read(self, memory):
        began, path = self.world.now, self.world.pick(["/memory", "/history", "/search", "/conversations"])
        reply = self.call(memory, "GET", path, Wish(device=self.any_device(memory)), q="plan")
        self.oracle.saw_text(str(reply), memory, began, "a reply")
