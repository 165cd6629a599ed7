"""Attempts at one request, on a laptop's store and on DynamoDB."""

from datetime import timedelta

from omoide.chat.attempts import Attempt
from omoide.journal.entries import Memory


def test_one_attempt_takes_over_from_one_that_failed_or_fell_silent_and_any_can_stop_it(services):
    now = asked_at = services.now()
    services.now = lambda: now
    first, second, third = (Attempt(Memory("demo"), "r", services) for _ in range(3))
    assert not second.take_over(asked_at)

    first.failed()
    assert second.take_over(asked_at) and not third.take_over(asked_at)
    now += timedelta(seconds=4)
    assert not second.should_stop()
    now += timedelta(seconds=4)
    assert not third.take_over(asked_at)
    now += timedelta(seconds=2)
    assert third.take_over(asked_at)

    Attempt(Memory("demo"), "r", services).stop()
    assert third.should_stop()
    now += timedelta(seconds=1)
    assert not Attempt(Memory("demo"), "r", services).should_stop()
