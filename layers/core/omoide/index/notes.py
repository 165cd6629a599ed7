"""The facts with their earlier versions, the lines of the summary, and when each was in view."""

import json
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import UTC, date, datetime, timedelta
from typing import NamedTuple

import apsw

from omoide.base.text import digest
from omoide.index import postings
from omoide.index.hides import USABLE, VISIBLE, Hides
from omoide.index.tables import IN, Tables, json_list
from omoide.index.transcript import Messages
from omoide.journal.entries import Entry
from omoide.journal.facts import Fact, Wording, letters, wordings_of
from omoide.journal.parts import unquoted
from omoide.journal.records import dumps, load
from omoide.journal.summary import Line
from omoide.language.stretches import places_of
from omoide.language.terms import terms

SCHEMA = f"""
-- `ended` is whether it counts as ended now: not while all that replaced it is hidden.
create table facts(
    seq integer primary key, id text unique, time real, always int, ended int, replaced_by text, record text,
    wording text);
create index facts_by_wording on facts(wording);
create index facts_always_shown on facts(time) where always and not ended;
create index facts_by_successor on facts(replaced_by) where replaced_by != '';
create table fact_sources(source text, fact text, primary key(source, fact)) without rowid;
create index sources_by_fact on fact_sources(fact);
-- Each version that `entry` put another in place of.
create table earlier_facts(id text, entry int, at text, record text);
create index earlier_facts_by_id on earlier_facts(id);
create virtual table fact_words using {postings.TABLE};
create table fact_vectors(seq integer primary key, code blob);
create trigger vector_goes_with_fact after delete on facts
    begin delete from fact_vectors where seq = old.seq; end;
create trigger vector_goes_with_wording after update on facts when old.wording != new.wording
    begin delete from fact_vectors where seq = old.seq; end;
-- The facts that have dates. `last_day` is null for one that repeats for ever; `since` is when they were set.
create table plans(id text primary key, first_day text, last_day text, dates text, since real) without rowid;
create trigger plan_goes_with_fact after delete on facts begin delete from plans where id = old.id; end;
create table lines(id text primary key, place real, record text);
create table listed(id text, since int, until int, primary key(id, since)) without rowid;
"""


_CURRENT = f"not ended and {VISIBLE}"
# A plan that has only run out is still on its days.
_PLANNED = f"(not ended or (replaced_by = '' and record ->> 'until' is not null)) and {VISIBLE}"
_ANY_ZONE = timedelta(days=2)  # the most that two zones' dates differ by
MISSED_FOR = timedelta(days=90)  # after which a reminder that nobody was told of is dropped


class Reminder(NamedTuple):
    fact: Fact
    set_at: datetime  # when it got its dates, here


