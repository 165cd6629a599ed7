"""The functions that answer are kept awake while someone talks, with the latest memory open."""

import pytest

from omoide.journal.entries import Memory
from omoide.memory.opening import IndexCache
from omoide.memory.services import Host
from omoide_functions import ask, stream
from omoide_functions.function import LocalContext


@pytest.fixture
def woken(app):
    """Return a function that lets the sweeps run, and returns the memories that the last one wakes."""
    app.laptop.services.host = Host(has_cold_starts=True)
    send, details = app.laptop.send, []
    app.laptop.send = lambda event: (
        details.append(event["detail"]) if "Wake" in event.values() else send(event)
    )

    def sweep():
        app.sweep()
        details.clear()
        app.sweep()
        return [Memory(**detail) for detail in details]

    return sweep


def test_the_memory_last_talked_to_is_kept_open_for_a_week(app, woken):
    assert woken() == []
    app.ask("Good morning.")
    assert woken() == [Memory("demo")]

    app.user("aki").ask("おはよう")
    app.wait(days=6)
    assert woken() == [Memory("aki")]

    app.wait(days=1)
    assert woken() == []


def test_an_erased_user_is_not_kept_open(app, woken):
    app.user("aki").ask("おはよう")
    assert woken() == [Memory("aki")]

    app.delete("/users/aki", confirm=True)

    assert woken() == []


@pytest.mark.parametrize("waker", ["the page", ask.handler, stream.handler], ids=["page", "ask", "stream"])
def test_a_woken_function_answers_without_opening_the_index_and_waking_leaves_nothing(app, model, waker):
    app.learn("My locker is number 42.")
    app.settle()
    services, before = app.laptop.services, (app.history(), app.get("/usage"), len(model.asks))
    services.indexes = IndexCache()

    if waker == "the page":
        app.post("/wake")
    else:
        waker(
            {"detail-type": "Wake", "detail": {"user": "demo", "persona": "default"}}, LocalContext(services)
        )
    services.snapshots = None

    assert (app.history(), app.get("/usage"), len(model.asks)) == before
    assert "number 42" in app.prompt_for("Which is my locker?")
