"""Vectors from any server in OpenAI's format, and from Bedrock."""

import json
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property, partial
from typing import Any

from omoide.adapters.models.endpoint import Endpoint, understood
from omoide.adapters.models.failures import retry
from omoide.base.errors import ContextTooLongError, ModelError
from omoide.base.settings import Settings
from omoide.base.text import clip
from omoide.ports import Deadline

# OpenAI takes 8,192 tokens a text and 300,000 a request, and a token is at least one byte.
_TEXT_BYTES = 8000
_TEXTS_AT_ONCE = 32
_FEWEST_BYTES = 500
_TITAN_CALLS_AT_ONCE = 8


class Embeddings:
    def __init__(self, settings: Settings, key: Callable[[], str]) -> None:
        self._endpoint = Endpoint(settings, key, settings.embedding_url)
        self._model = settings.embeds_with

    def embed(self, texts: Sequence[str], deadline: Deadline) -> list[list[float]]:
        chunks = (texts[start : start + _TEXTS_AT_ONCE] for start in range(0, len(texts), _TEXTS_AT_ONCE))
        return [vector for chunk in chunks for vector in self._vectors(chunk, _TEXT_BYTES, deadline)]

    def _vectors(self, texts: Sequence[str], max_bytes: int, deadline: Deadline) -> list[list[float]]:
        body = {"model": self._model, "input": [_fitted(text, max_bytes) for text in texts]}
        try:
            with understood():
                reply = self._endpoint.fetch("embeddings", body, deadline)
                items = sorted(reply["data"], key=lambda item: item.get("index", 0))
                vectors = [list(map(float, item["embedding"])) for item in items]
        except ContextTooLongError:  # a small model; the start of each text has to do
            if max_bytes <= _FEWEST_BYTES:
                raise
            return self._vectors(texts, max_bytes // 2, deadline)
        if len(vectors) != len(texts) or not all(vectors):
            raise ModelError(
                "The server did not return a vector for each text. Check OMOIDE_EMBEDDING_MODEL."
            )
        return vectors


class TitanEmbeddings:
    """Amazon's embedding models, which take one text a call. boto3 is imported on first use."""

    def __init__(self, model: str) -> None:
        self._model = model

    @cached_property
    def _client(self) -> Any:
        from omoide.adapters.models.bedrock import new_client

        return new_client()

    def embed(self, texts: Sequence[str], deadline: Deadline) -> list[list[float]]:
        with ThreadPoolExecutor(_TITAN_CALLS_AT_ONCE) as threads:
            return list(threads.map(lambda text: retry(partial(self._vector, text), deadline), texts))

    def _vector(self, text: str) -> list[float]:
        from omoide.adapters.models.bedrock import as_our_errors

        body = json.dumps({"inputText": _fitted(text, _TEXT_BYTES)})
        with as_our_errors(), understood():
            reply = self._client.invoke_model(modelId=self._model, body=body)
            return list(map(float, json.load(reply["body"])["embedding"]))


def _fitted(text: str, max_bytes: int) -> str:
    return clip(text.strip(), max_bytes) or "…"
