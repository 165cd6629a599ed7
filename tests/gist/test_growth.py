"""A merge takes time in proportion to the files."""

import cProfile
import pstats
import re

from omoide.jobs.sync import sync
from omoide.journal.entries import Memory
from omoide.journal.facts import Fact
from omoide.journal.operations import PutFacts
from omoide.memory.commits import commit
from omoide.ports import Deadline
from tests.standins.github import FACTS


def test_the_work_on_an_edit_grows_no_faster_than_the_facts_the_secrets_and_the_edits(app, github):
    memory, services = Memory("demo"), app.laptop.services

    def calls_for(count):
        app.delete("/memory", confirm=True)
        now = services.now()
        facts = [Fact(f"f{n:010x}", f"Locker {n} is blue", now, secret=n % 5 == 0) for n in range(count)]
        commit(memory, lambda _: [PutFacts(tuple(facts))], services)
        app.link()
        for colour in ("green", "red"):  # two saves, which each change a fifth of the lines
            github.save({FACTS: re.sub(r"(?<=[13] is )\w+", colour, github.gist.files[FACTS])})
        with cProfile.Profile() as profile:
            sync("demo", [memory], Deadline(600), services, asked=True)
        assert sum(text.endswith("red") for text in app.facts()) == count // 5
        return pstats.Stats(profile).total_calls

    assert calls_for(450) < 3.1 * calls_for(150)
