"""What people do from their devices. Each action tells the oracle what should come of it."""

from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import partial

from omoide.journal.entries import Memory
from tests.simulation.gist_editor import Tab, gists_of
from tests.simulation.world import DAY

ACTIONS = {
    "say": 16,
    "edit the gist": 20,
    "add a fact": 4,
    "import a message": 1,
    "read": 2,
    "summarize": 6,
    "sync": 7,
    "sweep": 3,
    "compact": 2,
    "hide": 5,
    "restore": 5,
    "erase": 6,
    "wipe": 1,
    "delete a persona": 0.5,
    "delete a user": 0.4,
    "link": 2,
    "revoke the token": 0.5,
    "publish the gist": 0.4,
    "delete the gist": 0.3,
    "delete the snapshots": 1,
}


@dataclass
class User:
    name: str
    keys: list = field(default_factory=list)  # one for each device
    tokens: int = 0
    linked: bool = False
    revoked: bool = False
    leaving: bool = False


class People:
    """An action that finds nothing to act on returns False."""

    def __init__(self, cloud):
        self.cloud, self.world, self.oracle = cloud, cloud.world, cloud.oracle
        self.users = {name: User(name) for name in ("demo", "demo1")}

    def call(self, memory, method, path, on_entry=None, **body):
        """Return the reply if it is a success."""
        key = self.world.random.choice(self.users[memory.user].keys)
        status, reply = self.cloud.call(key, memory, method, path, body, on_entry)
        return reply if status == 200 else None

    def perform(self, name, memory):
        self.world.note("begin", name, memory)
        if getattr(self, name.replace(" ", "_"))(memory) is not False:
            self.world.counts[f"action: {name}"] += 1

    def _send(self, statement, path, **body):
        """A device tries again, until it hears that the message was taken or is no longer wanted."""
        for attempt in range(3):
            statement.resending, began = attempt > 0, self.world.now
            reply = self.call(statement.memory, "POST", path, **body)
            statement.resending = False
            if reply:
                statement.acknowledged, statement.answer = True, reply.get("answer", "")
                self.oracle.saw_text(str(reply), statement.memory, began, "a reply")
                return
            self.world.sleep(self.world.random.random() * 3)
            if statement.state == "erased":
                return

    def say(self, memory):
        said = self.oracle.new(memory, "chat")
        self._send(said, "/ask", text=said.text, request_id=said.word[2:])

    def import_a_message(self, memory):
        said, at = self.oracle.new(memory, "import"), datetime.fromtimestamp(self.world.now - DAY, UTC)
        self._send(said, "/import", messages=[{"role": "user", "content": said.text, "at": at.isoformat()}])

    def add_a_fact(self, memory):
        said = self.oracle.new(memory, "fact")
        said.acknowledged = bool(self.call(memory, "POST", "/facts", text=said.text))

    def read(self, memory):
        began, path = self.world.now, self.world.random.choice(["/memory", "/history", "/search"])
        self.oracle.saw_text(str(self.call(memory, "GET", path, q="Parrot")), memory, began, "a reply")

    def summarize(self, memory):
        self.call(memory, "POST", "/summarize")

    def sync(self, memory):
        self.call(memory, "POST", "/sync")

    def sweep(self, _):
        self.cloud.send({"task": "sweep"})

    def compact(self, memory):
        for text in ("Likes green tea", "Likes green tea a lot"):
            self.call(memory, "POST", "/facts", text=text)
        self.sweep(memory)
        self.world.sleep(self.world.random.random() * 20)
        self.cloud.send({"task": "compact"})

    def edit_the_gist(self, memory):
        if not (gists := gists_of(self.cloud, memory.user)):
            return False
        tab = Tab(self.cloud, memory, self.world.random.choice(gists))
        self.world.sleep(self.world.random.choice([0, 0, 5, 200]) * self.world.random.random())
        return tab.edit()

    def hide(self, memory):
        hid = self._change(memory, "/hide", "hidden", lambda s: s.stored and s.state == "visible")
        if hid and self.world.chance(0.3):
            self.world.start(partial(self.perform, "restore", memory), 100 * self.world.random.random())
        return hid

    def restore(self, memory):
        return self._change(memory, "/restore", "visible", lambda s: s.state == "hidden")

    def erase(self, memory):
        able = ("visible", "hidden")
        return self._change(memory, "/forget", "erased", lambda s: (s.stored or s.save) and s.state in able)

    def _change(self, memory, path, state, suits):
        """It is in force once its entry is stored, even if the device never hears so and gives up."""
        world, done = self.world, []
        if not (choices := [each for each in self.oracle.of(memory) if suits(each) and not each.busy]):
            return False
        target = world.random.choice(choices)
        target.busy, body = True, {"text": target.word}
        target.erase_asked |= state == "erased"

        def take_effect(change=None):
            if not done and (not change or change.hide or change.restore or change.erase is not None):
                done.append(self.oracle.become(target, state))

        if state == "hidden" and world.chance(0.3):
            world.counts["action: say forget"] += 1
            target.named = target.resending = True
            path, body = "/ask", {"text": f"Forget about {target.text}"}
        elif state != "visible" and not target.named and world.chance(0.4) and (ids := self._ids(target)):
            world.counts["action: withdraw by id"] += 1
            body = {"ids": ids}
        if reply := self.call(memory, "POST", path, take_effect, confirm=True, **body):
            take_effect()
            if reply.get("done") and target.state == "erased":
                self.oracle.check_stores([target])
        target.busy = False
        target.resending &= path != "/ask"
        return True

    def _ids(self, target):
        """Return the id of its fact, or else of its message."""
        changes = [entry.change for entry in self.cloud.journal.entries[target.memory]]
        facts = [fact.id for change in changes for fact in change.facts if fact.text == target.text]
        said = [m.id for c in changes for m in c.messages if m.content == target.text and m.role == "user"]
        return facts[-1:] or said[:1]

    def wipe(self, memory, path="/memory"):
        held = [each for each in self.oracle.of(memory) if each.stored or each.save]
        if reply := self.call(memory, "DELETE", path, confirm=True):
            self.world.check(all(s.state in ("erased", "either") for s in held), 3, "a wipe stored nothing")
            self.oracle.check_stores([each for each in held if each.state == "erased" and reply["done"]])

    def delete_a_persona(self, _):
        self.wipe(Memory("demo", "1"), "/personas/1")

    def delete_a_user(self, memory):
        user = self.users[memory.user]
        if user.revoked:  # its gist would be out of reach, as the reply would say
            return False
        user.leaving = True
        return self.call(Memory(user.name), "DELETE", f"/users/{user.name}", confirm=True)

    def link(self, memory):
        user = self.users[memory.user]
        token = f"ghp_{user.name}_{user.tokens}"
        self.cloud.github.tokens[token] = user.name
        user.linked |= bool(self.call(Memory(user.name), "PUT", "/gist", token=token))

    def revoke_the_token(self, memory):
        user = self.users[memory.user]
        if user.leaving or not user.linked:
            return False
        self.cloud.github.tokens.pop(f"ghp_{user.name}_{user.tokens}", None)
        user.tokens, user.revoked = user.tokens + 1, True
        return True

    def publish_the_gist(self, memory):
        for gist in gists_of(self.cloud, memory.user):
            gist.public = True

    def delete_the_gist(self, memory):
        for gist in gists_of(self.cloud, memory.user)[-1:]:
            del self.cloud.github.gists[gist.id]
            carried = [save for (_, name), save in self.oracle.other_files.items() if name in gist.files]
            for save in [*carried, *(save for save in self.oracle.saves if save.gist is gist)]:
                save.excuse = "its owner deleted the gist"

    def delete_the_snapshots(self, _):
        self.cloud.snapshots.values.clear()
