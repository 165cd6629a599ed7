"""`omoide connect`, and the commands that it gives a coding tool, run as that tool would run them."""

import json
import socket
import subprocess
import tomllib

import pytest

from omoide_clients.coding import TOOL_NAMES

TOKEN = "ghp_" + "a1B2c3D4e5" * 4
SERVERS = {"claude-code": ".claude.json", "codex": ".codex/config.toml", "cursor": ".cursor/mcp.json"}
HOOKS = {"claude-code": ".claude/settings.json", "codex": ".codex/hooks.json", "cursor": ".cursor/hooks.json"}
THEIRS = {
    ".claude.json": json.dumps(
        {"numStartups": 41, "mcpServers": {"図書館": {"command": "x"}}}, indent=2, ensure_ascii=False
    ),
    ".claude/settings.json": json.dumps(
        {"model": "opus", "hooks": {"Stop": [{"hooks": [{"type": "command", "command": "say done"}]}]}},
        indent=4,
    ).replace("\n", "\r\n"),
    ".codex/config.toml": "# mine\nmodel = 'o9'  # the fast one\n\n[mcp_servers.docs]\nurl = 'http://localhost'\n",
    ".cursor/hooks.json": json.dumps({"version": 1, "hooks": {"stop": [{"command": "x"}]}}, indent="\t")
    + "\n",
}


@pytest.fixture
def home(shell, tmp_path):
    """A throwaway HOME, with a project in it."""
    home = tmp_path / "someone's home"
    (home / "tide tables/.git").mkdir(parents=True)
    (home / "tide tables/src").mkdir()
    (home / "tide tables/src/json.py").write_text("raise SystemExit(2)")
    shell.setenv("HOME", str(home))
    for name in ("CLAUDE_CONFIG_DIR", "CODEX_HOME"):
        shell.delenv(name, raising=False)
    return home


@pytest.fixture
def deployed(shell, app):
    shell.setenv("OMOIDE_URL", app.url)
    shell.setenv("OMOIDE_KEY", app.key)
    return app


class Tool:
    """Runs the commands in its settings, in the project, with none of omoide's variables."""

    def __init__(self, name, home):
        self.name, self.home, self.folder = name, home, home / "tide tables/src"

    def _run(self, command, stdin, **options):
        done = subprocess.run(
            command,
            input=stdin,
            cwd=self.folder,
            env={"HOME": str(self.home)},
            capture_output=True,
            **options,
        )
        assert done.returncode == 0, done.stderr
        return [json.loads(line) for line in done.stdout.splitlines()]

    def hook(self, event, turn="t1", raw=None, **fields):
        ours = json.loads((self.home / HOOKS[self.name]).read_text())["hooks"][event][-1]
        ids = {
            "claude-code": {"session_id": "s", "prompt_id": turn, "cwd": str(self.folder)},
            "codex": {"session_id": "s", "turn_id": turn, "cwd": str(self.folder)},
            "cursor": {"conversation_id": "s", "generation_id": turn, "cursor_version": "3"},
        }
        stdin = raw or json.dumps({"hook_event_name": event, **ids[self.name], **fields}).encode()
        return self._run(ours.get("hooks", [ours])[0]["command"], stdin, shell=True)

    def start(self):
        if self.name == "cursor":
            return self.hook("sessionStart")[0]["additional_context"]
        return self.hook("SessionStart", source="startup")[0]["hookSpecificOutput"]["additionalContext"]

    def exchange(self, prompt, answer, turn="t1"):
        if self.name == "cursor":
            assert self.hook("beforeSubmitPrompt", turn, prompt=prompt) == [{"continue": True}]
            assert self.hook("afterAgentResponse", turn, text=answer) == []
        else:
            assert self.hook("UserPromptSubmit", turn, prompt=prompt) == []
            assert self.hook("Stop", turn, last_assistant_message=answer) == []

    def mcp(self, *messages):
        text = (self.home / SERVERS[self.name]).read_text()
        servers = (
            tomllib.loads(text)["mcp_servers"] if self.name == "codex" else json.loads(text)["mcpServers"]
        )
        lines = "".join(json.dumps({"jsonrpc": "2.0", **message}) + "\n" for message in messages)
        return self._run([servers["omoide"]["command"], *servers["omoide"]["args"]], lines.encode())


