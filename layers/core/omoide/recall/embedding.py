"""Giving messages their embeddings, off the ask path."""

from collections.abc import Mapping
from functools import partial

from omoide.index import vectors
from omoide.index.hides import USABLE
from omoide.index.store import Index
from omoide.journal import operations as op
from omoide.journal.entries import Memory
from omoide.memory import commits
from omoide.memory.services import Services
from omoide.ports import Deadline

BATCH = 64


def embed_pending(memory: Memory, services: Services, deadline: Deadline) -> bool:
    """Embed messages, newest first, and return whether none is left. A failure is a ModelError."""
    model, before = services.settings.embedding_model, 2**62
    while services.embedder:
        with commits.current(memory, services) as index:
            rows = index.db.execute(
                f"""select seq, id, coalesce(rest ->> 'name' || ': ', '') || content from messages
                   where seq < ? and {USABLE}
                   and not exists (select 1 from vectors where seq = messages.seq and model = ?)
                   order by seq desc limit ?""",
                (before, model, BATCH),
            ).fetchall()
        if not rows or not deadline.left:
            return not rows
        seqs, ids, said = zip(*rows, strict=True)
        texts = [vectors.text_to_embed(text, "passage", model) for text in said]
        packed = dict(zip(ids, map(vectors.pack, services.embedder.embed(texts, deadline)), strict=True))
        commits.commit(memory, partial(_still_there, packed, model), services)
        before = seqs[-1]
    return True


def _still_there(packed: Mapping[str, str], model: str, index: Index) -> list[op.Operation]:
    ids = [head.id for head in index.messages.heads(packed)]
    return [op.AddVectors(model, {id: packed[id] for id in ids})] if ids else []
