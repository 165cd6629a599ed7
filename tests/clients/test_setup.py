"""Choosing a model in the first minute."""

import json
import stat
import subprocess
import sys
from dataclasses import replace

import pytest

from omoide.base.providers import PROVIDERS
from omoide_clients import embedded_install, model_choice, setup
from tests.standins.anthropic import StandInAnthropic
from tests.standins.model import StandInModel

KEY = "sk-pasted"


@pytest.fixture(autouse=True)
def new_laptop(shell, model):
    shell.delenv("OPENAI_BASE_URL")
    shell.setenv("OLLAMA_HOST", model.url.removeprefix("http://").removesuffix("/v1"))


def pasting(model, key=KEY):
    return f"1\n{key}\n{model.url}\nqwen3\n"


def test_pasted_key_is_checked_once_kept_private_and_used(omoide, model):
    model.key = KEY

    run = omoide("setup", stdin=pasting(model))

    assert len(model.requests) == 1 and KEY not in run.out + run.err and "3.4 GB" in run.err
    assert stat.S_IMODE((model_choice.home() / "model.json").stat().st_mode) == 0o600
    assert omoide("ask", "Hello").out == "Noted.\n"
    assert model.asks[-1]["model"] == "qwen3"


def test_choice_that_fails_is_asked_for_again_and_changes_nothing(omoide, model):
    model.key = KEY
    omoide("setup", stdin=pasting(model))

    run = omoide("setup", stdin="7\n" + pasting(model, "sk-wrong"), status=1)

    assert "refused the key" in run.err and run.err.count("Which model") == 2
    assert omoide("ask", "Hello").out == "Noted.\n"


def test_named_provider_needs_only_its_key(omoide, shell):
    with StandInAnthropic() as service:
        service.key = KEY
        shell.setitem(PROVIDERS, "anthropic", replace(PROVIDERS["anthropic"], address=service.url))

        run = omoide("setup", stdin=f"4\n{KEY}\n\n")

        assert "4. Anthropic's" in run.err and "claude-haiku-5-5 answers" in run.err
        assert omoide("ask", "Hello").out == "Noted.\n"


def test_model_is_picked_from_a_running_ollama(omoide, model):
    model.models = {"gemma3": None, "qwen3": None}

    omoide("setup", stdin="2\n2\n")
    omoide("ask", "Hello")

    assert [body["model"] for body in model.asks] == ["qwen3", "qwen3"]


def test_ollama_without_a_model_says_how_to_get_one(omoide, model):
    model.models = {}

    assert "ollama pull" in omoide("setup", stdin="2\n", status=1).err


def test_variables_win_and_the_saved_key_goes_to_no_other_server(omoide, model, shell):
    omoide("setup", stdin=pasting(model))
    shell.setenv("OMOIDE_MODEL", "gemma3")
    omoide("ask", "Hello")
    assert model.asks[-1]["model"] == "gemma3"

    with StandInModel() as other:
        shell.setenv("OPENAI_BASE_URL", other.url)
        omoide("ask", "Hello")

    assert "Authorization" not in other.calls[0].headers
    assert "variables win" in omoide("setup", stdin=pasting(model)).err


def test_first_question_at_a_terminal_offers_the_choice_once(omoide, model, shell):
    shell.setattr(setup, "at_terminal", lambda: True)

    first, second = omoide("ask", "Hello", stdin=pasting(model)), omoide("ask", "Hello")

    assert first.out == second.out == "Noted.\n"
    assert "Which model" in first.err and "Which model" not in second.err


def test_pipe_is_not_asked_and_goes_on_to_the_embedded_model(omoide, shell):
    shell.setitem(sys.modules, "torch", None)

    run = omoide("ask", "Hello", stdin="1\n", status=1)

    assert '"embedded" extra' in run.err and "Which model" not in run.err


def test_damaged_file_is_named_and_setup_mends_it(omoide, model):
    path = model_choice.save({})
    path.write_text("{")

    assert str(path) in omoide("memory", status=1).err
    omoide("setup", stdin=pasting(model))
    assert json.loads(path.read_text())["OMOIDE_MODEL"] == "qwen3"


@pytest.mark.parametrize(("has_gpu", "has_cpu_build"), [(False, True), (False, False), (True, True)])
def test_linux_without_a_gpu_takes_the_cpu_build_where_pip_has_one(shell, capfd, has_gpu, has_cpu_build):
    installed = []

    def pip(command, **_):
        found = has_cpu_build or not command[-1].endswith("+cpu")
        installed.extend(command[4:] if found else [])
        return subprocess.CompletedProcess(command, 0 if found else 1)

    shell.setattr(sys, "platform", "linux")
    shell.setattr("shutil.which", lambda name: has_gpu)
    shell.setattr(subprocess, "run", pip)

    embedded_install.install()

    assert installed[0].endswith("+cpu") == (has_cpu_build and not has_gpu)
    assert installed[-1].startswith("transformers")
    assert ("CUDA" in capfd.readouterr().err) != has_cpu_build
