"""Embeddings: of messages and facts, in the background, and of a question, to find what is near it."""

from collections.abc import Mapping, Sequence
from functools import partial
from threading import Thread

from omoide.base.errors import ModelError, ModelTimeoutError, OmoideError
from omoide.index import vectors
from omoide.index.embeddings import Nearest
from omoide.index.store import Index
from omoide.index.vectors import Meaning
from omoide.journal import operations as op
from omoide.journal.entries import Memory
from omoide.language.credentials import masked
from omoide.memory import commits
from omoide.memory.services import Services
from omoide.ports import Deadline, Embedder
from omoide.recall.query import both_ends, is_small_talk

MEANING_SECONDS = 2  # for a search, and for a question counting the time that the store takes
WAIT_SECONDS = 0.4  # for a question, once the store is done
NEAR = 3  # standard deviations, from which a text is listed as near in meaning
_EMBEDDED_AT_ONCE = 64
_HARMLESS_TEXT = "Hello."
_REFUSED = ""  # stored in place of a vector, so that the message is not sent again


class QuestionMeaning:
    """A question's embedding, which is fetched while the question is being stored."""

    def __init__(self, text: str, services: Services) -> None:
        self._found: list[Meaning] = []
        self._thread = Thread(target=lambda: self._found.extend(meanings_of([text], services)), daemon=True)
        if services.embedder and text.strip() and not is_small_talk(both_ends(text)):
            self._thread.start()

    def if_in_time(self) -> Meaning | None:
        if self._thread.is_alive():
            self._thread.join(WAIT_SECONDS)
        return next(iter(self._found), None)


def meanings_of(texts: Sequence[str], services: Services) -> list[Meaning]:
    """Return the embedding of each text, or none if search by words has to do alone."""
    if not (services.embedder and texts):
        return []
    model = services.settings.embeds_with
    queries = [vectors.text_to_embed(masked(text), "query", model) for text in texts]
    try:
        found = services.embedder.embed(queries, Deadline(MEANING_SECONDS))
    except OmoideError:
        return []
    return [Meaning(model, vectors.encode(vector)) for vector in found]


def by_passage(index: Index, nearest: Nearest) -> dict[int, float]:
    """Return how near the nearest messages are, by the number of each one's first passage."""
    return {number: nearest.messages[id] for id, number in index.passages.first_of(nearest.messages).items()}


def embed_pending(memory: Memory, services: Services, deadline: Deadline) -> bool:
    """Embed facts and messages, newest first, and return whether none is left. An outage is a ModelError."""
    model, before = services.settings.embeds_with, ""
    while services.embedder:
        with commits.current(memory, services) as index:
            facts = index.embeddings.missing_facts(model, _EMBEDDED_AT_ONCE)
            messages = [] if facts else index.embeddings.missing(model, before, _EMBEDDED_AT_ONCE)
            texts = _texts_of(index, facts + messages, model)
        if not (facts or messages) or not deadline.left:
            return not (facts or messages)
        packed = _embedded(texts, services.embedder, deadline)
        commits.commit(memory, partial(_storing, facts + messages, texts, packed, model), services)
        before = messages[-1] if messages else before
    return True


def _texts_of(index: Index, ids: Sequence[str], model: str) -> dict[str, str]:
    """Return the texts to embed, by the ids of the messages and the version ids of the facts."""
    texts = {fact.version_id: fact.text for fact in index.facts.many(ids)}
    for message in index.messages.many(ids):
        texts[message.id] = f"{message.name}: {message.content}" if message.name else message.content
    return {id: vectors.text_to_embed(masked(text), "passage", model) for id, text in texts.items()}


def _embedded(texts: Mapping[str, str], embedder: Embedder, deadline: Deadline) -> dict[str, str]:
    """Return packed vectors by id. A request that fails is halved until the texts at fault stand alone."""
    try:
        found = embedder.embed(list(texts.values()), deadline)
        return {id: vectors.pack(vector) for id, vector in zip(texts, found, strict=True)}
    except ModelTimeoutError:
        raise
    except ModelError:
        embedder.embed([_HARMLESS_TEXT], deadline)  # if this fails too, the texts are not at fault
    items = list(texts.items())
    if len(items) == 1:
        return dict.fromkeys(texts, _REFUSED)
    first, second = dict(items[: len(items) // 2]), dict(items[len(items) // 2 :])
    return _embedded(first, embedder, deadline) | _embedded(second, embedder, deadline)


def _storing(
    ids: Sequence[str], sent: Mapping[str, str], packed: Mapping[str, str], model: str, index: Index
) -> list[op.Operation]:
    """Return the operation that stores the vectors, less those whose text has changed or gone meanwhile."""
    kept = {id: packed[id] for id, text in _texts_of(index, ids, model).items() if sent.get(id) == text}
    return [op.AddVectors(model, kept)] if kept else []
