"""What memory goes into a prompt. Each part takes a share of the room left, so none crowds out the rest."""

from collections.abc import Collection, Sequence
from datetime import date, datetime, timedelta
from typing import NamedTuple

from omoide.index.store import Index
from omoide.index.vectors import Meaning
from omoide.journal.messages import Message
from omoide.recall import sections
from omoide.recall.query import query_for
from omoide.recall.quotes import passages_to_quote, quotes_of
from omoide.recall.related_facts import outdated_among, related_facts
from omoide.recall.sections import Section

MESSAGES_ELSEWHERE = 6
_ELSEWHERE_BYTES = 800  # each byte here is one less for quotes
_BREAK = "\n\n"


class Occasion(NamedTuple):
    """What decides which memories bear on a question."""

    question: Message
    earlier: Sequence[Message]  # the turns that it follows
    elsewhere: Sequence[Message]  # the latest messages besides those
    meaning: Meaning | None
    continued: Collection[str] = ()  # the ids of those elsewhere that it may go on from, which get more room


def lasting(index: Index, today: date, room: int, without: Collection[str]) -> Section:
    """Return the instructions, the standing facts and the summary. They do not depend on the question."""
    facts = [fact for fact in index.facts.always_shown(today) if fact.id not in without]
    lines = [line for line in index.lines.visible() if line.id not in without]
    shown = sections.instructions([fact for fact in facts if fact.instruction], today, room // 4)
    standing = [fact for fact in facts if not fact.instruction]
    shown += sections.standing_facts(standing, today, (room - shown.size) * 3 // 10)
    return shown + sections.summary(lines, (room - shown.size) * 2 // 3)


def coming(index: Index, now: datetime, room: int, without: Collection[str]) -> Section:
    """Return the plans of today and the next seven days."""
    dated = index.facts.dated(now.date(), now.date() + timedelta(weeks=1))
    if not (facts := [fact for fact in dated if fact.id not in without]):
        return Section()
    from omoide.agenda.coming import week_ahead  # here, so that an ask with no plans loads none of it

    return sections.plans(week_ahead(facts, now), room)


def related(index: Index, occasion: Occasion, room: int, without: Collection[str]) -> Section:
    """Return what was said lately elsewhere, and the facts and quotes that bear on the question.

    What was said lately comes last among the items: it is shown whatever the question is.
    """
    question = occasion.question
    share = room // 2 if occasion.continued else min(_ELSEWHERE_BYTES, room // 3)
    lately = sections.said_elsewhere(occasion.elsewhere, question.at.tzinfo, share, occasion.continued)
    query = query_for(question, occasion.earlier)
    nearest = index.embeddings.nearest(occasion.meaning, in_a_hurry=True)
    whole = [*occasion.earlier, *(message for message in occasion.elsewhere if message in lately.items)]
    shown = {question.id, *(message.id for message in whole), *without}
    room, today = room - lately.size, question.at.date()
    passages = passages_to_quote(index, query, nearest, shown, room)
    outdated = outdated_among(index, {passage.message_id for passage in passages}, today)
    ended = [fact for each in outdated.values() for fact in each.facts]
    facts = [fact for fact in related_facts(index, query, nearest, ended) if fact.id not in without]
    found = sections.related_facts(facts, today, room // 3)
    quotes = quotes_of(index, passages, outdated, question.at.tzinfo, room - found.size - len(_BREAK))
    if quotes.text:
        found += Section(_BREAK + quotes.text, quotes.messages)
    return Section(lately.text + found.text, found.items + lately.items)
