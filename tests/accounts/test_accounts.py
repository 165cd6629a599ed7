"""Keys, users, personas, the daily limit, usage and the audit file."""

import csv
import io
import re
import stat

import pytest
import requests

from omoide_clients.local import FUNCTIONS
from tests.harness import Client
from tests.standins.model import Failure
from tests.standins.server import Response

ROUTES = [route for function in FUNCTIONS for route in function.routes]


def test_nothing_but_the_sign_in_page_is_reachable_without_a_key(app):
    near_miss = app.key[:-1] + ("1" if app.key.endswith("0") else "0")
    for route in ROUTES:
        if route.access == "open":
            assert route.path.startswith(("/app", "/session"))
            continue
        for key in ("", "wrong", near_miss):
            reply = Client(app.url, key).call(route.method, re.sub(r"\{\w+\}", "demo", route.path), {})
            assert (reply.status_code, reply.json()["error"]["code"]) == (401, "unauthorized"), route.path


def test_keys_are_stored_hashed_and_revoked_at_once(app):
    made = app.post("/keys", label="phone")
    phone = Client(app.url, made["key"])
    phone.ask("Hello")
    assert made["key"][-48:].encode() not in app.stored_bytes()
    assert "phone" in [key["label"] for key in app.get("/keys")["keys"]]

    app.delete(f"/keys/{made['id']}")

    assert phone.call("POST", "/ask", {"text": "Still there?"}).status_code == 401
    assert app.said() == ["Hello"]


def test_only_the_operator_acts_for_others(app):
    guest = app.user("guest")
    guest.ask("Hello")

    for method, path in [("POST", "/keys"), ("GET", "/keys"), ("POST", "/signin"), ("DELETE", "/users/demo")]:
        assert guest.call(method, path, {"user": "demo", "confirm": True}).status_code == 403
    assert guest.call("GET", "/usage?all=true").status_code == 403
    assert app.get("/usage")["usage"] == []
    assert [row["user"] for row in app.get("/usage", all=True)["usage"]] == ["guest"]


def test_users_and_personas_never_see_each_others_memory(app):
    demo1 = app.user("demo1")
    app.put("/personas/1", prompt="Another character.")
    app.learn("My team is the Otters.")
    demo1.ask("My team is the Herons.")

    assert "Otters" not in app.prompt_for("What is my team?", persona="1")
    demo1.ask("What is my team?")
    assert "Otters" not in app.model.prompt

    app.delete("/users/demo", confirm=True)

    assert demo1.said() == ["My team is the Herons.", "What is my team?"]
    assert b"Otters" not in app.stored_bytes()


def test_daily_limit_holds_under_a_burst_and_counts_background_calls(start_app, model, meanwhile):
    app = start_app(OMOIDE_DAILY_LIMIT="6")
    app.set_clock("2026-05-01T08:00:00+00:00")
    app.ask("Hello", request_id="r1")
    app.sweep()

    replies = [meanwhile(app.call, "POST", "/ask", {"text": f"Burst {n}"}) for n in range(12)]

    assert sorted(reply.result().status_code for reply in replies) == [200] * 4 + [429] * 8
    app.sweep()
    assert (len(model.requests), len(app.said())) == (6, 5)
    assert app.ask("Hello", request_id="r1")["answer"] == "Noted."
    assert app.user("other").ask("My count is my own.")["answer"]
    app.wait(days=1)
    assert app.ask("A new day.")["answer"]


@pytest.mark.parametrize(
    ("name", "body", "cause"),
    [
        ("a:b", {"prompt": "Hi"}, "name"),
        ("tutor", {"prompt": 7}, '"prompt"'),
        ("tutor", {"prompt": "Hi", "temperature": 3}, '"temperature"'),
        ("tutor", {"prompt": "Hi", "top_p": "nan"}, '"top_p"'),
        ("tutor", {"prompt": "Hi", "max_tokens": 1.5}, '"max_tokens"'),
    ],
)
def test_bad_persona_is_refused(app, name, body, cause):
    reply = app.call("PUT", f"/personas/{name}", body)

    assert (reply.status_code, cause in reply.json()["error"]["message"]) == (400, True)
    assert [persona["name"] for persona in app.get("/personas")["personas"]] == ["default"]


