"""What goes together when something is hidden, erased or restored, and the entry that does it."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from functools import cache
from itertools import pairwise, starmap

from omoide.base.errors import NotFoundError, TooLargeError
from omoide.base.text import plain, sentences_of
from omoide.index import search
from omoide.index.rows import IN, json_list
from omoide.index.store import Index
from omoide.journal.entries import Change, Fact, Message, Stage
from omoide.journal.facts import essence, unattributed
from omoide.journal.summary import identity, is_heading, lines_of
from omoide.language.terms import content_words
from omoide.notes.mentions import Statement, speaks_of
from omoide.recall import quotes

MAX_AT_ONCE = 10_000
REBUILD_MESSAGES = 60
_ECHOED = 500  # statements at once whose repetitions are looked for


@dataclass(frozen=True)
class Selection:
    messages: Sequence[Message] = ()
    facts: Sequence[Fact] = ()
    in_summary: bool = False

    @property
    def ids(self) -> tuple[str, ...]:
        return (*(m.id for m in self.messages), *(f.id for f in self.facts))

    def visible(self, index: Index) -> "Selection":
        messages = [message for message in self.messages if not index.is_withdrawn(message.id)]
        return replace(self, messages=messages, facts=[f for f in self.facts if not index.is_withdrawn(f.id)])

    @property
    def statements(self) -> list[Statement]:
        said = [m.content for m in self.messages if m.role == "user"]  # where one word may be just "Hello"
        least_words = dict.fromkeys(said, 2) | {fact.text: 1 for fact in self.facts}
        return [*filter(None, starmap(Statement.of, reversed(least_words.items())))]


def containing(index: Index, text: str) -> Selection:
    """Select all that contains the text, in any case or width, hidden or not."""
    wanted = plain(text)
    sql = """select id, content || ' ' || coalesce(rest ->> 'name', '') from messages union all
             select id, text from facts union all
             select facts.id, value from facts, json_each(record, '$.keywords')"""
    ids = [id for id, content in index.db.execute(sql) if wanted in plain(content)]
    return replace(_with_dependants(index, ids, echoes=False), in_summary=wanted in plain(index.summary))


def named(index: Index, ids: Sequence[str]) -> Selection:
    if unknown := [n for n, id in enumerate(ids) if not index.knows(id)]:
        raise NotFoundError(f"ids[{unknown[0]}] names no message or fact in this memory.")
    return _with_dependants(index, ids)


def about(index: Index, topics: Sequence[str]) -> Selection:
    ids, in_summary, lines = [], False, lines_of(index.summary)
    for topic in topics:
        if words := content_words(topic) or content_words(topic.title()):  # Will
            holders = _texts(index, search.holding_all(index.db, words))
            ids += [id for id, text in holders.items() if speaks_of(topic, text)]
            in_summary |= any(words <= content_words(line) and speaks_of(topic, line) for line in lines)
    return replace(_with_dependants(index, ids, echoes=False), in_summary=in_summary)


def _texts(index: Index, ids: Sequence[str]) -> dict[str, str]:
    sql = f"select id, content from messages where id {IN} union all select id, text from facts where id {IN}"
    listed = json_list(ids)
    return dict(index.rows(sql, listed, listed))


def last_exchange(index: Index, now: datetime) -> Selection:
    """Select the last thing that the person said; nothing if that is old, or already withdrawn."""
    last = index.messages("where origin = 'chat' and role = 'user' order by seq desc limit 1")
    if not last or index.is_withdrawn(last[0].id) or now - last[0].at > timedelta(days=1):
        return Selection()
    # If they asked for a fact and were told it ("What's my PIN?" "1234."), that fact is what is meant.
    said = " ".join(m.content for m in index.messages("where id = ?1 or reply_to = ?1", last[0].id))
    asked, words = content_words(last[0].content), content_words(said)
    related = index.facts(f"where id {IN}", json_list(search.related_facts(index.db, said, 10)))
    told = [
        f.id for f in related if len(needed := essence(f.text)) > 1 and needed <= words and needed & asked
    ]
    return _with_dependants(index, [last[0].id, *told])


def _with_dependants(index: Index, ids: Collection[str], *, echoes: bool = True) -> Selection:
    """Add the facts drawn from these messages, the sources of these facts, and replies and echoes of both.

    It does not go round again, so other facts from the same source message stay.
    """
    if len(ids) > MAX_AT_ONCE:
        raise TooLargeError(f"That takes in over {MAX_AT_ONCE:,} things. Narrow it, or erase everything.")
    listed = json_list(ids)
    drawn = f"exists (select 1 from json_each(record, '$.sources') where value {IN})"
    facts = index.facts(f"where id {IN} or {drawn} order by time, seq", listed, listed)
    facts += _merged_into(index, facts)
    direct = set(ids)
    said = direct | {source for fact in facts if fact.id in direct for source in fact.sources}
    if echoes:
        said |= _echoes(index, Selection(index.messages(f"where id {IN}", json_list(said)), facts))
    # An imported reply does not name its question: it is the message that comes next.
    following = f"""select (select id from messages where (time, seq) > (asked.time, asked.seq)
                            order by time, seq limit 1)
                    from messages as asked where id {IN} and role = 'user' and origin = 'import'"""
    replies = f"""(reply_to != '' and reply_to {IN})
                  or (role = 'assistant' and origin = 'import' and id in ({following}))"""
    messages = index.messages(f"where id {IN} or {replies} order by time, seq", *[json_list(said)] * 3)
    return Selection(messages, facts)


def _merged_into(index: Index, facts: Sequence[Fact]) -> list[Fact]:
    """Find the duplicates that compaction ended in favour of these, and whose sources they took over."""
    ids, sources = {fact.id for fact in facts}, {source for fact in facts for source in fact.sources}
    twins = index.facts(f"where record ->> 'replaced_by' {IN}", json_list(ids)) if facts else []
    twins = [twin for twin in twins if twin.id not in ids and sources.intersection(twin.sources)]
    return twins and twins + _merged_into(index, [*facts, *twins])


def _echoes(index: Index, found: Selection) -> set[str]:
    """Find the sentences in which the assistant or a note repeats these, and a fact's source said again."""
    echoes: set[str] = set()
    hidden = index.column("select id from messages where hidden")  # word search does not hold these
    sentences = cache(lambda text: [*map(content_words, sentences_of(text))])
    for statement in found.statements[:_ECHOED]:
        text = statement.text
        holders = search.holding_all(index.db, statement.values or statement.words) + hidden
        # "What is my PIN?" "It is 1234." tells it too, though neither message does alone.
        near = [m.id for m in quotes.matching(index, unattributed(text), [], None, 100)]
        sql = f"""select id, content, role, (select content from messages where id = echo.reply_to)
                  from messages as echo
                  where id {IN} and (role = 'assistant' or origin = 'note' or content = ?)"""
        rows = index.rows(sql, json_list(holders + near), text if found.facts else "")
        for id, content, role, question in rows:
            asked = set[str]().union(*sentences(question or ""))
            asked = set() if statement.is_told_by(asked) else asked
            tells = any(statement.is_told_by(words | asked) for words in sentences(content))
            meant = role == "user" or statement.may_be_meant(f"{question} {content}")
            if plain(text) in plain(content) or (tells and meant):
                echoes.add(id)
    return echoes


