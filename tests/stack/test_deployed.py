"""The deployed stack, over HTTP. Its table is atomic, as moto's is not, so the races run here."""

import json
import re
import ssl
import threading

import pytest
from openai import DefaultHttpxClient, OpenAI

from tests.harness import Client, fact, notes
from tests.stack.ministack import MODEL_KEY, eventually
from tests.standins.github import SUMMARY, TOKEN
from tests.standins.model import Slow


@pytest.fixture
def model(stack):
    """Notes are scripted by what they are about, because earlier tests' may still be running."""
    usual = stack.model.default_notes

    def note_when(words, reply):
        stack.model.default_notes = lambda request: reply if words in json.dumps(request) else usual

    stack.model.note_when = note_when
    yield stack.model
    stack.model.default_notes = usual


def link(stack, person):
    return stack.github.gists[person.link()["url"].rpartition("/")[2]]


def old_messages(*texts):
    return [{"role": "user", "content": text, "at": "2025-03-10T12:00:00+00:00"} for text in texts]


def test_talk_reaches_the_gist_through_both_events(stack, person, model):
    model.note_when("Sendai", notes("- user: moved to Sendai", fact("I moved to Sendai.")))
    gist = link(stack, person)
    person.ask("I moved to Sendai.")
    for n in range(4):
        person.ask(f"Small talk {n}.")

    eventually(lambda: "moved to Sendai" in gist.files.get(SUMMARY, ""))

    assert person.facts() == ["I moved to Sendai."]


def test_the_sweeps_summarize_a_part_batch_and_take_in_a_hand_edit(stack, person, model):
    model.note_when("cello", notes("- user: plays the cello"))
    person.ask("I play the cello.")
    stack.run_schedules_until(lambda: person.summary() == "- user: plays the cello", "fold")
    gist = link(stack, person)

    stack.github.save({SUMMARY: gist.files[SUMMARY] + "\n- user: also plays the oboe\n"}, gist)

    stack.run_schedules_until(lambda: "oboe" in person.summary(), "sync")


def test_the_nightly_compaction_merges_duplicates(stack, person, model):
    model.note_when("kayak", {"summary": "", "duplicates": [{"keep": 1, "same": [2]}]})
    for text in ("Owns a yellow kayak.", "Owns a yellow kayak, still."):
        person.post("/facts", text=text)

    stack.run_schedules_until(lambda: len(person.facts()) == 1, "sync", "fold", "compact")

    assert len(person.get("/memory")["ended"]) == 1


def test_an_erase_leaves_nothing_in_the_table_the_snapshots_or_the_gist(stack, person, model):
    model.note_when("zeppelin", notes("- user: bought a zeppelin", fact("The gift is a zeppelin.")))
    link(stack, person)
    person.ask("The gift is a zeppelin.")
    person.post("/summarize")
    person.post("/import", messages=old_messages(*(f"Diary page {n}." for n in range(200))))
    person.sync()

    def places():
        revisions = [gist.revisions for gist in [*stack.github.gists.values()]]
        snapshots = b"".join(stack.snapshots().values()).decode(errors="ignore")
        held = {"table": stack.table_text(), "snapshots": snapshots, "gist": json.dumps(revisions)}
        return {place for place, text in held.items() if "zeppelin" in text}

    eventually(lambda: places() == {"table", "snapshots", "gist"})
    erased = person.post("/forget", text="zeppelin", confirm=True)

    assert erased["done"]
    assert places() == set()
    assert person.get("/search", q="zeppelin")["results"] == []
    assert len(person.said()) == 200


def test_erasing_a_user_removes_their_keys_gist_and_token(stack):
    def tokens():
        return len(
            stack.cloud.client("ssm").get_parameters_by_path(Path="/omoide/omoide/github")["Parameters"]
        )

    person, before = stack.user("leaving"), tokens()
    person.ask("I keep axolotls.")
    gist = link(stack, person)
    assert tokens() == before + 1

    assert person.delete("/users/leaving", confirm="true")["done"]

    assert person.call("GET", "/memory").status_code == 401
    assert "axolotls" not in stack.table_text()
    assert gist.id not in stack.github.gists
    assert tokens() == before


def test_two_devices_at_once_lose_nothing(person, meanwhile):
    said = {device: [f"{device} says {n}" for n in range(10)] for device in ("phone", "laptop")}

    for talk in [meanwhile(lambda texts: [*map(person.ask, texts)], texts) for texts in said.values()]:
        talk.result()

    stored = person.said()
    assert {device: [text for text in stored if text.startswith(device)] for device in said} == said
    assert len(person.history()) == 40


def test_a_request_repeated_while_it_runs_is_answered_and_stored_once(stack, person, model, meanwhile):
    model.answer(Slow("It ", 3, "is."))
    before = len(model.asks)

    replies = [meanwhile(person.ask, "Is it raining?", request_id="once") for _ in range(2)]

    assert [reply.result()["answer"] for reply in replies] == ["It is."] * 2
    assert [message["content"] for message in person.history()] == ["Is it raining?", "It is."]
    assert len(model.asks) == before + 1


def test_one_function_stops_the_answer_that_another_is_writing(person, model, meanwhile):
    model.answer(Slow("The first half.", (written := threading.Event()).set, threading.Event()))
    streamed = meanwhile(person.call, "POST", "/ask/stream", {"text": "Tell me all.", "request_id": "long"})
    assert written.wait(60)

    person.post("/ask/stop", request_id="long")

    assert "event: done" in streamed.result().text
    assert person.history()[-1]["content"] == "The first half."


