"""The template, the sample events and the deployment page agree with the code."""

import json
import re
from dataclasses import fields
from pathlib import Path
from pkgutil import resolve_name

import pytest

from omoide.base.providers import PROVIDERS
from omoide.base.settings import Settings
from omoide_clients.local import FUNCTIONS
from omoide_functions import stream
from omoide_functions.function import STREAM_SECONDS
from scripts.template import TEMPLATE

ROOT = Path(__file__).parents[2]
VARIABLES = TEMPLATE["Globals"]["Function"]["Environment"]["Variables"]
ONLY_REFUSED = {("GET", "/mcp"), ("DELETE", "/mcp")}
DEPLOYED = {
    resource["Properties"]["Handler"]: resource["Properties"]["Events"].values()
    for resource in TEMPLATE["Resources"].values()
    if resource["Type"] == "AWS::Serverless::Function"
}


def triggers(handler, kind):
    return [event["Properties"] for event in DEPLOYED[handler] if event["Type"] == kind]


def test_the_stack_has_the_functions_that_run_locally():
    assert {resolve_name(handler) for handler in DEPLOYED} == set(FUNCTIONS)


@pytest.mark.parametrize("handler", DEPLOYED)
def test_the_gateway_has_each_route(handler):
    deployed = {(route["Method"], route["Path"]) for route in triggers(handler, "Api")}
    deployed = {route for route in deployed if route not in ONLY_REFUSED and route[1] != "/{proxy+}"}

    assert deployed == {(route.method, route.path) for route in resolve_name(handler).routes}


@pytest.mark.parametrize("handler", DEPLOYED)
def test_the_gateway_streams_just_the_routes_of_the_function_that_does(handler):
    function = resolve_name(handler)
    for route in triggers(handler, "Api"):
        if function is stream.handler:
            seconds = TEMPLATE["Resources"]["Stream"]["Properties"]["Timeout"]
            assert route["ResponseTransferMode"] == "RESPONSE_STREAM"
            assert STREAM_SECONDS < seconds < route["TimeoutInMillis"] / 1000
        else:
            assert "ResponseTransferMode" not in route
            assert not any(each.streams for each in function.routes)


@pytest.mark.parametrize("handler", DEPLOYED)
def test_each_task_has_its_rule_or_schedule(handler):
    events = [
        name for rule in triggers(handler, "EventBridgeRule") for name in rule["Pattern"]["detail-type"]
    ]
    scheduled = [json.loads(schedule["Input"])["task"] for schedule in triggers(handler, "ScheduleV2")]

    assert {*events, *scheduled} == set(resolve_name(handler).tasks) - {"add_operator"}


@pytest.mark.parametrize("handler", DEPLOYED)
def test_each_route_and_task_has_a_sample_event(handler):
    function = resolve_name(handler)
    samples = [json.loads(path.read_bytes()) for path in (ROOT / "events" / handler.split(".")[1]).iterdir()]
    calls = [(sample["httpMethod"], sample["path"]) for sample in samples if "path" in sample]

    def has_sample(route):
        return any(method == route.method and route.match(path) is not None for method, path in calls)

    assert [(route.method, route.path) for route in function.routes if not has_sample(route)] == []
    assert {each.get("detail-type") or each["task"] for each in samples if "path" not in each} == {
        *function.tasks
    }


def test_each_setting_but_the_key_reaches_the_functions():
    valid = {"OMOIDE_PROVIDER": "azure", "OMOIDE_TIMEZONE": "Asia/Tokyo"}
    settings = Settings.parse(dict.fromkeys(VARIABLES, "1") | valid)

    assert [each.name for each in fields(Settings) if getattr(settings, each.name) == each.default] == [
        "api_key"
    ]
    assert TEMPLATE["Parameters"]["Provider"]["AllowedValues"] == [
        each for each in PROVIDERS if each != "embedded"
    ]


def test_the_default_parameters_are_the_default_settings():
    named = {name: value.get("Ref") for name, value in VARIABLES.items() if isinstance(value, dict)}
    parameters = TEMPLATE["Parameters"]
    defaults = {name: parameters[ref]["Default"] for name, ref in named.items() if ref in parameters}

    assert Settings.parse(defaults) == Settings()


def test_the_deployment_page_names_each_parameter():
    page = (ROOT / "docs/deploy.md").read_text("utf-8")

    assert [name for name in TEMPLATE["Parameters"] if f"`{name}`" not in page] == []


def test_the_gateways_own_errors_can_be_spoken_and_read_by_another_sites_page():
    responses = TEMPLATE["Resources"]["Api"]["Properties"]["GatewayResponses"]

    assert {"DEFAULT_4XX", "DEFAULT_5XX"} <= {*responses}
    for response in responses.values():
        assert response["ResponseParameters"]["Headers"] == {"Access-Control-Allow-Origin": "'*'"}
        text = response["ResponseTemplates"]["application/json"]
        body = json.loads(text.replace("$context.error.messageString", '"Too Many Requests"'))
        assert {*body["error"]} == {"code", "message"}
        assert re.search(r"[ぁ-ん].*[a-z]", body["speech"])


def test_the_gateway_lets_another_sites_page_send_a_key_but_no_cookie():
    cors = TEMPLATE["Resources"]["Api"]["Properties"]["Cors"]

    assert (cors["AllowOrigin"], "AllowCredentials" in cors) == ("'*'", False)
    assert "authorization" in cors["AllowHeaders"]  # which "*" does not cover


def test_the_api_has_no_auth_with_which_sam_would_garble_its_cors_headers():
    assert "Auth" not in TEMPLATE["Resources"]["Api"]["Properties"]


def test_the_door_sends_each_of_its_routes_to_the_function_that_has_it():
    resources, handlers = TEMPLATE["Resources"], {}
    for route in (each["Properties"] for each in resources.values() if each["Type"].endswith("V2::Route")):
        integration = resources[re.search(r"\{(\w+)\}", route["Target"]["Sub"])[1]]["Properties"]
        function = resources[integration["IntegrationUri"]["GetAtt"].removesuffix(".Arn")]["Properties"]
        handlers[route["RouteKey"]] = resolve_name(function["Handler"])

    for function in FUNCTIONS:
        for route in function.door_routes:
            assert handlers.get(f"ANY {route.path}", handlers["$default"]) is function, route.name
