"""The quick set of the simulation. `python -m tests.simulation COUNT` runs more."""

import os
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest

from tests.simulation.gist_editor import EDITS
from tests.simulation.people import ACTIONS
from tests.simulation.schedule import Schedule
from tests.simulation.world import FAULTS, BrokenError

SEEDS = range(200)
MUST_HAPPEN = {
    *(f"action: {name}" for name in (*ACTIONS, "say forget", "withdraw by id")),
    *(f"edit: {name}" for name in (*EDITS, "from a stale tab")),
    *(f"fault: {port} {fault}" for port in ("store", "model", "github") for fault in FAULTS),
    *(f"fault: event {fate}" for fate in ("lost", "doubled", "late")),
    *("fault: cold start", "fault: a process long idle", "fault: reply to a device lost"),
    *("fault: a put that succeeded is retried", "fault: a mark is not listed yet"),
    *("fault: a GitHub read lags", "fault: GitHub's 409", "fault: GitHub's rate limit"),
    *("seen: a write lost a race", "seen: a lease was taken", "seen: a lease lapsed"),
    *("seen: an edit was overwritten unread", "seen: compaction by the model"),
    *(f"checked: a {what}" for what in ("prompt", "reply", "message", "hand edit")),
}


def test_the_invariants_hold_through_every_kind_of_fault():
    counts = Counter()
    for seed in SEEDS:
        try:
            counts += Schedule(seed).run()
        except BrokenError as error:
            pytest.fail(f"{error}\nWatch it: python -m tests.simulation 1 --first {seed} --trace")
    assert MUST_HAPPEN - counts.keys() == set()


def test_a_seed_gives_the_same_run_in_any_process():
    def trace(hash_seed):
        command = [sys.executable, "-m", "tests.simulation", "4", "--trace"]
        variables = os.environ | {"PYTHONHASHSEED": hash_seed}
        output = subprocess.check_output(command, cwd=Path(__file__).parents[2], env=variables)
        return output.splitlines()[:-1]  # the last line has the time taken

    first = trace("1")
    assert len(first) > 500 and first == trace("2")


def test_it_notices_when_an_edit_brings_erased_text_back(monkeypatch):
    monkeypatch.setattr("omoide.jobs.forget.bar", lambda *_: None)
    with pytest.raises(BrokenError, match="invariant 3"):
        for seed in SEEDS:
            Schedule(seed).run()