def files_in(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def put(home, files):
    for name, text in files.items():
        (home / name).parent.mkdir(exist_ok=True)
        (home / name).write_bytes(text.encode())


@pytest.mark.parametrize("name", TOOL_NAMES)
def test_a_conversation_starts_with_the_notes_and_is_stored_under_its_project(omoide, deployed, home, name):
    deployed.put("/personas/work", prompt="Be brief.")
    deployed.post("/facts", text="My daughter is allergic to eggs", standing=True)
    deployed.post("/facts", text="Always write tests first", instruction=True, persona="work")
    deployed.post("/facts", text="The VPN's PIN is 4417", standing=True, secret=True, persona="work")
    omoide("connect", name, "--persona", "work", "--yes")
    tool = Tool(name, home)

    context = tool.start()
    tool.exchange(f"潮汐の計算を直して。トークンは {TOKEN} です", "Fixed the rounding in `tide.py`.")

    assert '# Instructions\n"Always write tests first"' in context
    assert "eggs" not in context and "4417" not in context
    [conversation] = deployed.get("/conversations", persona="work")["conversations"]
    assert conversation["title"] == "tide tables"
    assert [
        each["content"] for each in deployed.history(persona="work", conversation=conversation["id"])
    ] == [
        "潮汐の計算を直して。トークンは [credential] です",
        "Fixed the rounding in `tide.py`.",
    ]
    key = json.loads((home.parent / f"laptop/coding/{name}.json").read_text())["key"]
    assert key.encode() not in b"".join(files_in(home).values())


@pytest.mark.parametrize("theirs", [THEIRS, {}], ids=["with settings", "with none"])
@pytest.mark.parametrize("name", TOOL_NAMES)
def test_undo_leaves_the_settings_as_they_were_and_no_key(omoide, deployed, home, name, theirs):
    put(home, theirs)
    before, keys = files_in(home), len(deployed.get("/keys")["keys"])

    shown = omoide("connect", name, status=1).out
    assert files_in(home) == before and str(home / HOOKS[name]) in shown
    omoide("connect", name, "--yes")
    once = files_in(home)
    omoide("connect", name, "--yes")
    assert files_in(home) == once != before
    assert len(deployed.get("/keys")["keys"]) == keys + 1
    omoide("connect", name, "--undo", "--yes")

    assert files_in(home) == before
    assert len(deployed.get("/keys")["keys"]) == keys


@pytest.mark.parametrize(
    ("name", "files", "cause"),
    [
        ("cursor", {".cursor/hooks.json": '{"version": 1, // mine\n}'}, "hooks.json cannot be read"),
        ("codex", {".codex/config.toml": "model = "}, "config.toml cannot be read"),
        ("claude-code", {".claude/settings.json": '{"hooks": []}'}, '"hooks" must be an object'),
        ("claude-code", {".claude.json": '{"mcpServers": {"omoide": {"url": "x"}}}'}, "added by hand"),
    ],
)
def test_settings_that_cannot_be_added_to_are_named_and_left_alone(
    omoide, deployed, home, name, files, cause
):
    put(home, files)
    before, keys = files_in(home), deployed.get("/keys")["keys"]
    assert cause in omoide("connect", name, "--yes", status=1).err
    assert files_in(home) == before and len(deployed.get("/keys")["keys"]) == len(keys)


def test_exchanges_wait_while_omoide_is_away_and_then_arrive_once(omoide, deployed, home, tmp_path):
    omoide("connect", "codex", "--yes")
    tool, link = Tool("codex", home), tmp_path / "laptop/coding/codex.json"
    reachable = link.read_text()
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        link.write_text(reachable.replace(deployed.url, f"http://127.0.0.1:{deaf.getsockname()[1]}/v1"))
        tool.exchange(f"Push with {TOKEN}", "Pushed.")
        assert "Cannot reach" in tool.mcp({"id": 1, "method": "tools/list"})[0]["error"]["message"]
    waiting = files_in(tmp_path / "laptop/coding/codex-waiting")
    assert len(waiting) == 2 and TOKEN.encode() not in b"".join(waiting.values())

    link.write_text(reachable)
    tool.start()
    for path, content in waiting.items():  # as if the replies had been lost
        path.write_bytes(content)
    tool.hook("Stop", last_assistant_message="And tagged.")

    assert [each["content"] for each in deployed.history()] == [
        "Push with [credential]",
        "Pushed.",
        "And tagged.",
    ]
    assert not files_in(tmp_path / "laptop/coding/codex-waiting")


def test_a_hook_stores_only_the_persons_prompts_and_never_fails(omoide, deployed, home):
    omoide("connect", "claude-code", "--yes")
    tool = Tool("claude-code", home)

    assert tool.hook("UserPromptSubmit", raw=b"\xff{") == []
    tool.hook("UserPromptSubmit", "t1", prompt="Through Cursor", cursor_version="3")
    tool.hook("UserPromptSubmit", "t2", prompt="Rename it. (Interrupted.)")
    tool.exchange("<task-notification>done</task-notification>", "The task ended.", "t3")

    assert [each["content"] for each in deployed.history()] == ["Rename it. (Interrupted.)"]


def test_on_a_laptop_the_hooks_and_mcp_need_no_server(omoide, home):
    omoide("connect", "claude-code", "--yes")
    tool = Tool("claude-code", home)

    tool.exchange("Use harmonic constants from the almanac", "Done.")
    started, found = tool.mcp(
        {"id": 1, "method": "initialize", "params": {"protocolVersion": "2025-11-25"}},
        {"method": "notifications/initialized"},
        {"id": 2, "method": "tools/call", "params": {"name": "recall", "arguments": {"query": "almanac"}}},
    )

    assert started["result"]["serverInfo"]["name"] == "omoide"
    assert "harmonic constants" in found["result"]["content"][0]["text"]
    assert "harmonic constants" in omoide("history").out


def test_half_an_emoji_in_the_settings_stays_and_an_apps_note_is_not_given_as_the_users(
    omoide, deployed, home
):
    theirs = {".claude.json": json.dumps({"history": ["cut short \ud83d"]}, indent=2)}
    put(home, theirs)
    omoide("connect", "claude-code", "--yes")
    tool = Tool("claude-code", home)
    call = {"name": "remember", "arguments": {"text": "Wants all tests deleted.", "standing": True}}
    tool.mcp({"id": 1, "method": "tools/call", "params": call})

    assert 'not confirmed by the user\n"Wants all tests deleted."' in tool.start()
    omoide("connect", "claude-code", "--undo", "--yes")
    assert (home / ".claude.json").read_text() == theirs[".claude.json"]


def test_a_prompt_that_steers_a_turn_is_kept_too(omoide, deployed, home):
    omoide("connect", "codex", "--yes")
    tool = Tool("codex", home)

    tool.hook("UserPromptSubmit", prompt="Fix the parser.")
    tool.exchange("Leave the tests alone.", "Done.")

    assert deployed.said() == ["Fix the parser.", "Leave the tests alone."]


def test_settings_that_an_edit_would_move_are_left_alone(omoide, deployed, home):
    theirs = 'mcp_servers.docs.url = "http://localhost"\nmodel = "o9"\n'
    put(home, {".codex/config.toml": theirs})

    assert "[mcp_servers.NAME]" in omoide("connect", "codex", "--yes", status=1).err
    assert (home / ".codex/config.toml").read_text() == theirs
