"""How the page is served and installed, and what it lets other sites do."""

import re
from importlib.resources import files
from pathlib import Path

import requests
from playwright.sync_api import expect

from omoide.base import errors
from tests.page.steps import card, dialog, go, press, said, say, submit
from tests.standins.github import TOKEN
from tests.standins.server import Response, StandIn

PAGE = Path(str(files("omoide_functions") / "page"))


def test_only_the_pages_own_files_are_served_under_a_strict_policy(app):
    headers = requests.get(f"{app.url}/app").headers
    policy = headers["Content-Security-Policy"]
    rules = ("default-src 'none'", "script-src 'self';", "ancestors 'none'", "trusted-types worker")
    assert all(rule in policy for rule in rules) and "unsafe" not in policy
    assert headers["Referrer-Policy"] == "no-referrer"
    for name in ("missing.js", "frame.js", "..%2Faccount.py", "%00"):
        assert requests.get(f"{app.url}/app/{name}").status_code == 404


def test_it_can_be_installed_and_loads_in_three_requests_that_are_then_cached(app, browse):
    served, respond = [], app.laptop.respond
    app.laptop.respond = lambda event, *more: served.append(event["path"]) or respond(event, *more)

    def open_and_install(page):
        expect(page.get_by_text("Sign in with a link")).to_be_visible()
        browser = page.context.new_cdp_session(page)
        assert browser.send("Page.getAppManifest")["manifest"]["startUrl"] == f"{app.url}/app"
        return {
            error["errorId"] for error in browser.send("Page.getInstallabilityErrors")["installabilityErrors"]
        }

    page = browse(f"{app.url}/app")
    assert open_and_install(page) <= {"in-incognito"}
    tab = page.context.new_page()
    tab.goto(f"{app.url}/app")
    open_and_install(tab)

    assert [path for path in served if "/app" in path] == [
        "/v1/app",
        "/v1/app/main.js",
        "/v1/app/manifest.json",
    ]


def test_english_and_japanese_have_the_same_texts():
    code = "".join(path.read_text("utf-8") for path in PAGE.rglob("*.js"))
    japanese = dict(re.findall(r'^  "(.+?)":\s+"(.+)",$', code, re.MULTILINE))
    used = set(re.findall(r'\bt\(\s*"(.+?)"[,)]', code))
    from_the_server = "".join(path.read_text("utf-8") for path in Path(str(files("omoide"))).rglob("*.py"))

    assert used and not used - japanese.keys()
    assert not [text for text in japanese.keys() - used if f'"{text}"' not in from_the_server]
    assert all({*re.findall(r"\{\d\}", en)} == {*re.findall(r"\{\d\}", ja)} for en, ja in japanese.items())


def test_every_kind_of_failure_has_words_of_the_pages_own():
    worded = set(re.findall(r"^  (\w+):", (PAGE / "words/errors.js").read_text("utf-8"), re.MULTILINE))
    codes = {kind.code for kind in vars(errors).values() if hasattr(kind, "code")}
    assert codes - worded == {"internal_error", "wrong_method"}  # which only a bug can bring


def test_the_page_works_under_any_prefix_and_keeps_secrets_out_of_urls(app, browse):
    class Gateway(StandIn):
        prefix = "/restapis/abc/v1/_user_request_"

        def handle(self, request):
            url = app.url + request.path.removeprefix(self.prefix)
            options = {"params": request.query, "data": request.body, "headers": dict(request.headers)}
            reply = requests.request(request.method, url, **options)
            headers = {name: value for name, value in reply.headers.items() if name != "Transfer-Encoding"}
            return Response(reply.status_code, reply.content, headers)

    with Gateway() as gateway:
        page, urls = browse(f"{gateway.url}/app"), []
        expect(page.get_by_text("omoide signin")).to_be_visible()
        page.on("request", lambda request: urls.append(request.url))
        code = app.post("/signin")["code"]
        go(page, code)  # as when the link is pasted into this tab
        say(page, "Hello")
        expect(said(page)).to_have_text(["Hello", "Noted."])
        go(page, "settings/devices").get_by_text("Use it from other apps").click()
        expect(page.get_by_text(f"{gateway.url}/mcp")).to_be_visible()
        press(card(go(page, "settings/data"), "Gist"), "Link a gist")
        dialog(page).get_by_label("GitHub token").fill(TOKEN)
        submit(page, label="Link a gist")
        expect(page.get_by_text("Synced")).to_be_visible()

    assert f"{gateway.url}/ask/stream" in urls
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
        assert page.frames[1].title() != "omoide" and not page.frames[1].locator("#app").count()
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


def test_the_page_wakes_the_memory_that_it_turns_to(app, visit):
    app.put("/personas/tutor", prompt="You teach.")
    page = visit()
    with page.expect_response("**/wake") as opened:
        page.reload()
    with page.expect_response("**/wake") as chosen:
        page.get_by_label("Persona").select_option("tutor")

    woken = [(each.value.ok, each.value.request.post_data_json["persona"]) for each in (opened, chosen)]
    assert woken == [(True, "default"), (True, "tutor")]
