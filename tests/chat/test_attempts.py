"""Attempts at one request, on a laptop's store and on DynamoDB."""

from datetime import timedelta

from omoide.accounts.users import user_id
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


def test_the_record_of_a_request_goes_in_the_night_and_a_private_one_leaves_none(app):
    def records():
        return list(app.laptop.services.records.find(user_id("demo"), "answering "))

    app.ask("Off the record.", request_id="private", record=False)
    app.ask("On the record.", request_id="kept")
    assert len(records()) == 1

    app.sweep()
    app.wait(hours=2)
    app.night()
    assert records() == []
