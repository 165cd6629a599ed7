"""What people change by hand on the web page, perhaps in a tab that they opened long ago."""

from tests.simulation.edits import Removal, Save, Shown, Typed
from tests.simulation.people import People
from tests.simulation.statements import keys_in
from tests.simulation.things import Wish


class Editing(People):
    ACTIONS = {"add a fact": 3, "correct a fact": 2, "edit the summary": 5}  # noqa: RUF012

    def add_a_fact(self, memory):
        statement = self.oracle.statements.new(memory)
        typed = Typed(statement, "fact", Save(self.world.now))
        flag = {"secret": statement.secret} if self.world.chance(0.5) else {}
        self._save(memory, "POST", "/facts", typed, text=statement.text, **flag)

    def correct_a_fact(self, memory):
        if not (fact := self.world.pick(self.oracle.ledgers[memory].visible("fact"))):
            return False
        statement = self.oracle.statements.new(memory)
        typed = Typed(statement, "fact", Save(self.world.now), Shown("fact", fact.text, fact.id))
        self.world.pause(0, 5, 200)
        return self._save(memory, "PUT", f"/facts/{fact.id}", typed, text=statement.text)

    def edit_the_summary(self, memory):
        world, save = self.world, Save(self.world.now)
        if not (read := self.call(memory, "GET", "/memory")):
            return False
        world.pause(0, 5, 200)
        lines = [line["text"] for line in read["lines"]]
        place = world.pick(n for n, text in enumerate(lines) if keys_in(text))
        way = "add" if place is None else world.pick(["add", "change", "remove"])
        old = None if way == "add" else Shown("line", lines[place], read["lines"][place]["id"])
        if way == "remove":
            edit = Removal(memory, old, save)
            del lines[place]
        else:
            edit = Typed(self.oracle.statements.new(memory), "line", save, old)
            if old:
                lines[place] += f" and {edit.statement.word}"
            else:
                lines.insert(world.random.randint(0, len(lines)), edit.statement.text)
        return self._save(memory, "PUT", "/summary", edit, summary="\n".join(lines), base=read["version"])

    def _save(self, memory, method, path, edit, **body):
        edits, is_typed = self.oracle.edits, isinstance(edit, Typed)
        (edits.typed if is_typed else edits.removals).append(edit)
        edit.save.at = self.world.now
        wish = Wish(says=frozenset([edit.statement.key] if is_typed else []))
        edit.save.is_certain = bool(self.call(memory, method, path, wish, **body))
