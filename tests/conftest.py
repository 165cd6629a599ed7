import os
from concurrent.futures import ThreadPoolExecutor

import pytest
import requests
from hypothesis import HealthCheck, settings

from omoide import wiring
from omoide.base.providers import PROVIDERS
from scripts.sandbox import moto_server
from tests.harness import App
from tests.standins.github import StandInGitHub
from tests.standins.model import StandInModel

pytest_plugins = ["tests.terminal"]

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=50,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")

# No test may reach a real account, whatever the developer's shell holds.
_OURS = ("OMOIDE_", "OPENAI_", "AWS_", "GITHUB_API", *(row.key_variable for row in PROVIDERS.values()))
for name in [name for name in os.environ if name.startswith(_OURS)]:
    del os.environ[name]
os.environ |= {
    "AWS_ACCESS_KEY_ID": "testing",
    "AWS_SECRET_ACCESS_KEY": "testing",
    "AWS_DEFAULT_REGION": "us-east-1",
    "AWS_EC2_METADATA_DISABLED": "true",
    "AWS_ENDPOINT_URL": "http://127.0.0.1:9",
}


@pytest.fixture
def model():
    with StandInModel() as server:
        yield server


@pytest.fixture
def github():
    with StandInGitHub() as server:
        yield server


@pytest.fixture
def start_app(tmp_path, model, github):
    """Start another installation, with these environment variables."""
    started = []

    def start(**variables):
        started.append(App(tmp_path / f"home{len(started)}", model, github, **variables))
        return started[-1]

    yield start
    for each in started:
        each.close()


@pytest.fixture
def app(start_app):
    return start_app()


@pytest.fixture
def aws(app, monkeypatch):
    """Put the app on the adapters for AWS."""
    with moto_server() as variables:
        for name, value in (app.variables | variables).items():
            monkeypatch.setenv(name, value)
        app.laptop.services = wiring.aws_services.__wrapped__()
        yield app.laptop.services
        requests.post(f"{variables['AWS_ENDPOINT_URL']}/moto-api/reset")  # its state outlives its server


@pytest.fixture(params=["laptop", "aws"])
def services(request, app):
    return request.getfixturevalue("aws") if request.param == "aws" else app.laptop.services


@pytest.fixture
def meanwhile():
    """Run a function in another thread, and return its future."""
    with ThreadPoolExecutor(32) as threads:
        yield threads.submit
