"""Run COUNT schedules: `python -m tests.simulation COUNT`. To watch one: `... 1 --first SEED --trace`.

If it is interrupted or runs out of `--minutes`, it reports those that it has finished.
"""

import argparse
import gc
import os
import signal
import sys
import time
import traceback
from collections import Counter
from contextlib import suppress
from functools import partial
from multiprocessing import Pool

from tests.simulation.schedule import Schedule
from tests.simulation.world import BrokenError


def run(seed, *, is_traced):
    """Return the seed, its counts, its trace, and what went wrong if anything did."""
    trace = [] if is_traced else None
    try:
        return seed, Schedule(seed, trace).run(), trace, ""
    except BrokenError as error:
        return seed, Counter(), trace, str(error)
    except Exception:
        return seed, Counter(), trace, traceback.format_exc(-4)


def prepare_worker():
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    gc.freeze()
    gc.set_threshold(20_000)


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.simulation", description=__doc__)
    parser.add_argument("count", type=int)
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--jobs", type=int, default=os.cpu_count(), help="how many processes to use")
    parser.add_argument("--minutes", type=float, default=float("inf"), help="stop after this long")
    parser.add_argument("--trace", action="store_true", help="print every action, call and fault")
    options = parser.parse_args()

    seeds, began = range(options.first, options.first + options.count), time.monotonic()
    totals, finished, failed = Counter(), 0, 0
    with Pool(options.jobs, prepare_worker) as pool, suppress(KeyboardInterrupt):
        for seed, counts, trace, problem in pool.imap(partial(run, is_traced=options.trace), seeds):
            totals.update(counts)
            finished += 1
            for line in trace or ():
                print(line)
            if problem:
                failed += 1
                print(f"seed {seed}: {problem}", flush=True)
            if finished % 500 == 0:
                print(f"{finished:,} done, {failed} failed", file=sys.stderr, flush=True)
            if time.monotonic() - began > 60 * options.minutes:
                break
    for name, count in sorted(totals.items()):
        print(f"{count:>10,}  {name}")
    print(f"{failed} of {finished:,} schedules failed, in {time.monotonic() - began:.0f} s.")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
