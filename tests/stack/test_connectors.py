"""OAuth through the deployed door, with the official MCP client and Chromium."""

import json
import socket
from urllib.parse import urlsplit

import pytest
import requests

from omoide_clients.deployment_checks import check_discovery
from omoide_clients.server import door_event, gateway_event
from tests.browser import browse, chromium, sign_in_link  # noqa: F401
from tests.mcp_client import OAuthMcpClient


@pytest.fixture
def door(stack, monkeypatch):
    """Its address, under .localhost. Every name resolves to loopback, so nothing leaves the machine."""
    resolve = socket.getaddrinfo
    monkeypatch.setattr(socket, "getaddrinfo", lambda _, *rest, **more: resolve("127.0.0.1", *rest, **more))
    monkeypatch.setenv("SSL_CERT_FILE", stack.cloud.certificate)
    return stack.outputs["ConnectorUrl"]


def authorize(stack, url):
    """Return where /authorize leads. ministack leaves a stage's variables out of the event, so add them."""
    parts = urlsplit(url)
    stage = stack.cloud.client("apigatewayv2").get_stage(
        ApiId=parts.netloc.split(".")[0], StageName="$default"
    )
    event = door_event(gateway_event("GET", parts.path, {}, b""), parts.query, "")
    payload = json.dumps(event | {"stageVariables": stage["StageVariables"]})
    reply = stack.cloud.client("lambda").invoke(
        FunctionName=stack.outputs["AccountFunction"], Payload=payload
    )
    return json.load(reply["Payload"])["headers"]["Location"]


def test_an_app_connects_from_the_one_address(stack, person, door, browse, meanwhile):  # noqa: F811
    person.post("/facts", text="The release is on Friday.")
    assert check_discovery(person.get("/account")["connector_url"])["ok"]
    notes = OAuthMcpClient(door, "Notes")

    recalled = meanwhile(notes.call, "recall", query="release")
    opened = requests.get(notes.to_open.get(timeout=90), allow_redirects=False, timeout=60)
    location = authorize(stack, opened.headers["Location"])
    assert location.startswith(f"{stack.outputs['Url']}/app#")
    page = browse(sign_in_link(person), ignore_https_errors=True)
    page.locator(".composer").wait_for()
    page.goto(location.replace(stack.outputs["Url"], stack.url))
    page.get_by_role("button", name="Connect").press("Enter")

    assert [fact["text"] for fact in recalled.result(90)["facts"]] == ["The release is on Friday."]
    assert [key["label"] for key in person.get("/keys")["keys"] if key["persona"]] == ["Notes (127.0.0.1)"]


def test_the_door_has_nothing_of_the_api(person, door):
    for path in ("/keys", "/v1/keys", "/app"):
        assert (
            requests.get(
                door.replace("/mcp", path), headers={"Authorization": f"Bearer {person.key}"}
            ).status_code
            == 404
        )
