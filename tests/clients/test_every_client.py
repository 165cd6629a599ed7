import openai
from playwright.sync_api import expect

from omoide_clients.shortcut import write_shortcut
from tests.browser import browse, chromium, sign_in_link  # noqa: F401
from tests.iphone import IPhone
from tests.mcp_client import McpClient

SAID = "The spare key is under the blue flowerpot."
QUESTION = "Where is the spare key?"


def from_memory(request):
    return "Under the flowerpot." if SAID in str(request["messages"]) else "I don't know."


def test_what_siri_is_told_every_other_client_knows(app, model, browse, meanwhile, tmp_path, monkeypatch):  # noqa: F811
    siri_key, app_key, mcp_key = (app.post("/keys")["key"] for _ in range(3))
    monkeypatch.setenv("PATH", "")  # a Mac would sign it
    write_shortcut(tmp_path / "omoide.shortcut", app.url, "en", "")
    assert IPhone(tmp_path / "omoide.shortcut", siri_key).talk(SAID, "Stop.") == ["Noted."]
    app.move_on()
    app.restart()
    model.default_answer = from_memory

    # In a thread, because Playwright has this one's event loop.
    recalled = meanwhile(McpClient(f"{app.url}/mcp", mcp_key).call, "recall", query=QUESTION).result()
    assert recalled["messages"][0]["content"] == SAID

    with openai.OpenAI(base_url=app.url, api_key=app_key) as client:
        messages = [{"role": "user", "content": QUESTION}]
        reply = client.chat.completions.create(
            model="default", messages=messages, extra_body={"record": False}
        )
    assert reply.choices[0].message.content == "Under the flowerpot."

    page = browse(sign_in_link(app))
    page.get_by_role("textbox", name="Message").fill(QUESTION)
    page.keyboard.press("Enter")
    expect(page.get_by_role("log")).to_contain_text("Under the flowerpot.")
    expect(page.get_by_role("log").locator("details").last).to_contain_text(SAID)
