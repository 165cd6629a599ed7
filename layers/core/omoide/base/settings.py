"""The operator's settings, parsed once. Each field is the variable OMOIDE_<NAME>, unless named below."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Any, Self

from omoide.base.errors import InvalidInputError, SettingsError
from omoide.base.fields import Fields
from omoide.base.providers import PROVIDERS, Provider, provider_of

_VARIABLES = {"api_key": "OPENAI_API_KEY", "base_url": "OPENAI_BASE_URL", "github_url": "GITHUB_API_URL"}


@dataclass(frozen=True)
class Settings:
    provider: str = "openai"
    api_key: str = field(default="", repr=False)
    base_url: str = ""
    model: str = ""  # blank for the provider's default
    models: str = ""  # others that a question may choose, with commas between
    reasoning_effort: str = ""  # blank for the least that the model takes
    context_tokens: int = 0  # 0 for the provider's default
    embedding_model: str = ""  # blank for the provider's, or "off"; see `embeds_with`
    embedding_url: str = ""  # blank for base_url
    prompt_tokens: int = 3000
    conversation_tokens: int = 100_000
    timeout: int = 25
    daily_limit: int = 1000
    timezone: str = "UTC"
    require_record: bool = False
    github_url: str = "https://api.github.com"
    public_url: str = ""  # the origin at which apps find MCP and OAuth; blank turns OAuth off
    push_origin: str = ""  # a push service to trust besides the browsers' own
    # On AWS, the template sets these.
    table: str = ""
    bucket: str = ""
    files_bucket: str = ""
    event_bus: str = ""
    event_bus_arn: str = ""
    timer_role: str = ""  # as which EventBridge Scheduler puts an event on that bus
    parameters: str = ""  # the SSM path that holds model-key and github/USER
    metrics: bool = False

    @classmethod
    def parse(cls, variables: Mapping[str, str]) -> Self:
        given = Fields(variables)
        values: dict[str, Any] = {}
        try:
            given.zone("OMOIDE_TIMEZONE")
            given.choice("OMOIDE_PROVIDER", list(PROVIDERS), "openai")
            for each in fields(cls):
                name = _VARIABLES.get(each.name, f"OMOIDE_{each.name.upper()}")
                if not variables.get(name, "").strip():
                    continue
                if each.type is int:
                    values[each.name] = given.integer(name, 0, 10**9)
                else:
                    values[each.name] = given.flag(name) if each.type is bool else variables[name].strip()
        except InvalidInputError as error:
            raise SettingsError(str(error)) from None
        settings = cls(**values)
        return replace(settings, api_key=settings._key_among(variables))

    def _key_among(self, variables: Mapping[str, str]) -> str:
        """OPENAI_API_KEY goes to a provider with a variable of its own only by way of OPENAI_BASE_URL."""
        own = variables.get(self.provider_of().key_variable, "").strip()
        return own or (self.api_key if self.base_url else "")

    @property
    def default_model(self) -> str:
        return self.model or self.provider_of().everyday_model

    @property
    def model_choices(self) -> list[str]:
        """The models that a question may choose, the default first."""
        provider = self.provider_of()
        names = (self.model, provider.everyday_model, provider.strong_model, *self.models.split(","))
        return list(dict.fromkeys(filter(None, map(str.strip, names))))

    @property
    def context(self) -> int:
        """Tokens that the model holds."""
        return self.context_tokens or self.provider_of().context_tokens

    @property
    def embeds_with(self) -> str:
        """The embedding model, or "" if search by meaning is off."""
        if self.embedding_model.lower() == "off":
            return ""
        return self.embedding_model or ("" if self.embedding_url else self.provider_of().embedding_model)

    def provider_of(self, model: str = "") -> Provider:
        """Return the row that says what this model takes; by default, the configured one."""
        return provider_of(self.provider, self.base_url, model or self.model)