class Facts(Tables):
    """The facts, as they count now, unless a method says "as stored"."""

    def __init__(self, db: apsw.Connection, messages: Messages) -> None:
        super().__init__(db)
        self._messages = messages

    def get(self, id: str) -> Fact | None:
        return next(iter(self.many([id])), None)

    def many(self, ids: Iterable[str]) -> list[Fact]:
        """Return them oldest first, the hidden and the replaced ones too."""
        return self._facts(f"id {IN} order by time, seq", json_list(ids))

    def visible(self) -> list[Fact]:
        return self._facts(f"{VISIBLE} order by time, seq")

    def current(self) -> list[Fact]:
        return self._facts(f"{_CURRENT} order by time, seq")

    def latest_current(self, limit: int) -> list[Fact]:
        return self._facts(f"{_CURRENT} order by seq desc limit ?", limit)

    def latest_ended(self, limit: int) -> list[Fact]:
        return self._facts(f"ended and {VISIBLE} order by seq desc limit ?", limit)

    def always_shown(self, today: date) -> list[Fact]:
        """Return the standing facts and the instructions that hold today, oldest first."""
        holds = "coalesce(record ->> 'until' >= ?, true)"
        return self._facts(f"always and {_CURRENT} and {holds} order by time, seq", str(today))

    def past_their_day(self, today: date, limit: int) -> list[Fact]:
        return self._facts(f"{_CURRENT} and record ->> 'until' < ? limit ?", str(today), limit)

    def dated(self, first: date, last: date) -> list[Fact]:
        """Return the facts that may fall on those days, and some that only come near."""
        near = "select id from plans where first_day <= ? and coalesce(last_day >= ?, true)"
        days = str(last + _ANY_ZONE), str(first - _ANY_ZONE)
        return self._facts(f"id in ({near}) and {_PLANNED} order by time, seq", *days)

    def reminders(self, now: datetime) -> list[Reminder]:
        """Return those that are to come, or were due lately."""
        sql = "select id, since from plans where dates ->> 'notify' and coalesce(last_day >= ?, true)"
        since = dict(self._rows(sql, str((now - MISSED_FOR).date())))
        facts = self._facts(f"id {IN} and {_PLANNED} order by time, seq", json_list(since)) if since else []
        return [Reminder(fact, datetime.fromtimestamp(since[fact.id], UTC)) for fact in facts]

    def out_of_sight(self) -> list[Fact]:
        """Return the hidden and the replaced facts."""
        return self._facts(f"not {VISIBLE} order by time, seq")

    def with_wording(self, text: str) -> list[Fact]:
        """Return the visible facts that have the same letters as the text."""
        return self._facts(f"wording = ? and {VISIBLE} order by time, seq", digest(letters(text)))

    def secret(self) -> list[Fact]:
        """Return the facts that are marked secret, in whatever state."""
        return self._facts("record ->> 'secret' order by seq")

    def not_judged(self) -> list[Fact]:
        """Return the visible facts of which nobody has said whether they are secret, current ones first."""
        return self._facts(f"record ->> 'secret' is null and {VISIBLE} order by ended, seq")

    def drawn_from(self, messages: Iterable[str]) -> list[Fact]:
        drawn = f"id in (select fact from fact_sources where source {IN})"
        return self._facts(f"{drawn} order by time, seq", json_list(messages))

    def matching(self, weights: Mapping[str, float], limit: int, *, ended: bool) -> dict[Fact, float]:
        """Return the visible facts that share the most with these terms, best first, with their scores."""
        scores = postings.scores(self._db, "fact_words", weights, self.count())
        wanted = f"{VISIBLE} and record ->> 'duplicate' is null" if ended else _CURRENT
        # SQLite follows the list, and so looks at no more facts than it takes to reach the limit.
        ranked = "(select value as place from json_each(?)) cross join facts on seq = place"
        best_first = json_list(postings.best_first(scores))
        ids = dict(self._rows(f"select seq, id from {ranked} where {wanted} limit ?", best_first, limit))
        facts = {fact.id: fact for fact in self.many(ids.values())}
        return {facts[id]: scores[seq] for seq, id in ids.items()}

    def count(self) -> int:
        return int(self._value("select count(*) from facts"))

    def all_ids(self) -> list[str]:
        return self._column("select id from facts")

    def current_among(self, ids: Iterable[str]) -> list[str]:
        return self._column(f"select id from facts where {_CURRENT} and id {IN}", json_list(ids))

    def as_stored(self, ids: Iterable[str]) -> list[Fact]:
        return self._stored(f"id {IN} order by seq", json_list(ids))

    def page_as_stored(self, after: str, limit: int) -> list[Fact]:
        """Return facts of every state in the order that they were added, from after that id."""
        beyond = "seq > coalesce((select seq from facts where id = ?), 0)"
        return self._stored(f"{beyond} order by seq limit ?", after, limit)

    def ended_by(self, ids: Iterable[str]) -> list[Fact]:
        """Return, as stored, the facts that these replaced."""
        return self._stored(f"replaced_by != '' and replaced_by {IN}", json_list(ids))

    def earlier_versions(self, id: str) -> list[tuple[Fact, datetime]]:
        """Return a fact's earlier versions as stored, oldest first, each with when it was changed."""
        rows = self._rows("select record, at from earlier_facts where id = ? order by rowid", id)
        return [(_fact(record), datetime.fromisoformat(at)) for record, at in rows]

    def wordings(self, id: str) -> list[Wording]:
        """Return each wording that a fact has had. The last is its present one."""
        return wordings_of([*(version for version, _ in self.earlier_versions(id)), *self.as_stored([id])])

    def version_at(self, id: str, entry: int) -> Fact | None:
        """Return the fact as it was stored as of that entry, if it is still there."""
        sql = "select record from earlier_facts where id = ? and entry > ? order by rowid limit 1"
        record = self._value(sql, id, entry)
        return _fact(record) if record else next(iter(self.as_stored([id])), None)

    def every_version(self) -> list[Fact]:
        """Return all that is stored of all facts, in no order."""
        return list(
            map(_fact, self._column("select record from facts union all select record from earlier_facts"))
        )

    def _stored(self, condition: str, *values: object) -> list[Fact]:
        return list(map(_fact, self._column(f"select record from facts where {condition}", *values)))

    def _facts(self, condition: str, *values: object) -> list[Fact]:
        """Return facts as they count now.

        A quote is left out with its message, which may say more than the fact does.
        """
        quotable = "not exists (select 1 from left_out where left_out.id = facts.record ->> 'quoted')"
        facts = []
        for record, ended, may_quote in self._rows(
            f"select record, ended, {quotable} from facts where {condition}", *values
        ):
            fact = _fact(record)
            if fact.ended and not ended:
                fact = replace(fact, ended=None, replaced_by="", duplicate=False)
            facts.append(fact if may_quote else unquoted(fact))
        return self._without_quotes_of_hidden_parts(facts)

    def _without_quotes_of_hidden_parts(self, facts: list[Fact]) -> list[Fact]:
        quoted = {fact.quoted for fact in facts if fact.quote}
        if not (quoted and (in_part := Hides(self._db).hidden_parts(quoted))):
            return facts
        shown = {message.id: message.content for message in self._messages.many(in_part)}
        return [
            unquoted(fact) if fact.quoted in in_part and not _is_quoting(fact, shown) else fact
            for fact in facts
        ]

    def put(self, facts: Iterable[Fact], entry: Entry) -> None:
        for fact in facts:
            sql = "insert into earlier_facts select id, ?, ?, record from facts where id = ?"
            self._rows(sql, entry.number, entry.at.isoformat(), fact.id)
            seq = self._value(
                """insert into facts values (null, ?1, ?2, ?3, ?4, ?5, ?6, ?7) on conflict(id) do update set
                   time = ?2, always = ?3, ended = ?4, replaced_by = ?5, record = ?6, wording = ?7
                   returning seq""",
                *(fact.id, fact.at.timestamp(), fact.standing or fact.instruction),
                *(bool(fact.ended), fact.replaced_by, dumps(fact), digest(letters(fact.text))),
            )
            self._rows(
                "replace into fact_sources select value, ? from json_each(?)",
                fact.id,
                json_list(fact.sources),
            )
            words = " ".join(terms(" ".join([fact.text, *fact.keywords])))
            self._rows("replace into fact_words(rowid, terms) values (?, ?)", seq, words)
            self._put_plan(fact, entry)

    def _put_plan(self, fact: Fact, entry: Entry) -> None:
        dates = dumps(fact.dates._asdict())
        self._rows("delete from plans where id = ? and dates != ?", fact.id, dates)
        if fact.on or fact.until:
            first = fact.on[:10] or str(fact.until)
            last = max(first, str(fact.until or ""), str(fact.snoozed or "")[:10])
            row = (fact.id, first, None if fact.repeat and not fact.until else last, dates)
            self._rows("insert or ignore into plans values (?, ?, ?, ?, ?)", *row, entry.at.timestamp())

    def settle_endings(self, ids: Sequence[str]) -> list[str]:
        """Work out again whether these facts, and those that they replaced, count as ended. Return all."""
        affected = self._column(
            f"""with recursive affected(id) as (
                    select id from facts where id {IN} union
                    select facts.id from facts join affected on replaced_by = affected.id
                    where replaced_by != '')
                select id from affected""",
            json_list(ids),
        )
        for fact in self.as_stored(affected):
            self._rows("update facts set ended = ? where id = ?", self._counts_as_ended(fact), fact.id)
        return affected

    def _counts_as_ended(self, fact: Fact) -> bool:
        passed = {fact.id}
        while fact.ended:
            left_out = self._stored(f"id = ? and not {USABLE}", fact.replaced_by)
            if fact.duplicate or not left_out or fact.replaced_by in passed:
                return True
            passed.add(fact.replaced_by)
            [fact] = left_out
            if not fact.replaced_by:
                return False
        return False

    def erase(self, ids: Sequence[str]) -> None:
        """Remove the facts among these ids, and the quotes from the messages among them."""
        listed = json_list(ids)
        self._rows(f"delete from fact_words where rowid in (select seq from facts where id {IN})", listed)
        for table in ("facts", "earlier_facts"):
            self._rows(f"delete from {table} where id {IN}", listed)
            stripped = "json_remove(record, '$.quote', '$.quoted')"
            self._rows(f"update {table} set record = {stripped} where record ->> 'quoted' {IN}", listed)
        self._rows(f"delete from fact_sources where fact {IN}", listed)

    def erase_quotes_of_parts(self, messages: Iterable[str]) -> list[Fact]:
        """Remove the quotes that these messages no longer hold, and return the versions that had them."""
        texts = {message.id: message.content for message in self._messages.as_stored(messages)}
        outdated = []
        for table in ("facts", "earlier_facts"):
            quoting = f"select rowid, record from {table} where record ->> 'quoted' {IN}"
            for row, record in self._rows(quoting, json_list(texts)):
                if not _is_quoting(fact := _fact(record), texts):
                    self._rows(f"update {table} set record = ? where rowid = ?", dumps(unquoted(fact)), row)
                    outdated.append(fact)
        return outdated

    def erase_versions(self, id: str, version_ids: Iterable[str]) -> None:
        version_id = "id || ' ' || (record ->> '$.sources[#-1]')"
        self._rows(
            f"delete from earlier_facts where id = ? and {version_id} {IN}", id, json_list(version_ids)
        )


