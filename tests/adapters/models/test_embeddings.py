"""Vectors from a server in OpenAI's format."""

from omoide.adapters.models import embedder
from omoide.base.settings import Settings
from omoide.ports import Deadline
from tests.adapters.models.calling import KEY
from tests.standins.model import Failure, StandInModel


def embed(model, texts, **given):
    chosen = Settings(base_url=model.url, embedding_model="small", **given)
    return embedder(chosen, lambda: KEY).embed(texts, Deadline(20))


def test_any_texts_are_embedded_in_order_within_the_limits(model):
    model.embed = lambda text: [float(text[0]) if text[0].isdigit() else -1]

    vectors = embed(model, ["", *["7" + "あ" * 11000] * 200, *"0123456789" * 210])

    assert vectors == [[-1], *[[7]] * 200, *[[digit] for digit in range(10)] * 210]


def test_small_embedding_model_gets_the_start_of_a_long_text(model):
    model.embed = lambda text: Failure(500, message="input is too large") if len(text) > 1500 else [1]

    assert embed(model, ["word " * 2000]) == [[1]]


def test_chat_key_goes_to_its_own_server_only(model):
    with StandInModel() as other:
        embed(model, ["a"])
        embed(model, ["a"], embedding_url=other.url)

    assert model.calls[0].headers["Authorization"] == f"Bearer {KEY}"
    assert "Authorization" not in other.calls[0].headers


def test_embeddings_are_on_where_the_provider_has_them_unless_turned_off():
    assert embedder(Settings(), str)
    assert not embedder(Settings(embedding_model="off"), str)
    assert not embedder(Settings(provider="vllm"), str)
    assert not embedder(Settings(base_url="http://127.0.0.1:9/v1", model="qwen3"), str)
