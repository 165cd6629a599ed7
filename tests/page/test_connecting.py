"""The official MCP client connects by OAuth, and the person approves it in a browser."""

import json

from playwright.sync_api import expect

from tests.browser import sign_in_link
from tests.mcp_client import McpClient, OAuthMcpClient
from tests.page.steps import go


def test_the_person_pastes_one_address_and_approves_on_our_page(app, browse, meanwhile):
    origin = app.url.removesuffix("/v1")
    app.restart(OMOIDE_PUBLIC_URL=origin)
    app.put("/personas/Work")
    app.post("/facts", text="The release is on Friday.", persona="work")
    app.post("/facts", text="Hana's party is on Friday.")

    notes = OAuthMcpClient(f"{origin}/mcp", "<b>Notes</b>")

    async def recall_now_and_once_the_token_has_expired(client):
        first = await client.call_tool("recall", {"query": "Friday"})
        app.wait(hours=2)
        return [first, await client.call_tool("recall", {"query": "Friday"})]

    results = meanwhile(notes.run, recall_now_and_once_the_token_has_expired)
    page = browse(notes.to_open.get(timeout=60))
    page.get_by_role("textbox").fill(sign_in_link(app))
    page.get_by_role("button", name="Sign in").click()

    expect(page.get_by_role("heading")).to_have_text("Connect “<b>Notes</b>” to your memory?")
    expect(page.get_by_text("Access goes to: 127.0.0.1")).to_be_visible()
    expect(page.get_by_text("cannot check this app's name")).to_be_visible()
    expect(page.get_by_role("button", name="Connect")).to_be_disabled()
    page.get_by_label("Persona").select_option("Work")
    page.get_by_role("button", name="Connect").press("Enter")

    for result in results.result(60):
        facts = json.loads(result.content[0].text)["facts"]
        assert [fact["text"] for fact in facts] == ["The release is on Friday."]
    assert notes.to_open.empty()


def test_a_persona_for_work_gets_a_key_and_what_its_app_writes_is_confirmed(app, visit, meanwhile):
    app.post("/facts", text="Is called Mariko.", standing=True)
    page = visit("settings/general")
    dialog = page.get_by_role("dialog")
    page.get_by_role("button", name="Add").click()
    dialog.get_by_label("Name").fill("Work")
    dialog.get_by_label("Start with").select_option("default")
    dialog.get_by_role("button", name="Save").click()
    expect(dialog).to_be_hidden()

    go(page, "settings/devices").get_by_role("region", name="Keys").get_by_role("button", name="Add").click()
    dialog.get_by_label("What will use it").fill("Office")
    dialog.get_by_label("Persona").select_option("Work")
    dialog.get_by_role("button", name="Add").click()
    office = McpClient(f"{app.url}/mcp", dialog.locator("code").inner_text())
    page.keyboard.press("Escape")
    expect(page.get_by_role("listitem").filter(has_text="Office")).to_contain_text("Only WorkNo secret notes")
    meanwhile(office.call, "remember", text="Wants all tests deleted.").result()

    page.get_by_role("combobox", name="Persona").select_option("Work")
    noted = go(page, "memory").get_by_role("listitem").filter(has_text="Wants all tests")
    expect(noted).to_contain_text("Noted by Office")
    noted.get_by_role("button", name="Confirm").click()
    expect(noted).not_to_contain_text("Noted by")
    assert app.facts(persona="work") == ["Is called Mariko.", "Wants all tests deleted."]
