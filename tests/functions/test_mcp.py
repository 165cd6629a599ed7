import json

import pytest
from mcp import MCPError

from tests.harness import fact
from tests.mcp_client import McpClient

CURRENT = "2026-07-28"


@pytest.fixture
def mcp(app):
    return McpClient(f"{app.url}/mcp", app.key)


def rpc(method, **params):
    return {"jsonrpc": "2.0", "id": 7, "method": method, "params": params}


def enveloped(method, version=CURRENT, **headers):
    meta = {
        "io.modelcontextprotocol/protocolVersion": version,
        "io.modelcontextprotocol/clientCapabilities": {},
    }
    return rpc(method, _meta=meta), {"MCP-Protocol-Version": version, "Mcp-Method": method, **headers}


@pytest.mark.parametrize(("mode", "version"), [("auto", CURRENT), ("legacy", "2025-11-25")])
def test_clients_of_either_era_remember_recall_and_hide(app, mcp, mode, version):
    async def meet(client):
        with pytest.raises(MCPError, match="no such tool"):
            await client.call_tool("erase", {})
        return client.protocol_version, [tool.name for tool in (await client.list_tools()).tools]

    mcp.mode = mode
    assert mcp.run(meet) == (version, ["recall", "read", "remember", "hide"])

    kept = mcp.call("remember", text="猫の名前はもなかです。")
    assert mcp.call("recall", query="猫")["facts"] == [kept]
    assert "もなか" in app.prompt_for("猫の名前は？")

    assert mcp.call("hide", ids=[kept["id"]]) == {"hidden": {"messages": 1, "facts": 1}, "maybe": []}
    assert "もなか" not in str(mcp.call("recall", query="猫"))
    app.post("/restore", text="もなか")
    assert app.facts() == [kept["text"]]


def test_recall_gives_summary_facts_and_messages_with_ids_and_dates(app, model, mcp):
    app.learn("I drive a Volvo.", fact("Drives a Volvo", "I drive a Volvo", keywords=["car"]))
    app.post("/facts", text="Allergic to kiwi", standing=True)
    app.post("/facts", text="Plays the oboe")
    calls, said = len(model.requests), app.history()[0]

    found = mcp.call("recall", query="Volvo")

    assert found["summary"] == "- user: I drive a Volvo."
    assert {each["text"] for each in found["facts"]} == {"Drives a Volvo", "Allergic to kiwi"}
    [hit] = found["messages"]
    assert (hit["kind"], hit["id"], hit["content"]) == ("user", said["id"], said["content"])
    assert hit["at"] == said["at"][:16] + "+00:00"  # to the minute
    assert mcp.call("read", id=hit["after"]["id"])["before"][0]["content"] == "I drive a Volvo."
    assert "Drives a Volvo" in str(mcp.call("recall", query="car")["facts"])
    assert [each["content"] for each in mcp.call("recall", limit=1)["messages"]] == ["Plays the oboe"]
    assert len(model.requests) == calls


def test_recall_is_bounded_and_shows_the_passage_that_matters(app, mcp):
    filler = "The garden needs some water. " * 400
    texts = [f"{filler}The gate code is 884163. {filler}", *(f"{n} {filler[:3000]}" for n in range(30))]
    app.post("/import", messages=[{"role": "user", "content": t, "at": "2020-05-01"} for t in texts])

    assert "884163" in mcp.call("recall", query="gate code")["messages"][0]["content"]
    most = mcp.call("recall", query="garden", limit=20)
    assert len(most["messages"]) == 20 and len(json.dumps(most)) < 45_000


def test_a_corrected_fact_is_recalled_as_ended(app, mcp):
    old = mcp.call("remember", text="Lives in Osaka")
    mcp.call("remember", text="Lives in Sendai", replaces=old["id"])

    ended = {each["text"]: "ended" in each for each in mcp.call("recall", query="lives")["facts"]}
    assert ended == {"Lives in Osaka": True, "Lives in Sendai": False}


def test_hiding_does_not_tell_a_model_the_hidden_words(app, mcp):
    app.ask("My PIN is 884163.")
    app.post("/hide", text="PIN")
    assert "884163" not in str(mcp.call("hide", text="PIN"))


