"""A person on github.com, and their old script. Either may save a file that they read long ago."""

import re

from omoide.gist.file_format import file_names
from omoide.gist.state import LINKS
from tests.simulation.edits import Removal, Save, Shown, Typed
from tests.simulation.model import PADDING
from tests.simulation.statements import keys_in

EDITS = {
    "type a fact": 4,
    "type a summary line": 4,
    "remove a fact": 4,
    "correct a fact": 3,
    "fix a typo": 3,
    "remove a summary line": 3,
    "add to a summary line": 3,
    "run an old script": 2,
    "damage a file": 1.5,
    "paste a long text": 0.3,
    "add another file": 1,
}
_TYPO = "My plann is"


def _lines(text):
    return [line for line in (text or "").splitlines() if line.strip()]


def _shown(kind, line):
    text, _, tag = line.partition(" <!-- ")
    return Shown(kind, text if tag and kind == "line" else text.lstrip("-*・ "), tag[:11])


def gists_of(cloud, user):
    """Return the gists whose address the person can have been told."""
    ids = [gist["id"] for gist in cloud.records.peek(LINKS, user).get("gists", [])]
    return [cloud.github.gists[id] for id in ids if id in cloud.github.gists]


class Tab:
    """Each edit changes `files`, and returns whether it found something to change."""

    def __init__(self, cloud, oracle, memory, gist):
        self.cloud, self.world, self.oracle, self.edits = cloud, cloud.world, oracle, oracle.edits
        self.memory, self.gist, self.save = memory, gist, Save(cloud.world.now, gist)
        self.names = dict(zip(("line", "fact"), file_names(memory.persona), strict=True))
        self.files = {kind: _lines(gist.files.get(name)) for kind, name in self.names.items()}
        self.revisions_read, self.others = len(gist.revisions), {}
        # It shows the notes as they were when omoide wrote them.
        self.save.opened_at = min(map(self._written_at, self.files.values()))

    def _written_at(self, lines):
        found = re.search(r"entry (\d+)", "".join(lines[:1]))
        entries = self.cloud.journal.entries[self.memory]
        return entries[int(found[1]) - 1].at.timestamp() if found and int(found[1]) else 0

    def edit(self):
        world, before = self.world, {kind: list(lines) for kind, lines in self.files.items()}
        if self.gist.id not in self.cloud.github.gists or not any(before.values()):
            return
        name = ""
        while not (name and getattr(self, name.replace(" ", "_"))()):
            [name] = world.random.choices([*EDITS], EDITS.values())
        world.counts[f"edit: {name}"] += 1
        whole = world.chance(0.5) and name != "run an old script"  # the web editor sends every file
        changed = [kind for kind in self.files if whole or self.files[kind] != before[kind]]
        end = world.pick(["\n", "\r\n", "\n\n"])
        files = {self.names[kind]: end.join(self.files[kind]) or None for kind in changed} | self.others
        if len(self.gist.revisions) > self.revisions_read:
            world.counts["edit: from a stale tab"] += 1
        for kind in changed:
            self.save.is_ambiguous |= self._has_other_reading(kind, before[kind])
            if "omoide entry" not in "".join(self.files[kind][:1]):
                self.edits.stated_anew(self.memory, [_shown(kind, line) for line in self.files[kind]])
        self.cloud.github.save(files, self.gist)
        self.save.revision, self.save.at = [*self.gist.revisions][-1], world.now
        self.edits.saves.append(self.save)
        world.note(name, self.memory, self.gist.id, self.save.revision, files)

    def _has_other_reading(self, kind, shown):
        """Say whether another version has the same lines, as it is or with one deleted."""
        saved = self.files[kind]
        versions = [_lines(files.get(self.names[kind])) for files in self.gist.revisions.values()]
        others = [each for each in versions if each != shown]
        shortened = [each[:n] + each[n + 1 :] for each in others for n in range(len(each))]
        return saved != shown and saved in others + shortened

    def _removal(self, kind, line):
        return Removal(self.memory, _shown(kind, line), self.save)

    def _new_statement(self, kind, over=None):
        statement = self.oracle.statements.new(self.memory, may_be_secret=False)
        self.edits.typed.append(Typed(statement, kind, self.save, over))
        return statement

    def _type(self, kind):
        lines, text = self.files[kind], self._new_statement(kind).text
        if self.world.chance(0.4):
            text = text.replace("My plan is", _TYPO)
        place = self.world.random.randint(min(1, len(lines)), len(lines))
        lines.insert(place, self.world.pick(["- ", "* ", "・", ""]) + text)
        return True

    def _pick_line(self, kind, part=""):
        """Return the place of a line that states something. Only under its header does a change count."""
        lines = self.files[kind]
        if not lines or "omoide entry" not in lines[0]:
            return None
        return self.world.pick(n for n, line in enumerate(lines) if keys_in(line) and part in line)

    def type_a_fact(self):
        return self._type("fact")

    def type_a_summary_line(self):
        return self._type("line")

    def _remove(self, kind):
        if place := self._pick_line(kind):
            self.edits.removals.append(self._removal(kind, self.files[kind].pop(place)))
        return bool(place)

    def remove_a_fact(self):
        return self._remove("fact")

    def remove_a_summary_line(self):
        return self._remove("line")

    def correct_a_fact(self):
        lines = self.files["fact"]
        if place := self._pick_line("fact", "<!--"):
            old = _shown("fact", lines[place])
            lines[place] = lines[place].replace(old.text, self._new_statement("fact", old).text)
        return bool(place)

    def add_to_a_summary_line(self):
        lines = self.files["line"]
        if place := self._pick_line("line", "<!--"):
            word = self._new_statement("line", _shown("line", lines[place])).word
            lines[place] = lines[place].replace(" <!--", f" and {word} <!--")
        return bool(place)

    def fix_a_typo(self):
        kind = self.world.pick(self.files)
        if place := self._pick_line(kind, _TYPO):
            line = self.files[kind][place]
            self.edits.typos_fixed.append(self._removal(kind, line))
            self.files[kind][place] = line.replace(_TYPO, "My plan is")
        return bool(place)

    def run_an_old_script(self):
        kept = [line for line in self.files["line"] if "omoide" not in line and self.world.chance(0.7)]
        self.files["line"] = [*kept, self._new_statement("line").text]
        return True

    def damage_a_file(self):
        kind = self.world.pick(self.files)
        self.files[kind] = self.files[kind][1 : self.world.random.randint(1, 4)]
        return True

    def paste_a_long_text(self):
        self.files["line"].append(f"{PADDING} {'on and ' * 350}{len(self.edits.saves)}")
        return True

    def add_another_file(self):
        name = f"other{len(self.edits.other_files)}.txt"
        self.others[name], self.edits.other_files[self.memory.user, name] = name, self.save
        return True
