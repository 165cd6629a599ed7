"""The web page, in headless Chromium, against the local server."""

import csv
import io
import re
from importlib.resources import files

import pytest
import requests
from playwright.sync_api import expect

from tests.browser import browse, chromium, sign_in_link  # noqa: F401
from tests.harness import Gate, fact
from tests.standins.github import TOKEN
from tests.standins.model import Cut, Failure
from tests.standins.server import Response, StandIn

# ruff: noqa: F811
expect.set_options(timeout=15_000)


@pytest.fixture
def visit(app, browse):
    """Sign a new browser in, and go to a view."""

    def start(view=None, client=app, **options):
        page = browse(sign_in_link(client), **options)
        page.locator(".composer").wait_for()
        return go(page, view) if view else page

    return start


def go(page, view):
    page.get_by_role("link", name=view).click()
    expect(page.get_by_role("heading", level=1)).to_have_text(view)
    return page


def say(page, text):
    page.get_by_role("textbox").fill(text)
    page.keyboard.press("Enter")


def press(within, name):
    within.get_by_role("button", name=name, exact=True).click()


def part(page, title):
    return page.locator(f'.card[aria-label="{title}"]')


def row(within, text):
    return within.get_by_role("listitem").filter(has_text=text)


def bubbles(page):
    return page.locator(".bubble > .said")


def submit(page, fields, button="Save"):
    for label, text in fields.items():
        page.get_by_role("dialog").get_by_label(label).first.fill(text)
    press(page.get_by_role("dialog"), button)
    expect(page.get_by_role("dialog")).to_have_count(0)


def test_only_the_pages_own_files_are_served_under_a_strict_policy(app):
    headers = requests.get(f"{app.url}/app").headers
    policy = headers["Content-Security-Policy"]
    assert all(rule in policy for rule in ("default-src 'none'", "script-src 'self';", "ancestors 'none'"))
    assert headers["Referrer-Policy"] == "no-referrer"
    for name in ("missing.js", "..%2Faccount.py", "..%2Fpage%2Fmain.js", "%00"):
        assert requests.get(f"{app.url}/app/{name}").status_code == 404


def test_every_english_text_has_a_japanese_one():
    code = {path.name: path.read_text("utf-8") for path in (files("omoide_functions") / "page").iterdir()}
    translated = set(re.findall(r'^  "(.+?)":', code["strings.js"], re.MULTILINE))
    used = set(re.findall(r'\bt\("(.+?)"', "".join(code.values())))
    assert used and not used - translated


def test_a_link_signs_one_browser_in_until_it_signs_out(app, browse):
    app.ask("The operator's secret")
    aki = app.user("aki")
    aki.ask("Said on another device")
    link = sign_in_link(aki)

    page = browse(link)
    expect(bubbles(page)).to_have_text(["Said on another device", "Noted."])
    expect(page.get_by_text("Signed in as aki")).to_be_visible()
    visited = page.context.new_cdp_session(page).send("Page.getNavigationHistory")["entries"]
    assert [entry["url"] for entry in visited] == ["about:blank", f"{app.url}/app"]
    [cookie] = page.context.cookies()
    assert (cookie["httpOnly"], cookie["sameSite"], cookie["path"]) == (True, "Strict", "/v1")

    expect(browse(link).get_by_role("alert")).to_contain_text("expired or has been used")
    tab = page.context.new_page()
    tab.goto(link)
    expect(bubbles(tab)).to_have_count(2)

    press(go(page, "Settings"), "Sign out")
    expect(page.get_by_text("omoide signin")).to_be_visible()
    assert page.context.cookies() == []
    assert [key["label"] for key in aki.get("/keys")["keys"]] == [""]
    tab.get_by_role("link", name="Memory").click()
    expect(tab.get_by_text("omoide signin")).to_be_visible()


