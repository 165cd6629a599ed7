"""The search tables, and keeping them in step with the messages and facts."""

from collections.abc import Iterable, Mapping, Sequence

import apsw

from omoide.index import vectors
from omoide.index.tables import IN, json_list
from omoide.language import passages
from omoide.language.terms import terms, words
from omoide.recall import ranking

_WORDS = "fts5(terms, content = '', contentless_delete = 1, detail = none, tokenize = ascii)"
SCHEMA = f"""
-- `start` and `size` are in bytes. ranking.py explains `number` and `asking`.
create table passages(
    number integer primary key, seq int, start int, size int, time int, user int, speaker text, asking int);
create index passages_by_message on passages(seq);
create index speakers on passages(speaker) where speaker != '';
create virtual table passage_words using {_WORDS};
create table vectors(seq integer primary key, model text, code blob);
"""
_IDS = f"id {IN}"
_SEQS = f"seq in (select seq from messages where {_IDS})"


def add(db: apsw.Connection, ids: Sequence[str]) -> None:
    """Make these messages searchable."""
    listed = (json_list(ids),)
    last = db.execute("select number, time from passages order by number desc limit 1").fetchone() or (0, 0)
    rows, found_by = [], []
    for seq, time, user, name, content, number in db.execute(
        f"""select seq, cast(time as int), role = 'user', rest ->> 'name', cast(content as blob),
                   (select min(number) from passages where seq = messages.seq)
            from messages where {_IDS} order by time, seq""",
        listed,
    ):
        speaker = next((word[-1] for word in words(name or "")), "")
        # A restored message takes its old place among its neighbours.
        first = number or ranking.next_number(last[0], abs(time - last[1]))
        for n, (start, end) in enumerate(passages.spans(content), first):
            text = content[start:end].decode()
            rows.append((n, seq, start, end - start, time, user, speaker, ranking.asking(text)))
            found_by.append((n, " ".join(terms(text))))
            last = max(last, (n, time))
    db.executemany("replace into passages values (?, ?, ?, ?, ?, ?, ?, ?)", rows)
    _insert(db, "passage_words", found_by)


def _insert(db: apsw.Connection, table: str, rows: Iterable[tuple[int, str]]) -> None:
    db.executemany(f"insert into {table}(rowid, terms) values (?, ?)", sorted(rows))


def remove(db: apsw.Connection, ids: Sequence[str]) -> None:
    """Take them out of word search, and destroy their embeddings."""
    listed = (json_list(ids),)
    db.execute(
        f"delete from passage_words where rowid in (select number from passages where {_SEQS})", listed
    )
    for table in ("passages", "vectors"):
        db.execute(f"delete from {table} where {_SEQS}", listed)


def add_vectors(db: apsw.Connection, model: str, packed: Mapping[str, str]) -> None:
    """Vectors of two models cannot be compared, so those of a new model displace all the others."""
    if db.execute("select model from vectors limit 1").get not in (None, model):
        db.execute("delete from vectors")
    rows = [(model, vectors.unpack(vector), id) for id, vector in packed.items()]
    db.executemany("replace into vectors select seq, ?, ? from messages where id = ?", rows)


def optimize(db: apsw.Connection) -> None:
    """Rewrite the search tables so that no part of a removed word is left in them."""
    # With contentless_delete, even a lone segment is rewritten once a row of it has been deleted.
    for table in ("passage_words", "fact_words"):
        db.execute(f"insert into {table}({table}) values ('optimize')")
