"""The people and their devices, and what they do to an account, a Gist and the deployment."""

from dataclasses import dataclass, field

from omoide.journal.entries import Memory
from tests.simulation.gist_editor import Tab, gists_of
from tests.simulation.things import Wish


@dataclass
class User:
    name: str
    devices: list = field(default_factory=list)  # with full keys
    chat_devices: list = field(default_factory=list)  # a phone's `chat` key, and an app's
    tokens: int = 0
    linked: bool = False
    revoked: bool = False
    leaving: bool = False


class People:
    """An action that finds nothing to act on returns False."""

    def __init__(self, cloud, oracle, users):
        self.cloud, self.world, self.oracle, self.users = cloud, cloud.world, oracle, users

    def send(self, memory, method, path, body, wish=None, leaves_after=None):
        wish = wish or Wish()
        wish.device = wish.device or self.world.pick(self.users[memory.user].devices)
        return self.cloud.call(wish.device.key, memory, method, path, body, wish, leaves_after)

    def any_device(self, memory):
        user = self.users[memory.user]
        return user.chat_devices[0] if self.world.chance(0.3) else self.world.pick(user.devices)

    def call(self, memory, method, path, wish=None, **body):
        """Return the reply if it is a success."""
        reply = self.send(memory, method, path, body, wish)
        return reply.body if reply.status == 200 else None


class Upkeep(People):
    ACTIONS = {  # noqa: RUF012
        "edit the gist": 20,
        "summarize": 9,
        "sync": 6,
        "sweep": 3,
        "compact": 2,
        "link": 1.5,
        "replace the gist": 0.7,
        "revoke the token": 0.4,
        "publish the gist": 0.3,
        "delete the gist": 0.3,
        "lose snapshots": 2,
    }

    def edit_the_gist(self, memory):
        if not (gists := gists_of(self.cloud, memory.user)):
            return False
        tab = Tab(self.cloud, self.oracle, memory, self.world.pick(gists))
        self.world.pause(0, 0, 5, 200)
        return tab.edit()

    def summarize(self, memory):
        self.call(memory, "POST", "/summarize")

    def sync(self, memory):
        self.call(memory, "POST", "/sync")

    def sweep(self, _):
        self.cloud.send({"task": "sweep"})

    def compact(self, memory):
        self.sweep(memory)
        self.world.pause(20)
        self.cloud.send({"task": "compact"})

    def link(self, memory):
        user = self.users[memory.user]
        token = f"ghp_{user.name}_{user.tokens}"
        self.cloud.github.tokens[token] = user.name
        user.linked |= bool(self.call(Memory(user.name), "PUT", "/gist", token=token))

    def replace_the_gist(self, memory):
        self.call(memory, "POST", "/gist/replace")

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
            self.oracle.edits.owner_deletes(gist)

    def lose_snapshots(self, _):
        """Lose all of them or some; and perhaps the warm processes, which would not notice."""
        stored, share = self.cloud.snapshots.values, self.world.pick([1, 0.3])
        for name in [name for name in sorted(stored) if self.world.chance(share)]:
            del stored[name]
        if self.world.chance(0.6):
            self.cloud.idle.clear()
