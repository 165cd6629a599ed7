"""The model providers, one row each: where it is, how it is spoken to, its models, and what it takes."""

from dataclasses import dataclass, replace
from typing import Literal

_MB = 1_000_000


@dataclass(frozen=True, kw_only=True)
class Provider:
    """The defaults are for a server that we know nothing about, except that it speaks OpenAI's protocol."""

    title: str = "The model's server"
    dialect: Literal["openai", "anthropic", "converse", "chatml", "embedded"] = "openai"
    address: str = ""

    everyday_model: str = ""
    strong_model: str = ""
    embedding_model: str = ""
    context_tokens: int = 128_000

    picture_bytes: int = 20 * _MB  # of the largest that it takes, or 0; a model may still refuse pictures
    pdf_bytes: int = 0  # likewise
    searches: bool = False


UNKNOWN = Provider()
_OPENAI = Provider(
    title="OpenAI",
    address="https://api.openai.com/v1",
    everyday_model="gpt-6-luna",
    strong_model="gpt-6.2-sol",
    embedding_model="text-embedding-3-small",
    pdf_bytes=30 * _MB,
    searches=True,
)
PROVIDERS = {
    "openai": _OPENAI,
    "azure": replace(_OPENAI, title="Azure", address="", everyday_model="", strong_model=""),
    "ollama": Provider(
        title="Ollama",
        address="http://127.0.0.1:11434/v1",
        embedding_model="embeddinggemma",
        context_tokens=4096,
    ),
    "llama.cpp": Provider(title="llama.cpp", address="http://127.0.0.1:8080/v1", context_tokens=4096),
    "vllm": Provider(title="vLLM", address="http://127.0.0.1:8000/v1"),
    "bedrock": Provider(title="Bedrock", dialect="converse", picture_bytes=3_750_000),
    "chatml": Provider(
        dialect="chatml", address="http://127.0.0.1:8080/v1", context_tokens=4096, picture_bytes=0
    ),
    "embedded": Provider(
        title="The embedded model", dialect="embedded", context_tokens=8192, picture_bytes=0
    ),
}
