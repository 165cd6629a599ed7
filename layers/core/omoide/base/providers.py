"""The model providers, one row each: where it is, how it is spoken to, its models, and what it takes.

A row says what is sent first. A parameter that a server then refuses by name is left out.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple

_MB = 1_000_000


class Family(NamedTuple):
    """What differs between one provider's models."""

    least_efforts: tuple[str, ...] = ("none",)  # tried in order, when no effort is chosen
    thinks_unasked: bool = True  # when it is sent no effort
    takes_cache_marks: bool = False
    tools_need_responses: bool = False  # even without reasoning
    reads_control_tokens: bool = True  # such as <|im_end|>, in a person's text


_OPEN_WEIGHTS = {"gpt-oss": Family(("low",)), "": Family()}


@dataclass(frozen=True, kw_only=True)
class Provider:
    """The defaults assume little: they are for an unknown server that copies OpenAI's Chat Completions."""

    title: str = "The model's server"
    # "openai" is OpenAI's own API, with Responses. "chat" is Chat Completions as others copy it.
    dialect: Literal["openai", "chat", "anthropic", "converse", "chatml", "embedded"] = "chat"
    address: str = ""
    is_hosted: bool = False  # and so needs a key
    key_variable: str = "OPENAI_API_KEY"
    key_header: str = "Authorization"

    everyday_model: str = ""
    strong_model: str = ""
    embedding_model: str = ""
    families: Mapping[str, Family] = field(default_factory=lambda: _OPEN_WEIGHTS)  # by part of a name
    context_tokens: int = 128_000

    picture_bytes: int = 20 * _MB  # of the largest that it takes, or 0; a model may still refuse pictures
    pdf_bytes: int = 0  # likewise
    search_tool: str = ""  # the type of its tool for searching the web
    cache_key_field: str = ""
    always_has_tools: bool = False
    enforces_schemas: bool = False  # if not, a schema is sent in words as well
    takes_later_system_turns: bool = False

    takes_pdfs_as_pictures: bool = False
    template_can_stop_thinking: bool = False
    ignores_tool_choice: bool = False
    cuts_long_prompts_silently: bool = False
    drops_tools_silently: bool = False  # where the chat template has none, which /props tells

    def family_of(self, model: str) -> Family:
        return next(family for part, family in self.families.items() if part in model)

    def knows(self, model: str) -> bool:
        return any(part in model for part in self.families if part)


UNKNOWN = Provider()
_GPT_5 = Family(("none", "low"), reads_control_tokens=False)
_GPT_6 = _GPT_5._replace(takes_cache_marks=True)
_ALWAYS_THINKING = _GPT_6._replace(least_efforts=("low",))  # so is Claude
_OPENAI = Provider(
    title="OpenAI",
    dialect="openai",
    address="https://api.openai.com/v1",
    is_hosted=True,
    everyday_model="gpt-6-luna",
    strong_model="gpt-6.2-sol",
    embedding_model="text-embedding-3-small",
    families={
        "gpt-6.1-terra": _GPT_6._replace(tools_need_responses=True),
        **dict.fromkeys(("gpt-6.1-sol", "gpt-6.2-sol", "gpt-6-astra"), _ALWAYS_THINKING),
        **dict.fromkeys(("gpt-6.2-astra", "gpt-6.3-astra"), _ALWAYS_THINKING),
        **dict.fromkeys(("gpt-6", "gpt-5.6"), _GPT_6),
        "gpt-5": _GPT_5,
        "gpt-4": Family((), thinks_unasked=False, reads_control_tokens=False),
        "": Family(("none", "low")),
    },
    pdf_bytes=30 * _MB,
    search_tool="web_search",
    cache_key_field="prompt_cache_key",
    enforces_schemas=True,
    takes_later_system_turns=True,
)

