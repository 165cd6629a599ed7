"""Searching a memory, for a person or for a model: a page of excerpts, each with its neighbours."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta, tzinfo
from typing import Any, Self

from omoide.base.fields import Fields
from omoide.index.passages import Period
from omoide.index.store import Index
from omoide.index.vectors import Meaning
from omoide.journal.entries import Memory
from omoide.journal.facts import Fact
from omoide.language.dates import terms_besides_dates
from omoide.memory import commits
from omoide.memory.services import Services
from omoide.memory.views import fact_json
from omoide.recall import matches
from omoide.recall.embedding import closeness_by_passage, meaning_of
from omoide.recall.facts import facts_matching
from omoide.recall.phrases import with_phrase_first
from omoide.recall.query import both_ends, periods_in, search_words, weights
from omoide.recall.results import Result, results_for

MAX_LIMIT = 50
_EARLIEST, _LATEST = datetime(2, 1, 1, tzinfo=UTC), datetime(9999, 1, 1, tzinfo=UTC)


@dataclass(frozen=True)
class Search:
    query: str
    start: datetime | None = None
    end: datetime | None = None  # the first moment that is left out
    limit: int = 20
    after: str = ""  # the `next` of the page before
    zone: tzinfo = UTC  # for "yesterday" in the query
    for_model: bool = False  # which is not shown credentials
    without: Collection[str] = ()  # the ids of messages and facts that count as not being there

    @classmethod
    def parse(cls, given: Fields, query_field: str, zone: tzinfo, default_limit: int = 20) -> Self:
        """Read a search. A `to` that is a day takes in all of that day."""
        start = given.time("from", zone) if given.has("from") else None
        end = given.time("to", zone) if given.has("to") else None
        if end and len(given.text("to").strip()) <= len("2026-05-20"):
            end += timedelta(days=1)
        if start and end and end < start:
            raise given.error("to", 'must not be before "from"', "too_low")
        query = given.text(query_field)
        after = str(given.integer("after", 0, 1_000_000))
        return cls(query, start, end, given.integer("limit", 1, MAX_LIMIT, default_limit), after, zone)

    @property
    def period(self) -> Period | None:
        if not (self.start or self.end):
            return None
        return (self.start or _EARLIEST).timestamp(), (self.end or _LATEST).timestamp()


@dataclass(frozen=True)
class Found:
    results: list[Result]
    facts: list[Fact]  # only on the first page
    total: int  # of messages, on all pages
    total_is_exact: bool  # or else there are more, which a shorter period would reach
    next: str | None

    def as_json(self, titles: Mapping[str, str]) -> dict[str, Any]:
        """Return it for a client, given the titles of its conversations."""
        return {
            "results": [
                result.as_json(titles.get(result.message.conversation, "")) for result in self.results
            ],
            "facts": [fact_json(fact) for fact in self.facts],
            "total": self.total,
            "total_is_exact": self.total_is_exact,
            "next": self.next,
        }


def search(memory: Memory, wanted: Search, services: Services) -> Found:
    """Return a page of the messages that match, best first.

    With no query, they are those of the period, oldest first; with neither, all of them, newest first.
    """
    words = search_words(wanted.query)
    meaning = meaning_of(wanted.query, services) if words else None
    now, skipped = services.now().astimezone(wanted.zone), int(wanted.after or 0)
    with commits.current(memory, services) as index:
        passages, is_complete = _matches(index, wanted, meaning, now)
        on_page = passages[skipped : skipped + wanted.limit]
        page = results_for(index, on_page, weights(words), without=wanted.without, for_model=wanted.for_model)
        facts = (
            [] if skipped else [f for f in facts_matching(index, wanted.query) if f.id not in wanted.without]
        )
    read = skipped + len(page)
    return Found(
        page, facts, len(passages), is_complete, str(read) if page and read < len(passages) else None
    )


def _matches(index: Index, wanted: Search, meaning: Meaning | None, now: datetime) -> matches.Matches:
    text, period, without = both_ends(wanted.query), wanted.period, wanted.without
    if not text.strip():
        return matches.of_period(index, period, without) if period else matches.latest(index, without)
    named, closeness = periods_in(text, now), closeness_by_passage(index, meaning)
    by_words = matches.of_words(
        index.passages, search_words(text), closeness, within=period, favoured=named, without=without
    )
    if not named:
        return by_words._replace(passages=with_phrase_first(index, by_words.passages, text))
    if terms_besides_dates(text):
        return by_words
    # A date alone asks for what was said then, and for the messages that mention that date.
    dated = (matches.of_period(index, each, without) for each in ([period] if period else named))
    then = next((found for found in dated if found.passages), matches.Matches([], True))
    listed = {passage.message_id for passage in then.passages}
    others = [passage for passage in by_words.passages if passage.message_id not in listed]
    return matches.Matches(then.passages + others, then.is_complete and by_words.is_complete)
