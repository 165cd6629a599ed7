"""What code says of reminders in a chat: when one will come, and that one was missed."""

from collections.abc import Collection
from contextlib import suppress
from datetime import datetime
from itertools import islice

from omoide.agenda.coming import Occurrence
from omoide.agenda.reminders import missed, record_told
from omoide.agenda.schedule import FAR_AHEAD, is_all_day, start_of, times_of, zone_of
from omoide.base.errors import StoreUnavailableError
from omoide.base.text import is_japanese
from omoide.chat.tools.phrases import Phrase, listing
from omoide.index.store import Index
from omoide.journal.entries import Memory
from omoide.journal.facts import MAX_FACT_BYTES, Fact
from omoide.memory.services import Services

_MOST_TOLD = 5  # in one answer; the rest wait for the next
_MISSED = Phrase("Reminder, due {}: {}.", "リマインダー（{}）：{}。")
_WILL_REMIND = Phrase(". Reminder: {}", "。リマインダー：{}")
_PLANNED = Phrase(". When: {}", "。日時：{}")
_REPEATS = Phrase("{}, then {}, and so on", "{}、次は{}、以降も繰り返し")
_NO_DEVICE = Phrase(
    ". No device will be notified, so I will tell you when we next talk after that. "
    "Notifications can be turned on in the web page, under Agenda",
    "。通知を受け取る端末がないため、その後の最初の会話でお伝えします。"
    "通知はウェブページの「予定」でオンにできます",
)


def _next_times(fact: Fact, now: datetime) -> list[datetime]:
    """Return a plan's next time, and the one after if it repeats, on the clock that it was set by."""
    start = now if fact.snoozed else now.replace(second=0, microsecond=0)
    if is_all_day(fact.dates):
        start = start_of(now.date(), now.tzinfo)
    times = islice(times_of(fact.dates, start, start + FAR_AHEAD), 2)
    return [at.astimezone(zone_of(fact.dates, start)) for at in times]


def read_back(fact: Fact, japanese: bool, *, no_device: bool) -> str:
    """Return what a receipt adds about a fact's dates."""
    all_day = is_all_day(fact.dates)
    if not (times := [_in_words(at, japanese, all_day) for at in _next_times(fact, fact.last_stated)]):
        return ""
    when = _REPEATS.said(japanese).format(*times) if times[1:] and fact.repeat else times[0]
    words = (_WILL_REMIND if fact.notify else _PLANNED).said(japanese).format(when)
    return words + (_NO_DEVICE.said(japanese) if fact.notify and no_device else "")


def _in_words(at: datetime, japanese: bool, all_day: bool = False) -> str:
    if japanese:
        day = f"{at.year}年{at.month}月{at.day}日（{'月火水木金土日'[at.weekday()]}）"
        return day if all_day else f"{day}{at:%H:%M}"
    day = f"{at:%A} {at.day} {at:%B %Y}"
    return day if all_day else f"{day} at {at:%H:%M}"


class Missed:
    """The reminders that no device took, with which an answer opens."""

    def __init__(self, memory: Memory, services: Services) -> None:
        self._memory, self._services = memory, services
        self._due: list[Occurrence] = []
        self.text = ""

    def find(self, index: Index, question: str, now: datetime, without: Collection[str]) -> list[Fact]:
        """Put them into words, and return their facts."""
        reminders = [each for each in index.facts.reminders(now) if each.fact.id not in without]
        with suppress(StoreUnavailableError):  # they stay missed
            self._due = missed(self._memory, reminders, self._services)[:_MOST_TOLD]
        for at, fact in self._due:
            japanese = is_japanese(question)
            when = _in_words(at.astimezone(now.tzinfo), japanese)
            what = listing(index, [fact.id], japanese, each_bytes=MAX_FACT_BYTES)
            self.text += _MISSED.said(japanese).format(when, what) + "\n\n"
        return [each.fact for each in self._due]

    def record_told(self) -> None:
        if self._due:
            with suppress(StoreUnavailableError):  # then they are told once more
                record_told(self._memory, self._due, self._services)
