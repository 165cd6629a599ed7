"""What falls in a period: for the person, for a search, and the week ahead for a prompt."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime, timedelta
from heapq import merge
from itertools import islice
from typing import Any, NamedTuple

from omoide.agenda.schedule import is_all_day, start_of, times_of, under_way_since
from omoide.base.fields import Fields
from omoide.journal.entries import Memory
from omoide.journal.facts import Fact
from omoide.memory.commits import current
from omoide.memory.services import Services
from omoide.memory.views import fact_json

DAYS_AHEAD = 7
MAX_ITEMS = 1000
_DAY = timedelta(days=1)
_TIMES_SHOWN = 3  # of a plan that repeats


class Occurrence(NamedTuple):
    at: datetime
    fact: Fact


def show_agenda(memory: Memory, given: Fields, now: datetime, services: Services) -> dict[str, Any]:
    """Return each time that a plan falls in a period: by default, today and the next seven days."""
    start = given.time("from", now.tzinfo) if given.has("from") else start_of(now.date(), now.tzinfo)
    end = start + (DAYS_AHEAD + 1) * _DAY
    if given.has("to"):
        is_a_day = len(given.text("to").strip()) <= len("2026-05-20")
        end = given.time("to", now.tzinfo) + (_DAY if is_a_day else timedelta())
    if end <= start:
        raise given.error("to", 'must not be before "from"', "too_low")
    start = start.astimezone(now.tzinfo)
    with current(memory, services) as index:
        facts = index.facts.dated(start.date(), end.date())
    most = 1 if given.flag("once") else None
    in_order = merge(*(islice(_occurrences(fact, start, end), most) for fact in facts), key=_moment)
    found = list(islice(in_order, MAX_ITEMS + 1))
    items = [_item_json(each, now) for each in found[:MAX_ITEMS]]
    return {"items": items, "more": len(found) > MAX_ITEMS, "to": end.isoformat()}


def _item_json(each: Occurrence, now: datetime) -> dict[str, Any]:
    fact = fact_json(each.fact)
    shown = ("id", "text", "on", "zone", "until", "repeat", "notify", "secret", "app", "ended", "version")
    when = {"at": each.at.isoformat(), "all_day": is_all_day(each.fact.dates), "passed": each.at <= now}
    return {name: fact[name] for name in shown} | when


def _occurrences(fact: Fact, start: datetime, end: datetime) -> Iterator[Occurrence]:
    if began := under_way_since(fact.dates, start):
        yield Occurrence(began.astimezone(start.tzinfo), fact)
    for at in times_of(fact.dates, start, end):
        yield Occurrence(at.astimezone(start.tzinfo), fact)


def _moment(each: Occurrence) -> float:
    return each.at.timestamp()


def falling_in(facts: Iterable[Fact], start: datetime, end: datetime) -> list[Fact]:
    """Return those of the facts that fall in a period, in the order that they first do."""
    firsts = (first for fact in facts for first in islice(_occurrences(fact, start, end), 1))
    return [each.fact for each in sorted(firsts, key=_moment)]


class Plan(NamedTuple):
    fact: Fact
    at: datetime  # its first time in the week; or when it began, if it is under way
    when: str  # its times, for a model


def week_ahead(facts: Sequence[Fact], now: datetime) -> list[Plan]:
    """Return the plans of today and the next seven days: the soonest first, and those under way last."""
    start = start_of(now.date(), now.tzinfo)
    end, plans = start + (DAYS_AHEAD + 1) * _DAY, []
    for fact in facts:
        if times := [each.at for each in _occurrences(fact, start, end)]:
            passed = sum(at < now for at in times)
            times = times[max(0, passed - 1) :]
            plans.append(Plan(fact, times[0], _for_model(fact, times)))
    return sorted(plans, key=lambda plan: (plan.at < start, plan.at.timestamp()))


def _for_model(fact: Fact, times: Sequence[datetime]) -> str:
    form = "%a %Y-%m-%d" if is_all_day(fact.dates) else "%a %Y-%m-%d %H:%M"
    words = [at.strftime(form) for at in times[:_TIMES_SHOWN]]
    if fact.repeat:
        words.append(f"repeats {fact.repeat}")
    if fact.on and fact.until and not fact.on.startswith(str(fact.until)):
        words.append(f"until {fact.until:%a %Y-%m-%d}")
    if not fact.on:
        words.append("its last day")
    return ", ".join([*words, "reminder"] if fact.notify else words)
