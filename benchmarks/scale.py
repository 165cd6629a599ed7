"""What a lifetime of messages costs to read, hold, save, rebuild and erase. See docs/figures.md.

python -m benchmarks.scale FOLDER [--messages 100000] [--stored-as exchanges|imports|old-imports] [PART ...]

The first part makes the memory, and FOLDER keeps it for the others, which work on copies.
"""

import argparse
import os
import pickle
import shutil
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path
from statistics import median

from benchmarks import scale_functions as function
from benchmarks.scale_talk import Talk
from benchmarks.speed_laptop import served
from benchmarks.talk import add_text_options, asking, use_text
from benchmarks.timing import MODEL_SECONDS, bare_call, compare, report, seconds
from omoide.base.settings import Settings
from tests.standins.github import StandInGitHub
from tests.standins.model import StandInModel

MB = 1_000_000
TARGETS = {
    100_000: {"read": "20 MB", "ask": "150 MB", "any": "256 MB", "ratio": "1.05"},
    400_000: {"read": "64 MB", "ask": "256 MB", "any": "384 MB", "ratio": "1.07"},
}
COLD_ASKS = 5
EXCHANGES_SAVED = 3000  # enough to seal the head a few times


class Bench:
    def __init__(self, options, model):
        self.count, self.stored_as, self.model = options.messages, options.stored_as, model
        self.talk = Talk(options.dense, Settings.parse(os.environ).embeds_with)
        words = "real" if options.text else "dense" if options.dense else "made-up"
        self.home = options.folder / f"{self.stored_as}-{self.count}-{words}"
        self.target = TARGETS.get(self.count, dict.fromkeys(TARGETS[100_000], "none"))

    def run(self, action, home, *arguments):
        """Run a function in a process of its own, and return what it measured."""
        job = pickle.dumps((action, home, self.model.url, *arguments))
        worker = "from benchmarks.scale_functions import work; work()"
        done = subprocess.run([sys.executable, "-c", worker], input=job, stdout=subprocess.PIPE, check=True)
        return pickle.loads(done.stdout)

    def report_peak(self, of, measured, detail=""):
        took = f"{measured.seconds:.1f} s{detail}"
        report(f"Peak memory of {of}", f"{measured.peak / MB:.0f} MB", self.target["any"], took)

    @contextmanager
    def copy(self):
        copied = shutil.copytree(self.home, self.home.with_name(f"copy-{os.getpid()}"))
        try:
            yield copied
        finally:
            shutil.rmtree(copied)


def make(bench):
    shutil.rmtree(bench.home, ignore_errors=True)
    bench.home.mkdir(parents=True)
    if bench.stored_as != "imports":
        bench.run(function.write_journal, bench.home, bench.talk, bench.count, bench.stored_as)
        bench.report_peak("a rebuild", *_rebuilt(bench, bench.home))
        return
    file = bench.home.with_suffix(".json")
    bench.talk.write_list(file, bench.count)
    bench.report_peak(
        "`omoide import`", bench.run(function.command, bench.home, "import", "--yes", str(file))
    )
    file.unlink()


def cold(bench):
    with bench.copy() as home:
        asks = [bench.run(function.ask, home, bench.talk.question(seed)) for seed in range(COLD_ASKS)]
    assert not any(ask.result["indexing"] for ask in asks)
    worst = max(asks, key=lambda ask: ask.read)
    report(
        "Read by a cold ask", f"{worst.read / MB:.1f} MB", bench.target["read"], f"the most of {COLD_ASKS}"
    )
    report(
        "Its round trips before the model", len(worst.result["trips"]), "", ", ".join(worst.result["trips"])
    )
    took = f"{median(ask.seconds for ask in asks):.2f} s, with an instant model"
    report("Peak memory of an ask", f"{max(ask.peak for ask in asks) / MB:.0f} MB", bench.target["ask"], took)


def warm(bench):
    seeds = iter(range(1000))
    bench.model.delay = MODEL_SECONDS
    with bench.copy() as home, StandInGitHub() as github, served(bench.model, github, home) as person:

        def ask():
            question = bench.talk.question(next(seeds))
            return seconds(lambda: person.post("/ask", **asking(question)))

        measure = "A warm ask, over a bare model call"
        compare(measure, ask, lambda: bare_call(bench.model), bench.target["ratio"], rounds=30)
    bench.model.delay = 0


def upload(bench):
    with bench.copy() as home:
        saved = bench.run(function.talk_and_save, home, bench.talk, EXCHANGES_SAVED)
    average = saved.written / MB / (EXCHANGES_SAVED / 100)
    report("Uploaded per 100 exchanges", f"{average:.2f} MB", "2 MB", f"over {EXCHANGES_SAVED:,}")
    bench.report_peak("saving", saved)


def erase(bench):
    with bench.copy() as home:
        preview = bench.run(function.preview_ids, home, 500)
        bench.report_peak("a preview of 500 ids", preview, f"; {preview.result:,} messages would go")
        erased = bench.run(function.erase_text, home, bench.talk.secret)
        bench.report_peak("an erase by text, from every segment", erased, _steps(erased))


def wipe(bench):
    with bench.copy() as home:
        erased = bench.run(function.take_back if bench.stored_as == "imports" else function.wipe, home)
    of = "taking the import back" if bench.stored_as == "imports" else "erasing everything"
    bench.report_peak(of, erased, _steps(erased))


def rebuild(bench):
    with bench.copy() as home:
        shutil.rmtree(home / "snapshots")
        asked = bench.run(function.ask, home, bench.talk.question(0))
        assert asked.result["indexing"]
        report("An ask with no index", f"{asked.seconds:.2f} s", "", f"{asked.read / MB:.1f} MB read")
        bench.report_peak("a rebuild", *_rebuilt(bench, home))


def export(bench):
    with bench.copy() as home:
        bench.report_peak(
            "`omoide export`", bench.run(function.command, home, "export", str(home / "all.jsonl"))
        )


def _rebuilt(bench, home):
    built = bench.run(function.rebuild, home)
    return built, _steps(built)


def _steps(measured):
    return f"; steps: {len(measured.result)}, the longest {max(measured.result):.1f} s"


PARTS = {part.__name__: part for part in (make, cold, warm, upload, erase, wipe, rebuild, export)}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"{', '.join(PARTS)}; default: all")
    parser.add_argument("--messages", type=int, default=100_000)
    parser.add_argument("--stored-as", choices=["exchanges", "imports", "old-imports"], default="exchanges")
    parser.add_argument("--dense", action="store_true", help="text with no stop words, so more to index")
    add_text_options(parser)
    options = parser.parse_intermixed_args()
    use_text(parser, options)
    if not set(options.parts) <= set(PARTS):
        parser.error(f"choose from: {', '.join(PARTS)}")
    print(f"{options.messages:,} messages, as {options.stored_as}:\n")
    print("| Measure | Result | At most | Detail |\n|---|---|---|---|")
    with StandInModel() as model:
        bench = Bench(options, model)
        replies = bench.talk.replies(9)
        model.default_answer = lambda _request: next(replies)
        chosen = options.parts or PARTS
        if "make" in chosen or not bench.home.exists():
            make(bench)
        bench.run(function.rebuild, bench.home)  # in case the index is of other code
        for name, part in PARTS.items():
            if name in chosen and part is not make:
                part(bench)


if __name__ == "__main__":
    main()