PROVIDERS = {
    "openai": _OPENAI,
    "anthropic": Provider(
        title="Anthropic",
        dialect="anthropic",
        address="https://api.anthropic.com/v1",
        is_hosted=True,
        key_variable="ANTHROPIC_API_KEY",
        key_header="x-api-key",
        everyday_model="claude-haiku-5-5",
        strong_model="claude-opus-5-6",
        families={"": _ALWAYS_THINKING},
        context_tokens=200_000,
        picture_bytes=3_750_000,
        pdf_bytes=30 * _MB,
        search_tool="web_search_20250305",
        always_has_tools=True,
        enforces_schemas=True,
    ),
    # Google's terms for its search restrict keeping the results, which a memory would do.
    "gemini": Provider(
        title="Gemini",
        address="https://generativelanguage.googleapis.com/v1beta/openai",
        is_hosted=True,
        key_variable="GEMINI_API_KEY",
        everyday_model="gemini-3.5-flash-lite",
        strong_model="gemini-4-carbon",
        embedding_model="gemini-embedding-2",
        families={"": Family(("low",), reads_control_tokens=False)},
        pdf_bytes=30 * _MB,
        takes_pdfs_as_pictures=True,
    ),
    "openrouter": Provider(
        title="OpenRouter",
        address="https://openrouter.ai/api/v1",
        is_hosted=True,
        key_variable="OPENROUTER_API_KEY",
        everyday_model="openai/gpt-6-luna",
        strong_model="openai/gpt-6.2-sol",
        embedding_model="openai/text-embedding-3-small",
        families={
            "openai/gpt-6-luna": _GPT_6,
            **dict.fromkeys(("openai/gpt-6", "anthropic/"), _ALWAYS_THINKING),
            "": Family(("low",)),
        },
        pdf_bytes=30 * _MB,
        search_tool="openrouter:web_search",
        cache_key_field="session_id",
    ),
    "azure": replace(
        _OPENAI, title="Azure", address="", key_header="api-key", everyday_model="", strong_model=""
    ),
    "ollama": Provider(
        title="Ollama",
        address="http://127.0.0.1:11434/v1",
        embedding_model="embeddinggemma",
        context_tokens=4096,
        ignores_tool_choice=True,
        cuts_long_prompts_silently=True,
    ),
    "llama.cpp": Provider(
        title="llama.cpp",
        address="http://127.0.0.1:8080/v1",
        context_tokens=4096,
        enforces_schemas=True,
        template_can_stop_thinking=True,
        drops_tools_silently=True,
    ),
    "vllm": Provider(
        title="vLLM",
        address="http://127.0.0.1:8000/v1",
        enforces_schemas=True,
        template_can_stop_thinking=True,
    ),
    # Converse shows a model only the text of a PDF, so that is sent instead.
    "bedrock": Provider(
        title="Bedrock",
        dialect="converse",
        embedding_model="amazon.titan-embed-text-v2:0",
        families={
            "claude-3": Family((), thinks_unasked=False),
            "claude": _ALWAYS_THINKING._replace(thinks_unasked=False),
            "nova": Family((), thinks_unasked=False, takes_cache_marks=True),
            **dict.fromkeys(("amazon.", "meta.", "cohere."), Family((), thinks_unasked=False)),
            "": Family(()),
        },
        picture_bytes=3_750_000,
        enforces_schemas=True,
    ),
    "chatml": Provider(
        dialect="chatml", address="http://127.0.0.1:8080/v1", context_tokens=4096, picture_bytes=0
    ),
    "embedded": Provider(
        title="The embedded model", dialect="embedded", context_tokens=8192, picture_bytes=0
    ),
}


def provider_of(name: str, base_url: str, model: str) -> Provider:
    """Return the row for a provider's name. `openai` at another address is known by that, or by its model."""
    if name != "openai" or not base_url:
        return PROVIDERS[name]
    for row in PROVIDERS.values():
        if row.is_hosted and row.address and _origin(row.address) == _origin(base_url):
            return row
    return _OPENAI if not model or _OPENAI.knows(model) else UNKNOWN


def _origin(url: str) -> list[str]:
    return url.lower().split("/")[:3]
