"""The real Open WebUI in a browser, with omoide as its model. `make test-open-webui` runs this."""

import os
import socket
import subprocess
import time
from contextlib import suppress
from pathlib import Path

import pytest
import requests
from playwright.sync_api import expect

from tests.browser import chromium  # noqa: F401

PROGRAM = Path(__file__).parents[2] / ".tools/open-webui/bin/open-webui"
URL = "http://127.0.0.1:8080"


def until(condition, seconds=60):
    for _ in range(seconds * 2):
        with suppress(requests.ConnectionError):
            if condition():
                return
        time.sleep(0.5)
    pytest.fail("It did not happen.")


@pytest.fixture
def page(app, tmp_path, chromium):  # noqa: F811
    assert [interface for _, interface in socket.if_nameindex()] == ["lo"], "run it with loopback alone"
    variables = {
        "HOME": str(tmp_path),
        "DATA_DIR": str(tmp_path),
        "PATH": os.environ["PATH"],
        "WEBUI_AUTH": "false",
        "OFFLINE_MODE": "true",
        "RAG_EMBEDDING_ENGINE": "openai",  # or it would load a model of its own
        "ENABLE_OLLAMA_API": "false",
        "ENABLE_EVALUATION_ARENA_MODELS": "false",
        "ENABLE_FORWARD_USER_INFO_HEADERS": "true",
        "DEFAULT_MODELS": "default",
        "OPENAI_API_BASE_URL": app.url,
        "OPENAI_API_KEY": app.post("/keys", scope="chat")["key"],
    }
    with subprocess.Popen([PROGRAM, "serve", "--host", "127.0.0.1"], cwd=tmp_path, env=variables) as server:
        try:
            until(lambda: requests.get(f"{URL}/health", timeout=60).ok, 600)
            page = chromium.new_page(locale="en-US")
            page.set_default_timeout(120_000)
            page.goto(URL)
            page.get_by_role("button", name="Okay, Let's Go!").click()
            yield page
        finally:
            server.terminate()


def say(page, text, answer):
    page.locator("#chat-input").fill(text)
    page.keyboard.press("Enter")
    expect(page.get_by_text(answer).last).to_be_visible()
    expect(page.get_by_role("button", name="Regenerate").last).to_be_visible()


def test_chat_side_jobs_regenerate_forget_and_a_temporary_chat(app, model, page):
    replies = {
        "I keep bees.": ["How many hives?"],
        "Two.": ["A good start.", "Do they swarm?"],
        "My PIN is 7302.": ["Keep it safe."],
    }

    def reply(request):
        last = request["messages"][-1]["content"]
        if "### Task" in last:
            return '{"title": "Beekeeping", "tags": ["Hobbies"], "follow_ups": []}'
        return replies.get(last, ["Between us."]).pop(0)

    model.answer(*[reply] * 50)

    say(page, "I keep bees.", "How many hives?")
    expect(page).to_have_title("Beekeeping / Open WebUI")
    say(page, "Two.", "A good start.")
    page.get_by_role("button", name="Regenerate").last.click()
    page.get_by_text("Try Again").click()
    until(lambda: [each["content"] for each in app.history()[2:]] == ["Two.", "Do they swarm?"])

    say(page, "My PIN is 7302.", "Keep it safe.")
    say(page, "forget that", "Hidden from memory")
    page.goto(f"{URL}/?temporary-chat=true")
    say(page, "I am planning a surprise party.", "Between us.")

    assert app.said() == ["I keep bees.", "Two."]
    assert b"surprise party" not in app.stored_bytes()
