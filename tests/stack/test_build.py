"""The template and the built code, before any deployment."""

import json
import re
import shutil
import sys
from contextlib import ExitStack

import pytest

from tests.stack.runtime import Runtime
from tests.stack.tools import ROOT, TOOLS, build, run


def test_sam_finds_nothing_wrong_with_the_template():
    assert "is a valid SAM Template" in run("sam", "validate", "--lint")


def test_each_finding_of_checkov_is_fixed_or_has_its_reason():
    options = ["--framework", "cloudformation", "--skip-download", "--output", "json"]
    report = json.loads(run(TOOLS / "checkov/bin/checkov", "--file", "template.yaml", *options))

    assert report["summary"]["passed"] > 20
    assert report["summary"]["failed"] == 0


def test_the_layer_is_small_compiled_and_fits_both_processors():
    layer = build() / "CoreLayer/python"

    assert sum(path.stat().st_size for path in layer.rglob("*") if path.is_file()) < 80_000_000
    assert len([*layer.rglob("*.pyc")]) == len([*layer.rglob("*.py")])
    assert {path.name.split("-")[2] for path in layer.glob("apsw/__init__.*.so")} == {"aarch64", "x86_64"}
    # A binary without its processor in its name would be there for only one. A wheel's own have a hash.
    binaries = [path for path in layer.rglob("*.so") if not path.parent.name.endswith(".libs")]
    assert [path for path in binaries if not re.search("aarch64|x86_64", str(path.relative_to(layer)))] == []


def test_the_functions_are_compiled_too():
    code = build() / "Stream"

    assert len([*code.rglob("*.cpython-313.pyc")]) == len([*code.rglob("*.py")]) > 0


def test_lambdas_user_can_run_the_wrapper_whatever_the_umask(tmp_path):
    source, built = shutil.copytree(ROOT / "functions", tmp_path / "source"), tmp_path / "built"
    (source / "start-runtime").chmod(0o600)
    built.mkdir()

    run("make", "build-Stream", f"ARTIFACTS_DIR={built}", cwd=source, umask=0o077)

    assert (built / "start-runtime").stat().st_mode & 0o777 == 0o755
    assert all(path.stat().st_mode & 0o004 for path in built.rglob("*"))


@pytest.mark.skipif(sys.platform != "linux", reason="The layer holds Linux binaries.")
def test_every_sample_event_runs_on_the_built_functions(sandbox, variables, github):
    github.tokens["YOUR_GITHUB_TOKEN"] = "owner"
    replies = {}
    with ExitStack() as running:
        for folder in sorted((sandbox / "local").iterdir()):
            function = running.enter_context(Runtime(f"omoide_functions.{folder.name}.handler", variables))
            for sample in sorted(folder.iterdir()):
                replies[sample.stem] = function.invoke(json.loads(sample.read_bytes())) or {}

    assert {name: reply for name, reply in replies.items() if reply.get("statusCode", 200) != 200} == {}
    assert json.loads(replies["post-ask"]["body"])["answer"] == "Noted."
    assert "number 42" in replies["post-mcp"]["body"]
    assert all(check["ok"] for check in json.loads(replies["post-doctor"]["body"])["checks"])
    assert replies["add-operator"]["user"] == "me"
    assert github.gist.files