def test_the_page_works_under_any_prefix_and_keeps_secrets_out_of_urls(app, browse):
    class Gateway(StandIn):
        prefix = "/restapis/abc/v1/_user_request_"

        def handle(self, request):
            url = app.url + request.path.removeprefix(self.prefix)
            options = {"params": request.query, "data": request.body, "headers": dict(request.headers)}
            reply = requests.request(request.method, url, **options)
            return Response(reply.status_code, reply.content, dict(reply.headers))

    with Gateway() as gateway:
        page, urls = browse(f"{gateway.url}/app"), []
        expect(page.get_by_text("omoide signin")).to_be_visible()
        page.on("request", lambda request: urls.append(request.url))
        code = app.post("/signin")["code"]
        page.evaluate("code => location.hash = code", code)  # as when the link is pasted into this tab
        say(page, "Hello")
        expect(bubbles(page)).to_have_text(["Hello", "Noted."])
        for view in ("Memory", "Usage", "Settings"):
            go(page, view)
        page.get_by_label("GitHub token").fill(TOKEN)
        press(page, "Link")
        expect(page.get_by_text("Synced")).to_be_visible()

    assert f"{gateway.url}/ask" in urls
    assert all(url.startswith(f"{gateway.url}/") for url in urls)
    secrets = (code, TOKEN, page.context.cookies()[0]["value"])
    assert not [call for call in gateway.calls for s in secrets if s in f"{call.path}{call.query}"]


def test_another_origin_cannot_act_with_the_cookie(app, visit):
    # Another port is the same site, so SameSite is no help here: the browser does send the cookie.
    class Neighbour(StandIn):
        def handle(self, request):
            form = f'<form method="post" action="{app.url}/ask?text=Form"><button>Go</button></form>'
            return Response(
                200, f'{form}<iframe src="{app.url}/app"></iframe>', {"Content-Type": "text/html"}
            )

    page = visit().context.new_page()
    with Neighbour() as neighbour:
        page.goto(neighbour.url)
        assert page.frames[1].title() != "omoide" and not page.frames[1].locator("#toast").count()
        send = """([url, options]) => fetch(url, {method: "POST", credentials: "include", ...options})
                  .then(() => "sent", () => "blocked")"""
        url = f"{app.url}/ask?text=Fetch"
        assert page.evaluate(send, [url, {"headers": {"X-Omoide": "1"}}]) == "blocked"
        assert page.evaluate(send, [url, {"headers": {"X-Omoide": "1"}, "mode": "no-cors"}]) == "sent"
        with page.expect_response("**/ask?text=Form") as posted:
            press(page, "Go")

    assert "omoide=" in posted.value.request.all_headers()["cookie"]
    assert posted.value.status == 401
    assert app.said() == []


def test_chat_shows_earlier_history_sources_and_cut_answers(app, model, visit):
    app.ask("My locker is 42.")
    app.move_on()
    app.move_on()
    page = visit(timezone_id="Asia/Tokyo")
    expect(bubbles(page)).to_have_count(30)
    press(page, "Earlier messages")
    expect(bubbles(page)).to_have_text([message["content"] for message in app.history()])
    expect(page.get_by_text("Earlier messages")).to_be_hidden()

    model.answer(Cut("It is"), "42.")
    say(page, "Which locker is mine?")
    page.get_by_text("Sources").click()
    expect(row(page.get_by_role("log"), "My locker is 42.")).to_be_visible()
    press(page, "Continue")
    expect(bubbles(page).last).to_have_text("42.")
    assert app.history()[-1]["at"].endswith("+09:00")


def test_a_failure_keeps_the_text_and_a_retry_stores_it_once(app, model, visit):
    def lose_the_reply(route):
        route.fetch()
        route.abort()

    page = visit()
    model.answer(Failure(401, "invalid_api_key"), "Got it.")
    say(page, "I moved to Sendai.")
    expect(page.get_by_role("alert")).to_contain_text("key")
    expect(go(go(page, "Usage"), "Chat").get_by_role("textbox")).to_have_value("I moved to Sendai.")

    page.route("**/ask", lose_the_reply, times=1)
    press(page, "Try again")
    expect(page.get_by_role("alert")).to_contain_text("cannot be reached")
    press(page, "Try again")

    expect(bubbles(page)).to_have_text(["I moved to Sendai.", "Got it."])
    expect(page.get_by_role("textbox")).to_be_empty()
    assert (app.said(), len(model.asks)) == (["I moved to Sendai."], 2)


