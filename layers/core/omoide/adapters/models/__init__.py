"""The model providers. Only the chosen one is imported, to keep a cold start short."""

from collections.abc import Callable

from omoide.adapters.models.provider import Provider
from omoide.base.errors import SettingsError
from omoide.base.settings import Settings
from omoide.ports import Embedder


def chat_model(settings: Settings, key: Callable[[], str]) -> Provider:
    """Return the model of the chosen provider.

    `key` is called for each request, never before. It returns "" where there is no key.
    """
    if settings.provider == "embedded":
        raise SettingsError("The embedded model runs only in the terminal client. Change OMOIDE_PROVIDER.")
    if settings.provider == "bedrock":
        from omoide.adapters.models.bedrock import Bedrock

        return Bedrock(settings)

    from omoide.adapters.models.chat import Chat, ChatML, LlamaCpp

    return {"chatml": ChatML, "llama.cpp": LlamaCpp}.get(settings.provider, Chat)(settings, key)


def embedder(settings: Settings, key: Callable[[], str]) -> Embedder | None:
    if not settings.embeds_with:
        return None

    from omoide.adapters.models.embeddings import Embeddings

    return Embeddings(settings, key)
