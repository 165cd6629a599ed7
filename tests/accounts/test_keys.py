"""What a key of each scope may do, its last use, and whose browser a request comes from."""

import re
from urllib.parse import quote

import pytest
import requests

from omoide_clients.local import FUNCTIONS
from tests.harness import Client

MANAGING = [
    route
    for function in FUNCTIONS
    for route in function.routes
    if route.path.startswith(("/keys", "/users", "/signin", "/forget", "/export", "/import", "/uploads"))
    or route.path.startswith(("/restore", "/gist", "/sync", "/personas/"))
    or route.method == "DELETE"
]


@pytest.fixture
def siri(app):
    return Client(app.url, app.post("/keys", label="siri", scope="chat")["key"])


def listed(app, label):
    return next(key for key in app.get("/keys")["keys"] if key["label"] == label)


def test_chat_key_asks_and_reads_conversations(siri):
    siri.ask("My locker is 42.")
    siri.post("/chat/completions", model="default", messages=[{"role": "user", "content": "Hello"}])

    assert siri.said() == ["My locker is 42.", "Hello"]
    assert siri.get("/search", q="locker")["results"]
    assert siri.post("/mcp", jsonrpc="2.0", id=1, method="tools/list")["result"]["tools"]
    assert siri.get("/account")["scope"] == "chat"


def test_chat_key_cannot_erase_export_or_manage_though_it_is_the_operators(app, siri):
    app.ask("My locker is 42.")
    calls = [(route.method, re.sub(r"\{\w+\}", "demo", route.path)) for route in MANAGING]

    for method, path in [*calls, ("GET", "/history?format=csv"), ("GET", "/usage?all=true")]:
        reply = siri.call(method, path, {"confirm": True, "text": "locker"})
        assert (reply.status_code, reply.json()["error"].get("reason")) == (403, "key_scope"), path

    assert app.said() == ["My locker is 42."]


def test_unknown_scope_makes_no_key_and_no_user(app):
    assert app.call("POST", "/keys", {"scope": "chats", "user": "mika"}).json()["error"]["field"] == "scope"
    assert app.get("/users")["users"] == ["demo"]


def test_keys_are_listed_with_scope_and_last_use(app, siri):
    app.set_clock("2026-05-01T08:00:00+00:00")
    assert (listed(app, "siri")["scope"], listed(app, "siri")["last_used"]) == ("chat", None)

    siri.ask("Hello")
    assert listed(app, "siri")["last_used"].startswith("2026-05-01T08:00")
    app.wait(days=1)
    siri.get("/models")

    assert listed(app, "siri")["last_used"].startswith("2026-05-02T08:00")
    assert (listed(app, "")["current"], listed(app, "siri")["current"]) == (True, False)


def test_request_meant_for_another_user_is_refused_and_costs_nothing(start_app):
    app = start_app(OMOIDE_DAILY_LIMIT="1")
    mika = app.user("みか")

    refused = mika.call("POST", "/ask", {"text": "Mine"}, headers={"X-Omoide-User": "demo"})

    assert (refused.status_code, refused.json()["error"]["code"]) == (409, "wrong_user")
    assert mika.said() == []
    assert mika.call("POST", "/ask", {"text": "Mine"}, headers={"X-Omoide-User": quote("みか")}).ok


def test_first_call_from_a_new_time_zone_counts_under_its_day(app):
    app.set_clock("2026-05-01T20:00:00+00:00")

    app.ask("Good morning", timezone="Asia/Tokyo")

    assert [row["day"] for row in app.get("/usage")["usage"]] == ["2026-05-02"]


def test_another_site_may_send_a_key_but_not_the_cookie(app):
    def preflight(headers):
        asking = {"Origin": "https://chat.example", "Access-Control-Request-Headers": headers}
        return requests.options(f"{app.url}/chat/completions", headers=asking).headers

    allowed = preflight("Authorization,X-Stainless-OS")
    assert allowed["Access-Control-Allow-Origin"] == "*"
    assert {"authorization", "x-stainless-os"} <= {*allowed["Access-Control-Allow-Headers"].split(", ")}
    assert "Access-Control-Allow-Credentials" not in allowed
    assert "Access-Control-Allow-Origin" not in preflight("authorization, X-Omoide")

    assert Client(app.url, "wrong").call("GET", "/models").headers["Access-Control-Allow-Origin"] == "*"
    by_cookie = requests.get(f"{app.url}/models", headers={"X-Omoide": "1"}, cookies={"omoide": app.key})
    assert by_cookie.ok
    assert "Access-Control-Allow-Origin" not in by_cookie.headers


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Origin": "http://localhost:6274"}, 200),
        ({"Origin": "https://api.example", "Host": "api.example"}, 200),
        ({"Origin": "https://other.example"}, 403),
        ({"Origin": "http://other.example", "Host": "other.example"}, 403),
        ({"Origin": "http://localhost.other.example"}, 403),
        ({"Origin": "null"}, 403),
    ],
)
def test_mcp_takes_only_its_own_or_a_local_origin(app, headers, status):
    ping = {"jsonrpc": "2.0", "id": 1, "method": "ping"}
    assert app.call("POST", "/mcp", ping, headers=headers).status_code == status


def test_mcp_has_no_session_to_delete(app):
    assert app.call("DELETE", "/mcp").status_code == 405


def test_a_chat_key_replaces_only_what_it_asked_itself(app, siri):
    theirs = app.ask("From the laptop.", conversation="one")["question_id"]
    own = siri.ask("From the phone.", conversation="one")["question_id"]

    assert siri.call("POST", "/ask", {"text": "Instead.", "replaces": theirs}).status_code == 403
    siri.ask("From the phone, again.", replaces=own)

    assert app.said() == ["From the laptop.", "From the phone, again."]
