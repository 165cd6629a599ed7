"""Speaking to the model providers. Only the chosen dialect is imported, to keep a cold start short."""

from collections.abc import Callable

from omoide.adapters.models.remote_model import RemoteModel
from omoide.base.errors import SettingsError
from omoide.base.settings import Settings
from omoide.ports import Embedder


def chat_model(settings: Settings, key: Callable[[], str]) -> RemoteModel:
    """Return the model of the chosen provider.

    `key` is called for each request, never before. It returns "" where there is no key.
    """
    dialect = settings.provider_of().dialect
    if dialect == "embedded":
        raise SettingsError("The embedded model runs only in the terminal client. Change OMOIDE_PROVIDER.")
    if dialect == "converse":
        from omoide.adapters.models.bedrock import Bedrock

        return Bedrock(settings)
    if dialect == "anthropic":
        from omoide.adapters.models.anthropic import Anthropic

        return Anthropic(settings, key)

    from omoide.adapters.models.openai_protocol import Chat, ChatML

    return ChatML(settings, key) if dialect == "chatml" else Chat(settings, key)


def embedder(settings: Settings, key: Callable[[], str]) -> Embedder | None:
    if not settings.embeds_with:
        return None

    from omoide.adapters.models.embedders import Embeddings, TitanEmbeddings

    is_bedrocks_own = settings.provider == "bedrock" and settings.embeds_with.startswith("amazon.")
    if is_bedrocks_own and not settings.embedding_url:
        return TitanEmbeddings(settings.embeds_with)
    return Embeddings(settings, key)
