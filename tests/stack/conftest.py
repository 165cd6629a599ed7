import json
import subprocess
import sys

import pytest

from tests.stack.ministack import MODEL_KEY, Stack, ministack
from tests.stack.tools import ROOT, environment
from tests.standins.github import StandInGitHub
from tests.standins.model import StandInModel


@pytest.fixture(scope="session")
def stack():
    """One deployment for all the tests. Each makes its own users."""
    with ministack() as cloud, StandInModel() as model, StandInGitHub() as github:
        model.key = MODEL_KEY
        yield Stack(cloud, model, github, DailyLimit=40, Email="operator@example.com")


@pytest.fixture
def person(stack, request):
    return stack.user(request.node.name[-60:])


@pytest.fixture
def sandbox(tmp_path):
    """What `make local` prepares."""
    command = [sys.executable, "-m", "scripts.sandbox", "--folder", tmp_path]
    variables = environment() | {"OPENAI_API_KEY": "sk-sandbox"}
    with subprocess.Popen(command, cwd=ROOT, env=variables, stdout=subprocess.PIPE) as server:
        try:
            assert server.stdout.readline().startswith(b"Ready")
            yield tmp_path
        finally:
            server.kill()


@pytest.fixture
def variables(sandbox, model, github):
    """What points a built function at the sandbox and the stand-ins."""
    model.key = "sk-sandbox"
    written = (sandbox / "env.json").read_text().replace("host.docker.internal", "127.0.0.1")
    return json.loads(written)["Parameters"] | {"OPENAI_BASE_URL": model.url, "GITHUB_API_URL": github.url}
