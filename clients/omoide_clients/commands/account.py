"""Keys, users, personas, usage, other devices and the doctor."""

import shlex
import tomllib
from argparse import Namespace
from collections.abc import Mapping
from contextlib import suppress
from importlib.resources import files
from pathlib import Path
from typing import Any
from urllib.parse import quote

from omoide.accounts.personas import persona_name
from omoide.base.errors import OmoideError, SettingsError
from omoide_clients.commands.forget import erase_after_preview
from omoide_clients.connection import Connection, Served
from omoide_clients.deployment_checks import check_discovery, check_streaming
from omoide_clients.terminal import say, show_sign_in, table, tell, waiting

_TUNING = ("model", "temperature", "top_p", "max_tokens", "presence_penalty", "frequency_penalty")


def keys(omoide: Connection, options: Namespace) -> None:
    listed = omoide.call("GET", "/keys", user=options.user)["keys"]
    rows = [key | {"last_used": key["last_used"] or "never", "reaches": _reach(key)} for key in listed]
    table(rows, ("id", "created", "last_used", "scope", "reaches", "label"))


def _reach(key: Mapping[str, Any]) -> str:
    return (key["persona"] or "every persona") + ("" if key["secrets"] else ", no secrets")


keys_list = keys


def keys_add(omoide: Connection, options: Namespace) -> None:
    made = omoide.call(
        "POST", "/keys", user=options.user, label=options.label, scope=options.scope, secrets=options.secrets
    )
    say(made["key"])
    tell(f"Key {made['id']} of {made['user']}, scope {made['scope']}, for {_reach(made)}.")
    tell("It is not stored, so keep it now.")


def keys_revoke(omoide: Connection, options: Namespace) -> None:
    omoide.call("DELETE", f"/keys/{quote(options.id, safe='')}", user=options.user)
    say("Revoked.")


def signin(omoide: Connection, options: Namespace) -> None:
    code = omoide.call("POST", "/signin", user=options.user)["code"]
    show_sign_in(omoide.url or (Served(options.port) if options.port else omoide.served).url, code)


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
    listed = omoide.call("GET", "/personas")["personas"]
    stored = {called: persona for persona in listed for called in (persona["name"], persona["title"].lower())}
    if options.copy_from:
        omoide.call("GET", "/history", limit=1, persona=options.copy_from)  # which refuses a wrong name
    given = {
        option: value
        for option in ("prompt", "look_up", *_TUNING)
        if (value := getattr(options, option)) is not None
    }
    fields = (examples | stored).get(name, {}) | given
    fields["base"] = fields.get("version")  # so that a change made meanwhile is not undone
    path = f"/personas/{quote(options.name.strip() or name)}"
    omoide.call("PUT", path, **fields)
    if options.copy_from:
        copied = omoide.call("POST", f"{path}/copy", **{"from": options.copy_from})["copied"]
        say(f"Copied {copied} standing fact(s) and instruction(s).")
    say(f"Saved. Talk to it with `omoide chat --persona {shlex.quote(name)}`.")


def personas_rename(omoide: Connection, options: Namespace) -> None:
    omoide.call("GET", "/history", limit=1, persona=options.name)  # or a wrong name would make a persona
    renamed = omoide.call("PUT", f"/personas/{quote(options.name, safe='')}", title=options.new_name)
    say(f"It is now {renamed['title']}. Apps and shortcuts that ask for {renamed['name']} still reach it.")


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

    if not (omoide.url or omoide.served.public_url):
        raise SettingsError(
            "A phone cannot reach this machine's data. Set OMOIDE_URL to your deployment, "
            "or run `omoide serve --public-url URL` behind a tunnel."
        )
    url = omoide.url or omoide.served.url
    if omoide.persona and (omoide.key or not omoide.url):
        omoide.call("GET", "/history", limit=1)  # which refuses a persona that does not exist
    siri = Path(options.file)
    share = siri.with_stem(f"{siri.stem}-share")
    signed = write_shortcut(siri, url, options.language, omoide.persona)
    signed &= write_share_shortcut(share, url, options.language, omoide.persona)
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
            if connector_url := omoide.call("GET", "/account").get("connector_url"):
                checks.append(check_discovery(connector_url))
    for check in checks:
        say(f"{'ok  ' if check['ok'] else 'FAIL'}  {check['name']}: {check['message']}")
    failed = not all(check["ok"] for check in checks)
    if failed and omoide.url:
        tell("On AWS, set a variable by its parameter: make deploy ARGS=Model=NAME, or ARGS=--model-key.")
    return 1 if failed else 0
