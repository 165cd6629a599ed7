"""`make deploy`: the first run, and a stack made again over the table that the last one left."""

import json
import os
import pty
import re
import shutil
import subprocess
from functools import partial

import pytest

from tests.harness import Client
from tests.stack.ministack import DEPLOY, MODEL_KEY, Stack
from tests.stack.tools import ROOT, build, run


def refusal(stack, *arguments):
    done = subprocess.run(
        [*DEPLOY, *arguments],
        cwd=ROOT,
        env=stack.cloud.environment,
        input="\n",
        capture_output=True,
        text=True,
    )
    assert done.returncode
    assert "Traceback" not in done.stderr
    return done.stderr


def test_the_first_run_prints_the_url_a_sign_in_link_and_the_step_for_siri(stack):
    code = re.search(re.escape(stack.outputs["Url"]) + r"/app#(\w+)", stack.printed)[1]

    assert stack.operator.call("POST", "/session", {"code": code}, headers={"X-Omoide": "1"}).ok
    assert stack.operator.get("/account")["operator"]
    assert "omoide shortcut" in stack.printed
    assert MODEL_KEY not in stack.printed
    stored = stack.cloud.client("ssm").get_parameter(Name="/omoide/omoide/model-key")["Parameter"]
    assert stored["Type"] == "SecureString"


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        (["Modle=gpt-6-luna"], "with one of these names: Provider, BaseUrl, Model"),
        (["Timezone=Mars/Olympus"], "TIMEZONE"),
        (["Provider=azur"], "PROVIDER"),
        (["ExistingTable=another"], "cannot change its table"),
        (["BaseUrl="], "OpenAI needs a key"),
        (["--stack", "keyless"], "OpenAI needs a key"),
    ],
)
def test_a_mistake_is_refused_before_anything_changes(stack, arguments, reason):
    assert reason in refusal(stack, *arguments)


def test_a_key_left_in_ssm_is_not_given_to_a_new_stack(stack):
    stack.cloud.client("ssm").put_parameter(Name="/omoide/again/model-key", Value="old", Type="SecureString")

    assert "OpenAI needs a key" in refusal(stack, "--stack", "again")


def test_a_new_key_is_not_echoed_and_a_failed_build_leaves_the_old_one(stack, tmp_path):
    (tmp_path / "sam").symlink_to(shutil.which("false"))
    screen, terminal = pty.openpty()
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), terminal)
    command, variables = [*DEPLOY, "Provider=vllm"], stack.cloud.environment | {"PATH": str(tmp_path)}
    with subprocess.Popen(command, cwd=ROOT, env=variables, **streams, start_new_session=True):
        os.close(terminal)
        shown = b""
        while b"API key" not in shown:
            shown += os.read(screen, 1000)
        os.write(screen, b"sk-typed\n")
        while b"sam build failed" not in shown:
            shown += os.read(screen, 1000)

    stored = stack.cloud.client("ssm").get_parameter(Name="/omoide/omoide/model-key", WithDecryption=True)
    assert stored["Parameter"]["Value"] == MODEL_KEY
    assert b"sk-typed" not in shown


def test_data_and_keys_outlive_the_stack(stack, model, github):
    model.key = MODEL_KEY
    first = Stack(stack.cloud, model, github, "lasting")
    first.operator.ask("My locker is 42.")

    cloudformation = stack.cloud.client("cloudformation")
    cloudformation.delete_stack(StackName="lasting")
    cloudformation.get_waiter("stack_delete_complete").wait(StackName="lasting", WaiterConfig={"Delay": 1})
    table = first.outputs["TableName"]
    assert f"ExistingTable={table}" in refusal(stack, "--stack", "lasting")
    second = Stack(stack.cloud, model, github, "lasting", ExistingTable=table)

    same_key = Client(second.url, first.operator.key)
    same_key.ask("Still there?")
    assert same_key.said() == ["My locker is 42.", "Still there?"]


def test_the_sam_cli_alone_deploys_it_too(stack, model, tmp_path):
    model.key, config = "sk-alone", tmp_path / "samconfig.toml"
    config.write_text("version = 0.1\n")
    sam = partial(run, "sam", env=stack.cloud.environment)
    build()

    options = ["--config-file", config, "--parameter-overrides", f"BaseUrl={model.url}"]
    printed = sam(
        "deploy", "--stack-name", "alone", "--resolve-s3", "--capabilities", "CAPABILITY_IAM", *options
    )
    stack.cloud.client("ssm").put_parameter(
        Name="/omoide/alone/model-key", Value=model.key, Type="SecureString"
    )
    task = '{"task": "add_operator", "user": "me"}'
    made = json.loads(sam("remote", "invoke", "Account", "--stack-name", "alone", "--event", task))

    operator = Client(stack.cloud.reach(re.search(r"https://\w+\.execute-api", printed)[0]), made["key"])
    assert operator.ask("Hello.")["answer"] == "Noted."
