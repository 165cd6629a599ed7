"""Evidence recall: how often the messages that answer a question reach the model. See docs/figures.md.

python -m benchmarks.recall FOLDER [--only 'locomo-*'] [--embedding-model NAME --embedding-url URL]
"""

import argparse
import json
import re
from collections import defaultdict
from contextlib import closing
from itertools import pairwise
from pathlib import Path
from statistics import mean
from tempfile import TemporaryDirectory

import apsw

from omoide.base.settings import Settings
from omoide.base.text import BYTES_PER_TOKEN, size
from omoide.journal.entries import Memory
from omoide.ports import Deadline
from omoide.recall.embedding import embed_pending
from tests.harness import App
from tests.standins.github import StandInGitHub
from tests.standins.model import StandInModel

BUDGET = Settings().prompt_tokens * BYTES_PER_TOKEN


def line(message):
    return f"[{message['at'][:10]}] {message.get('name', message['role'])}: {message['content']}\n"


def last_ten_exchanges(messages, questions):
    return ["".join(map(line, messages[-20:])) for _ in questions]


def plain_bm25(messages, questions):
    """The last ten exchanges, then FTS5's best by Porter stems and CJK pairs until the budget is full."""

    def tokens(text):
        pairs = [a + b for run in re.findall("[ぁ-ヿ一-鿿]+", text) for a, b in pairwise(run)]
        return re.findall("[0-9A-Za-z]+", text) + pairs

    db = apsw.Connection(":memory:")
    db.execute("create virtual table words using fts5(text, tokenize = porter)")
    rows = [(n, " ".join(tokens(message["content"]))) for n, message in enumerate(messages[:-20])]
    db.executemany("insert into words(rowid, text) values (?, ?)", rows)
    for question, prompt in zip(questions, last_ten_exchanges(messages, questions), strict=True):
        query = " OR ".join(f'"{token}"' for token in tokens(question))
        for (n,) in db.execute("select rowid from words where words match ? order by rank", (query,)):
            if size(prompt + line(messages[n])) <= BUDGET:
                prompt += line(messages[n])
        yield prompt


def omoide(messages, questions, **variables):
    with (
        TemporaryDirectory() as home,
        StandInModel() as model,
        StandInGitHub() as github,
        closing(App(Path(home), model, github, **variables)) as app,
    ):
        for start in range(0, len(messages), 500):
            app.post("/import", messages=messages[start : start + 500])
        assert embed_pending(Memory("demo"), app.laptop.services, Deadline(3600))
        for question in questions:
            app.ask(question, record=False)
            *context, asked = (turn["content"] for turn in model.asks[-1]["messages"])
            assert asked == question and sum(map(size, context)) <= BUDGET and not model.folds
            yield "\n".join(context)


def letters(text):
    return re.sub(r"[\W_]", "", text)


def score(question, texts, prompt):
    shown = letters(prompt)
    return mean(any(texts[id] in shown for id in group) for group in question["evidence"])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", default="*", help="a pattern for the names of the files")
    parser.add_argument("--embedding-model", default="")
    parser.add_argument("--embedding-url", default="http://127.0.0.1:8081/v1")
    given = parser.parse_args()
    variables = {"OMOIDE_EMBEDDING_MODEL": given.embedding_model, "OMOIDE_EMBEDDING_URL": given.embedding_url}
    paths = sorted(given.folder.glob(f"{given.only}.json"))
    if not paths:
        parser.error(f"{given.folder} has no {given.only}.json")

    scores = defaultdict(list)
    for path in paths:
        data = json.loads(path.read_text("utf-8"))
        messages, asked = data["messages"], [question["question"] for question in data["questions"]]
        texts = {message["id"]: letters(message["content"]) for message in messages}
        methods = last_ten_exchanges(messages, asked), plain_bm25(messages, asked)
        prompts = zip(*methods, omoide(messages, asked, **variables), strict=True)
        for question, each in zip(data["questions"], prompts, strict=True):
            row = [score(question, texts, prompt) for prompt in each]
            for part in ("all", f"kind: {question['kind']}", f"file: {path.stem}"):
                scores[path.stem.partition("-")[0], part].append(row)

    print("| Data | Questions | Count | Last ten exchanges | Plain BM25 | omoide |\n" + "|---" * 6 + "|")
    for (data, part), rows in sorted(scores.items()):
        means = " | ".join(f"{mean(column):.3f}" for column in zip(*rows, strict=True))
        print(f"| {data} | {part} | {len(rows)} | {means} |")


if __name__ == "__main__":
    main()
