"""The parts of an index, which share one connection, and what they read from outside it."""

from collections.abc import Callable
from typing import NamedTuple

import apsw

from omoide.index import (
    embeddings,
    fingerprints,
    hides,
    migration,
    notes,
    searching,
    segments,
    tables,
    transcript,
)
from omoide.index.sealing import Sealing
from omoide.index.segments import SEARCH, VECTORS

_WITH_TABLES = (tables, segments, transcript, searching, embeddings, notes, hides, fingerprints, migration)
HEAD_SCHEMA = (SEARCH.schema + SEARCH.indexes + VECTORS.schema).format(segment=segments.HEAD) + "".join(
    part.SCHEMA for part in _WITH_TABLES
)
HEAD_WORD_TABLES = (*SEARCH.word_tables, "fact_words")


class Sources(NamedTuple):
    """Where sealed things are read from. An index that is never sealed needs none."""

    fetch_segments: segments.Fetch = lambda names: iter([])
    read_messages: transcript.Read = lambda entries, ids: iter([])
    reopen: Callable[[], None] = lambda: None  # loads the latest head, after a segment was not found


class Contents:
    def __init__(self, db: apsw.Connection, sources: Sources) -> None:
        self.segments = segments.Segments(db, sources.fetch_segments, sources.reopen)
        self.texts = transcript.Texts(db, sources.read_messages)
        self.sealing = Sealing(db, self.segments, self.texts)
        self.passages = searching.Passages(db, self.segments)
        self.messages = transcript.Messages(db, self.segments, self.texts, self.passages)
        self.embeddings = embeddings.Embeddings(db, self.segments)
        self.occurrences = searching.Occurrences(db, self.segments)
        self.titles = transcript.Titles(db)
        self.facts = notes.Facts(db, self.messages)
        self.lines = notes.Lines(db)
        self.typed = migration.Typed(db)
        self.listings = notes.Listings(db)
        self.fingerprints = fingerprints.Fingerprints(db)
        self.hides = hides.Hides(db)
        self.erasures = hides.Erasures(db)
