"""The fingerprints by which the exchanges that an app sends again are recognised."""

import json
from collections.abc import Iterable
from datetime import UTC, datetime
from typing import Any

from omoide.index.tables import IN, Tables, json_list
from omoide.journal.messages import Receipt
from omoide.journal.operations import Fingerprint
from omoide.journal.records import dumps, load

SCHEMA = """
-- `so_far` is JSON, and is blank unless the app is running its tools.
create table fingerprints(
    question text, id text, time real, history text, answer text, follows text, so_far text,
    primary key(question, id)) without rowid;
"""


class Fingerprints(Tables):
    def of_questions(self, questions: Iterable[str]) -> list[Fingerprint]:
        """Return those with these hashes of a question, oldest first."""
        return self._where(f"question {IN}", json_list(questions))

    def of_answer(self, answer: str) -> list[Fingerprint]:
        """Return those with this hash of an answer, oldest first. It reads them all."""
        return self._where("answer = ?", answer)

    def _where(self, condition: str, value: str) -> list[Fingerprint]:
        rows = self._rows(f"select * from fingerprints where {condition} order by time", value)
        return list(map(_fingerprint, rows))

    def followed(self, ids: Iterable[str]) -> set[str]:
        """Return those of these questions that another has followed. It reads every fingerprint."""
        return set(self._column(f"select follows from fingerprints where follows {IN}", json_list(ids)))

    def put(self, new: Fingerprint) -> None:
        so_far = dumps([new.receipts, new.shown]) if new.receipts or new.shown else ""
        row = (new.question, new.id, new.at.timestamp(), new.history, new.answer, new.follows, so_far)
        self._rows("replace into fingerprints values (?, ?, ?, ?, ?, ?, ?)", *row)


def _fingerprint(row: Any) -> Fingerprint:
    question, id, time, history, answer, follows, so_far = row
    stored, shown = json.loads(so_far) if so_far else ((), ())
    receipts = tuple(load(Receipt, each) for each in stored)
    at = datetime.fromtimestamp(time, UTC)
    return Fingerprint(id, at, question, history, answer, follows, receipts, tuple(shown))