def _is_quoting(fact: Fact, texts: Mapping[str, str]) -> bool:
    """Say whether the message that it quotes still has those words, given the messages' texts by id."""
    text = texts.get(fact.quoted, "")
    return fact.quote in text or bool(places_of(fact.quote, text))


def _fact(record: str) -> Fact:
    return load(Fact, json.loads(record))


class Lines(Tables):
    def visible(self) -> list[Line]:
        return self._lines(VISIBLE)

    def text(self) -> str:
        """Return the summary as the person sees it."""
        return "\n".join(line.text for line in self.visible())

    def everything(self) -> list[Line]:
        """Return the hidden and the replaced lines too."""
        return self._lines("true")

    def many(self, ids: Iterable[str]) -> list[Line]:
        return self._lines(f"id {IN}", json_list(ids))

    def last_place(self) -> float:
        return float(self._value("select max(place) from lines") or 0)

    def all_ids(self) -> list[str]:
        return self._column("select id from lines")

    def visible_among(self, ids: Iterable[str]) -> list[str]:
        return self._column(f"select id from lines where {VISIBLE} and id {IN}", json_list(ids))

    def _lines(self, condition: str, *values: object) -> list[Line]:
        records = self._column(f"select record from lines where {condition} order by place, rowid", *values)
        lines = (load(Line, json.loads(record)) for record in records)
        return [line for line in lines if line.text]  # a replay meets blanked ones before they are dropped

    def put(self, lines: Iterable[Line]) -> None:
        for line in map(self._with_inherited_sources, lines):
            self._rows("replace into lines values (?, ?, ?)", line.id, line.place, dumps(line))

    def _with_inherited_sources(self, line: Line) -> Line:
        records = self._column(f"select record from lines where id {IN}", json_list(line.sources))
        parents = {parent.id: parent for parent in (load(Line, json.loads(record)) for record in records)}
        own = [source for source in line.sources if source not in parents]
        inherited = [source for parent in parents.values() for source in parent.sources]
        untraced = line.untraced or any(parent.untraced for parent in parents.values())
        earlier = [id for parent in parents.values() for id in (*parent.earlier, parent.id)]
        return replace(
            line,
            sources=tuple(dict.fromkeys(inherited + own)),
            earlier=tuple(dict.fromkeys([*earlier, *line.earlier])),
            untraced=untraced,
        )

    def remove(self, ids: Sequence[str]) -> None:
        self._rows(f"delete from lines where id {IN}", json_list(ids))


class Listings(Tables):
    """Between which entries each note was current and visible: the base of a merge."""

    def at(self, entry: int) -> set[str]:
        """Return the ids that were listed as of that entry."""
        return set(
            self._column("select id from listed where since <= ?1 and coalesce(until > ?1, true)", entry)
        )

    def since(self, entry: int) -> dict[str, int]:
        """Return the listed ids whose listing began after that entry, with when it did; oldest first."""
        return dict(
            self._rows("select id, since from listed where until is null and since > ? order by 2", entry)
        )

    def spans(self, ids: Iterable[str]) -> list[tuple[int, int | None]]:
        """Return the entry at which each listing of these ids began, and the one that ended it, if any."""
        return self._rows(f"select since, until from listed where id {IN}", json_list(ids))

    def update(self, ids: Iterable[str], listed: Collection[str], entry: int) -> bool:
        """Record which of the ids are now listed, and return whether that is a change."""
        before = set(self._column(f"select id from listed where until is null and id {IN}", json_list(ids)))
        gone, new = before.difference(listed), set(listed) - before
        self._rows(f"update listed set until = ? where until is null and id {IN}", entry, json_list(gone))
        self._rows("replace into listed select value, ?, null from json_each(?)", entry, json_list(new))
        return bool(gone or new)