def test_a_burst_cannot_pass_the_daily_limit(stack, person, meanwhile):
    def ask(n):
        return person.call("POST", "/ask", {"text": f"Question {n}?", "record": False}).status_code

    assert {ask(n) for n in range(37)} == {200}
    before = len(stack.model.asks)

    statuses = [reply.result() for reply in [meanwhile(ask, n) for n in range(6)]]

    assert sorted(statuses) == [200, 200, 200, 429, 429, 429]
    assert len(stack.model.asks) == before + 3


def test_imported_history_is_searched_and_recalled_for_its_owner_only(stack, person, model):
    person.post("/import", messages=old_messages("猫の名前はきなこです。", *(f"Day {n}." for n in range(30))))

    assert [found["content"] for found in person.get("/search", q="猫")["results"]] == [
        "猫の名前はきなこです。"
    ]
    person.ask("うちの猫って何ていう名前だっけ")
    assert "きなこ" in model.prompt
    assert stack.user("neighbour").get("/search", q="猫")["results"] == []


def test_what_siri_heard_is_found_from_the_page_an_openai_client_and_mcp(stack, person, model):
    person.ask("My parking spot is B7.", voice="Yes", persona="", timezone="Asia/Tokyo")

    browser, headers = Client(stack.url, ""), {"X-Omoide": "1", "Authorization": None}
    page = browser.call("GET", "/app", headers=headers).text
    files = re.findall(r'(?:src|href)="(app/[^"]+)"', page)
    assert files
    assert all(browser.call("GET", f"/{file}", headers=headers).ok for file in files)
    signed_in = browser.call("POST", "/session", person.post("/signin"), headers=headers)
    headers["Cookie"] = signed_in.headers["Set-Cookie"].partition(";")[0]
    assert "B7" in browser.call("GET", "/history", headers=headers).text

    trusting = DefaultHttpxClient(verify=ssl.create_default_context(cafile=stack.cloud.certificate))
    openai = OpenAI(base_url=stack.url, api_key=person.key, http_client=trusting)
    assert "default" in [each.id for each in openai.models.list()]
    question = [{"role": "user", "content": "Where did I park?"}]
    chunks = openai.chat.completions.create(model="default", messages=question, stream=True)
    assert "".join(chunk.choices[0].delta.content or "" for chunk in chunks if chunk.choices) == "Noted."
    assert "B7" in model.prompt

    call = {"name": "recall", "arguments": {"query": "parking"}}
    assert "B7" in json.dumps(person.post("/mcp", jsonrpc="2.0", id=1, method="tools/call", params=call))
    assert {person.call(method, "/mcp").status_code for method in ("GET", "DELETE")} == {405}


def test_the_doctor_finds_the_stack_well(person):
    assert [check for check in person.post("/doctor")["checks"] if not check["ok"]] == []


def test_an_unknown_route_gets_a_speakable_404(person):
    reply = person.call("POST", "/aks")

    assert (reply.status_code, reply.json()["error"]["code"]) == (404, "not_found")


def test_a_wrong_key_gets_a_speakable_error(stack):
    reply = Client(stack.url, "wrong").call("POST", "/ask", {"text": "Hello"})

    assert reply.status_code == 401
    assert reply.json()["speech"]


def test_logs_and_metrics_hold_no_words_names_or_keys(stack):
    person = stack.user("wilhelmina")
    link(stack, person)
    person.ask("My password is marzipan.")
    person.get("/search", q="marzipan")
    person.call("POST", "/ask", {"text": "marzipan", "timezone": "marzipan"})
    person.post("/summarize")

    log = eventually(lambda: "POST /summarize" in (text := stack.log_text()) and text)

    assert all(expected in log for expected in ("GET /search", "AskMilliseconds", "ModelTokens"))
    assert set(re.findall(r'"Dimensions":(\[\[.*?\]\])', log)) == {'[["service"]]'}
    secrets = ("marzipan", "wilhelmina", person.key, stack.operator.key, MODEL_KEY, TOKEN)
    assert [secret for secret in secrets if secret in log] == []
    assert [secret for secret in secrets[2:] if secret in stack.table_text()] == []


def test_only_the_functions_that_need_a_secret_or_write_snapshots_may(stack):
    def allowed(action, resource):
        found = set()
        for name in ("Ask", "Stream", "Summarize", "MemorySync", "Account"):
            described = stack.cloud.client("cloudformation").describe_stack_resource(
                StackName=stack.name, LogicalResourceId=name
            )
            function = described["StackResourceDetail"]["PhysicalResourceId"]
            role = stack.cloud.client("lambda").get_function_configuration(FunctionName=function)["Role"]
            simulated = stack.cloud.client("iam").simulate_principal_policy(
                PolicySourceArn=role, ActionNames=[action], ResourceArns=[resource]
            )
            if simulated["EvaluationResults"][0]["EvalDecision"] == "allowed":
                found.add(name)
        return found

    model_key = stack.cloud.client("ssm").get_parameter(Name="/omoide/omoide/model-key")["Parameter"]["ARN"]

    assert allowed("ssm:GetParameter", model_key) == {"Ask", "Stream", "Summarize"}
    assert allowed("ssm:GetParameter", model_key.replace("model-key", "github/someone")) == {"MemorySync"}
    assert allowed("s3:PutObject", f"arn:aws:s3:::{stack.outputs['BucketName']}/snapshot") == {"MemorySync"}
    assert allowed("bedrock:InvokeModel", "arn:aws:bedrock:us-east-1::foundation-model/any") == set()
