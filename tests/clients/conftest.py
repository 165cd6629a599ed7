"""What keeps the clients' tests from depending on the machine's speed."""

import threading

import pytest

from omoide_clients import deployment_checks, local
from omoide_functions import stream


class StreamClock:
    """It moves only in the server's pause, which starts once the client has had the first piece."""

    def __init__(self):
        self.now, self.has_first_piece = 0, threading.Event()

    def monotonic(self):
        now = self.now
        self.has_first_piece.set()
        return now

    def sleep(self, seconds):
        assert self.has_first_piece.wait(30)
        self.now += seconds


@pytest.fixture(autouse=True)
def stream_clock(monkeypatch):
    """The clock of the doctor's check that answers stream."""
    clock = StreamClock()
    for module in (stream, deployment_checks):
        monkeypatch.setattr(module, "time", clock)
    return clock


@pytest.fixture(autouse=True)
def _chat_waits_for_its_background_work(monkeypatch):
    monkeypatch.setattr(local, "_PARTING_SECONDS", 120)
