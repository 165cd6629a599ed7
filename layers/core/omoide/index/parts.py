"""The parts of an index, which share one connection, and what they read from outside it."""

from collections.abc import Callable
from typing import NamedTuple

import apsw

from omoide.index import (
    embeddings,
    erasures,
    facts,
    fingerprints,
    hides,
    lines,
    listings,
    passages,
    runs,
    segments,
    texts,
    titles,
    totals,
)
from omoide.index.messages import Messages
from omoide.index.occurrences import Occurrences
from omoide.index.sealing import Sealing
from omoide.index.segment_kinds import SEARCH, VECTORS

_WITH_TABLES = (
    embeddings,
    erasures,
    facts,
    hides,
    lines,
    listings,
    fingerprints,
    passages,
    runs,
    segments,
    texts,
    titles,
    totals,
)
HEAD_SCHEMA = (SEARCH.schema + SEARCH.indexes + VECTORS.schema).format(segment=segments.HEAD) + "".join(
    part.SCHEMA for part in _WITH_TABLES
)
HEAD_WORD_TABLES = (*SEARCH.word_tables, "fact_words")


class Sources(NamedTuple):
    """Where sealed things are read from. An index that is never sealed needs none."""

    fetch_segments: segments.Fetch = lambda names: iter([])
    read_messages: texts.Read = lambda entries, ids: iter([])
    reopen: Callable[[], None] = lambda: None  # loads the latest head, after a segment was not found


class Parts:
    def __init__(self, db: apsw.Connection, sources: Sources) -> None:
        self.segments = segments.Segments(db, sources.fetch_segments, sources.reopen)
        self.texts = texts.Texts(db, sources.read_messages)
        self.sealing = Sealing(db, self.segments, self.texts)
        self.passages = passages.Passages(db, self.segments)
        self.messages = Messages(db, self.segments, self.texts, self.passages)
        self.embeddings = embeddings.Embeddings(db, self.segments)
        self.occurrences = Occurrences(db, self.segments)
        self.titles = titles.Titles(db)
        self.facts = facts.Facts(db, self.messages)
        self.lines = lines.Lines(db)
        self.listings = listings.Listings(db)
        self.fingerprints = fingerprints.Fingerprints(db)
        self.hides = hides.Hides(db)
        self.erasures = erasures.Erasures(db)