def test_text_typed_while_a_question_fails_stays_apart_from_its_retry(app, model, visit):
    page, slow = visit(), Gate(Failure(401))
    model.answer(slow)
    say(page, "First.")
    with slow:
        page.get_by_role("textbox").fill("Second")

    press(page, "Try again")

    expect(bubbles(page)).to_have_text(["First.", "Noted."])
    expect(page.get_by_role("textbox")).to_have_value("Second")
    assert app.said() == ["First."]


def test_an_answers_markdown_is_formatted_and_a_phone_on_its_side_can_still_type(model, visit):
    model.answer("## Plan\n**Day 1**: run `ls`, 2**8 2**9\n```sh\n# **as is**\n```")
    page = visit(viewport={"width": 844, "height": 340})

    say(page, "**Plan** it")

    expect(bubbles(page)).to_have_text(["**Plan** it", "Plan Day 1: run ls, 2**8 2**9 # **as is**"])
    expect(bubbles(page).locator("b")).to_have_text(["Plan", "Day 1"])
    assert page.get_by_role("textbox").evaluate("box => box.getBoundingClientRect().bottom + scrollY") <= 340


def test_a_late_answer_lands_with_its_own_persona(app, model, visit):
    app.put("/personas/tutor", prompt="You teach.")
    page, slow = visit(), Gate("At last.")
    model.answer(slow)
    say(page, "Take your time.")
    with slow:
        page.get_by_role("combobox").select_option("tutor")
        say(page, "Teach me.")
        expect(bubbles(page)).to_have_text(["Teach me.", "Noted."])
        page.get_by_role("combobox").select_option("default")
        expect(bubbles(page)).to_have_text(["Take your time."])

    expect(bubbles(page)).to_have_text(["Take your time.", "At last."])
    assert app.said(persona="tutor") == ["Teach me."]


def test_enter_sends_but_not_during_conversion_or_with_shift(app, visit):
    page = visit(locale="ja-JP")
    box, ime = page.get_by_role("textbox", name="メッセージ"), page.context.new_cdp_session(page)
    enter = {"type": "rawKeyDown", "key": "Enter", "code": "Enter"}
    box.focus()
    ime.send("Input.imeSetComposition", {"text": "せんだい", "selectionStart": 4, "selectionEnd": 4})
    ime.send("Input.dispatchKeyEvent", enter | {"windowsVirtualKeyCode": 13})
    ime.send("Input.insertText", {"text": "仙台"})
    ime.send("Input.dispatchKeyEvent", enter | {"windowsVirtualKeyCode": 229})  # Safari's order
    page.keyboard.press("Shift+Enter")
    page.keyboard.insert_text("に住む")
    page.keyboard.press("Enter")

    expect(bubbles(page)).to_have_count(2)
    assert app.said() == ["仙台\nに住む"]


def test_language_follows_the_browser_until_it_is_switched(visit):
    page = visit(locale="ja-JP")
    expect(page.locator("html")).to_have_attribute("lang", "ja")
    page.get_by_role("textbox").fill("書きかけ")
    press(page, "English")
    expect(page.get_by_role("textbox", name="Message")).to_have_value("書きかけ")
    page.reload()
    expect(page.get_by_role("link", name="Memory")).to_be_visible()


def test_the_keyboard_is_enough(app, visit):
    page = visit()

    def reach(name, key="Tab"):
        for _ in range(30):
            page.keyboard.press(key)
            if page.evaluate("document.activeElement.textContent") == name:
                expect(page.locator(":focus")).to_have_css("outline-style", "solid")
                return page.keyboard.press("Enter")
        pytest.fail(f"{key} never reaches {name}")

    expect(page.get_by_role("textbox")).to_be_focused()
    reach("Memory", "Shift+Tab")
    part(page, "Facts").wait_for()
    reach("Add")
    page.keyboard.type("Plays the cello")
    reach("Save")
    expect(page.get_by_role("button", name="Add")).to_be_focused()
    reach("Erase")
    expect(page.get_by_role("button", name="Cancel")).to_be_focused()
    page.keyboard.press("Escape")
    assert app.facts() == ["Plays the cello"]
    reach("Hide", "Shift+Tab")
    expect(row(part(page, "Facts"), "cello")).to_have_count(0)
    expect(part(page, "Facts").locator(":focus")).to_have_count(1)


