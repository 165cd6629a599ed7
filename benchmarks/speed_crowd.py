"""Many people at once: a sweep over 2,000 memories, and 50 users talking to one deployment."""

import json
import re
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.talk import questions
from benchmarks.timing import report, seconds
from omoide.journal.entries import Step
from tests.harness import App
from tests.stack.ministack import Stack, eventually, ministack
from tests.standins.model import text_of

MEMORIES = 2000


def sweep(model, github):
    """One memory's model call hangs, and reading another's journal raises an error that nothing expects."""
    with TemporaryDirectory(ignore_cleanup_errors=True) as home:  # background work may still be writing
        app, said, model.delay = App(Path(home), model, github), questions(6), 0
        for name in ("a-slow", "a-broken", *(f"person{n}" for n in range(MEMORIES - 2))):
            app.user(name).ask(f"I am {name}. {next(said)}")
        journal, usual, released = app.laptop.services.journal, model.default_notes, threading.Event()
        read = journal.read
        journal.read = lambda memory, after: 1 / 0 if memory.user == "a-broken" else read(memory, after)
        model.default_notes = lambda body: ("a-slow" not in json.dumps(body) or released.wait()) and usual

        def due():
            """Return who has a question that is yet to be summarized."""
            return {memory.user for memory, number in journal.due(Step.SUMMARIZE) if number == 1}

        def one_round():
            app.laptop.start()  # the next sweep is five minutes away
            eventually(lambda: due() == {"a-slow", "a-broken"}, 280)

        before = len(due())
        took = seconds(one_round)
        result = f"{before - len(due()):,} done"
        released.set()
        app.laptop.finish()
        app.close()
    report(f"One sweep over {before:,} memories, one slow and one failing", result, "", f"{took:.0f} s")


def crowd(model, github):
    with ministack() as cloud:
        fifty_users(Stack(cloud, model, github), model)


def fifty_users(stack, model):
    people = {f"visitor{n}x": stack.user(f"visitor{n}") for n in range(50)}
    model.default_answer = lambda request: f"Heard {text_of(request['messages'][-1])}"
    first, functions = len(model.requests), stack.cloud.client("lambda")
    # One process is all of AWS here, and it stalls if it has to start many instances at once.
    # So the background functions get two each, and those of `ask` are started a few at a time.
    for name in (each["FunctionName"] for each in functions.list_functions()["Functions"]):
        if re.search("Summarize|MemorySync", name):
            functions.put_function_concurrency(FunctionName=name, ReservedConcurrentExecutions=2)

    def talk(name):
        return [
            people[name].call("POST", "/ask", {"text": f"{name} says {n}"}).status_code for n in range(20)
        ]

    with ThreadPoolExecutor(len(people)) as threads:
        for count in range(5, len(people) + 1, 5):
            list(threads.map(lambda person: person.ask("Warm up", record=False), [*people.values()][:count]))
        statuses = [status for each in threads.map(talk, people) for status in each]
    for name in (each["FunctionName"] for each in functions.list_functions()["Functions"]):
        functions.delete_function_concurrency(FunctionName=name)
    lost = 0
    for name, person in people.items():
        stored = [message["content"] for message in person.history()]
        lost += sum(stored.count(f"{lead}{name} says {n}") != 1 for n in range(20) for lead in ("", "Heard "))
    texts = [*map(str, model.requests[first:]), *(str(person.history()) for person in people.values())]
    crossed = sum(len(set(re.findall(r"visitor\d+x", text))) > 1 for text in texts)
    result = f"{lost} lost, {crossed} crossed, {sum(status >= 500 for status in statuses)} 5xx"
    report("50 users at once on ministack, 1,000 asks", result, "none", f"{statuses.count(200):,} answered")
