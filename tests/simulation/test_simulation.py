"""The quick set of the simulation. `python -m tests.simulation COUNT` runs more."""

import os
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest

from tests.simulation.schedule import Schedule
from tests.simulation.world import BrokenError

SEEDS = range(60)


def test_the_invariants_hold_through_every_kind_of_fault():
    counts = Counter()
    for seed in SEEDS:
        try:
            counts += Schedule(seed).run()
        except BrokenError as error:
            pytest.fail(f"{error}\nWatch it: python -m tests.simulation 1 --first {seed} --trace")


def test_a_seed_gives_the_same_run_in_any_process():
    def trace(hash_seed):
        command = [sys.executable, "-m", "tests.simulation", "6", "--trace", "--jobs", "1"]
        variables = os.environ | {"PYTHONHASHSEED": hash_seed}
        output = subprocess.check_output(command, cwd=Path(__file__).parents[2], env=variables)
        return output.splitlines()[:-1]  # the last line has the time taken

    first = trace("1")
    assert len(first) > 500 and first == trace("2")
