"""What must be true, going by what people did and were told.

Each statement has a word of its own, so a search shows where it has got to. The invariants:
1. every acknowledged message is there exactly once;  2. no hand edit is lost;
3. erased text is nowhere, and hidden text is in no prompt;  4. the Gist equals the journal's notes;
5. nothing crosses between users or personas.  "Invariant 0" is a bug, or work that never ends.
"""

import math
import re
from collections import Counter, defaultdict
from dataclasses import dataclass, field

from omoide.gist.files import file_names, persona_of
from omoide.journal.entries import Memory

WORD = re.compile(r"zq\d{3}x")


@dataclass
class Save:
    """One save on github.com. `excuse` names the stated exception, if any, under which it may be lost."""

    gist: object = field(repr=False)
    revision: str = ""
    excuse: str = ""


@dataclass
class Statement:
    number: int
    memory: Memory
    kind: str  # "chat", "import", "fact" by the API; "facts" or "summary" if typed into that file
    state: str = "visible"  # or "hidden", "erased"; "either" if it was sent again during a wipe
    withdrawn_at: float = math.inf
    stored: bool = False
    acknowledged: bool = False
    answer: str = ""
    busy: bool = False  # one hide, restore or erase of it at a time, or their order would be unknown
    resending: bool = False
    named: bool = False  # by a "forget about", which is a message of its own
    ever_withdrawn: bool = False
    erase_asked: bool = False  # even if the request failed
    save: Save | None = None  # that typed it
    corrects: "Statement | None" = None
    corrected: bool = False
    taken_out: bool = False  # of the Gist, by its owner
    removal: tuple = ()  # the Save that removed its tagged line, and that fact's id, until it is hidden

    def __str__(self):
        return f"{self.word} ({self.kind}, {self.state}, of {self.memory.user}/{self.memory.persona})"

    @property
    def word(self):
        return f"zq{self.number}x"

    @property
    def text(self):
        return f"Parrot {self.number}{self.word}"  # FTS5 stores a term without the start that it shares


