"""OAuth for MCP, as a connector and the approval page use it."""

import re
from base64 import urlsafe_b64encode
from hashlib import sha256
from urllib.parse import parse_qsl, unquote, urlsplit

import pytest
import requests

from omoide_clients.local import FUNCTIONS
from tests.harness import Client

CLAUDE = "https://claude.ai/oauth/mcp-oauth-client-metadata"
CALLBACK = "https://claude.ai/api/mcp/auth_callback"
VERIFIER = "v" * 50
CHALLENGE = urlsafe_b64encode(sha256(VERIFIER.encode()).digest()).decode().rstrip("=")


class Connector:
    """An app's side of the flow. The person's part is done through the routes that the page calls."""

    def __init__(self, app):
        self.app, self.origin = app, app.url.removesuffix("/v1")
        self.client_id, self.redirect = CLAUDE, CALLBACK

    def register(self, *redirects, name="Notes app"):
        reply = requests.post(
            f"{self.origin}/register", json={"client_name": name, "redirect_uris": redirects}
        )
        if reply.ok:
            self.client_id, self.redirect = reply.json()["client_id"], redirects[0]
        return reply

    def authorize(self, **changes):
        asked = {
            "response_type": "code",
            "client_id": self.client_id,
            "redirect_uri": self.redirect,
            "state": "a b&c=é",
            "code_challenge": CHALLENGE,
            "code_challenge_method": "S256",
            "resource": f"{self.origin}/mcp",
        }
        return requests.get(f"{self.origin}/authorize", asked | changes, allow_redirects=False)

    def request(self, **changes):
        return unquote(self.authorize(**changes).headers["Location"].partition("/v1/app#connect/")[2])

    def answer(self, person=None, **choice):
        choice = {"request": self.request(), "allow": True, "persona": "work"} | choice
        location = (person or self.app).post("/approval", **choice)["location"]
        assert location.startswith(f"{self.redirect}?")
        return dict(parse_qsl(urlsplit(location).query))

    def _token(self, form):
        return requests.post(f"{self.origin}/token", {"client_id": self.client_id} | form)

    def redeem(self, code, **changes):
        form = {"code": code, "code_verifier": VERIFIER, "redirect_uri": self.redirect}
        return self._token({"grant_type": "authorization_code"} | form | changes)

    def refresh(self, tokens, **changes):
        return self._token(
            {"grant_type": "refresh_token", "refresh_token": tokens["refresh_token"]} | changes
        )

    def connect(self, person=None, **choice):
        return self.redeem(self.answer(person, **choice)["code"]).json()

    def call(self, tokens, tool="recall", **arguments):
        call = {
            "jsonrpc": "2.0",
            "id": 1,
            "method": "tools/call",
            "params": {"name": tool, "arguments": arguments},
        }
        return Client(self.origin, tokens["access_token"]).call("POST", "/mcp", call)

    def is_shut_out(self, tokens):
        return self.call(tokens).status_code == 401 and refusal(self.refresh(tokens)) == "invalid_grant"


def refusal(reply):
    return reply.json()["error"] if reply.status_code == 400 else reply.status_code


@pytest.fixture
def connector(app):
    app.restart(OMOIDE_PUBLIC_URL=app.url.removesuffix("/v1"))
    app.put("/personas/work")
    return Connector(app)


def grants(app):
    return [key for key in app.get("/keys")["keys"] if key["persona"]]


def test_an_app_finds_the_server_from_the_one_address(connector):
    refused = requests.post(f"{connector.origin}/mcp", json={})
    [named] = re.findall('resource_metadata="(.*?)"', refused.headers["WWW-Authenticate"])
    resource = requests.get(named).json()
    server = requests.get(f"{connector.origin}/.well-known/oauth-authorization-server").json()

    assert (refused.status_code, resource["resource"]) == (401, f"{connector.origin}/mcp")
    assert requests.get(named.removesuffix("/mcp")).json() == resource
    assert resource["authorization_servers"] == [server["issuer"]] == [connector.origin]
    # Cursor would drop its key if this address offered OAuth.
    assert requests.post(f"{connector.origin}/v1/mcp", json={}).headers["WWW-Authenticate"] == "Bearer"


def test_without_a_public_address_there_is_no_oauth(app):
    assert Connector(app).authorize().status_code == 404
    assert app.call("POST", "/approval", {"request": "a=b"}).status_code == 404


