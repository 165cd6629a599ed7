"""The `omoide` command, run in this process as a shell would run it."""

import io
import sys
from dataclasses import dataclass

import pytest

from omoide_clients.cli import main

COMMAND = [sys.executable, "-m", "omoide_clients"]


@dataclass
class Run:
    status: int
    out: str
    err: str


@pytest.fixture
def shell(monkeypatch, tmp_path, model, github):
    """The environment of a laptop with a model configured."""
    variables = {
        "OMOIDE_HOME": tmp_path / "laptop",
        "OMOIDE_TIMEZONE": "Asia/Tokyo",
        "OPENAI_BASE_URL": model.url,
    }
    for name, value in (variables | {"GITHUB_API_URL": github.url}).items():
        monkeypatch.setenv(name, str(value))
    return monkeypatch


@pytest.fixture
def omoide(shell, capfd):
    def run(*arguments, stdin="", status=0):
        shell.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin.encode()), "utf-8"))
        capfd.readouterr()
        result = Run(main([str(argument) for argument in arguments]), *capfd.readouterr())
        assert result.status == status, result
        return result

    return run


@pytest.fixture(params=["laptop", "deployment"])
def anywhere(request, shell):
    if request.param == "deployment":
        app = request.getfixturevalue("app")
        shell.setenv("OMOIDE_URL", app.url.removesuffix("v1"))
        shell.setenv("OMOIDE_KEY", app.key)
