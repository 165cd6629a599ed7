"""What must be true, going by what people did and were told.

1. Every acknowledged message is there exactly once.
2. No hand edit is lost.
3. Erased text is nowhere, and hidden text is in no prompt.
4. The Gist equals the journal's notes.
5. Nothing crosses between users or personas.
6. Hide then undo changes nothing.
7. Nothing goes that was not selected.
8. Nothing that the person said goes, unless it was named or is the source of what was.
9. No key reads or removes what it may not.
10. omoide never writes a secret into a gist.

"Invariant 0" is a bug, or work that never ends.
"""

import re
from dataclasses import dataclass

from omoide.gist.file_format import file_names, persona_of
from omoide.index.segments import uncompressed
from omoide.journal.entries import Memory
from tests.simulation.edits import Edits
from tests.simulation.ledger import Ledger
from tests.simulation.statements import Statements, keys_in, keys_in_index
from tests.simulation.things import Wish

_ID = re.compile(r"\bm[0-9a-f]{7,16}\b")


@dataclass
class Sent:
    """A message that a device sent, perhaps more than once, and what it heard back."""

    memory: Memory
    text: str
    at: float
    is_acknowledged: bool = False
    answer: str = ""  # or as much of it as had come when the device left
    is_whole: bool = False


class Oracle:
    def __init__(self, world, memories):
        self.world, self.cloud = world, None
        self.statements, self.edits, self.sent = Statements(world), Edits(self), []
        self.ledgers = {memory: Ledger(memory, self) for memory in memories}
        self.last_prompt = ""

    def saw_entry(self, memory, entry):
        for operation in entry.operations:
            self.world.counts[f"stored: {type(operation).__name__}"] += 1
        self.ledgers[memory].take(entry, self.world.invocation.wish or Wish())

    def saw_prompt(self, prompt, own):
        """`own` has the keys in the question itself, which its asker has just typed."""
        caller, self.last_prompt = self.world.invocation, prompt
        self.saw_text(prompt, caller.memory, max(caller.began, caller.model_replied_at), "a prompt", own)
        ids = tuple(_ID.findall(prompt))
        for id, item in self.ledgers[caller.memory].items.items():
            is_in_apps_copy = "/chat/completions" in caller.name and item.device is caller.wish.device
            if item.replaced_at < caller.began and not is_in_apps_copy:
                self.world.check(not id.startswith(ids), 3, f"a prompt holds replaced {id}")

    def saw_gist_write(self, files):
        self.world.counts["checked: a write to a gist"] += 1
        for statement in self.statements.within(str(files)):
            self.world.check(not statement.secret, 10, f"omoide wrote the secret {statement.key}")

    def saw_text(self, text, memory, since, where, own=frozenset()):
        """Check a prompt or a reply whose making began at `since`."""
        self.world.counts[f"checked: {where}"] += 1
        for key in sorted(keys_in(text) - own):
            self.world.check(self.statements[key].memory == memory, 5, f"{where} for {memory} holds {key}")
            self.world.check(self.ledgers[memory].forgotten_since(key) >= since, 3, f"{where} holds {key}")

    def check_stores(self, erased):
        """Check that these keys are stored nowhere, and that every other is only where it belongs."""
        self.world.counts["checked: the stores"] += 1
        for where, memory, keys in self._places():
            for key in sorted(keys):
                self.world.check(self.statements[key].memory == memory, 5, f"{where} of {memory} holds {key}")
                self.world.check(key not in erased, 3, f"{where} holds {key}")

    def _places(self):
        """Yield all that is stored: where, whose it is (None if nobody's), and the keys in it."""
        cloud, by_key = self.cloud, {memory.key: memory for memory in self.ledgers}
        for memory, texts in cloud.journal.texts.items():
            yield "the journal", memory, keys_in("".join(texts.values()))
        for name, stored in cloud.snapshots.values.items():
            key, _, part = name.partition(".")
            yield f"index file {part}", by_key[key], keys_in_index(uncompressed(stored))
        yield "a record", None, keys_in(str(cloud.records.texts))
        for gist in cloud.github.gists.values():
            for name, text in dict.fromkeys(
                pair for each in gist.revisions.values() for pair in each.items()
            ):
                yield f"gist {int(gist.id, 16)}", Memory(gist.owner, persona_of(name)), keys_in(text)

    def check_memory(self, memory, shown, export):
        """`shown` is the reply of GET /memory, and `export` that of GET /export."""
        ledger = self.ledgers[memory]
        self._check_states(ledger, export)
        for sent in self.sent:
            if sent.memory == memory and sent.at > ledger.wiped_at:
                self._check_message(sent, ledger)
        self._check_facts(ledger, shown["facts"])
        self.edits.check(ledger, shown["facts"], shown["lines"])

    def _check_states(self, ledger, export):
        """Check that the index shows each thing as the ledger last judged it."""
        records = {each["id"]: each for kind in ("messages", "facts", "lines") for each in export[kind]}
        for item in ledger.items.values():
            record = records.get(item.id)
            if item.erased or item.dropped:
                self.world.check(not record, 3, f"{item} is still there")
            else:
                is_visible = record and not record["hidden"] and not record.get("replaced")
                self.world.check(record and is_visible == item.is_visible, 7, f"{item} is {record}")
                if record and item.kind in ("said", "answer") and not item.parts:
                    self.world.check(record["content"] == item.text, 1, f"{item} is {record}")

    def _check_message(self, sent, ledger):
        self.world.counts["checked: a message"] += 1
        items = ledger.items.values()
        copies = [item.id for item in items if item.kind == "said" and item.texts[0] == sent.text]
        count = len(copies)
        self.world.check(count == 1 or not (count or sent.is_acknowledged), 1, f"{count} copies of {sent}")
        answers = [
            item.texts[0] for item in items if item.kind == "answer" and item.record.reply_to in copies
        ]
        heard, gap, _ = sent.answer.partition("[…]")  # a repeat of the request lacks what has gone since
        kept = [each for each in answers if each == heard or gap or not sent.is_whole]
        is_kept = any(each.startswith(heard) for each in kept)
        self.world.check(not answers[1:] and (is_kept or not sent.answer), 1, f"{answers} answer {sent}")

    def _check_facts(self, ledger, facts):
        """Check that what was said in a chat is a current fact, unless the person has since had it go."""
        listed = {key for fact in facts for key in keys_in(fact["text"])}
        for item in ledger.visible("said"):
            for statement in self.statements.within(item.text) if item.record.origin == "chat" else ():
                if statement.text in item.text and statement.key in item.shown_keys - listed:
                    self.world.check(self._may_be_no_fact(statement, ledger), 7, f"no fact for {item}")

    def _may_be_no_fact(self, statement, ledger):
        facts = [each for each in ledger.items.values() if each.kind == "fact" and statement.key in each.keys]
        has_gone = any(not fact.is_visible or statement.key not in keys_in(fact.text) for fact in facts)
        rivals = ledger.holding(statement.rival.key, "fact") if statement.rival else []
        return has_gone or (bool(facts) and any(fact.is_visible for fact in rivals))

    def check_gist(self, user, shown):
        """`shown` has the reply of GET /memory for each persona."""
        check = self.world.check
        gists = [gist for gist in self.cloud.github.gists.values() if gist.owner == user]
        check(len(gists) == 1 and not gists[0].public, 4, f"{user} has {len(gists)} gists, or a public one")
        for gist in gists:
            for persona, memory in shown.items():
                check(memory["gist"]["state"] == "synced", 4, f"{user} {persona}: {memory['gist']}")
                for name, notes in zip(file_names(persona), (memory["lines"], memory["facts"]), strict=True):
                    lines = [line for line in gist.files.get(name, "").splitlines() if line.strip()][1:]
                    is_equal = len(lines) == len(notes) and all(map(self._shows, lines, notes))
                    check(is_equal, 4, f"{name} of {user} holds {lines}, not {notes}")
            self.edits.check_other_files(user, gist)

    def _keys_beside(self, keys):
        """Return the keys, and those of the other statements in the same messages."""
        items = (item for ledger in self.ledgers.values() for item in ledger.items.values())
        said = [keys_in(item.texts[0]) for item in items if item.kind == "said"]
        return keys.union(*(each for each in said if each & keys))

    def _shows(self, line, note):
        text, _, tag = line.partition(" <!-- ")
        if text.endswith("(secret)"):
            keys = self._keys_beside(keys_in(note["text"]))
            secrets = [
                item
                for ledger in self.ledgers.values()
                for item in ledger.items.values()
                if item.kind in ("fact", "line") and item.record.secret and item.keys & keys
            ]
            return tag.startswith(note["id"]) and bool(note["secret"] or secrets)
        return tag.startswith(note["id"]) and text in (note["text"], f"- {note['text']}")
