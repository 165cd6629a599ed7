import pytest

from tests.recall.history import NOW


@pytest.fixture(autouse=True)
def clock(app):
    app.set_clock(NOW)


@pytest.fixture(autouse=True)
def time_for_embeddings(monkeypatch):
    """On a busy machine, a question's embedding can take longer than it is usually given."""
    monkeypatch.setattr("omoide.recall.embedding.MEANING_SECONDS", 20)
    monkeypatch.setattr("omoide.recall.embedding.WAIT_SECONDS", 20)