def test_markup_stays_text_and_long_words_fit_a_phone(app, model, visit):
    markup = f'<img src=x onerror="alert(1)"><b>{"".join(map(str, range(99)))}</b>'
    model.default_answer = markup
    app.learn(markup)
    app.put("/personas/default", prompt=markup)
    page = visit(viewport={"width": 320, "height": 600})
    too_wide = "all => all.filter(node => node.getBoundingClientRect().right > innerWidth).length"

    for view in ("Chat", "Memory", "Settings"):
        expect(go(page, view).get_by_text(markup).first).to_be_visible()
        assert page.locator("img").count() == 0
        assert page.locator("body *").evaluate_all(too_wide) == 0

    gist = {"state": "synced", "url": "javascript:alert(1)", "error": None}
    page.route("**/memory?*", lambda route: route.fulfill(json={"gist": gist}))
    page.reload()
    expect(part(page, "Gist")).to_contain_text(gist["url"])
    assert part(page, "Gist").get_by_role("link").count() == 0


def test_memory_can_be_corrected_searched_hidden_and_restored(app, visit):
    app.learn("I live in Osaka.", fact("Lives in Osaka", "I live in Osaka."))
    app.ask("My PIN is 9071.")
    page = visit("Memory")

    press(part(page, "Summary"), "Edit")
    submit(page, {"One point": "- user: likes tea"})
    press(row(part(page, "Facts"), "Osaka"), "Correct")
    page.get_by_role("checkbox").check()
    page.get_by_role("dialog").get_by_role("textbox").fill("x" * 1001)
    press(page, "Save")
    expect(page.get_by_role("dialog").get_by_role("alert")).to_contain_text("1,000 bytes")
    submit(page, {"Fact": "Lives in Sendai"})
    memory = app.get("/memory")
    assert memory["summary"] == "- user: likes tea"
    assert [(each["text"], each["standing"]) for each in memory["facts"]] == [("Lives in Sendai", True)]
    expect(part(page, "Ended facts")).to_contain_text("Lives in Osaka")

    page.get_by_label("Words to find").fill("PIN")
    press(page, "Search")
    press(row(page, "9071"), "Hide")
    expect(part(page, "Hidden")).to_contain_text("9071")
    assert "My PIN is 9071." not in app.said()
    page.get_by_text("Hidden", exact=True).click()
    press(row(page, "9071"), "Restore")
    expect(part(page, "Search conversations")).to_contain_text("9071")
    press(page, "Hide all")
    expect(part(page, "Hidden")).to_contain_text("9071")
    press(page, "Restore all")
    expect(part(page, "Search conversations")).to_contain_text("9071")


def test_erase_previews_and_then_says_what_is_left(app, github, visit):
    app.learn("My PIN is 9071.")
    app.ask("I like tea.")
    old = app.link()["url"]
    page = visit("Memory")

    press(row(part(page, "Facts"), "9071"), "Erase")
    expect(page.get_by_role("dialog")).to_contain_text("Messages: 2 · Facts: 1")
    assert app.facts() == ["My PIN is 9071."]
    press(page, "Erase for good")

    outcome, new = page.get_by_role("dialog", name="Erased"), re.compile(f"^(?!{old})https://gist")
    expect(outcome).to_contain_text("It has been destroyed.")
    expect(outcome).to_contain_text("Whatever the model provider keeps")
    expect(outcome.get_by_role("link")).to_have_attribute("href", new)
    assert "9071" not in page.content()
    assert app.said() == ["I like tea."]

    press(outcome, "Close")
    github.before = lambda request: Response(503)
    press(page, "Erase this memory")
    press(page, "Erase for good")
    expect(outcome).to_contain_text("still being destroyed")
    assert app.history() == []


