"""Chat apps, which keep their own copy of a chat; and what else the holder of a `chat` key may try."""

from collections import defaultdict

from tests.simulation.oracle import Sent
from tests.simulation.people import People
from tests.simulation.statements import keys_in
from tests.simulation.talking import RECEIPTS
from tests.simulation.things import Wish

_FOR_FULL_KEYS = [
    *(("GET", path) for path in ("/hidden", "/export", "/memory")),
    *(("POST", path) for path in ("/hide", "/forget", "/restore")),
    ("DELETE", "/memory"),
]


class Apps(People):
    ACTIONS = {"talk in an app": 5, "open two chats alike": 1, "try a chat key": 2}  # noqa: RUF012

    def __init__(self, *arguments):
        super().__init__(*arguments)
        self._idle_chats = defaultdict(list)

    def talk_in_an_app(self, memory):
        """Start a chat or go on with one, a few times, perhaps by editing one of its later questions."""
        idle = self._idle_chats[memory]
        chat = idle.pop() if idle and self.world.chance(0.8) else _Chat()
        for _ in range(self.world.pick([1, 2, 3])):
            if chat.messages[2:] and self.world.chance(0.4):
                chat.given_up.add(chat.messages[-2]["content"])
                del chat.messages[-2:]
            sent = Sent(memory, self.oracle.statements.new(memory).text, self.world.now)
            self.oracle.sent.append(sent)
            sent.answer = self._say(memory, chat, sent.text)
            sent.is_acknowledged = sent.is_whole = bool(sent.answer)
            self.world.pause(0, 5, 60)
        idle.append(chat)

    def open_two_chats_alike(self, memory):
        text = self.oracle.statements.new(memory).text
        for _ in range(2):
            self._say(memory, _Chat(), text)
            self.world.pause(5, 300)

    def _say(self, memory, chat, text):
        """Return the answer. A question that gets none is dropped from the app's copy."""
        wish = Wish("replace", says=keys_in(text), device=self.users[memory.user].chat_devices[1])
        wish.gives_up = lambda question: question.texts[0] in chat.given_up
        began, messages = self.world.now, [*chat.messages, {"role": "user", "content": text}]
        reply = self.call(memory, "POST", "/chat/completions", wish, model=memory.persona, messages=messages)
        if not reply:
            chat.given_up.add(text)
            return ""
        answer = reply["choices"][0]["message"]["content"]
        self.oracle.saw_text(answer, memory, began, "a reply", wish.says)
        chat.messages = [*messages, {"role": "assistant", "content": answer}]
        return RECEIPTS.sub("", answer)

    def try_a_chat_key(self, memory):
        """Ask for what it may not have, or undo any act at all. The ledger judges whatever is stored."""
        world, ledger = self.world, self.oracle.ledgers[memory]
        wish = Wish("undo", device=world.pick(self.users[memory.user].chat_devices))
        if ledger.hides and world.chance(0.7):
            self.call(memory, "POST", "/undo", wish, receipt=world.pick(ledger.hides))
            return
        method, path = world.pick(_FOR_FULL_KEYS)
        reply = self.send(memory, method, path, {"text": "plan", "confirm": True}, wish)
        world.check(reply.status != 200, 9, f"a chat key was allowed {method} {path}")


class _Chat:
    def __init__(self):
        self.messages, self.given_up = [], set()
