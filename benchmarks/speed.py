"""What memory adds to the time of a model call, as ratios within one run. See docs/figures.md.

make bench [ARGS="laptop deployed --text FOLDER"]
"""

import argparse
import os
import time

from benchmarks.speed_crowd import crowd, sweep
from benchmarks.speed_deployed import deployed
from benchmarks.speed_laptop import laptop
from benchmarks.talk import add_text_options, replies, use_text
from benchmarks.timing import GITHUB_SECONDS, MODEL_SECONDS
from tests.standins.github import StandInGitHub
from tests.standins.model import StandInModel

PARTS = {part.__name__: part for part in (laptop, deployed, crowd, sweep)}  # the sweep's threads outlive it


def run(part):
    with StandInModel() as model, StandInGitHub() as github:
        answers = replies(3)
        model.default_answer = lambda _request: next(answers)
        model.delay, github.before = MODEL_SECONDS, lambda _request: time.sleep(GITHUB_SECONDS)
        part(model, github)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "parts", nargs="*", metavar="PART", help=f"{', '.join(PARTS)}; default: all but crowd"
    )
    add_text_options(parser)
    options = parser.parse_intermixed_args()
    use_text(parser, options)
    chosen = options.parts or ["laptop", "deployed", "sweep"]
    if not set(chosen) <= set(PARTS):
        parser.error(f"choose from: {', '.join(PARTS)}")
    print(f"On {os.cpu_count()} cores:\n\n| Measure | Result | At most | Detail |\n|---|---|---|---|")
    for name, part in PARTS.items():
        if name in chosen:
            run(part)


if __name__ == "__main__":
    main()
