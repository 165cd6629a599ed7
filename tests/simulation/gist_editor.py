"""A person on github.com, and their old script. Either may save a file that they read long ago."""

import re

from omoide.gist.files import file_names
from omoide.gist.state import LINKS
from tests.simulation.cloud import PADDING, STATEMENT
from tests.simulation.oracle import Save

EDITS = {
    "type a fact": 4,
    "type a summary line": 4,
    "remove a fact": 4,
    "correct a fact": 3,
    "fix a typo": 3,
    "remove a summary line": 3,
    "run an old script": 3,
    "damage a file": 2,
    "paste a long text": 0.5,
    "add another file": 1,
}


def _lines(text):
    return [line for line in (text or "").splitlines() if line.strip()]


def _wording(line):
    return line.lstrip("-*•・ ")


def gists_of(cloud, user):
    """Return the gists whose address the person can have been told."""
    ids = [gist["id"] for gist in cloud.records.peek(LINKS, user).get("gists", [])]
    return [cloud.github.gists[id] for id in ids if id in cloud.github.gists]


class Tab:
    """Each edit changes `files`, and returns whether it found something to change."""

    def __init__(self, cloud, memory, gist):
        self.cloud, self.world, self.oracle = cloud, cloud.world, cloud.oracle
        self.memory, self.gist, self.save = memory, gist, Save(gist)
        self.names = dict(zip(("summary", "facts"), file_names(memory.persona), strict=True))
        self.files = {kind: _lines(gist.files.get(name)) for kind, name in self.names.items()}
        self.opened_at, self.others = len(gist.revisions), {}

    def edit(self):
        world, before = self.world, {kind: list(lines) for kind, lines in self.files.items()}
        if self.gist.id not in self.cloud.github.gists or not any(before.values()):
            return
        name = ""
        while not (name and getattr(self, name.replace(" ", "_"))()):
            [name] = world.random.choices([*EDITS], EDITS.values())
        world.counts[f"edit: {name}"] += 1
        world.counts["edit: from a stale tab"] += len(self.gist.revisions) > self.opened_at
        whole = world.chance(0.5) and name != "run an old script"  # the web editor sends every file
        changed = [kind for kind in self.files if whole or self.files[kind] != before[kind]]
        for kind in changed:
            self._note_overwriting(kind)
        end = world.random.choice(["\n", "\r\n", "\n\n"])
        files = {self.names[kind]: end.join(self.files[kind]) or None for kind in changed} | self.others
        self.cloud.github.save(files, self.gist)
        self.save.revision = [*self.gist.revisions][-1]
        self.oracle.saves.append(self.save)
        world.note(name, self.memory, self.gist.id, self.save.revision, files)

    def _written(self, kind):
        """Return the lines that omoide wrote into this file; None if it has lost its header."""
        return self.oracle.written.get(next(iter(self.files[kind]), None))

    def _replaced(self, kind):
        """Return the lines of the file that this save replaces, if that has the same header."""
        latest = _lines(self.gist.files.get(self.names[kind]))
        return latest if self._written(kind) is not None and latest[:1] == self.files[kind][:1] else []

    def _note_overwriting(self, kind):
        """Saving over an edit that omoide has not written back yet is how one takes that edit out."""
        for each in self.oracle.named_in(" ".join(self._replaced(kind))):
            lines = [_wording(line).split(" <!--")[0] for line in self.files[kind]]
            each.taken_out |= each.kind == kind and each.text not in lines
        for line in self.files[kind]:
            self.oracle.struck.pop((self.memory, kind, _wording(line)), None)

    def _new_line(self, kind, **fields):
        statement = self.oracle.new(self.memory, kind, save=self.save, **fields)
        return self.world.random.choice(["- ", "* ", "・", ""]) + statement.text

    def _type(self, kind):
        lines = self.files[kind]
        lines.insert(self.world.random.randint(min(1, len(lines)), len(lines)), self._new_line(kind))
        return True

    def type_a_fact(self):
        return self._type("facts")

    def type_a_summary_line(self):
        return self._type("summary")

    def _tagged(self):
        lines = [line for line in self.files["facts"] if line in (self._written("facts") or ())]
        found = [(line, each) for line in lines for each in self.oracle.named_in(line)]
        return self.world.random.choice(found) if found else (None, None)

    def remove_a_fact(self):
        line, each = self._tagged()
        if not line or each.busy or each.ever_withdrawn or each.named:
            return False
        self.files["facts"].remove(line)
        each.removal, each.busy = (self.save, re.search(r"<!-- (\w+)", line)[1]), True
        return True

    def correct_a_fact(self):
        line, each = self._tagged()
        if line:
            each.corrected, lines = True, self.files["facts"]
            new = _wording(self._new_line("facts", corrects=each))
            lines[lines.index(line)] = line.replace(each.text, new)
        return bool(line)

    def _strike(self, kind, lines):
        if not lines:
            return False
        line = self.world.random.choice(lines)
        self.files[kind].remove(line)
        typed = [each for each in self.oracle.named_in(line) if each.text == _wording(line)]
        known = line in self._replaced(kind) or line in (self._written(kind) or ())
        if known and not any(each.taken_out for each in typed):
            self.oracle.struck[self.memory, kind, _wording(line)] = self.save
        for each in typed:
            each.taken_out |= each.kind == kind
        return True

    def fix_a_typo(self):
        typed = [line for line in self.files["facts"] if STATEMENT.fullmatch(_wording(line))]
        return self._strike("facts", typed) and self._type("facts")

    def remove_a_summary_line(self):
        return self._strike("summary", [line for line in self.files["summary"] if STATEMENT.search(line)])

    def run_an_old_script(self):
        kept = [line for line in self.files["summary"] if "<!--" not in line and self.world.chance(0.7)]
        self.files["summary"] = [*kept, self._new_line("summary")]
        return True

    def damage_a_file(self):
        kind = self.world.random.choice([*self.files])
        self.files[kind] = self.files[kind][1 : self.world.random.randint(1, 4)]
        return True

    def paste_a_long_text(self):
        self.files["summary"].append(f"{PADDING} {self.world.random.randbytes(1300).hex()}")
        return True

    def add_another_file(self):
        name = f"other{len(self.oracle.other_files)}.txt"
        self.others[name], self.oracle.other_files[self.memory.user, name] = name, self.save
        return True
