"""Writing what is remembered as sections of a prompt. Every size here is in bytes of UTF-8."""

import json
import re
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime, tzinfo
from itertools import zip_longest
from typing import TypeVar

from omoide.base.text import clip, end_of, one_line, size
from omoide.journal.facts import Fact
from omoide.journal.messages import Message
from omoide.journal.summary import Line
from omoide.language.credentials import masked

_INSTRUCTIONS = "\n\n# The user's instructions\nFollow these in every answer."
_STANDING = "\n\n# About the user"
_SUMMARY = "\n\n# Summary so far"
_COMING = "\n\n# Today and the next seven days"
_MORE_COMING = "\n(There are more. A period in recall lists them.)"
_RELATED = "\n\n# Related facts"
_ELSEWHERE = "\n\n# Said lately, before or outside the turns above (shortened)"
_QUESTION_BYTES, _ANSWER_BYTES = 180, 100  # of a message said elsewhere
_CREDENTIAL_BYTES = 8000  # more than the longest private key
SHORT_ID_LENGTH = 8

Item = Message | Fact | Line
_Item = TypeVar("_Item", bound=Item)
in_quotes = json.JSONEncoder(ensure_ascii=False).encode  # on one line, which the text cannot close


@dataclass(frozen=True)
class Section:
    text: str = ""
    items: tuple[Item, ...] = ()  # what the text shows; a message's content is the part that is shown

    def __add__(self, other: "Section") -> "Section":
        return Section(self.text + other.text, self.items + other.items)

    @property
    def size(self) -> int:
        return size(self.text)


def instructions(facts: Sequence[Fact], today: date, room: int) -> Section:
    return _facts(_INSTRUCTIONS, _from_both_ends(facts), today, room)


def standing_facts(facts: Sequence[Fact], today: date, room: int) -> Section:
    return _facts(_STANDING, _from_both_ends(facts), today, room)


def related_facts(best_first: Sequence[Fact], today: date, room: int) -> Section:
    return _facts(_RELATED, best_first, today, room)


def plans(wanted: Sequence[tuple[Fact, datetime, str]], room: int) -> Section:
    """Return the plans that fit, by time, given each one's fact, first time, and times in words."""
    times = {fact.id: (at, words) for fact, at, words in wanted}

    def write(fact: Fact) -> str:
        return f"\n- [{short_id(fact.id)} {times[fact.id][1]}] {_statement(fact)}"

    facts, room = [fact for fact, _, _ in wanted], room - size(_MORE_COMING)
    shown = _section(_COMING, facts, write, lambda fact: times[fact.id][0].timestamp(), room)
    return shown + Section(_MORE_COMING) if 0 < len(shown.items) < len(facts) else shown


def summary(lines: Sequence[Line], room: int) -> Section:
    """Return the whole lines that fit: first those that the person typed, then a model's, then imported."""
    wanted = sorted(lines, key=lambda line: (bool(line.import_id), line.author != "person", -line.place))
    return _section(_SUMMARY, wanted, _summary_line, lambda line: line.place, room)


def said_elsewhere(
    messages: Sequence[Message], zone: tzinfo | None, room: int, continued: Collection[str]
) -> Section:
    """Return the latest of these messages that fit, shortened. The `continued` ones get more room."""

    def write(message: Message) -> str:
        when = f"{message.at.astimezone(zone):%Y-%m-%d %H:%M}"
        return f"\n[{short_id(message.id)} {when}] {speaker(message)}: {in_quotes(message.content)}"

    def shortened(message: Message) -> Message:
        usual = _QUESTION_BYTES if message.role == "user" else _ANSWER_BYTES
        most = max(usual, room // 3) if message.id in continued else usual
        return replace(message, content=_start_and_end(message.content, most))

    wanted = sorted(map(shortened, reversed(messages)), key=lambda message: message.id not in continued)
    places = {message.id: place for place, message in enumerate(messages)}
    return _section(_ELSEWHERE, wanted, write, lambda message: places[message.id], room)


def _section(
    title: str,
    wanted: Iterable[_Item],
    write: Callable[[_Item], str],
    place: Callable[[_Item], float],
    room: int,
) -> Section:
    """Return the most wanted items that fit, in the order of their places."""
    room -= size(title)
    written = []
    for item in wanted:
        if size(line := write(item)) <= room:
            written.append((item, line))
            room -= size(line)
    if not written:
        return Section()
    written.sort(key=lambda pair: place(pair[0]))
    return Section(title + "".join(line for _, line in written), tuple(item for item, _ in written))


def _facts(title: str, wanted: Iterable[Fact], today: date, room: int) -> Section:
    def write(fact: Fact) -> str:
        return f"\n- [{short_id(fact.id)} {_period(fact, today)}{_plan(fact)}] {_statement(fact)}"

    return _section(title, wanted, write, lambda fact: fact.at.timestamp(), room)


def _statement(fact: Fact) -> str:
    whose = f"{by_app(fact.app)}: " if fact.app else ""
    return whose + one_line(masked(fact.text))


def _plan(fact: Fact) -> str:
    kind = "reminder" if fact.notify else "planned"
    return (f", {kind} for {fact.on}" if fact.on else "") + (
        f", repeats {fact.repeat}" if fact.repeat else ""
    )


def _period(fact: Fact, today: date) -> str:
    start, end = fact.at.date(), fact.ended.date() if fact.ended else fact.until
    if not end:
        return str(start)
    return f"ENDED, true only from {start} to {end}" if fact.ended or end < today else f"{start} to {end}"


def _from_both_ends(facts: Sequence[Fact]) -> list[Fact]:
    """Return the newest and the oldest (a name, often) in turn, should they not all fit."""
    in_turn = (fact for pair in zip_longest(reversed(facts), facts) for fact in pair)
    return list({fact.id: fact for fact in in_turn}.values())


def _summary_line(line: Line) -> str:
    """Return it as a list item, so that it cannot read as a heading or as a quote."""
    return f"\n- {one_line(masked(line.text)).removeprefix('- ')}"


def short_id(id: str) -> str:
    """Return the start of a message's or a fact's id, which is all that a model needs to name it."""
    return id[:SHORT_ID_LENGTH] if re.fullmatch("[mf][0-9a-f]+", id) else id


def by_app(label: str) -> str:
    return f"Unconfirmed note by the app {in_quotes(clip(label, 60))}"


def speaker(message: Message) -> str:
    if message.app:
        return by_app(message.app)
    if message.name:
        return in_quotes(clip(message.name, 40))
    return "User" if message.role == "user" else "You"


def _start_and_end(text: str, room: int) -> str:
    """Return a text's start and its end, which is what the next turn answers."""
    reach = max(room, _CREDENTIAL_BYTES)
    if len(text) > 2 * reach:  # masking all of a long text would slow every ask
        text = f"{text[:reach]} {text[-reach:]}"
    text = one_line(masked(text))
    if size(text) <= room:
        return text
    end = end_of(text, room // 3)
    return clip(text, room - size(end)) + end