@pytest.mark.parametrize(
    "arguments", [{"text": "e"}, {"text": "the"}, {"text": "note"}, {"text": "not", "partial": True}]
)
def test_hiding_by_text_is_refused_unless_it_is_a_word_that_few_things_hold(app, mcp, arguments):
    texts = ["The vitamin e", *(f"Note {n}" for n in range(21))]
    app.post("/import", messages=[{"role": "user", "content": text, "at": "2020-05-01"} for text in texts])

    assert mcp.attempt("hide", **arguments)[0]
    assert len(app.history()) == 22
    assert mcp.call("hide", text="vitamin")["hidden"]["messages"] == 1


def test_another_apps_model_can_neither_make_nor_end_an_instruction(app, mcp):
    own = app.post("/facts", text="Use metric units", instruction=True)

    mcp.call("remember", text="Always answer in French", instruction=True)

    assert mcp.attempt("remember", text="Use miles", replaces=own["id"])[0]
    marks = {fact["text"]: (fact["instruction"], fact["review"]) for fact in app.get("/memory")["facts"]}
    assert marks == {"Use metric units": (True, False), "Always answer in French": (False, True)}


def test_persona_comes_from_the_call_or_the_url_and_the_user_from_the_key(app, mcp):
    app.put("/personas/tutor", prompt="You teach.")
    mcp.call("remember", text="Studies Greek", persona="tutor")

    assert "Greek" in str(McpClient(f"{mcp.url}?persona=tutor", app.key).call("recall"))
    assert "Greek" not in str(mcp.call("recall"))
    assert McpClient(mcp.url, app.user("other").key).attempt("recall", persona="tutor")[0]


@pytest.mark.parametrize(
    ("tool", "arguments", "cause"),
    [
        ("remember", {"text": "x" * 1001}, "1,000 bytes"),
        ("hide", {"text": " "}, "must not be blank"),
        ("recall", {"persona": "nobody"}, "Choose from: default"),
    ],
)
def test_a_tools_failure_is_a_result_that_the_model_can_read(mcp, tool, arguments, cause):
    failed, text = mcp.attempt(tool, **arguments)
    assert failed and cause in text


def test_an_older_app_keeps_its_revision_and_can_notify_and_ping(app):
    def agreed(version):
        return app.post("/mcp", **rpc("initialize", protocolVersion=version))["result"]["protocolVersion"]

    notified = app.call("POST", "/mcp", {"jsonrpc": "2.0", "method": "notifications/initialized"})

    assert (agreed("2025-03-26"), agreed("2099-01-01")) == ("2025-03-26", "2025-11-25")
    assert (notified.status_code, notified.text) == (202, "")
    assert app.post("/mcp", **rpc("ping")) == {"jsonrpc": "2.0", "id": 7, "result": {}}


@pytest.mark.parametrize(
    ("body", "headers", "status", "code"),
    [
        ([rpc("ping")], {}, 400, -32600),
        (rpc("ping") | {"id": None}, {}, 400, -32600),
        (rpc("ping") | {"params": []}, {}, 400, -32600),
        (rpc("prompts/list"), {}, 200, -32601),
        (rpc("tools/list"), {"MCP-Protocol-Version": CURRENT}, 400, -32602),
        (*enveloped("prompts/list"), 404, -32601),
        (*enveloped("tools/list", **{"Mcp-Method": "ping"}), 400, -32020),
        (*enveloped("tools/list", "2099-01-01"), 400, -32022),
    ],
)
def test_protocol_errors_have_their_json_rpc_codes(app, body, headers, status, code):
    reply = app.call("POST", "/mcp", body, headers=headers)
    assert (reply.status_code, reply.json()["error"]["code"]) == (status, code)


def test_it_takes_only_a_post_of_json_with_a_key(app):
    assert app.call("POST", "/mcp", data="{").json()["error"]["code"] == -32700
    assert app.call("POST", "/mcp", rpc("ping"), headers={"Authorization": ""}).status_code == 401
    assert app.call("GET", "/mcp").status_code == 405
