"""What a model's name says that it takes. Where this is wrong, its first rejection corrects it."""

import re

DEFAULT_MODEL = "gpt-6-luna"


def is_by_openai(model: str) -> bool:
    return bool(re.match(r"(openai/|ft:)?(gpt-[4-9]|o\d)", model))


def never_thinks(model: str) -> bool:
    return bool(re.search(r"gpt-4|-chat-latest", model))


def least_efforts(model: str, by_openai: bool) -> list[str]:
    """Return the reasoning efforts to try, in order."""
    if re.search(r"gpt-6[\d.]*-astra|gpt-6\.\d+-sol|gpt-oss|-codex", model):
        return ["low"]
    if not by_openai:
        return ["none"]
    return [] if never_thinks(model) or model.endswith("-pro") else ["none", "low"]


def has_tools_only_in_responses(model: str) -> bool:
    """Return whether that holds even without reasoning."""
    return "gpt-6.1-terra" in model


def takes_cache_breakpoints(model: str) -> bool:
    return bool(re.search(r"gpt-(5\.[6-9]|[6-9])", model))