@dataclass
class Oracle:
    world: object
    cloud: object = None
    statements: dict = field(default_factory=dict)  # by word
    fetched: set = field(default_factory=set)  # revisions
    saves: list = field(default_factory=list)
    struck: dict = field(default_factory=dict)  # the Save by (memory, file, line) that must stay out
    other_files: dict = field(default_factory=dict)  # the Save by (user, name)
    written: dict = field(default_factory=dict)  # the lines of each file that omoide wrote, by its header
    summarized: Counter = field(default_factory=Counter)  # how often the model wrote each line anew
    wipes: defaultdict = field(default_factory=lambda: defaultdict(int))  # the last, by memory

    def new(self, memory, kind, **fields):
        statement = Statement(100 + len(self.statements), memory, kind, **fields)
        self.statements[statement.word] = statement
        return statement

    def of(self, memory):
        return [each for each in self.statements.values() if each.memory == memory]

    def named_in(self, text):
        return [self.statements[word] for word in dict.fromkeys(WORD.findall(text))]

    def become(self, statement, state):
        if statement.state not in ("erased", "either"):
            since = (
                math.inf if state in ("visible", "either") else min(statement.withdrawn_at, self.world.now)
            )
            statement.state, statement.withdrawn_at, statement.ever_withdrawn = state, since, True

    def saw_entry(self, memory, entry):
        change = entry.change
        if change.wipe:
            self.wipes[memory] = entry.number
        for each in self.of(memory):
            if change.wipe and (each.stored or each.save):
                self.become(each, "either" if each.resending else "erased")
            if each.removal and each.removal[1] in change.hide:
                self.become(each, "hidden")
                each.removal, each.busy = (), False
        for each in self.named_in(" ".join(m.content for m in change.messages if m.role == "user")):
            each.stored = True
        self.world.counts["seen: old summaries blanked"] += bool(change.prune)
        self.world.counts["seen: compaction by the model"] += bool(change.compacted)
        if on_entry := self.world.invocation.on_entry:
            on_entry(change)

    def saw_text(self, text, memory, since, where):
        """Check a prompt or a reply whose making began at `since`."""
        self.world.counts[f"checked: {where}"] += 1
        for each in self.named_in(text):
            self.world.check(each.memory == memory, 5, f"{where} for {memory} holds {each}")
            self.world.check(each.withdrawn_at >= since, 3, f"{where} holds {each}")

    def before_github(self, request):
        gist = self.cloud.github.gists.get(request.path.split("/")[-1])
        if request.method == "PATCH" and gist and [*gist.revisions][-1] not in self.fetched:
            self.world.counts["seen: an edit was overwritten unread"] += any(
                save.revision == [*gist.revisions][-1] for save in self.saves
            )
        self.fetched.add(request.path.split("/")[-1])
        if request.method == "DELETE" and gist and gist.id in self.world.invocation.listed:
            # GitHub has no conditional delete. This holds only if the very last call was a look for edits.
            versions, last = [*gist.revisions], self.world.invocation.listed[1]
            unseen = [s for s in self.saves if s.revision in versions[versions.index(last) + 1 :]]
            unseen += [
                save
                for (_, name), save in self.other_files.items()
                if name in gist.files and name not in gist.revisions[last]
            ]
            for save in unseen:
                save.excuse = "not yet listed at the last look before the gist was deleted"

    def after_github(self, request, response):
        if request.method != "DELETE":
            listing = request.path.endswith("/commits") and response.status == 200
            seen = (request.path.split("/")[-2], response.body[0]["version"]) if listing else ()
            self.world.invocation.listed = seen
        if request.method in ("POST", "PATCH") and response.status < 300:
            self.world.counts[f"seen: gist {request.method}"] += 1
            for file in request.json["files"].values():
                header, *lines = file["content"].splitlines()
                self.written[header] = lines
            self.world.note("    wrote", request.json["files"])

    def places(self):
        """Yield all that is stored: where, whose it is (None if nobody's), and its text."""
        cloud = self.cloud
        for memory, texts in cloud.journal.texts.items():
            yield "the journal", memory, "".join(texts.values())
            yield "the snapshot", memory, cloud.snapshots.values.get(memory.key, b"").decode("latin-1")
        yield "a record", None, str(cloud.records.texts)
        for gist in cloud.github.gists.values():
            for name, text in dict.fromkeys(
                pair for files in gist.revisions.values() for pair in files.items()
            ):
                yield f"a revision of gist {gist.id}", Memory(gist.owner, persona_of(name)), text

    def check_stores(self, erased):
        words = {each.word for each in erased}
        for where, memory, text in self.places():
            for each in self.named_in(text):
                self.world.check(each.memory == memory, 5, f"{where} of {memory} holds {each}")
                self.world.check(each.word not in words, 3, f"{where} holds {each}")

    def excused(self, save, memory=None):
        if not save:
            return False
        excuse = save.excuse
        if memory and self.wipes[memory]:
            name = file_names(memory.persona)[0]
            first = next(files[name] for files in save.gist.revisions.values() if name in files)
            if int(re.search(r"entry (\d+)", first)[1]) < self.wipes[memory]:
                excuse = "saved into a gist from before that memory was wiped"
        return excuse

    def expect_edit(self, holds, save, memory, detail, excuse=""):
        excuse = not holds and (excuse or self.excused(save, memory))
        self.world.counts[f"exception: {excuse}" if excuse else "checked: a hand edit"] += 1
        self.world.check(holds or excuse, 2, detail)

    def check_memory(self, memory, shown, messages):
        """`shown` is the reply of GET /memory; `messages` are those of an export."""
        check, facts = self.world.check, [fact["text"] for fact in shown["facts"]]
        summary = [line.lstrip("-*•・ ") for line in shown["summary"].splitlines()]
        for each in self.of(memory):
            if each.state in ("erased", "either"):
                continue
            copies = [m for m in messages if m["role"] == "user" and m["content"] == each.text]
            visible = any(not m["hidden"] for m in copies)
            listed = each.text in (summary if each.kind == "summary" else facts)
            settled = each.state == "visible" and not each.corrected and not each.taken_out
            if each.save:
                base = each.corrects
                gone = "a correction of a fact that was erased" * bool(base and base.state == "erased")
                if each.erase_asked and not each.stored:
                    gone = "an unmerged line named by an erase that then failed"
                kept = visible or (copies and each.state == "hidden")
                kept = kept and (listed or not settled or (each.kind == "summary" and each.ever_withdrawn))
                self.expect_edit(kept, each.save, memory, f"lost {each}", gone)
                if base and not each.taken_out and not gone:
                    self.expect_edit(base.text not in facts, each.save, memory, f"still current: {base}")
            elif each.acknowledged or copies:
                self._check_message(each, messages, copies)
                check(visible == (each.state == "visible"), 1, f"wrongly hidden or shown: {each}")
                check(listed or not settled or each.kind == "import", 1, f"no fact for {each}")
            if each.removal:
                self.expect_edit(False, each.removal[0], memory, f"not hidden: {each}")
        for (owner, kind, line), save in self.struck.items():
            if owner == memory and self.summarized[f"- {line}"] < 2:  # or a fold may rightly have put it back
                back = line in (summary if kind == "summary" else facts)
                self.expect_edit(not back, save, memory, f"{line!r} is back in the {kind}")

    def _check_message(self, each, messages, copies):
        self.world.counts["checked: a message"] += 1
        sent = [m for m in copies if m.get("origin", "chat") == each.kind.replace("fact", "note")]
        self.world.check(len(sent) == 1, 1, f"{len(sent)} copies of {each}")
        answers = [m["content"] for m in messages if sent and m.get("reply_to") == sent[0]["id"]]
        if each.answer and all(other.state != "erased" for other in self.named_in(each.answer)):
            self.world.check(answers == [each.answer], 1, f"the answers {answers} to {each}")
        self.world.check(len(answers) <= 1, 1, f"the answers {answers} to {each}")

    def check_gist(self, user, shown):
        """`shown` has the reply of GET /memory for each persona."""
        check = self.world.check
        gists = [gist for gist in self.cloud.github.gists.values() if gist.owner == user]
        check(len(gists) == 1 and not gists[0].public, 4, f"{user} has {len(gists)} gists, or a public one")
        for gist in gists:
            for persona, memory in shown.items():
                check(memory["gist"]["state"] == "synced", 4, f"{user} {persona}: {memory['gist']}")
                facts = [f"- {fact['text']} <!-- {fact['id']}" for fact in memory["facts"]]
                for name, wanted in zip(
                    file_names(persona), (memory["summary"].splitlines(), facts), strict=True
                ):
                    lines = [line for line in gist.files.get(name, "").splitlines() if line.strip()][1:]
                    held = [re.sub(r" \d{4}-\d\d-\d\d.*", "", line) for line in lines]
                    check(held == wanted, 4, f"{name} of {user} holds {held}, not {wanted}")
            for (owner, name), save in self.other_files.items():
                if owner == user:
                    self.expect_edit(gist.files.get(name) == name, save, None, f"lost the file {name}")
