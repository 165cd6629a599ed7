import pytest

from omoide.index import sizes
from tests.storage.files import day, stored_files


@pytest.fixture
def tiny(monkeypatch):
    """Seal after a few messages, so that a short history has many segments."""
    for name, value in {
        "SEAL_AT": 2000,
        "KEPT_IN_HEAD": 500,
        "SEAL_VECTORS_AT": 40,
        "TEXTS_CACHED": 2000,
        "LEAST_WORTH_SAVING": 1,
        "MOST_UNSAVED": 4000,
        "FULL_SEGMENT": {"search": 0, "wording": 0, "vectors": 0},
    }.items():
        monkeypatch.setattr(sizes, name, value)


@pytest.fixture
def long_journal(tiny, monkeypatch):
    """Make a few dozen messages too many for a request to replay."""
    monkeypatch.setattr(sizes, "MOST_REPLAYED", 7000)
    monkeypatch.setattr(sizes, "REPLAYED_IF_PARTIAL", 3000)
    monkeypatch.setattr(sizes, "APPLIED_AT_ONCE", 3000)
    monkeypatch.setattr(sizes, "SAVED_PER_STEP", 8000)


@pytest.fixture
def diary(app, tiny):
    """A saved memory of several segments. The fourth of its sixty messages tells of a lamp."""
    for start in range(0, 60, 15):
        app.post("/import", messages=[day(n) for n in range(start, start + 15)])
        app.sync()
    app.settle()
    assert len(stored_files(app, "search")) > 2
