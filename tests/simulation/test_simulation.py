"""The quick set of the simulation. `python -m tests.simulation COUNT` runs more."""

import os
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest

from omoide.journal.operations import Restore
from tests.simulation.gist_editor import EDITS
from tests.simulation.schedule import ACTIONS, Schedule
from tests.simulation.world import FAULTS, BrokenError

SEEDS = range(80)
# Any change to the product deals the dice anew, so only what happens in many schedules is required.
MUST_HAPPEN = {
    *(f"action: {name}" for name, weight in ACTIONS.items() if weight >= 2),
    *(
        f"edit: {name}"
        for name in (*EDITS, "from a stale tab")
        if name not in ("fix a typo", "paste a long text")
    ),
    *(f"tool: {name}" for name in ("recall", "read", "remember", "hide", "undo")),
    *(f"fault: {port} {fault}" for port in ("store", "model") for fault in FAULTS),
    *(f"fault: event {fate}" for fate in ("lost", "doubled", "late")),
    *("fault: cold start", "fault: a process long idle", "fault: reply to a device lost"),
    *("fault: a put that succeeded is retried", "fault: a GitHub read lags", "fault: github lost response"),
    *("seen: a write lost a race", "seen: a lease was taken", "seen: a lease lapsed"),
    *("seen: a client left a stream", "seen: an answer was cut short", "seen: a line was rewritten"),
    *("seen: a fact with several sources", "seen: a segment was stored", "action: stop an answer"),
    *(f"checked: a {what}" for what in ("prompt", "reply", "message", "hand edit", "thing that went")),
    *("checked: hide then undo", "checked: a replacement", "checked: a chat key's change"),
    *("checked: a write to a gist", "seen: a part went"),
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
        command = [sys.executable, "-m", "tests.simulation", "6", "--trace", "--jobs", "1"]
        variables = os.environ | {"PYTHONHASHSEED": hash_seed}
        output = subprocess.check_output(command, cwd=Path(__file__).parents[2], env=variables)
        return output.splitlines()[:-1]  # the last line has the time taken

    first = trace("1")
    assert len(first) > 500 and first == trace("2")


@pytest.mark.parametrize(
    ("invariant", "guard", "without_it"),
    [
        (3, "omoide.journal.entries.Entry.without", lambda entry, ids: entry),
        (6, "omoide.chat.tools.hide.undoing", lambda _, act: [Restore(act.id, act.ids + act.request)]),
        (7, "omoide.jobs.erase.check_preview", lambda preview, ids: None),
        (8, "omoide.forgetting.provenance.places_of", lambda quote, text: [(0, len(text))]),
        (9, "omoide.accounts.users.Account.require_own", lambda account, *keys: None),
        (10, "omoide.journal.facts.Fact.awaits_judging", False),
    ],
)
def test_it_notices_when_a_guard_is_removed(monkeypatch, invariant, guard, without_it):
    monkeypatch.setattr(guard, without_it)
    if invariant == 7:  # it takes a change between a preview and its confirmation
        monkeypatch.setitem(ACTIONS, "erase", 40)
        monkeypatch.setitem(ACTIONS, "ask", 40)
    with pytest.raises(BrokenError, match=f"invariant {invariant}"):
        for seed in range(1000):
            Schedule(seed).run()
