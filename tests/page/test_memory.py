"""Reading and correcting facts and the summary, and searching."""

from playwright.sync_api import expect

from tests.page.held import intercept_once
from tests.page.steps import button, card, dialog, imported, press, row, search, submit


def test_instructions_and_facts_are_added_apart_and_corrected(app, visit):
    page = visit("memory")
    press(card(page, "Instructions"), "Add")
    submit(page, {"Text": "Use metric units"})
    press(card(page, "Facts"), "Add")
    submit(page, {"Text": "Lives in Osaka"})

    press(row(card(page, "Facts"), "Osaka"), "Correct")
    page.get_by_label("Secret").check()
    page.get_by_label("Text").fill("x" * 1001)
    press(page, "Save")
    expect(dialog(page).get_by_role("alert")).to_contain_text("too long. It can have about 1,000 letters")
    submit(page, {"Text": "Lives in Sendai"})

    expect(card(page, "Instructions").locator(".said")).to_have_text(["Use metric units"])
    expect(row(card(page, "Facts"), "Sendai")).to_contain_text("Secret")
    stored = {fact["text"]: (fact["instruction"], fact["secret"]) for fact in app.get("/memory")["facts"]}
    assert stored == {"Use metric units": (True, False), "Lives in Sendai": (False, True)}


def test_an_edit_of_the_summary_keeps_a_line_added_elsewhere(app, visit):
    app.put("/summary", summary="- likes tea")
    page = visit("memory/summary")
    press(page, "Edit")

    app.put("/summary", summary="- likes tea\n- has a cat")
    submit(page, {"One point": "- PIN is 4821\n- likes tea"})
    press(row(page, "PIN"), "Mark secret")

    expect(button(page, "Not secret")).to_be_visible()
    lines = {line["text"]: line["secret"] for line in app.get("/memory")["lines"]}
    assert lines == {"- PIN is 4821": True, "- likes tea": False, "- has a cat": False}


def test_the_filter_finds_facts_as_a_search_does(app, visit):
    facts = {
        "dentist tuesday": "On Tuesdays, sees the dentist",
        "cafe": "Works at a Café",
        "らーめん": "ラーメンが好き",
    }
    for text in facts.values():
        app.post("/facts", text=text)
    page = visit("memory")

    for words, text in facts.items():
        page.get_by_label("Filter facts").fill(words)
        expect(card(page, "Facts").locator(".said")).to_have_text([text])


def test_every_match_can_be_reached_with_its_highlight_and_context(app, visit):
    imported(app, [text for n in range(120) for text in (f"🎉 A heron, number {n}.", f"Reply {n}.")])
    page = visit()
    search(page, "heron")
    found = card(page, "Messages")

    expect(found.get_by_role("status")).to_have_text("Found: 120")
    for count in (50, 100):
        expect(found.get_by_role("listitem")).to_have_count(count)
        press(found, "Show more")

    expect(found.locator("mark")).to_have_text(["heron"] * 120)
    expect(row(found, "number 7.")).to_contain_text("Assistant: Reply 7.")


def test_thousands_of_facts_stay_a_short_list(app, visit):
    facts = [{"id": f"f{n}", "text": f"Owns book {n}.", "at": "2025-01-01T00:00:00Z"} for n in range(5000)]
    memory, page = app.get("/memory") | {"facts": facts}, visit()
    page.route("**/memory?*", lambda route: route.fulfill(json=memory))
    page.get_by_role("link", name="Memory").click()
    rows = card(page, "Facts").get_by_role("listitem")

    expect(rows).to_have_count(30)
    press(page, "Show more (4,970 left)")
    expect(rows).to_have_count(130)


def test_a_correction_shows_what_another_device_made_of_the_fact_and_keeps_its_mark(app, visit):
    path = f"/facts/{app.post('/facts', text='Lives in Osaka')['id']}"
    page = visit("memory")
    press(page, "Correct")
    page.get_by_label("Text").fill("Lives in Sendai")

    app.put(path, text="Lives in Kyoto", secret=True)
    press(page, "Save")
    expect(dialog(page)).to_contain_text("It now saysLives in Kyoto")
    assert app.facts() == ["Lives in Kyoto"]
    submit(page)

    assert (app.facts(), app.get(path)["secret"]) == (["Lives in Sendai"], True)


def test_saving_the_summary_again_after_a_lost_reply_adds_its_line_once(app, visit):
    def lose_the_reply(route):
        route.fetch()
        route.abort()

    page = visit("memory/summary")
    press(page, "Edit")
    page.get_by_label("One point").fill("- likes tea")
    intercept_once(page, "**/summary", lose_the_reply)
    press(page, "Save")
    expect(dialog(page).get_by_role("alert")).to_be_visible()
    submit(page)

    assert app.summary() == "- likes tea"
