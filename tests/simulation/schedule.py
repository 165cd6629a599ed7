"""One run: people act while things go wrong; then the faults stop, all settles, and the oracle judges."""

from functools import partial

from omoide.accounts.users import user_id
from omoide.gist.state import LINKS
from omoide.journal.entries import Memory
from omoide_functions import account
from tests.simulation.apps import Apps
from tests.simulation.cloud import Cloud
from tests.simulation.editing import Editing
from tests.simulation.forgetting import Forgetting
from tests.simulation.oracle import Oracle
from tests.simulation.people import Upkeep, User
from tests.simulation.round_trip import check_hide_then_undo
from tests.simulation.talking import Talking
from tests.simulation.things import Device
from tests.simulation.world import DAY, World

LENGTHS = (6, 8, 10, 12, 14, 28)  # actions in a run
GROUPS = (Talking, Forgetting, Editing, Upkeep, Apps)
ACTIONS = {name: weight for group in GROUPS for name, weight in group.ACTIONS.items()}


class Schedule:
    def __init__(self, seed, trace=None):
        world = self.world = World(seed, trace)
        # Most of a run's actions meet in the first memory.
        self.memories = world.random.sample([Memory("demo"), Memory("demo", "1"), Memory("demo1")], 3)
        self.oracle = Oracle(world, self.memories)
        self.cloud = self.oracle.cloud = Cloud(world, self.oracle)
        self.users = {name: User(name) for name in ("demo", "demo1")}
        groups = [group(self.cloud, self.oracle, self.users) for group in GROUPS]
        self.talking, self.forgetting, self.editing, self.people, _ = groups
        self.actions = {
            name: getattr(each, name.replace(" ", "_")) for each in groups for name in each.ACTIONS
        }
        self.weights = [weight * world.pick([0.3, 1, 1, 2]) for weight in ACTIONS.values()]
        self.steps = world.pick(LENGTHS)

    def run(self):
        """Raise BrokenError if an invariant fails; otherwise return the counts of what happened."""
        world = self.world
        with self.cloud.running():
            self._do(self._set_up)
            world.fault_rate, world.on_call = world.pick([0.002, 0.006, 0.015]), self._ambush
            self._do(self._live)
            world.fault_rate, world.on_call = 0, lambda port: None
            self._settle()
            self._do(self._judge)
        return +world.counts

    def _do(self, task):
        self.world.start(task)
        self.world.run()

    def _set_up(self):
        world, first = self.world, self.memories[0]
        self.cloud.github.inline_bytes = world.pick([900_000] * 7 + [300])
        for user in self.users.values():
            event = {"task": "add_operator", "user": user.name}
            user.devices.append(Device(self.cloud.invoke(account.handler, event)["key"]))
            user.chat_devices += [self._new_device(user.name, "chat") for _ in range(2)]
        self.users[first.user].devices.append(self._new_device(first.user, "full"))
        self.people.call(Memory("demo"), "PUT", "/personas/1", prompt="Another character.")
        for _ in range(2):
            world.pick([self.talking.say, self.talking.say_several_things, self.editing.add_a_fact])(first)
        self.people.summarize(first)
        for user, likely in zip(dict.fromkeys(m.user for m in self.memories), (0.75, 0.15), strict=True):
            if world.chance(likely):
                self.people.link(Memory(user))

    def _new_device(self, user, scope):
        made = self.people.call(Memory(user), "POST", "/keys", scope=scope, persona=None)
        return Device(made["key"], scope == "full")

    def _live(self):
        world = self.world
        while self.steps > 0:
            self._act(*world.random.choices([*ACTIONS], self.weights))
            world.pause(*world.random.choices([0.1, 5, 150, 60 * DAY], [20, 55, 23, 2]))

    def _ambush(self, port):
        """Races need help: act in the very moment that a call to the model or GitHub is on its way."""
        if port != "store" and self.steps > 0 and self.world.chance(0.05):
            self._act(self.world.pick(["edit the gist", "edit the gist", "erase", "hide"]))

    def _act(self, name):
        self.steps -= 1
        [memory] = self.world.random.choices(self.memories, [18, 1, 1])
        self.world.start(partial(self._perform, name, memory))

    def _perform(self, name, memory):
        self.world.note("begin", name, memory)
        if self.actions[name](memory) is not False:
            self.world.counts[f"action: {name}"] += 1

    def _settle(self):
        """Only the schedules run, and a person who is told to link again does so."""
        world, cloud = self.world, self.cloud
        for _ in range(12):
            world.now += 2 * 3600
            self._do(partial(self.people.sweep, None))
            for name in self.users:
                if cloud.records.peek(LINKS, name).get("error"):
                    self._do(partial(self.people.link, Memory(name)))
            if not any(step in ("sync", "fold") for step in cloud.journal.due_for.values()):
                self._do(partial(cloud.send, {"task": "compact"}))
            is_behind = any(cloud.records.peek(LINKS, name).get("behind") for name in self.users)
            if not is_behind and not any(cloud.journal.due_for.values()):
                return
        world.check(False, 0, "things never settle")

    def _judge(self):
        world, cloud, oracle = self.world, self.cloud, self.oracle
        accounts = {name: cloud.records.peek(user_id(name), "account") for name in self.users}
        kept = [
            m
            for m in self.memories
            if ("user" if m.persona == "default" else "persona:1") in accounts[m.user]
        ]
        erased = {key for ledger in oracle.ledgers.values() for key in ledger.erases.promised}
        oracle.check_stores(
            erased | {key for key, each in oracle.statements.items() if each.memory not in kept}
        )
        shown = {memory: self._judge_memory(memory) for memory in reversed(kept)}
        for user in self.users.values():
            if not accounts[user.name]:
                left = [gist.id for gist in cloud.github.gists.values() if gist.owner == user.name]
                left += [name for name in cloud.tokens.values if name == user_id(user.name)]
                world.check(user.leaving and not left, 3, f"{user} is gone, but left {left}")
            elif user.linked or cloud.records.peek(LINKS, user.name).get("linked"):
                oracle.check_gist(user.name, {m.persona: shown[m] for m in kept if m.user == user.name})
        if self.memories[0] in kept and world.chance(0.4):
            check_hide_then_undo(self.forgetting, self.memories[0])

    def _judge_memory(self, memory):
        world, ledger, began = self.world, self.oracle.ledgers[memory], self.world.now
        shown = self.people.call(memory, "GET", "/memory")
        world.check(shown and not shown["pending"], 0, f"{memory} is not summarized: {shown}")
        self.oracle.saw_text(str(shown), memory, began, "a reply")
        if not any(each.memory == memory for each in self.oracle.statements.values()):
            return shown
        if ledger.hides or ledger.erases.promised:
            self.people.call(memory, "POST", "/ask", text="Any plans?", record=False)
        if memory == self.memories[0] and world.chance(0.5):  # it must need neither a warm index nor a head
            self.cloud.idle.clear()
            self.cloud.snapshots.values.pop(f"{memory.key}.head", None)
            replayed = self.people.call(memory, "GET", "/memory")
            is_same = replayed and shown == replayed | {"gist": shown["gist"]}
            world.check(is_same, 4, f"a replay of {memory} gives {replayed}, not {shown}")
        self.oracle.check_memory(memory, shown, self.people.call(memory, "GET", "/export"))
        return shown
