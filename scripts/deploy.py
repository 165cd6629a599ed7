"""Deploy omoide, or upgrade it in place. Parameters that are not given keep their values."""

import argparse
import json
import re
import subprocess
import sys
from getpass import getpass
from pathlib import Path
from typing import Any

import boto3
from botocore.exceptions import BotoCoreError, ClientError

from omoide.adapters.aws import Aws, SsmBlobs
from omoide.adapters.dynamodb import DynamoRecords, Table
from omoide.base.errors import OmoideError
from omoide.base.providers import PROVIDERS
from omoide.base.settings import Settings
from omoide_clients.terminal import show_sign_in

ROOT = Path(__file__).parents[1]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog='make deploy ARGS="..."', description=__doc__)
    parser.add_argument("parameters", nargs="*", metavar="Name=value", help="see docs/deploy.md")
    parser.add_argument("--stack", default="omoide", help="the stack's name (default: omoide)")
    parser.add_argument("--model-key", action="store_true", help="ask for the model's key again")
    parser.add_argument("--operator", metavar="USER", help="make a key for this operator (first run: me)")
    arguments = parser.parse_intermixed_args()
    # SAM drops a misspelt name without a word.
    section = (ROOT / "template.yaml").read_text("utf-8").partition("\nConditions:")[0]
    known = re.findall(r"^  (\w+):", section, re.MULTILINE)
    if any(given.partition("=")[0] not in known or "=" not in given for given in arguments.parameters):
        parser.error(f"a parameter is Name=value, with one of these names: {', '.join(known)}")
    arguments.parameters = dict(given.split("=", 1) for given in arguments.parameters)
    return arguments


def describe(stack: str, kind: str) -> dict[str, str]:
    """Return the stack's Parameters or Outputs, by `kind`; nothing if there is no such stack."""
    try:
        [found] = boto3.client("cloudformation").describe_stacks(StackName=stack)["Stacks"]
    except ClientError as error:
        if "does not exist" in str(error):
            return {}
        raise
    return {each[f"{kind}Key"]: each.get(f"{kind}Value", "") for each in found.get(f"{kind}s", [])}


def check_table(stack: str, given: dict[str, str], before: dict[str, str]) -> None:
    """Refuse what would look like the loss of every memory."""
    if before:
        if given.get("ExistingTable", before["ExistingTable"]) != before["ExistingTable"]:
            sys.exit("A stack cannot change its table, because its snapshots belong to it. Make a new stack.")
    elif given.get("ExistingTable"):
        boto3.client("dynamodb").describe_table(TableName=given["ExistingTable"])
    elif "ExistingTable" not in given:
        names = boto3.client("dynamodb").get_paginator("list_tables").paginate().search("TableNames")
        if left := [name for name in names if name.startswith(f"{stack}-Table-")]:
            sys.exit(
                f"An earlier stack left its memories in {', '.join(left)}. To go on with them, "
                f'add ARGS="ExistingTable={left[0]}". To start empty, add ARGS="ExistingTable=".'
            )


def files_left(stack: str, given: dict[str, str], before: dict[str, str]) -> dict[str, str]:
    """Return the parameter that gives a new stack the files which belong to its existing table."""
    if before or not given.get("ExistingTable") or "ExistingFiles" in given:
        return {}
    names = [bucket["Name"] for bucket in boto3.client("s3").list_buckets()["Buckets"]]
    left = [name for name in names if name.startswith(f"{stack.lower()}-files-")]
    if len(left) > 1:
        sys.exit(f"Earlier stacks left files in {', '.join(left)}. Name this table's in ExistingFiles.")
    return {"ExistingFiles": left[0]} if left else {}


def ask_for_model_key(parameters: dict[str, str]) -> str:
    optional = parameters.get("BaseUrl")
    owner = "The model" if optional else PROVIDERS[parameters.get("Provider") or "openai"].title
    prompt = f"{owner}'s API key{' (Enter if it needs none)' if optional else ''}: "
    key = (getpass(prompt) if sys.stdin.isatty() else sys.stdin.readline()).strip()
    if not key and not optional:
        sys.exit(f"{owner} needs a key. For another provider, give Provider: see docs/deploy.md.")
    return key


