"""Evidence recall: how often the words that answer a question reach the model. See docs/figures.md.

python -m benchmarks.recall FOLDER [--only 'locomo-*'] [--embedding-model NAME --embedding-url URL]
"""

import argparse
import json
import re
from collections import defaultdict
from contextlib import closing, contextmanager
from itertools import pairwise
from pathlib import Path
from statistics import mean
from tempfile import TemporaryDirectory

import apsw

from omoide.base.settings import Settings
from omoide.base.text import BYTES_PER_TOKEN, size
from omoide.journal.entries import Memory
from omoide.language.passages import spans
from omoide.language.terms import terms
from omoide.notes import model_lines
from omoide.ports import Deadline
from omoide.recall import embedding
from tests.harness import App
from tests.standins.github import StandInGitHub
from tests.standins.model import StandInModel

BUDGET = Settings().prompt_tokens * BYTES_PER_TOKEN
# No weight was chosen on these.
HELD_OUT = {*(f"beam-100k-{n}" for n in (3, 9, 15, 19)), "beam-500k-22", "locomo-43", "locomo-49", "ja-2"}
STANDING_FACTS = 20


def plain_bm25(messages, questions):
    """Yield FTS5's best passages for each question, by Porter stems and CJK pairs, up to the budget."""

    def tokens(text):
        pairs = [a + b for run in re.findall("[ぁ-ヿ一-鿿]+", text) for a, b in pairwise(run)]
        return re.findall("[0-9A-Za-z]+", text) + pairs

    passages = [
        (f"[{message['at'][:10]}] {message.get('name', message['role'])}: ", text[start:end].decode())
        for message in messages
        for text in [message["content"].encode()]
        for start, end in spans(text)
    ]
    db = apsw.Connection(":memory:")
    db.execute("create virtual table words using fts5(text, tokenize = porter)")
    rows = [(n, " ".join(tokens(text))) for n, (_, text) in enumerate(passages)]
    db.executemany("insert into words(rowid, text) values (?, ?)", rows)
    for question in questions:
        query, room, chosen = " OR ".join(f'"{token}"' for token in tokens(question)), BUDGET, []
        for (n,) in db.execute(
            "select rowid from words where words match ? order by rank limit 400", (query,)
        ):
            if (cost := size("".join(passages[n])) + 1) <= room:
                chosen.append(n)
                room -= cost
        yield "".join(passages[n][1] for n in sorted(chosen))


@contextmanager
def omoide_with(messages, variables):
    with (
        TemporaryDirectory() as home,
        StandInModel() as model,
        StandInGitHub() as github,
        closing(App(Path(home), model, github, **variables)) as app,
    ):
        for start in range(0, len(messages), 200):
            app.post("/import", messages=messages[start : start + 200])
        if app.laptop.services.embedder:  # agree, but leave the events that would summarize undelivered
            app.post("/summarize/imports", confirm=True)
        assert embedding.embed_pending(Memory("demo"), app.laptop.services, Deadline(3600))
        yield app


def first_requests(app, questions):
    """Yield what the model is sent for each question, asked in a new conversation."""
    for n, question in enumerate(questions):
        app.ask(question, record=False, conversation=f"question {n}")
        *context, asked = (text for _, text in app.model.turns)
        assert asked == question and sum(map(size, context)) <= BUDGET and not app.model.note_requests
        yield "\n".join(context)


