"""Reminders: pushing those that are due, setting the timer for the next, and which of them were missed.

What is due is worked out from the facts each time, so a timer only says when to look. One that rings twice,
or for a reminder that has since been moved or erased, does nothing. No record here holds a text or a name.
"""

import json
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from urllib.parse import quote

from omoide.accounts.users import find_account, find_memory_by_key, user_id
from omoide.agenda.coming import Occurrence
from omoide.agenda.devices import Device, devices_of, drop_devices, signing_key
from omoide.agenda.schedule import FAR_AHEAD, times_of
from omoide.base.errors import OmoideError, StoreUnavailableError
from omoide.base.text import clip, is_japanese
from omoide.index.notes import MISSED_FOR, Reminder
from omoide.journal.entries import Memory
from omoide.language.credentials import masked
from omoide.memory.commits import current, lease, publish
from omoide.memory.services import Services
from omoide.ports import Deadline

_TIMERS = "timers"  # the group of records that say, by memory, when to look again
_PUSHED_FOR = timedelta(hours=1)  # any later, a reminder waits for the next answer
_RETRY_AFTER = timedelta(minutes=1)
_SOON = timedelta(minutes=10)  # two sweeps
_INSTANT = timedelta(microseconds=1)
_BODY_BYTES = 400


def remind(memory: Memory, deadline: Deadline, services: Services) -> None:
    """Push what is due, and set the timer for what comes next. What fails is tried again."""
    try:
        with current(memory, services) as index:
            has_reminders = bool(index.facts.reminders(services.now()))
        if not has_reminders and not services.records.get(_TIMERS, memory.key):
            return
        with lease(f"remind {memory.key}", deadline, services, wait=True) as is_ours:
            retry = services.now() + _RETRY_AFTER
            _set_timer(memory, _push_due(memory, deadline, services) if is_ours else retry, services)
    except OmoideError:
        _record_time(memory, services.now() + _RETRY_AFTER, services)
        raise


def _push_due(memory: Memory, deadline: Deadline, services: Services) -> datetime | None:
    """Push each due reminder to the devices that have not had it, and return when to look again."""
    now, account = services.now(), find_account(memory.user, services)
    if not account or memory.persona not in account.personas:
        return None
    with current(memory, services) as index:
        reminders = index.facts.reminders(now)
    log, devices, dead = _Log(memory, services), devices_of(account), set[Device]()
    next_times = _next_times(reminders, now)
    for due in _last_due(reminders, now, _PUSHED_FOR):
        for device in devices:
            if device in dead or device.since > due.at.timestamp() or log.was_pushed(due, device):
                continue
            payload = _notification(due, memory, device)
            outcome = services.push().send(device.subscription, payload, signing_key(services), deadline)
            if outcome == "taken":
                log.record_pushed(due, device)
            elif outcome == "gone":
                dead.add(device)
            else:
                next_times.append(Occurrence(now + _RETRY_AFTER, due.fact))
    drop_devices(account, dead, services)
    log.drop_old(now)
    if devices and any(each.fact.awaits_judging and each.at < now + _SOON for each in next_times):
        publish("SummaryDue", memory, 0, services)  # which says whether its text may be shown
    return min((each.at for each in next_times), default=None)


def _next_times(reminders: Iterable[Reminder], now: datetime) -> list[Occurrence]:
    found = []
    for fact, _ in reminders:
        if at := next(times_of(fact.dates, now + _INSTANT, now + FAR_AHEAD), None):
            found.append(Occurrence(at, fact))
    return found


def _last_due(reminders: Iterable[Reminder], now: datetime, within: timedelta) -> list[Occurrence]:
    """Return the latest time that each reminder was due, if that was lately. The oldest comes first."""
    found = []
    for fact, set_at in reminders:
        start = now.astimezone(UTC) - within
        if (
            fact.repeat or fact.snoozed or fact.import_id or fact.review
        ):  # these bring times that are long past
            start = max(start, set_at)
        if times := list(times_of(fact.dates, start, now + _INSTANT)):
            found.append(Occurrence(times[-1], fact))
    return sorted(found, key=lambda each: each.at)


