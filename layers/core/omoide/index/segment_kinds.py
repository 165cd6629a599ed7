"""What each kind of segment holds, and the SQL that fills and empties it.

`{segment}` is a segment's name, and `{which}` a condition on `seq`, a message's place in the order stored.
"""

import struct
from typing import NamedTuple

from omoide.index import postings


class Kind(NamedTuple):
    name: str
    schema: str
    copy_from_head: str
    delete: str
    revise: str  # puts in what the head's tables of revisions hold
    seqs: str  # a query for those that it holds
    word_tables: tuple[str, ...] = ()
    indexes: str = ""  # made on loading: stored, they would add a fifth to the download


PASSAGE = struct.Struct("<HHB")
LAST_PASSAGE = f"passage + length(passages) / {PASSAGE.size} - 1"
_NUMBERS = f"""
    with recursive numbers(number, last, role) as (
        select passage, {LAST_PASSAGE}, role from {{segment}}.heads where {{which}} union all
        select number + 1, last, role from numbers where number < last)
    select number from numbers"""
SEARCH = Kind(
    "search",
    # `passage` is the number of a message's first, and `passages` packs each one's size, terms and marks.
    # The person's words are kept apart, so that long replies neither bury them nor make them look common.
    schema=f"""
        create table {{segment}}.heads(
            seq integer primary key, id text, entry int, time real, role text, origin text,
            conversation text, reply_to text, key text, batch text, speaker text, size int,
            passage int, passages blob);
        create virtual table {{segment}}.person_words using {postings.TABLE};
        create virtual table {{segment}}.other_words using {postings.TABLE};""",
    copy_from_head="""
        insert into {segment}.heads select * from main.heads where {which};
        insert into {segment}.person_words(rowid, terms)
            select number, terms from passage_terms where by_person and {which} order by seq, number;
        insert into {segment}.other_words(rowid, terms)
            select number, terms from passage_terms where not by_person and {which} order by seq, number;""",
    delete=f"""
        delete from {{segment}}.person_words where rowid in ({_NUMBERS} where role = 'user');
        delete from {{segment}}.other_words where rowid in ({_NUMBERS} where role != 'user');
        delete from {{segment}}.heads where {{which}};""",
    revise="""
        update {segment}.heads set passages = revised.passages from revised where revised.seq = heads.seq;
        replace into {segment}.person_words(rowid, terms) select number, terms from revised_terms
            where by_person and seq in (select seq from {segment}.heads) order by number;
        replace into {segment}.other_words(rowid, terms) select number, terms from revised_terms
            where not by_person and seq in (select seq from {segment}.heads) order by number;""",
    seqs="select seq from {segment}.heads",
    word_tables=("person_words", "other_words"),
    indexes="""
        create unique index {segment}.by_id on heads(id);
        create index {segment}.by_passage on heads(passage);
        create index {segment}.by_time on heads(time);
        create index {segment}.by_conversation on heads(conversation, time);
        create index {segment}.by_key on heads(key) where role = 'user' and origin = 'chat';""",
)

# Only a hide or an erase needs these. See wording.py.
WORDING = Kind(
    "wording",
    schema=f"""
        create virtual table {{segment}}.pieces using {postings.TABLE};
        create virtual table {{segment}}.shown using {postings.TABLE};""",
    copy_from_head="""
        insert into {segment}.pieces(rowid, terms)
            select seq, pieces_of(content, coalesce(rest ->> 'name', '')) from texts where {which};
        insert into {segment}.shown(rowid, terms)
            select seq, ids_as_terms(rest ->> 'shown') from texts
            where {which} and rest ->> 'shown' is not null;""",
    delete="""
        delete from {segment}.pieces where rowid in (select seq from erased_seqs where {which});
        delete from {segment}.shown where rowid in (select seq from erased_seqs where {which});""",
    revise="""
        replace into {segment}.pieces(rowid, terms) select seq, pieces from revised
            where exists (select 1 from {segment}.pieces where rowid = seq);""",
    seqs="select rowid as seq from {segment}.pieces",
    word_tables=("pieces", "shown"),
)

VECTORS = Kind(
    "vectors",
    schema="create table {segment}.vectors(seq integer primary key, code blob);",
    copy_from_head="""
        replace into {segment}.vectors select seq, bits_of(code, centre) from main.vectors, embedding_model
        where code != x'' and {which};""",
    delete="delete from {segment}.vectors where {which};",
    revise="delete from {segment}.vectors where seq in (select seq from revised);",
    seqs="select seq from {segment}.vectors",
)

KINDS = {kind.name: kind for kind in (SEARCH, WORDING, VECTORS)}