def test_a_grant_reaches_one_persona_and_is_listed_as_a_key(app, connector):
    app.post("/facts", text="The release is on Friday.", persona="work")
    app.post("/facts", text="Hana's party is on Friday.")

    back = connector.answer()
    assert (back["state"], back["iss"], grants(app)) == ("a b&c=é", connector.origin, [])
    tokens = connector.redeem(back["code"]).json()

    found = connector.call(tokens, query="Friday").text
    assert ("release" in found, "Hana" in found) == (True, False)
    assert "Hana" not in connector.call(tokens, query="Friday", persona="default").text
    [key] = grants(app)
    assert (key["label"], key["persona"], key["secrets"], bool(key["last_used"])) == (
        "Claude",
        "work",
        False,
        True,
    )
    stored = app.stored_bytes()
    assert [
        s
        for s in (back["code"], tokens["access_token"], tokens["refresh_token"])
        if s[-40:].encode() in stored
    ] == []


def test_a_token_opens_mcp_and_nothing_else(app, connector):
    tokens = connector.connect()
    routes = [route for function in FUNCTIONS for route in function.routes if route.access != "open"]

    def opened_by(token):
        holder = Client(app.url, token)
        calls = {(route.method, re.sub(r"\{\w+\}", "x", route.path)) for route in routes}
        return [path for method, path in calls if holder.call(method, path, {}).status_code != 401]

    assert opened_by(tokens["access_token"]) == ["/mcp"]
    assert connector.call({"access_token": tokens["refresh_token"]}).status_code == 401
    assert refusal(connector.refresh({"refresh_token": tokens["access_token"]})) == "invalid_grant"


def test_only_a_full_key_approves_and_only_for_one_persona(app, connector):
    asked = {"request": connector.request(), "allow": True}
    siri = Client(app.url, app.post("/keys", scope="chat")["key"])

    assert siri.call("POST", "/approval", asked | {"persona": "work"}).status_code == 403
    assert app.call("POST", "/approval", asked).json()["error"]["field"] == "persona"
    assert app.call("POST", "/approval", asked | {"persona": "work", "scope": "full"}).status_code == 400
    assert connector.answer(allow=False) == {
        "error": "access_denied",
        "state": "a b&c=é",
        "iss": connector.origin,
    }


@pytest.mark.parametrize(
    "changes",
    [
        {"redirect_uri": "https://claude.ai.other.example/api/mcp/auth_callback"},
        {"redirect_uri": f"{CALLBACK}/../other"},
        {"client_id": "https://other.example/client.json"},
        {
            "client_id": "app_" + urlsafe_b64encode(b'["x","javascript:alert(1)"]').decode(),
            "redirect_uri": None,
        },
        {"client_id": "app_é"},
        {"code_challenge": None},
        {"code_challenge_method": "plain"},
        {"code_challenge_method": None},
        {"resource": "https://other.example/mcp"},
        {"response_type": "token"},
        {"state": "x" * 20_000},
    ],
    ids=lambda changes: str(changes)[:60],
)
def test_a_bad_request_sends_the_browser_nowhere(connector, changes):
    reply = connector.authorize(**changes)

    assert (reply.status_code, "Location" in reply.headers) == (400, False)


def test_a_code_needs_its_verifier_redirect_client_and_resource_and_must_be_fresh(app, connector):
    code, late = connector.answer()["code"], connector.answer()["code"]

    assert refusal(connector.redeem(code, code_verifier="w" * 50)) == "invalid_grant"
    assert refusal(connector.redeem(code, code_verifier=None)) == "invalid_request"
    assert refusal(connector.redeem(code, redirect_uri=f"{CALLBACK}2")) == "invalid_grant"
    assert (
        refusal(connector.redeem(code, client_id="https://chatgpt.com/oauth/client.json")) == "invalid_grant"
    )
    assert refusal(connector.redeem(code, resource="https://other.example/mcp")) == "invalid_target"
    assert refusal(connector.redeem(app.post("/signin")["code"])) == "invalid_grant"
    assert (
        requests.post(f"{app.url}/session", json={"code": code}, headers={"X-Omoide": "1"}).status_code == 401
    )
    assert grants(app) == []

    assert connector.redeem(code).ok
    app.wait(minutes=11)
    assert refusal(connector.redeem(late)) == "invalid_grant"