def fill_notes(app):
    """Write a summary as long as a model may, and standing facts. They answer no question."""
    line = "- Zorblat {:03} quenches vorpal mimsy borogoves, gimbling wabeward.\n"
    app.put(
        "/summary", summary="".join(map(line.format, range(model_lines.MAX_BYTES // size(line.format(0)))))
    )
    for n in range(STANDING_FACTS):
        app.post(
            "/facts",
            text=f"Frumious bandersnatch {n + 700} galumphs tulgey, burbling uffishly.",
            standing=True,
        )


def in_bursts(data):
    """Return the conversation as in a messenger, with a message for each sentence or clause.

    Of a message that was evidence, the parts that share most with the answer and the question now are.
    """
    parts = {
        message["id"]: [
            {**message, "id": f"{message['id']}/{n}", "content": text}
            for n, text in enumerate(
                re.split(r"(?<=[.!?])\s+|\s+-\s+|,\s+(?=(?:but|and|so)\b)", message["content"])
            )
            if text.strip()
        ]
        for message in data["messages"]
    }

    def nearest(id, *texts):
        def shared(part):
            return [len(terms(part["content"]) & terms(str(text))) for text in texts], len(part["content"])

        return max(parts[id], key=shared)["id"]

    def evidence(question):
        asked, answer = question["question"], question["answer"]
        ids = ({nearest(id, answer, asked), nearest(id, asked)} for id, *_ in question["evidence"])
        return [[id] for group in ids for id in group]

    return {
        "messages": [part for each in parts.values() for part in each],
        "questions": [{**question, "evidence": evidence(question)} for question in data["questions"]],
    }


def letters(text):
    return re.sub(r"[\W_]", "", text)


def score(question, texts, prompt):
    """Return the share of the groups of evidence whose quote, or one of whose messages, is in the prompt."""
    shown, groups = letters(prompt), [[texts[id] for id in group] for group in question["evidence"]]
    for group, quote in zip(groups, question.get("quotes", ()), strict=False):
        group.append(letters(quote))
    return mean(any(text in shown for text in group) for group in groups)


def scored(data, variables):
    """Yield each question, with its scores for plain BM25, for omoide, and for omoide with full notes."""
    messages, asked = data["messages"], [question["question"] for question in data["questions"]]
    texts = {message["id"]: letters(message["content"]) for message in messages}
    with omoide_with(messages, variables) as app:
        without_notes = list(first_requests(app, asked))
        fill_notes(app)
        prompts = zip(plain_bm25(messages, asked), without_notes, first_requests(app, asked), strict=True)
        for question, each in zip(data["questions"], prompts, strict=True):
            yield question, [score(question, texts, prompt) for prompt in each]


def wait_for_every_embedding():
    """Recall is measured, and not speed: a busy machine must not leave a question to its words."""
    embedding.WAIT_SECONDS = embedding.MEANING_SECONDS = 120


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", default="*", help="a pattern for the names of the files")
    parser.add_argument("--held-out", action="store_true", help="only the files that nothing was tuned on")
    parser.add_argument("--bursts", action="store_true", help="cut each message into short ones")
    parser.add_argument("--embedding-model", default="off")
    parser.add_argument("--embedding-url", default="http://127.0.0.1:8081/v1")
    given = parser.parse_args()
    wait_for_every_embedding()
    variables = {"OMOIDE_EMBEDDING_MODEL": given.embedding_model, "OMOIDE_EMBEDDING_URL": given.embedding_url}
    paths = sorted(given.folder.glob(f"{given.only}.json"))
    paths = [path for path in paths if path.stem in HELD_OUT or not given.held_out]
    if not paths:
        parser.error(f"{given.folder} has no {given.only}.json")

    scores = defaultdict(list)
    for path in paths:
        data = json.loads(path.read_text("utf-8"))
        split = "files: held out" if path.stem in HELD_OUT else "files: tuned on"
        for question, row in scored(in_bursts(data) if given.bursts else data, variables):
            for part in ("all", split, f"kind: {question['kind']}"):
                scores[path.stem.partition("-")[0], part].append(row)

    print("| Data | Questions | Count | Plain BM25 | omoide | With full notes |\n" + "|---" * 6 + "|")
    for (data, part), rows in sorted(scores.items()):
        means = " | ".join(f"{mean(column):.3f}" for column in zip(*rows, strict=True))
        print(f"| {data} | {part} | {len(rows)} | {means} |")


if __name__ == "__main__":
    main()
