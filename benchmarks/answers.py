"""Ask the model about the first week of long histories, with recall and without. See docs/figures.md.

python -m benchmarks.answers FOLDER
"""

import argparse
import json
import os
import random
from datetime import UTC, datetime, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

from omoide.accounts.personas import DEFAULT_PROMPT
from omoide_clients.connection import connect

SEED, COUNT = 0, 30


def about_the_first_week(conversation):
    times = {message["id"]: datetime.fromisoformat(message["at"]) for message in conversation["messages"]}
    week = {id for id, at in times.items() if at < min(times.values()) + timedelta(7)}
    return [q for q in conversation["questions"] if all(week.intersection(group) for group in q["evidence"])]


def load(omoide, persona, messages):
    omoide.call("PUT", f"/personas/{persona}", prompt=DEFAULT_PROMPT, max_tokens=40)
    for start in range(0, len(messages), 500):
        omoide.call("POST", "/import", persona=persona, messages=messages[start : start + 500])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    files = sorted(parser.parse_args().folder.glob("locomo-*.json"))
    histories = {path.stem: json.loads(path.read_bytes()) for path in files}
    pool = [(name, q) for name, history in histories.items() for q in about_the_first_week(history)]
    picked, now = random.Random(SEED).sample(pool, COUNT), datetime.now(UTC)
    with (
        TemporaryDirectory() as home,
        patch.dict(os.environ, OMOIDE_HOME=home, OMOIDE_URL=""),
        connect("") as omoide,
    ):
        omoide.laptop.services.now = lambda: now  # so that the model can reuse the start of a prompt
        for name, history in histories.items():
            for kind, messages in (("with", history["messages"]), ("without", history["messages"][-20:])):
                persona = f"{name}-{kind}"
                load(omoide, persona, messages)
                for question in (question for source, question in picked if source == name):
                    reply = omoide.call(
                        "POST", "/ask", persona=persona, text=question["question"], record=False
                    )
                    row = [kind, question["question"], question["answer"], reply["answer"]]
                    print(json.dumps(row, ensure_ascii=False), flush=True)


if __name__ == "__main__":
    main()
