"""The marks by which the exchanges that an app sends again are recognised."""

import json
from collections.abc import Iterable
from datetime import UTC, datetime
from typing import Any

from omoide.index.tables import IN, Tables, json_list
from omoide.journal.messages import Receipt
from omoide.journal.operations import Mark
from omoide.journal.records import dumps, load

SCHEMA = """
-- `so_far` is JSON, and is blank unless the app is running its tools.
create table marks(
    question text, id text, time real, history text, answer text, follows text, so_far text,
    primary key(question, id)) without rowid;
"""


class Marks(Tables):
    def of_questions(self, questions: Iterable[str]) -> list[Mark]:
        """Return the marks with these hashes of a question, oldest first."""
        rows = self._rows(f"select * from marks where question {IN} order by time", json_list(questions))
        return list(map(_mark, rows))

    def of_answer(self, answer: str) -> list[Mark]:
        """Return the marks with this hash of an answer, oldest first. It reads every mark."""
        return list(map(_mark, self._rows("select * from marks where answer = ? order by time", answer)))

    def followed(self, ids: Iterable[str]) -> set[str]:
        """Return those of these questions that another has followed. It reads every mark."""
        return set(self._column(f"select follows from marks where follows {IN}", json_list(ids)))

    def put(self, mark: Mark) -> None:
        so_far = dumps([mark.receipts, mark.shown]) if mark.receipts or mark.shown else ""
        self._rows(
            "replace into marks values (?, ?, ?, ?, ?, ?, ?)",
            *(mark.question, mark.id, mark.at.timestamp(), mark.history, mark.answer, mark.follows, so_far),
        )


def _mark(row: Any) -> Mark:
    question, id, time, history, answer, follows, so_far = row
    stored, shown = json.loads(so_far) if so_far else ((), ())
    receipts = tuple(load(Receipt, each) for each in stored)
    at = datetime.fromtimestamp(time, UTC)
    return Mark(id, at, question, history, answer, follows, receipts, tuple(shown))