def test_usage_is_by_day_persona_and_purpose(app):
    app.set_clock("2026-05-01T08:00:00+00:00")
    app.put("/personas/先生", prompt="あなたは先生です。")
    used = app.ask("こんにちは", persona="先生")["usage"]
    app.wait(days=1)
    app.sweep()

    ask, summarizing = app.get("/usage")["usage"]

    assert (ask["day"], ask["persona"], ask["input_tokens"]) == ("2026-05-01", "先生", used["input_tokens"])
    assert (summarizing["day"], summarizing["purpose"]) == ("2026-05-02", "fold")
    assert app.get("/usage", days=1)["usage"] == [summarizing]


def test_history_pages_in_both_directions(app):
    for n in range(4):
        app.ask(f"Message {n}")

    assert app.history(limit=3) == app.history() == app.history(limit=3, order="newest")[::-1]
    assert app.call("GET", "/history?after=nonsense").status_code == 400


def test_csv_opens_in_excel_with_japanese_and_no_live_formula(app):
    texts = ['猫の名前は"きなこ",\nです', "=HYPERLINK(1)", " +1", "-2", "@SUM(A1)", "＝1+1", "\t=3"]
    for text in texts:
        app.ask(text)

    reply = app.call("GET", "/history?format=csv")

    assert reply.content.startswith(b"\xef\xbb\xbf")
    rows = list(csv.DictReader(io.StringIO(reply.content.decode("utf-8-sig"), newline="")))
    assert [row["text"] for row in rows[::2]] == [texts[0], *(f"'{text}" for text in texts[1:])]
    assert (rows[1]["user"], rows[1]["persona"], rows[1]["model"]) == ("demo", "default", "gpt-6-luna")
    assert int(rows[1]["output_tokens"]) > 0


def test_local_files_are_readable_by_their_owner_alone(app):
    app.link()
    app.learn("My locker is 42.")
    app.post("/forget", text="locker", confirm=True)

    paths = [app.home, *app.home.rglob("*")]
    assert {path.parent.name for path in paths} >= {"snapshots", "tokens"}
    assert [path.name for path in paths if stat.S_IMODE(path.stat().st_mode) & 0o077] == []


def test_doctor_names_what_is_wrong_and_the_remedy(start_app, github):
    app = start_app(OMOIDE_MODEL="gpt-4o-mini")
    app.set_clock("2026-06-01T00:00:00+00:00")
    app.link()
    assert all(check["ok"] for check in app.post("/doctor")["checks"])

    app.ask("Hello")
    github.tokens.clear()
    app.sync()
    app.set_clock("2026-12-30T00:00:00+00:00")

    failed = {check["name"]: check["message"] for check in app.post("/doctor")["checks"] if not check["ok"]}
    assert "2027-01-14" in failed["model"]
    assert "omoide summarize" in failed["work"]
    assert "omoide gist link" in failed["gist"]


def test_doctor_checks_a_personas_own_model_and_needs_no_list_of_models(app, model):
    handle = model.handle
    model.handle = lambda request: Response(403) if request.path.endswith("/models") else handle(request)
    assert all(check["ok"] for check in app.post("/doctor")["checks"])

    app.put("/personas/old", prompt="You are old.", model="gpt-4")
    model.answer("Ready.", Failure(404, "model_not_found"))

    assert "omoide personas set old --model" in app.post("/doctor")["checks"][0]["message"]


def test_csv_splits_a_text_that_would_spill_out_of_its_cell(app):
    text = "a" * 32_000 + "=1+1"
    app.ask(text)

    rows = csv.DictReader(io.StringIO(app.call("GET", "/history?format=csv").content.decode("utf-8-sig")))

    assert [row["text"] for row in rows] == [text[:32_000], "'=1+1", "Noted."]


def test_signing_a_browser_in_again_revokes_its_old_key(app):
    browser = requests.Session()
    for _ in range(2):
        code = app.post("/signin")["code"]
        assert browser.post(f"{app.url}/session", json={"code": code}, headers={"X-Omoide": "1"}).ok

    assert len([key for key in app.get("/keys")["keys"] if key["label"].startswith("browser")]) == 1