def test_thousands_of_facts_stay_a_short_list(app, visit):
    facts = [{"id": f"f{n}", "text": f"Owns book {n}.", "at": "2025-01-01T00:00:00Z"} for n in range(5000)]
    memory, page = app.get("/memory") | {"facts": facts}, visit()
    page.route("**/memory?*", lambda route: route.fulfill(json=memory))
    rows = part(go(page, "Memory"), "Facts").get_by_role("listitem")

    expect(rows).to_have_count(20)
    press(page, "Show more")
    expect(rows).to_have_count(120)
    page.get_by_label("Filter facts").fill("ＢＯＯＫ 7.")
    expect(rows.locator(".said")).to_have_text(["Owns book 7."])


def test_the_csv_holds_every_page_after_one_byte_order_mark(app, visit):
    said = [f"{n} 思い出" for n in range(5)]
    for text in said:
        app.ask(text)
    page = visit("Memory")
    page.route("**/history?*", lambda route: route.continue_(url=f"{route.request.url}&limit=4"))

    with page.expect_download() as download:
        press(page, "Download CSV")

    text = download.value.path().read_bytes().decode()
    assert text.startswith("\ufefftime,")
    assert [line["text"] for line in csv.DictReader(io.StringIO(text))][::2] == said


def test_personas_are_made_edited_and_deleted(app, visit):
    app.put("/personas/tutor", prompt="You teach.", top_p=0.5, temperature=0, model="gpt-4o-mini")
    page = visit("Settings")

    press(row(page, "tutor"), "Edit")
    submit(page, {"Character": "You teach kindly.", "Model": ""})
    press(page, "Add")
    page.get_by_label("Name").fill("Tutor")
    page.get_by_label("Character").fill("You purr.")
    press(page, "Save")
    expect(page.get_by_text("That name is taken.")).to_be_visible()
    submit(page, {"Name": "ねこ"})
    assert app.get("/personas")["personas"][1:] == [
        {"name": "tutor", "prompt": "You teach kindly.", "top_p": 0.5, "temperature": 0},
        {"name": "ねこ", "prompt": "You purr."},
    ]

    page.get_by_role("combobox").select_option("ねこ")
    press(row(page, "ねこ"), "Delete")
    press(page, "Erase for good")
    expect(page.get_by_role("option")).to_have_text(["default", "tutor"])


def test_a_gist_is_linked_synced_and_unlinked(app, github, visit):
    source = github.add({"chatgpt-assistant.txt": "- user: likes tea"})
    page = visit("Settings")
    gist = part(page, "Gist")
    expect(gist).to_contain_text("Anyone with its URL can read it")

    page.get_by_label("GitHub token").fill(TOKEN)
    page.get_by_label("copy from").fill(source.id)
    press(gist, "Link")
    expect(gist.get_by_role("status")).to_have_text("Synced")
    assert "likes tea" in app.summary()

    github.tokens.clear()
    press(gist, "Sync now")
    expect(gist.get_by_role("alert").first).to_contain_text("token")
    expect(page.get_by_label("GitHub token")).to_be_empty()
    press(gist, "Unlink")
    submit(page, {}, "Unlink")
    expect(gist.get_by_role("status")).to_have_text("Not linked")


def test_usage_is_a_chart_and_a_table_by_the_accounts_days(app, visit):
    app.set_clock("2027-03-10T20:00:00+00:00")
    first = app.ask("Hello", timezone="Asia/Tokyo")["usage"]
    app.wait(days=2)
    last = app.ask("Hello again, at much greater length. " * 20)["usage"]
    page = visit(timezone_id="America/Los_Angeles")
    page.clock.set_fixed_time("2027-03-12T20:00:00Z")

    cells = go(page, "Usage").get_by_role("row").filter(has_text="Mar 13").get_by_role("cell")
    expect(cells).to_have_text([f"{last['input_tokens']:,}", str(last["output_tokens"]), "1"])
    low, high = (bar.bounding_box()["height"] for bar in page.locator("svg rect.input").all())
    assert low / high == pytest.approx(first["input_tokens"] / last["input_tokens"], rel=0.02)
