"""Every row of the providers' table, against a stand-in that behaves as its service does."""

import json
from contextlib import ExitStack

import pytest

from omoide.adapters.models import chat_model
from omoide.base.errors import InvalidInputError, ModelError
from omoide.base.model_calls import Pdf, Search, Turn
from omoide.base.providers import PROVIDERS
from omoide.base.settings import Settings
from tests.adapters.models.calling import PICTURE, ask
from tests.harness import App, fact, notes
from tests.standins.anthropic import StandInAnthropic
from tests.standins.bedrock import StandInBedrock
from tests.standins.copies import StandInGemini, StandInOpenRouter
from tests.standins.model import Calls, Failure, Found, StandInModel

KEY = "sk-own"
# By a name for the case: the stand-in, OMOIDE_PROVIDER and OMOIDE_MODEL.
SERVICES = {
    "openai": (StandInModel, "openai", ""),
    "openai, strong": (StandInModel, "openai", "gpt-6.2-sol"),
    "anthropic": (StandInAnthropic, "anthropic", ""),
    "gemini": (StandInGemini, "gemini", ""),
    "gemini, as an unknown server": (StandInGemini, "openai", "gemini-helium"),
    "openrouter": (StandInOpenRouter, "openrouter", "google/gemini-helium"),
    "openrouter, claude": (StandInOpenRouter, "openrouter", "anthropic/claude-haiku-5.5"),
    "azure": (StandInModel, "azure", "gpt-6-luna"),
    "ollama": (StandInModel, "ollama", "qwen3"),
    "llama.cpp": (StandInModel, "llama.cpp", "qwen3"),
    "vllm": (StandInModel, "vllm", "qwen3"),
    "bedrock": (StandInBedrock, "bedrock", "us.anthropic.claude-haiku-5-5"),
    "chatml": (StandInModel, "chatml", "smol"),
}


@pytest.fixture
def start(tmp_path, github, monkeypatch):
    """Start omoide on one of the services, and return both."""

    def start_on(name, **more):
        stand_in, provider, model = SERVICES[name]
        service = running.enter_context(stand_in())
        variables = {"OMOIDE_PROVIDER": provider, "OMOIDE_MODEL": model, "OMOIDE_EMBEDDING_MODEL": "", **more}
        if provider == "bedrock":
            monkeypatch.setenv("AWS_ENDPOINT_URL_BEDROCK_RUNTIME", service.url)
        else:
            service.key = variables[PROVIDERS[provider].key_variable] = KEY
        app = App(tmp_path, service, github, **variables)
        running.callback(app.close)
        return app, service

    with ExitStack() as running:
        yield start_on


def test_every_row_has_a_service():
    assert {provider for _, provider, _ in SERVICES.values()} == PROVIDERS.keys() - {"embedded"}


@pytest.mark.parametrize("name", SERVICES)
def test_service_answers_forgets_and_takes_notes_and_refuses_nothing(start, name):
    app, service = start(name)
    app.post("/facts", text="The user is allergic to shrimp.", standing=True, secret=False)
    service.answer("京都です。Noted, at some length.")

    stream = app.call("POST", "/ask/stream", {"text": "My bike lock is 4711."}).content.decode()

    events = [json.loads(line[5:]) for line in stream.splitlines() if line.startswith("data:")]
    assert "".join(event.get("text", "") for event in events) == "京都です。Noted, at some length."
    assert "You are omoide" in service.prompt and "allergic to shrimp" in service.prompt

    if name != "chatml":
        hide = Calls(("hide", {"last_exchanges": 1}), text="Lock 4711, yes.")
        service.answer(
            Calls(("recall", {"query": "lock"})), hide, Calls(("recall", {"query": "bike"})), "Done."
        )
        answer = app.ask("Please drop what I said about my bike.")
        assert [receipt["kind"] for receipt in answer["receipts"]] == ["hide"]
        assert "4711" not in service.prompt + str(app.said()) and len(service.asks) == 5

    app.ask("I moved to Sendai.")
    taken = notes("- user: moved", fact("I moved to Sendai."))
    (service.answer if name == "chatml" else service.note)(taken)
    app.post("/summarize")
    assert "I moved to Sendai." in app.facts()
    assert service.refused == []


@pytest.mark.parametrize("name", [each for each in SERVICES if each != "chatml"])
def test_doctor_proves_a_service_and_stores_nothing(start, name):
    app, service = start(name)

    checks = {check["name"]: check for check in app.post("/doctor")["checks"]}

    assert [check for check in checks.values() if not check["ok"]] == []
    provider = app.laptop.services.settings.provider_of()
    assert checks["picture"]["message"] == "It sees a picture." and checks["tools"] and checks["notes"]
    assert (len(service.searches), bool(service.embedded)) == (
        bool(provider.search_tool),
        bool(provider.embedding_model),
    )
    assert (app.history(), app.facts(), service.refused) == ([], [], [])