def test_a_code_that_is_used_again_takes_back_what_it_gave(app, connector):
    code = connector.answer()["code"]
    tokens = connector.redeem(code).json()

    assert refusal(connector.redeem(code, code_verifier="w" * 50)) == "invalid_grant"
    assert connector.call(tokens).ok  # someone who only saw the address cannot disconnect the app
    assert refusal(connector.redeem(code)) == "invalid_grant"
    assert connector.is_shut_out(tokens)


def test_a_code_that_is_sent_many_times_at_once_works_once(connector, meanwhile):
    code = connector.answer()["code"]

    replies = [meanwhile(connector.redeem, code) for _ in range(8)]

    assert sum(reply.result().ok for reply in replies) <= 1
    assert len(grants(connector.app)) <= 1


def test_parallel_refreshes_all_work_and_the_old_token_stops_soon(app, connector, meanwhile):
    first = connector.connect()
    app.wait(minutes=61)
    assert connector.call(first).status_code == 401

    siblings = [each.result().json() for each in [meanwhile(connector.refresh, first) for _ in range(8)]]
    app.wait(minutes=2)
    siblings.append(connector.refresh(first).json())

    assert all(connector.call(tokens).ok for tokens in siblings)
    app.wait(minutes=4)
    assert refusal(connector.refresh(first)) == "invalid_grant"
    app.wait(days=90)
    assert all(connector.call(connector.refresh(tokens).json()).ok for tokens in siblings)
    assert len(grants(app)) == 1


def test_a_refresh_token_is_for_its_client_and_resource(connector):
    tokens = connector.connect()

    assert (
        refusal(connector.refresh(tokens, client_id="https://chatgpt.com/oauth/client.json"))
        == "invalid_grant"
    )
    assert refusal(connector.refresh(tokens, resource="https://other.example/mcp")) == "invalid_target"


@pytest.mark.parametrize("end", ["revoked", "persona erased", "user erased"])
def test_a_grant_ends_with_its_key_its_persona_or_its_user(app, connector, end):
    aki = app.user("aki")
    aki.put("/personas/work")
    tokens, unspent = connector.connect(aki), connector.answer(aki)["code"]
    assert connector.call(tokens).ok

    if end == "revoked":
        aki.delete(f"/keys/{grants(aki)[0]['id']}")
    else:
        aki.delete("/personas/work" if end == "persona erased" else "/users/aki", confirm=True)
        app.user("aki").put("/personas/work")
        assert refusal(connector.redeem(unspent)) == "invalid_grant"

    assert connector.is_shut_out(tokens)


def test_a_flood_of_registrations_stores_nothing_and_pushes_no_app_out(app, connector):
    connector.register("https://notes.example/back")
    before = app.stored_bytes()

    assert all(Connector(app).register(f"https://flood{n}.example/").status_code == 201 for n in range(150))

    assert app.stored_bytes() == before
    assert connector.call(connector.connect()).ok


@pytest.mark.parametrize(
    "address",
    [
        "javascript:alert(1)",
        "data:text/html,x",
        "http://other.example/back",
        "http://localhost.other.example/",
        "https://claude.ai@other.example/",
        "https://other.example\\@claude.ai/",
        "https://clаude.ai/",
        "https://notes.example/#x",
    ],
)
def test_an_address_that_could_run_a_script_or_mislead_is_not_registered(connector, address):
    assert refusal(connector.register(address)) == "invalid_redirect_uri"


def test_an_app_that_borrows_a_name_is_shown_and_listed_with_its_place(app, connector):
    assert app.get("/approval", request=connector.request())["verified"]
    connector.register("https://other.example/back", CALLBACK, name="Claude\u202e")

    shown = app.get("/approval", request=connector.request())
    connector.connect()

    assert shown == {"app": "Claude", "returns_to": "other.example", "verified": False}
    assert grants(app)[0]["label"] == "Claude (other.example)"


@pytest.mark.parametrize(
    ("registered", "used"),
    [
        ("http://127.0.0.1:1/back", "http://127.0.0.1:50123/back"),
        ("cursor://anysphere.cursor-mcp/oauth/callback",) * 2,
    ],
)
def test_a_program_on_the_persons_device_may_connect(connector, registered, used):
    connector.register(registered)
    connector.redirect = used

    assert connector.call(connector.connect()).ok