def sam(*command: str) -> None:
    # In the default environment, a samconfig.toml would put back the parameters that it holds.
    if subprocess.run(["sam", *command, "--config-env", "make"], cwd=ROOT, stdout=sys.stderr).returncode:
        sys.exit(f"sam {command[0]} failed, for the reason above.")


def deploy_stack(stack: str, region: str, given: dict[str, str]) -> None:
    overrides = [f"{name}={json.dumps(value, ensure_ascii=False)}" for name, value in given.items()]
    sam(
        *("deploy", "--stack-name", stack, "--region", region, "--capabilities", "CAPABILITY_IAM"),
        *("--resolve-s3", "--no-confirm-changeset", "--no-fail-on-empty-changeset"),
        *(["--parameter-overrides", *overrides] if overrides else []),
    )


def add_operator(function: str, user: str) -> dict[str, Any]:
    task = json.dumps({"task": "add_operator", "user": user})
    reply = boto3.client("lambda").invoke(FunctionName=function, Payload=task)
    made: dict[str, Any] = json.load(reply["Payload"])
    if "FunctionError" in reply:
        sys.exit(f"The stack is deployed, but the operator was not made: {made.get('errorMessage')}")
    return made


def deploy(arguments: argparse.Namespace) -> None:
    if not (region := boto3.Session().region_name):
        sys.exit("Choose a region: set AWS_DEFAULT_REGION, or run `aws configure`.")
    stack, given, aws = arguments.stack, arguments.parameters, Aws()
    deployed = describe(stack, "Output")  # a first attempt that failed has parameters, but no outputs
    before = describe(stack, "Parameter") if deployed else {}
    Settings.parse({f"OMOIDE_{name.upper()}": given.get(name, "") for name in ("Timezone", "Provider")})
    check_table(stack, given, before)
    given |= files_left(stack, given, before)
    parameters, stored = before | given, SsmBlobs(aws, f"/omoide/{stack}")
    # SSM outlives a stack, so a new one may find the key of another provider there.
    moved = not before or any(parameters[name] != before[name] for name in ("Provider", "BaseUrl"))
    missing = parameters.get("Provider") != "bedrock" and (moved or not stored.get("model-key"))
    key = ask_for_model_key(parameters) if arguments.model_key or missing else None
    sam("build", "--cached")
    if moved or key == "":  # one provider's key must not go to another, so while the stack moves, it has none
        stored.delete("model-key")
    deploy_stack(stack, region, given)
    if key:
        stored.put("model-key", key.encode())

    outputs = describe(stack, "Output")
    if arguments.operator or not any(DynamoRecords(Table(aws, outputs["TableName"])).find("users")):
        made = add_operator(outputs["AccountFunction"], arguments.operator or "me")
        show_sign_in(outputs["Url"], made["code"])
        print(f"\nThe operator is {made['user']}. Keep the key: it is shown only this once.\n")
        print(f"  export OMOIDE_URL={outputs['Url']}\n  export OMOIDE_KEY={made['key']}\n")
        print("With those set, `.venv/bin/omoide doctor` checks the model, and for Siri, the next step is")
        print("`.venv/bin/omoide shortcut`.")
    else:
        print(f"omoide is up to date at {outputs['Url']}")


if __name__ == "__main__":
    try:
        deploy(parse_arguments())
    except (BotoCoreError, ClientError) as error:
        sys.exit(f"{error}\nCheck your AWS credentials and region (AWS_PROFILE, AWS_DEFAULT_REGION).")
    except OmoideError as error:
        sys.exit(str(error))
    except (KeyboardInterrupt, EOFError):
        sys.exit("\nStopped. It is safe to run this again.")
