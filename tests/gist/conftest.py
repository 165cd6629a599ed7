import pytest

from tests.gist.editing import CAT, LINES, TOWN


@pytest.fixture
def linked(app):
    app.learn(CAT, summary=LINES[0])
    app.learn(TOWN, summary=LINES[1])
    assert app.link()["state"] == "synced"
    app.settle()
