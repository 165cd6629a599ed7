import pytest

from tests.recall.history import NOW


@pytest.fixture(autouse=True)
def clock(app):
    app.set_clock(NOW)