def discreet(index: Index, but: Collection[str] = (), said: Collection[str] = ()) -> Callable[[str], bool]:
    """Return a test that a text passes unless it repeats a hidden statement, other than those in `but`.

    What the person has said again in so many words, there or in `said`, is no secret.
    """
    clause, listed = f"where hidden and id not {IN}", json_list(but)
    hidden = Selection(index.messages(f"{clause} and role = 'user'", listed), index.facts(clause, listed))
    sql = f"select content from messages where role = 'user' and origin = 'chat' and id {IN}"
    again = [*map(content_words, said)]

    def is_secret(statement: Statement) -> bool:
        if any(statement.words <= words for words in again):
            return False
        visible = index.column(sql, json_list(search.holding_all(index.db, statement.words)))
        return not any(map(Statement.of, visible))

    secrets = hidden.statements

    def passes(text: str) -> bool:
        words = content_words(text)
        return not any(statement.words <= words and is_secret(statement) for statement in secrets)

    return passes


def hiding(index: Index, found: Selection) -> Change:
    ids = found.visible(index).ids
    return replace(_voiding(index, ids, found.in_summary), hide=ids)


def erasing(index: Index, found: Selection) -> Change:
    return replace(_voiding(index, found.visible(index).ids, found.in_summary), erase=found.ids)


def restorable(index: Index, ids: Sequence[str], by_id: Collection[str]) -> Selection:
    """Narrow to what is hidden, less the messages that would give away something that stays hidden."""
    kept = index.facts(f"where hidden and id not {IN}", json_list(ids))
    telling = {source for fact in kept for source in fact.sources}
    messages = index.messages(f"where hidden and id {IN} order by time, seq", json_list(ids))
    facts = index.facts(f"where hidden and id {IN} order by time, seq", json_list(ids))
    is_discreet = discreet(index, but=ids)
    messages = [m for m in messages if m.id in by_id or is_discreet(m.content)]
    return Selection([m for m in messages if not {m.id, m.reply_to} & telling], facts)


def restoring(index: Index, found: Selection) -> Change:
    return Change(restore=found.ids, stages=_refold(index, f"id {IN}", found.ids))


def _voiding(index: Index, ids: Sequence[str], in_summary: bool) -> Change:
    """Void a summary that may tell of these. Lines that the person wrote stay; the fold redoes the rest."""
    listed = json_list(ids)
    covered = f"""select 1 from facts where id {IN} union all
                  select 1 from messages where id {IN} and stage in ('done', 'again')"""
    if not index.summary or not (in_summary or index.value(covered, listed, listed)):
        return Change()
    typed = index.messages(f"where origin = 'note' and not hidden and id not {IN}", listed)
    own, words = {identity(note.content) for note in typed}, content_words(index.summary)
    lines = lines_of(index.summary)
    headings = {line for line, after in pairwise(lines) if is_heading(line) and identity(after) in own}
    if headings:  # one stays with the person's lines, unless it may tell of what goes
        told = content_words(" ".join(_texts(index, ids).values()))
        headings = {heading for heading in headings if not told & essence(heading)}
    kept = [line for line in lines if identity(line) in own or line in headings]
    own -= set(map(identity, kept))
    reworded = [n.id for n in typed if identity(n.content) in own and set() < essence(n.content) <= words]
    stages = _refold(index, f"not hidden and origin != 'note' and id not {IN}", ids)
    return Change(summary="\n".join(kept), stages=stages | _refold(index, f"id {IN}", reworded))


def _refold(index: Index, condition: str, ids: Sequence[str]) -> dict[str, Stage]:
    sql = (
        f"select id from messages where stage in ('done', 'again') and {condition} order by time desc limit ?"
    )
    return dict.fromkeys(index.column(sql, json_list(ids), REBUILD_MESSAGES), "again")
