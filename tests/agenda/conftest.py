import pytest

from tests.standins.push import StandInPush


@pytest.fixture
def push():
    with StandInPush() as server:
        yield server


@pytest.fixture
def app(start_app, push):
    """An installation in London, on Monday 4 January 2027 at 10:00."""
    app = start_app(OMOIDE_PUSH_ORIGIN=push.url, OMOIDE_TIMEZONE="Europe/London")
    app.set_clock("2027-01-04T10:00:00+00:00")
    return app