def _notification(due: Occurrence, memory: Memory, device: Device) -> bytes:
    """Return a declarative push message. It shows on a locked screen, so what may be secret stays out."""
    fact, japanese = due.fact, is_japanese(due.fact.text)
    body = clip(masked(fact.text), _BODY_BYTES)
    if fact.secret or fact.awaits_judging:
        body = "omoide を開いて内容を確認してください。" if japanese else "Open omoide to read it."
    shown = {
        "title": "リマインダー" if japanese else "Reminder",
        "body": body,
        "tag": f"{fact.id} {due.at.timestamp():.0f}",  # so that a second copy takes the place of the first
        "navigate": f"{device.page}#agenda/{quote(memory.persona)}",
    }
    return json.dumps({"web_push": 8030, "notification": shown}, ensure_ascii=False).encode()


def _set_timer(memory: Memory, at: datetime | None, services: Services) -> None:
    if not at:
        services.records.delete(_TIMERS, memory.key)
    elif services.records.get(_TIMERS, memory.key).get("at") != int(at.timestamp()):
        _record_time(memory, at, services)
        services.ring_at(at)


def _record_time(memory: Memory, at: datetime, services: Services) -> None:
    services.records.update(_TIMERS, memory.key, {"owner": user_id(memory.user), "at": int(at.timestamp())})


def look_at_timers(services: Services, *, set_again: bool = False) -> None:
    """Publish an event for each memory whose time has come. With `set_again`, mend timers that ring soon."""
    now, due = services.now(), []
    for key, timer in list(services.records.find(_TIMERS)):
        at = datetime.fromtimestamp(timer["at"], UTC)
        if at <= now:
            if memory := find_memory_by_key(timer["owner"], key, services):
                due.append(memory)
            else:
                services.records.delete(_TIMERS, key)
        elif set_again and at < now + _SOON:
            with suppress(StoreUnavailableError):  # then it comes with the sweep after its time
                services.ring_at(at)
    services.events.publish_all("ReminderDue", due)


def missed(memory: Memory, reminders: Sequence[Reminder], services: Services) -> list[Occurrence]:
    """Return those that were due, and that neither a device nor an answer has told."""
    if not (due := _last_due(reminders, services.now(), MISSED_FOR)):
        return []
    log = _Log(memory, services)
    return [each for each in due if not log.was_told(each)]


def record_told(memory: Memory, told: Iterable[Occurrence], services: Services) -> None:
    services.records.update(*_Log.place(memory), {_told(each): _seconds(each) for each in told})


def _told(due: Occurrence) -> str:
    return f"told {due.fact.id}"


def _pushed(due: Occurrence, device: Device) -> str:
    return f"pushed {due.fact.id} {device.key_id}"


def _seconds(due: Occurrence) -> int:
    return int(due.at.timestamp())


class _Log:
    """The last time of each reminder that the person was told of, and that each device took."""

    def __init__(self, memory: Memory, services: Services) -> None:
        self._place, self._records = self.place(memory), services.records
        self._times: Mapping[str, int] = services.records.get(*self._place)

    @staticmethod
    def place(memory: Memory) -> tuple[str, str]:
        return user_id(memory.user), f"reminded {memory.key}"

    def was_told(self, due: Occurrence) -> bool:
        return self._times.get(_told(due), 0) >= _seconds(due)

    def was_pushed(self, due: Occurrence, device: Device) -> bool:
        return self._times.get(_pushed(due, device), 0) >= _seconds(due)

    def record_pushed(self, due: Occurrence, device: Device) -> None:
        self._records.update(*self._place, dict.fromkeys([_told(due), _pushed(due, device)], _seconds(due)))

    def drop_old(self, now: datetime) -> None:
        def is_old(name: str) -> bool:
            kept_for = MISSED_FOR if name.startswith("told") else _PUSHED_FOR
            return self._times[name] < (now - kept_for).timestamp() - 1

        if old := [name for name in self._times if is_old(name)][:50]:  # an update's expression is limited
            self._records.update(*self._place, remove=old, expect={name: self._times[name] for name in old})
