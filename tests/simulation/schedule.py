"""One run: people act while things go wrong; then the faults stop, all settles, and the oracle judges."""

from functools import partial

from omoide.accounts.users import user_id
from omoide.gist.state import LINKS
from omoide.journal.entries import Memory
from omoide_functions import account
from tests.simulation.cloud import Cloud
from tests.simulation.oracle import Oracle
from tests.simulation.people import ACTIONS, People
from tests.simulation.world import DAY, World

LENGTHS = (8, 10, 12, 14, 16, 30)  # actions in a run


class Schedule:
    def __init__(self, seed, trace=None):
        world = self.world = World(seed, trace)
        self.oracle = Oracle(world)
        self.cloud = self.oracle.cloud = Cloud(world, self.oracle)
        self.people = People(self.cloud)
        # Most of a run's actions meet in one memory.
        self.memories = world.random.sample([Memory("demo"), Memory("demo", "1"), Memory("demo1")], 3)
        self.weights = [weight * world.random.choice([0.3, 1, 1, 2]) for weight in ACTIONS.values()]
        self.steps = world.random.choice(LENGTHS)

    def run(self):
        """Raise BrokenError if an invariant fails; otherwise return the counts of what happened."""
        world = self.world
        with self.cloud.running():
            self._do(self._set_up)
            world.fault_rate, world.on_call = world.random.choice([0.002, 0.006, 0.015]), self._ambush
            self._do(self._live)
            world.fault_rate, world.on_call = 0, lambda port: None
            self._settle()
            self._do(self._judge)
        return +world.counts

    def _do(self, task):
        self.world.start(task)
        self.world.run()

    def _set_up(self):
        self.cloud.github.inline_bytes = self.world.random.choice([900_000] * 7 + [300])
        for user in self.people.users.values():
            event = {"task": "add_operator", "user": user.name}
            user.keys.append(self.cloud.invoke(account.handler, event, "add_operator", 120)["key"])
            user.keys.append(self.people.call(Memory(user.name), "POST", "/keys")["key"])
        self.people.call(Memory("demo"), "PUT", "/personas/1", prompt="Another character.")
        for _ in range(2):
            self.people.add_a_fact(self.memories[0])
        for user, likely in zip(dict.fromkeys(m.user for m in self.memories), (0.9, 0.4), strict=True):
            if self.world.chance(likely):
                self.people.link(Memory(user))

    def _live(self):
        world = self.world
        while self.steps > 0:
            self._act(*world.random.choices([*ACTIONS], self.weights))
            [gap] = world.random.choices([0.1, 5, 150, 60 * DAY], [20, 55, 23, 2])
            world.sleep(gap * world.random.random())

    def _ambush(self, port):
        """Races need help: act in the very moment that a call to the model or GitHub is on its way."""
        if port != "store" and self.steps > 0 and self.world.chance(0.05):
            self._act(self.world.random.choice(["edit the gist", "edit the gist", "erase", "hide"]))

    def _act(self, name):
        self.steps -= 1
        [memory] = self.world.random.choices(self.memories, [8, 1, 1])
        self.world.start(partial(self.people.perform, name, memory))

    def _settle(self):
        """Only the schedules run, and a person who is told to link again does so."""
        world, cloud = self.world, self.cloud
        for _ in range(12):
            before = sum(map(len, cloud.journal.entries.values())), world.counts["seen: gist PATCH"]
            world.now += 2 * 3600
            self._do(partial(self.people.sweep, None))
            links = {name: cloud.records.peek(LINKS, name) for name in self.people.users}
            for name in [name for name, link in links.items() if link.get("error")]:
                self._do(partial(self.people.link, Memory(name)))
            if not any(mark in ("sync", "fold") for mark in cloud.journal.marks.values()):
                self._do(partial(cloud.send, {"task": "compact"}))
            after = sum(map(len, cloud.journal.entries.values())), world.counts["seen: gist PATCH"]
            if before == after and not any(cloud.journal.marks.values()):
                return
        world.check(False, 0, "things never settle")

    def _judge(self):
        world, cloud, oracle = self.world, self.cloud, self.oracle
        accounts = {name: cloud.records.peek(user_id(name), "account") for name in self.people.users}
        kept = [
            m
            for m in self.memories
            if ("user" if m.persona == "default" else "persona:1") in accounts[m.user]
        ]
        oracle.check_stores(
            [s for s in oracle.statements.values() if s.state == "erased" or s.memory not in kept]
        )
        shown = {memory: self._judge_memory(memory) for memory in reversed(kept)}
        for user in self.people.users.values():
            if not accounts[user.name]:
                left = [gist.id for gist in cloud.github.gists.values() if gist.owner == user.name]
                left += [name for name in cloud.tokens.values if name == user_id(user.name)]
                world.check(user.leaving and not left, 3, f"{user} is gone, but left {left}")
            elif user.linked or cloud.records.peek(LINKS, user.name).get("linked"):
                oracle.check_gist(user.name, {m.persona: shown[m] for m in kept if m.user == user.name})
        barriers = [name for _, name in cloud.records.texts if name.startswith("barrier")]
        world.counts["seen: a barrier outlived its erase"] += len(barriers)

    def _judge_memory(self, memory):
        began, messages, after = self.world.now, [], ""
        shown = self.people.call(memory, "GET", "/memory")
        self.world.check(shown and not shown["pending"], 0, f"{memory} is not folded: {shown}")
        self.oracle.saw_text(str(shown), memory, began, "a reply")
        if not self.oracle.of(memory):
            return shown
        self.people.call(memory, "POST", "/ask", text="Which parrots?", record=False)
        if memory == self.memories[0]:  # the rest must need neither a warm index nor a snapshot
            self.cloud.idle.clear()
            self.cloud.snapshots.values.pop(memory.key, None)
            self.world.check(
                shown == self.people.call(memory, "GET", "/memory"), 4, f"a replay of {memory} differs"
            )
        while after is not None:
            page = self.people.call(memory, "GET", "/export", after=after)
            messages, after = messages + page["messages"], page["next"]
        self.oracle.check_memory(memory, shown, messages)
        return shown
