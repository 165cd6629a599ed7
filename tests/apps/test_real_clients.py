"""Other people's programs, set up as the docs say, with a `chat` key."""

import json
import os
import subprocess
import sys

import pytest

from tests.apps.chats import conversations
from tests.mcp_client import McpClient
from tests.standins.model import Calls

WEATHER = """
def weather(city: str) -> str:
    "Return a city's weather."
    return f"rain in {city}"
"""


@pytest.fixture
def llm(app, client, tmp_path):
    models = [
        {
            "model_id": "omoide",
            "model_name": "default",
            "api_base": app.url,
            "api_key_name": "omoide",
            "supports_tools": True,
        }
    ]
    (tmp_path / "extra-openai-models.yaml").write_text(json.dumps(models))
    (tmp_path / "keys.json").write_text(json.dumps({"omoide": client.api_key}))

    def run(*arguments):
        done = subprocess.run(
            [sys.executable, "-m", "llm", "-m", "omoide", *arguments],
            env=os.environ | {"LLM_USER_PATH": str(tmp_path)},
            input="",
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    return run


def test_llm_runs_its_tool_and_continues_its_conversation(app, model, llm):
    model.answer(
        Calls(("recall", {"query": "home"})), Calls(("weather", {"city": "Oslo"})), "It rains.", "Yes."
    )

    assert llm("--functions", WEATHER, "Weather at home?") == "It rains."
    assert ("tool", "rain in Oslo") in model.turns
    assert llm("--continue", "--no-stream", "Coat?") == "Yes."

    assert conversations(app) == [["Weather at home?", "Coat?"]]
    assert [each["content"] for each in app.history()[1::2]] == ["It rains.", "Yes."]


def test_what_an_mcp_client_hides_leaves_the_history_of_another_app(app, model, client, new_chat):
    mcp, chat = McpClient(f"{app.url}/mcp", client.api_key), new_chat()
    chat.say("My locker code is 4455.")

    [found] = mcp.call("recall", query="locker")["messages"]
    mcp.call("hide", ids=[found["id"]])
    chat.say("What is my code?")

    assert "4455" not in model.prompt


def test_an_app_in_a_browser_can_read_a_stream_but_not_erase_with_its_key(app, client):
    origin = {"Origin": "https://chat.example"}
    sent = ", ".join(name.lower() for name in client.default_headers)
    headers = origin | {"Authorization": f"Bearer {client.api_key}"}
    body = {"model": "default", "messages": [{"role": "user", "content": "Hi"}], "stream": True}

    preflight = app.call(
        "OPTIONS", "/chat/completions", headers=origin | {"Access-Control-Request-Headers": sent}
    )
    streamed = app.call("POST", "/chat/completions", body, headers=headers)

    assert set(sent.split(", ")) <= set(preflight.headers["Access-Control-Allow-Headers"].split(", "))
    assert streamed.headers["Access-Control-Allow-Origin"] == "*" and streamed.text.endswith("[DONE]\n\n")
    assert app.call("POST", "/forget", {"text": "Hi", "confirm": True}, headers=headers).status_code == 403
    assert app.call("DELETE", "/mcp", headers={"Authorization": headers["Authorization"]}).status_code == 405
