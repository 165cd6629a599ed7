"""docs/openapi.yaml against the running server. Each operation gets an installation of its own."""

import os
from pathlib import Path

import pytest
import schemathesis
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi import checks

from omoide_clients.local import FUNCTIONS

CONFIG = schemathesis.Config.from_dict({"generation": {"with-security-parameters": False}})
SCHEMA = schemathesis.openapi.from_path(Path(__file__).parents[2] / "docs/openapi.yaml", config=CONFIG)
ROUTES = {f"{route.method} {route.path}": route for function in FUNCTIONS for route in function.routes}
OPERATIONS = {result.ok().label: result.ok() for result in SCHEMA.get_all_operations()}
CHECKS = [
    not_a_server_error,
    checks.status_code_conformance,
    checks.content_type_conformance,
    checks.response_headers_conformance,
    checks.response_schema_conformance,
]
CASES = int(os.environ.get("FUZZ_CASES", "20"))
FIELDS = ("path_parameters", "query", "headers", "body")


def test_every_route_is_described_and_no_other():
    SCHEMA.validate()
    assert sorted(OPERATIONS) == sorted(ROUTES)


def furnish(app, github, label):
    """Give each reply something to show, and return what the examples' placeholders stand for."""
    github.tokens["ghp_example"] = "owner"
    if "/approval" in label:
        app.restart(OMOIDE_PUBLIC_URL="https://omoide.example")
    app.put("/personas/tutor", prompt="You teach.")
    app.learn("My locker is 42.", conversation="lockers")
    hide = app.post("/hide", ids=[app.post("/facts", text="I own a kayak.")["id"]])["hide"]
    fact, key = app.get("/memory")["facts"][0], app.post("/keys")
    app.user("mika")
    app.link()
    code = app.post("/signin")["code"]
    ids = {"ID": (key if "/keys" in label else fact)["id"], "CODE": code, "RECEIPT": hide}
    if "/files/{id}" in label:
        app.ask("My list.", files=[{"name": "list.txt", "data": "TGlrZXMgdGVhLg=="}])
        ids["FILE_ID"] = app.history()[-2]["files"][0]["id"]
    if "/lines" in label:
        ids["ID"] = app.get("/memory")["lines"][0]["id"]
    return ids | (furnish_import(app, label) if "/uploads" in label or "/imports" in label else {})


def furnish_import(app, label):
    app.post("/import", summary="Likes coffee.", batch="IMPORT")
    id = app.post("/uploads", name="notes.txt", size=12)["id"]
    if "/pieces" not in label:
        app.put(f"/uploads/{id}/pieces/0", data="TGlrZXMgdGVhLgoK")
    if not ("/pieces" in label or label.endswith("/read")):
        app.post(f"/uploads/{id}/read")
        app.settle()
    return {"ID": "IMPORT" if "/imports" in label else id}


def examples(operation, placeholders):
    def filled(values):
        return {name: placeholders.get(str(value), value) for name, value in values.items()}

    parts = {
        part: filled(
            {p.name: p.definition["example"] for p in getattr(operation, part) if "example" in p.definition}
        )
        for part in FIELDS[:3]
    }
    if not operation.body:
        return [operation.Case(**parts)]
    media = operation.body[0].definition
    bodies = (
        [each["value"] for each in media["examples"].values()] if "examples" in media else [media["example"]]
    )
    return [operation.Case(**parts, body=filled(body), media_type="application/json") for body in bodies]


@pytest.mark.parametrize("label", OPERATIONS)
def test_the_server_does_as_described(app, github, label):
    operation, valid = OPERATIONS[label], examples(OPERATIONS[label], furnish(app, github, label))
    is_open = operation.definition.raw.get("security") == []

    def status(case, key=app.key):
        response = case.call(
            base_url=app.url, headers={"Authorization": f"Bearer {key}"}, allow_redirects=False
        )
        case.validate_response(response, checks=CHECKS)
        return response.status_code

    for case in valid:
        if not is_open:
            assert (status(case, ""), status(case, app.key[:-1] + "x")) == (401, 401)
        assert status(case, "" if is_open else app.key) in (200, 202)

    @settings(max_examples=CASES, suppress_health_check=list(HealthCheck))
    @given(
        st.one_of(*(operation.as_strategy(mode) for mode in schemathesis.GenerationMode)), st.integers(0, 3)
    )
    def fuzz(case, tame):
        if tame:  # a random name is refused at the door, so mostly use real ones
            case.path_parameters = valid[0].path_parameters
            for values in (case.query, case.body):
                if isinstance(values, dict):
                    names = {
                        "persona": "default",
                        "timezone": "Asia/Tokyo",
                        "model": "default",
                        "user": "mika",
                    }
                    values.update({name: names[name] for name in names.keys() & values.keys()})
        status(case)

    if any(getattr(operation, part) for part in FIELDS):
        fuzz()
