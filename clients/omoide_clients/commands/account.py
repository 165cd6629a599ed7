"""Keys, users, personas, usage, other devices and the doctor."""

import shlex
import tomllib
from argparse import Namespace
from contextlib import suppress
from importlib.resources import files
from pathlib import Path
from urllib.parse import quote

from omoide.accounts.personas import persona_name
from omoide.base.errors import InvalidInputError, OmoideError, SettingsError
from omoide_clients.commands.forget import erase_after_preview
from omoide_clients.connection import Connection
from omoide_clients.display import say, show_sign_in, table, tell, waiting
from omoide_clients.stream_check import check_streaming

_TUNING = ("model", "temperature", "top_p", "max_tokens", "presence_penalty", "frequency_penalty")


def keys(omoide: Connection, options: Namespace) -> None:
    listed = omoide.call("GET", "/keys", user=options.user)["keys"]
    rows = [key | {"last_used": key["last_used"] or "never"} for key in listed]
    table(rows, ("id", "created", "last_used", "scope", "label"))


keys_list = keys


def keys_add(omoide: Connection, options: Namespace) -> None:
    made = omoide.call("POST", "/keys", user=options.user, label=options.label, scope=options.scope)
    say(made["key"])
    tell(f"Key {made['id']} of {made['user']}, scope {made['scope']}. It is not stored, so keep it now.")


def keys_revoke(omoide: Connection, options: Namespace) -> None:
    omoide.call("DELETE", f"/keys/{quote(options.id, safe='')}", user=options.user)
    say("Revoked.")


def signin(omoide: Connection, options: Namespace) -> None:
    code = omoide.call("POST", "/signin", user=options.user)["code"]
    show_sign_in(omoide.url or f"http://127.0.0.1:{options.port or omoide.served_port}/v1", code)


def users(omoide: Connection, options: Namespace) -> None:
    say("\n".join(omoide.call("GET", "/users")["users"]))


def users_erase(omoide: Connection, options: Namespace) -> int:
    return erase_after_preview(omoide, options, "DELETE", f"/users/{quote(options.name, safe='')}")


def personas(omoide: Connection, options: Namespace) -> None:
    for persona in omoide.call("GET", "/personas")["personas"]:
        tuning = [f"{option}={persona[option]}" for option in _TUNING if option in persona]
        say(" ".join([persona["title"], *tuning]) + f"\n  {persona['prompt']}")


def personas_set(omoide: Connection, options: Namespace) -> None:
    """Change only what is given. An option given as "" goes back to its default."""
    name = persona_name(options.name)
    examples = tomllib.loads(files("omoide_clients").joinpath("personas.toml").read_text("utf-8"))
    stored = {persona["name"]: persona for persona in omoide.call("GET", "/personas")["personas"]}
    given = {
        option: value
        for option in ("prompt", "look_up", *_TUNING)
        if (value := getattr(options, option)) is not None
    }
    fields = (examples | stored).get(name, {}) | given
    fields["base"] = fields.get("version")  # so that a change made meanwhile is not undone
    if "prompt" not in fields:
        raise InvalidInputError(f"Give a prompt, or the name of an example: {', '.join(examples)}.")
    omoide.call("PUT", f"/personas/{quote(options.name.strip() or name)}", **fields)
    say(f"Saved. Talk to it with `omoide chat --persona {shlex.quote(name)}`.")


def personas_erase(omoide: Connection, options: Namespace) -> int:
    return erase_after_preview(omoide, options, "DELETE", f"/personas/{quote(options.name, safe='')}")


def usage(omoide: Connection, options: Namespace) -> None:
    rows = omoide.call("GET", "/usage", days=options.days, all=options.all)["usage"]
    counts = ("calls", "input_tokens", "output_tokens")
    total = {"day": "total"} | {count: sum(row[count] for row in rows) for count in counts}
    whose = ("user", "persona") if options.all else ("persona",)
    table([*rows, total], ("day", *whose, "purpose", *counts))


def shortcut(omoide: Connection, options: Namespace) -> None:
    from omoide_clients.shortcut import write_share_shortcut, write_shortcut

    if not omoide.url:
        raise SettingsError("A phone cannot reach this machine's data. Set OMOIDE_URL to your deployment.")
    if omoide.persona and omoide.key:
        omoide.call("GET", "/history", limit=1)  # which refuses a persona that does not exist
    siri = Path(options.file)
    share = siri.with_stem(f"{siri.stem}-share")
    signed = write_shortcut(siri, omoide.url, options.language, omoide.persona)
    signed &= write_share_shortcut(share, omoide.url, options.language, omoide.persona)
    say(options.file)
    tell(f"Also wrote {share}, which sends a photo or a PDF from the share sheet.")
    if not signed:
        tell("An iPhone opens only signed shortcuts. On a Mac, run this again, or use `shortcuts sign`.")
    tell("When you add it, it asks for a key. Make one with `omoide keys add --scope chat --label siri`.")


def doctor(omoide: Connection, options: Namespace) -> int:
    if omoide.embedded:
        with suppress(OmoideError):  # the model's check reports it
            omoide.embedded.prepare()
    with waiting():
        if not omoide.url:  # on a laptop, work waits for the next run, and that is no fault
            omoide.laptop.catch_up(leave_recent=False)
        omoide.call("POST", "/sync")  # so that the Gist's state is today's
        checks = omoide.call("POST", "/doctor")["checks"]
        if omoide.url:
            checks.append(check_streaming(omoide.url, omoide.key))
    for check in checks:
        say(f"{'ok  ' if check['ok'] else 'FAIL'}  {check['name']}: {check['message']}")
    failed = not all(check["ok"] for check in checks)
    if failed and omoide.url:
        tell("On AWS, set a variable by its parameter: make deploy ARGS=Model=NAME, or ARGS=--model-key.")
    return 1 if failed else 0