def test_doctor_says_which_abilities_a_service_lacks_and_what_to_do(start):
    app, service = start("openai")
    service.answer(*["Fine."] * 4)  # to a tool and to a picture alike
    service.note({"add_lines": [{"line": "shrimp"}], "drop_lines": [], "facts": []})
    service.find(Failure(400, message="web_search is not enabled for this project"))
    service.embed = lambda text: Failure(404, "model_not_found")

    failed = {each["name"]: each["message"] for each in app.post("/doctor")["checks"] if not each["ok"]}

    assert list(failed) == ["tools", "notes", "picture", "look_up", "embeddings"]
    assert all("OMOIDE_MODEL" in failed[name] for name in ("tools", "notes", "picture"))
    assert "turn look-ups off" in failed["look_up"] and "OMOIDE_EMBEDDING_MODEL" in failed["embeddings"]


@pytest.mark.parametrize("name", SERVICES)
def test_pdf_is_sent_where_the_row_takes_it_and_else_refused_by_name(start, name):
    app, service = start(name)
    services = app.laptop.services
    letter = Turn("user", "", (PICTURE,), pdfs=(Pdf("letter.pdf", b"%PDF-1.7"),))

    if services.settings.provider_of().pdf_bytes:
        ask(services.model, before=[letter])
        assert b"JVBERi0xLjc=" in service.calls[-1].body and service.refused == []
    else:
        with pytest.raises(InvalidInputError, match="PDFs"):
            ask(services.model, before=[letter])


@pytest.mark.parametrize("name", ["openai", "anthropic", "gemini", "openrouter"])
def test_wrong_key_is_named_by_its_variable(start, name):
    app, service = start(name)
    service.key = "sk-other"

    with pytest.raises(ModelError, match=f"refused the key. Check {name.upper()}_API_KEY"):
        ask(app.laptop.services.model)


def test_key_for_openai_goes_to_no_other_provider_by_itself():
    variables = {"OMOIDE_PROVIDER": "anthropic", "OPENAI_API_KEY": "sk-openai"}

    assert Settings.parse(variables).api_key == ""
    assert Settings.parse(variables | {"ANTHROPIC_API_KEY": KEY}).api_key == KEY
    assert Settings.parse(variables | {"OPENAI_BASE_URL": "http://127.0.0.1:9"}).api_key == "sk-openai"


def test_provider_is_known_by_its_address():
    settings = Settings(base_url=PROVIDERS["gemini"].address + "/", model="gemini-helium")

    assert settings.provider_of() is PROVIDERS["gemini"]


def test_claude_keeps_its_thoughts_while_the_prompt_stays_and_its_start_is_cached(start):
    app, service = start("anthropic")
    app.ask("I keep bees.")
    service.cached_tokens = 100
    service.answer(Calls(("recall", {"query": "bees"})), "Two hives.")

    app.ask("How many hives?")

    body = service.calls[-1].json
    assert [block["type"] for block in body["messages"][-2]["content"]] == ["thinking", "tool_use"]
    assert "cache_control" in body["system"][0] and "cache_control" in body["messages"][1]["content"][0]
    assert app.get("/usage")["usage"][0]["cached_tokens"] == 200


def test_call_that_claude_writes_as_text_goes_back_as_a_call(start):
    app, service = start("anthropic")
    service.answer('{"name": "recall", "arguments": {"query": "bees"}}', "None.")

    assert app.ask("How many hives?")["answer"] == "None."


def test_claude_behind_a_proxy_is_asked_again_without_thoughts_that_it_refuses(start):
    app, service = start("openrouter, claude")
    thought = service._thought
    service._thought = lambda body, place: thought(body, place) | {"format": "unknown"}
    app.ask("My bike lock is 4711.")
    service.answer(Calls(("hide", {"last_exchanges": 1})), "Done.")

    assert app.ask("Drop that, please.")["receipts"][0]["kind"] == "hide"
    assert len(service.refused) == 1


def test_search_that_claude_pauses_goes_on():
    paused = Found("Looking. ", ("One", "https://one.example/"))
    paused.finish = "pause_turn"
    with StandInAnthropic() as service:
        service.find(paused, Found("Sunny.", ("Two", "https://two.example/")))
        claude = chat_model(Settings(provider="anthropic", base_url=service.url), str)

        reply = ask(claude, search=Search(2, "Asia/Tokyo"))

    assert (reply.text, [page.title for page in reply.citations]) == ("Looking. Sunny.", ["One", "Two"])
    assert reply.output_tokens == 5 and service.calls[1].json["messages"][-1]["role"] == "assistant"
