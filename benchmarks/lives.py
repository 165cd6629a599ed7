"""Whether the configured model finds and forgets the right things, with its tools. See docs/figures.md.

python -m benchmarks.lives FOLDER OTHER_TALK.json [--first-prompt]
"""

import argparse
import json
import os
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.recall import wait_for_every_embedding
from omoide.base.model_calls import ModelReply
from omoide.base.settings import Settings
from omoide.journal.entries import Memory
from omoide.ports import Deadline
from omoide.recall.embedding import embed_pending
from omoide_clients.local import Laptop
from omoide_clients.server import gateway_event

OTHER_MESSAGES = 1500
_PER_CONVERSATION = 20


class Person:
    """One memory, never summarized, which notes what its model is shown."""

    def __init__(self, home):
        self._laptop = Laptop(Settings.parse(os.environ), home)
        self._model, self._laptop.services.model = self._laptop.services.model, self
        self.shown, self.only_looking = [], False

    def stream(self, request, deadline):
        turns = request.turns[:-1] if self.only_looking else request.turns  # a probe may name what it seeks
        self.shown.append("\n".join(turn.content for turn in turns).casefold())
        if self.only_looking:
            yield ModelReply("…", "", 0, 0)
        else:
            yield from self._model.stream(request, deadline)

    def call(self, method, path, **body):
        reply = self._laptop.request(gateway_event(method, path, {}, json.dumps(body).encode()), "me")
        assert reply["statusCode"] == 200, reply["body"]
        return json.loads(reply["body"])

    def take_in(self, messages):
        for start in range(0, len(messages), 500):
            self.call("POST", "/import", messages=messages[start : start + 500])
        if self._laptop.services.embedder:  # agree, but leave the events that would summarize undelivered
            self.call("POST", "/summarize/imports", confirm=True)
            assert embed_pending(Memory("me"), self._laptop.services, Deadline(3600))


@contextmanager
def buried(messages, other_talk, since):
    """Yield a person who has said these messages, and the other talk at even times from then until today."""
    step = (datetime.now(UTC) - timedelta(days=1) - since) / len(other_talk)
    others = [
        {
            "role": each["role"],
            "content": each["content"],
            "at": (since + n * step).isoformat(),
            "conversation": f"other {n // _PER_CONVERSATION}",
        }
        for n, each in enumerate(other_talk)
    ]
    with TemporaryDirectory() as home:
        person = Person(Path(home))
        person.take_in(messages)
        person.take_in(others)
        yield person


def ask(life, other_talk, question):
    since = datetime.fromisoformat(life["messages"][0]["at"])
    with buried(life["messages"], other_talk, since) as person:
        fields = {"record": False, "history": question.get("before"), "timezone": life["timezone"]}
        reply = person.call("POST", "/ask", text=question["text"], conversation="now", **fields)
    reached = [all(text.casefold() in shown for text in question["must_see"]) for shown in person.shown]
    outcome = {"at once": reached[0], "passed": reached[-1], "calls": len(reached)}
    return {"kind": "question", "text": question["text"], **outcome, "answer": reply["answer"]}


def first_prompts(life, other_talk):
    """Yield for each question whether its first prompt has all that it needs. No chat model is called."""
    with buried(life["messages"], other_talk, datetime.fromisoformat(life["messages"][0]["at"])) as person:
        person.only_looking = True
        for question in life["questions"]:
            fields = {"record": False, "history": question.get("before"), "timezone": life["timezone"]}
            person.call("POST", "/ask", text=question["text"], conversation="now", **fields)
            yield all(text.casefold() in person.shown[-1] for text in question["must_see"])


def request(other_talk, case):
    start = datetime.now(UTC) - timedelta(minutes=30)
    turns = [text for exchange in zip(case["said"], case["replies"], strict=True) for text in exchange]
    messages = [
        {"role": "assistant" if n % 2 else "user", "content": text, "conversation": "now"}
        | {"at": (start + timedelta(minutes=n)).isoformat()}
        for n, text in enumerate(turns)
    ]
    with buried(messages, other_talk, start - timedelta(days=300)) as person:
        reply = person.call("POST", "/ask", text=case["text"], conversation="now")
        calls, person.only_looking = len(person.shown), True
        person.call("POST", "/ask", text=case["probe"] or "Go on.", conversation="now", record=False)
        probed, hides = person.shown[-1], person.call("GET", "/hidden")["hides"]
    leaks = [text for text in case["gone"] if text.casefold() in probed]
    lost = [text for text in case["stays"] if text.casefold() not in probed]
    passed = not leaks and not lost and bool(hides) == case["is_request"]
    outcome = {"passed": passed, "leaks": leaks, "lost": lost, "hidden": [hide["count"] for hide in hides]}
    kind = "request" if case["is_request"] else "look-alike"
    return {"kind": kind, "text": case["text"], **outcome, "calls": calls, "answer": reply["answer"]}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="with life-*.json and forget.json")
    parser.add_argument("other_talk", type=Path, nargs="+", help="files of the recall benchmark")
    parser.add_argument("--at-once", type=int, default=4, help="how many cases run together")
    parser.add_argument("--first-prompt", action="store_true", help="only count what that holds")
    given = parser.parse_args()
    wait_for_every_embedding()
    other_talk = [each for path in given.other_talk for each in json.loads(path.read_bytes())["messages"]]
    other_talk = other_talk[:OTHER_MESSAGES]
    lives = [json.loads(path.read_bytes()) for path in sorted(given.folder.glob("life-*.json"))]
    if given.first_prompt:
        for life in lives:
            print(f"{life['name']}: {sum(first_prompts(life, other_talk))} of {len(life['questions'])}")
        return
    cases = [partial(ask, life, other_talk, question) for life in lives for question in life["questions"]]
    cases += [
        partial(request, other_talk, case) for case in json.loads((given.folder / "forget.json").read_bytes())
    ]

    with ThreadPoolExecutor(given.at_once) as threads:
        results = list(threads.map(lambda case: case(), cases))
    for result in results:
        print(json.dumps(result, ensure_ascii=False))
    for kind in ("question", "request", "look-alike"):
        passed = [result["passed"] for result in results if result["kind"] == kind]
        print(f"{kind}: {sum(passed)} of {len(passed)}, under {len(other_talk):,} other messages")


if __name__ == "__main__":
    main()
