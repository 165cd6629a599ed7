"""The real Claude Code and Codex, connected, against a stand-in model. `make test-coding-tools` runs this."""

import json
import os
import socket
import subprocess
from pathlib import Path

import pytest

from tests.standins.server import Response, StandIn

PROGRAMS = Path(__file__).parents[2] / ".tools/coding/node_modules"
PROMPT, ANSWER = "Why is the tide an hour off?", "It ignores summer time."


class OneAnswer(StandIn):
    """Answers Anthropic's Messages and OpenAI's Responses, as streams."""

    def handle(self, request):
        usage = {"input_tokens": 1, "output_tokens": 1, "total_tokens": 2}
        message = {"id": "m", "type": "message", "role": "assistant", "model": "m"}
        events = {
            "/v1/messages": [
                {"type": "message_start", "message": message | {"content": [], "usage": usage}},
                {"type": "content_block_start", "index": 0, "content_block": {"type": "text", "text": ""}},
                {"type": "content_block_delta", "index": 0, "delta": {"type": "text_delta", "text": ANSWER}},
                {"type": "content_block_stop", "index": 0},
                {"type": "message_delta", "delta": {"stop_reason": "end_turn"}, "usage": usage},
                {"type": "message_stop"},
            ],
            "/v1/responses": [
                {"type": "response.created", "response": {"id": "r"}},
                {
                    "type": "response.output_item.done",
                    "item": message | {"content": [{"type": "output_text", "text": ANSWER}]},
                },
                {"type": "response.completed", "response": {"id": "r", "usage": usage}},
            ],
        }.get(request.path)
        if not events:
            return Response(404)
        stream = "".join(f"event: {each['type']}\ndata: {json.dumps(each)}\n\n" for each in events)
        return Response(body=stream, headers={"Content-Type": "text/event-stream"})


def claude_code(home, url):
    (home / ".claude").mkdir()
    (home / ".claude/settings.json").write_text('{"skipWebFetchPreflight": true}')
    variables = {
        "ANTHROPIC_BASE_URL": url,
        "ANTHROPIC_API_KEY": "dummy",
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        "CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL": "1",
        "ENABLE_CLAUDEAI_MCP_SERVERS": "false",
    }
    [program] = PROGRAMS.glob("@anthropic-ai/claude-code-*/claude")
    return [program, "-p", PROMPT], variables


def codex(home, url):
    (home / ".codex").mkdir()
    (home / ".codex/config.toml").write_text(f"""check_for_update_on_startup = false
web_search = "disabled"
model = "m"
model_provider = "s"
analytics.enabled = false
feedback.enabled = false
otel.metrics_exporter = "none"
features = {{ apps = false, plugins = false, remote_plugin = false }}

[model_providers.s]
name = "s"
base_url = "{url}/v1"
wire_api = "responses"
""")
    options = ["--skip-git-repo-check", "--dangerously-bypass-hook-trust"]
    return [PROGRAMS / ".bin/codex", "exec", *options, PROMPT], {}


@pytest.mark.parametrize(("name", "prepare"), [("claude-code", claude_code), ("codex", codex)])
def test_it_gets_the_notes_and_the_tools_and_its_exchange_is_stored(
    omoide, shell, app, tmp_path, name, prepare
):
    assert [interface for _, interface in socket.if_nameindex()] == ["lo"], "run it with loopback alone"
    home, project = tmp_path / "home", tmp_path / "tides"
    for folder in (home, project):
        folder.mkdir()
    for variable in ("CLAUDE_CONFIG_DIR", "CODEX_HOME"):
        shell.delenv(variable, raising=False)
    for variable, value in {"HOME": home, "OMOIDE_URL": app.url, "OMOIDE_KEY": app.key}.items():
        shell.setenv(variable, str(value))
    app.post("/facts", text="Always write the test first", instruction=True)

    with OneAnswer() as its_model:
        command, variables = prepare(home, its_model.url)
        omoide("connect", name, "--yes")
        variables |= {"HOME": str(home), "PATH": os.environ["PATH"]}
        done = subprocess.run(
            command, cwd=project, env=variables, input=b"", capture_output=True, timeout=120
        )

    assert ANSWER.encode() in done.stdout, done.stderr
    sent = b"".join(call.body for call in its_model.calls)
    assert b"Always write the test first" in sent and b"mcp__omoide" in sent
    assert [(each["title"], each["content"]) for each in app.history()[1:]] == [
        ("tides", PROMPT),
        ("tides", ANSWER),
    ]
