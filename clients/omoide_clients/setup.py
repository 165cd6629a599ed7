"""`omoide setup`: asking which model to use, checking it with one call, and saving the choice."""

import os
import sys
from collections.abc import Callable, Sequence
from functools import partial
from getpass import getpass

from omoide.adapters.models import chat_model
from omoide.adapters.models.failures import PassingError
from omoide.adapters.models.openai_protocol import Chat
from omoide.base.errors import ModelError, OmoideError, SettingsError
from omoide.base.model_calls import READY_CHECK
from omoide.base.providers import PROVIDERS
from omoide.base.settings import Settings
from omoide.ports import Deadline, Model
from omoide_clients import embedded_install, model_choice
from omoide_clients.embedded import embedded_model
from omoide_clients.terminal import at_terminal, tell, waiting

Choice = dict[str, str]  # variables, by name
_CHECK_SECONDS = 120  # a local model may have to be loaded first
_LIST_SECONDS = 5
_OLLAMA_PORT = 11434
_OTHER_PROVIDERS = ("anthropic", "gemini", "openrouter")


def offer_setup() -> None:
    """At a terminal with no model chosen, ask before anything is downloaded."""
    if at_terminal() and model_choice.is_unchosen():
        setup()


def setup() -> None:
    path = model_choice.save(choice := _working_choice())
    tell(f"Saved in {path}, which only you can read. `omoide setup` changes it.")
    if not choice.items() <= model_choice.variables().items():
        tell("But variables win, and OMOIDE_URL, OMOIDE_PROVIDER, OMOIDE_MODEL or an OPENAI_ one is set.")


def _working_choice() -> Choice:
    torch = "" if embedded_install.is_installed() else ", plus PyTorch"
    ways: dict[str, Callable[[], Choice]] = {
        "OpenAI's, or that of a service that speaks its protocol: paste a key": _openai,
        "One in an Ollama that is running on this machine": _ollama,
        f"The embedded one: small and English-only; a download of 3.4 GB{torch}": _embedded,
        **{f"{PROVIDERS[name].title}'s: paste a key": partial(_hosted, name) for name in _OTHER_PROVIDERS},
    }
    while True:
        way = ways[_pick("Which model should omoide use?", list(ways))]
        try:
            choice = way()
            _check(choice)
            return choice
        except (ModelError, SettingsError) as error:
            tell(f"That did not work. {error}\n")


def _openai() -> Choice:
    choice = {"OMOIDE_PROVIDER": "openai", "OPENAI_API_KEY": _read("The key (not shown): ", secret=True)}
    if address := _read("The service's address (Enter for OpenAI): "):
        choice |= {"OPENAI_BASE_URL": address, "OMOIDE_MODEL": _read("The model's name: ")}
    if ".azure.com" in address:
        choice["OMOIDE_PROVIDER"] = "azure"
    return {name: value for name, value in choice.items() if value}


def _hosted(name: str) -> Choice:
    provider = PROVIDERS[name]
    choice = {"OMOIDE_PROVIDER": name, provider.key_variable: _read("The key (not shown): ", secret=True)}
    model = _read(f"The model's name (Enter for {provider.everyday_model}): ")
    return choice | {"OMOIDE_MODEL": model} if model else choice


def _ollama() -> Choice:
    choice = {"OMOIDE_PROVIDER": "ollama", "OPENAI_BASE_URL": _ollama_address()}
    try:
        names = list(Chat(Settings.parse(choice), lambda: "").models(Deadline(_LIST_SECONDS)))
    except PassingError:
        raise SettingsError(f"No Ollama answers at {choice['OPENAI_BASE_URL']}. Start it first.") from None
    if not names:
        raise SettingsError("Ollama has no model yet. Get one with `ollama pull NAME`.")
    return choice | {"OMOIDE_MODEL": names[0] if len(names) == 1 else _pick("Which of its models?", names)}


def _ollama_address() -> str:
    """Read Ollama's own variable, which may leave out the scheme and the port."""
    host = os.environ.get("OLLAMA_HOST", "").strip() or "127.0.0.1"
    if "://" in host:
        return host
    has_port = host.rpartition(":")[2].isdecimal()
    return f"http://{host}" if has_port else f"http://{host}:{_OLLAMA_PORT}"


def _embedded() -> Choice:
    if not embedded_install.is_installed():
        embedded_install.install()
    return {"OMOIDE_PROVIDER": "embedded"}


def _check(choice: Choice) -> None:
    settings = Settings.parse(choice)
    model: Model
    if settings.provider == "embedded":
        model = embedded_model()
        model.prepare()
    else:
        model = chat_model(settings, lambda: settings.api_key)
    with waiting("Checking"):
        reply = model.complete(READY_CHECK, Deadline(_CHECK_SECONDS))
    tell(f"{reply.model} answers.")


def _pick(question: str, answers: Sequence[str]) -> str:
    numbered = {str(number): answer for number, answer in enumerate(answers, 1)}
    tell("\n".join([question, *(f"  {number}. {answer}" for number, answer in numbered.items())]))
    while (typed := _read(f"Type 1 to {len(answers)}: ")) not in numbered:
        tell("That is none of the numbers.")
    return numbered[typed]


def _read(prompt: str, *, secret: bool = False) -> str:
    try:
        if secret and sys.stdin.isatty():
            return getpass(prompt).strip()
        print(prompt, end="", file=sys.stderr, flush=True)
        return input().strip()
    except EOFError:
        tell("")
        raise OmoideError("No model was chosen, and nothing was changed.") from None
