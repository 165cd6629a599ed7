"""Where the messages stand with summarizing."""

from collections.abc import Iterable, Sequence

from omoide.index.heads import COLUMNS, OLDEST_FIRST, Head, Heads
from omoide.index.hides import USABLE
from omoide.index.runs import IN_RUNS, Runs
from omoide.index.tables import IN, json_list
from omoide.journal.messages import Role, Stage

# Each is the label of some runs. A message in none of them is "done".
UNFINISHED: tuple[Stage, ...] = ("new", "held", "backlog")
BATCH_EXCHANGES = 5  # how many are summarized together


class Stages(Heads):
    def stages(self, ids: Iterable[str]) -> dict[str, Stage]:
        runs = Runs(self._db)
        return {
            head.id: next((stage for stage in UNFINISHED if runs.has(stage, head.seq)), "done")
            for head in self.heads(ids)
        }

    def waiting(self, stage: Stage, limit: int) -> list[Head]:
        """Return the oldest messages at an unfinished stage that a model may be shown."""
        # The inner limit makes SQLite keep only the oldest as it goes, and not sort every segment whole.
        at_stage = f"select {COLUMNS} from {IN_RUNS} where label = ? and {USABLE} limit -1"
        return list(
            map(Head._make, self._rows(f"select * from ({at_stage}) {OLDEST_FIRST} limit ?", stage, limit))
        )

    def count_waiting(self, stage: Stage | None = None, role: Role | None = None, most: int = -1) -> int:
        """Return how many messages are still to be summarized, counting no further than `most`."""
        stages = [each for each in ("new", "backlog") if stage in (None, each)]
        found = f"select 1 from {IN_RUNS} where label {IN} and role = coalesce(?, role) and {USABLE} limit ?"
        return int(self._value(f"select count(*) from ({found})", json_list(stages), role, most))

    def count_held(self) -> int:
        """Return how many imported messages wait for the person to agree to the cost."""
        return int(self._value(f"select count(*) from {IN_RUNS} where label = 'held' and {USABLE}"))

    def has_imports_without_notes(self) -> bool:
        return bool(
            self._value(f"select 1 from {IN_RUNS} where label in ('held', 'backlog') and {USABLE} limit 1")
        )

    def completes_batch(self) -> bool:
        """Say whether the latest answer is a fifth one. Lagging summaries must not draw an event an ask."""
        return self.count_waiting("new", "assistant") % BATCH_EXCHANGES == 0

    def set_stage(self, ids: Sequence[str], stage: Stage) -> None:
        runs, seqs = Runs(self._db), [head.seq for head in self.heads(ids)]
        runs.remove(UNFINISHED, seqs)
        if stage in UNFINISHED:
            runs.add(stage, seqs)

    def queue_imports(self) -> None:
        Runs(self._db).relabel("held", "backlog")
