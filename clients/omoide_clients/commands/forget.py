"""Hiding, restoring and erasing."""

import re
import sys
from argparse import Namespace
from collections.abc import Iterator, Mapping
from typing import Any

from omoide.base.errors import InvalidInputError
from omoide.base.text import clip, plain
from omoide_clients.commands.gist import show_gist
from omoide_clients.connection import Connection
from omoide_clients.terminal import agreed, item_line, say, tell, waiting

_GOES = {
    "named": "named",
    "holds_text": "holds the text",
    "reply": "its reply",
    "earlier_wording": "an earlier wording",
    "drawn_from": "drawn from it",
    "source": "its source",
    "version": "the same fact",
    "repeats": "repeats it",
    "request": "asked to forget it",
}
_MAYBE = {
    "source": "a source of it",
    "question": "what was asked",
    "same_source": "from the same words",
    "attached": "attached to the same message",
    "earlier_wording": "asked just before an edit",
    "part_of_a_word": "has it inside a longer word",
    "shares_words": "shares",
    "near_in_meaning": "near in meaning",
}
_MOST_OFFERED = 10
_LINE_BYTES = 240


def hide(omoide: Connection, options: Namespace) -> None:
    reply = omoide.call("POST", "/hide", confirm=not options.preview, **_target(options))
    _report("To hide" if options.preview else "Hidden", reply)
    if reply["maybe"]:
        tell("To hide one of those too: omoide hide --id ID")
    if reply["hide"]:
        tell(f"To undo it: omoide restore --hide {reply['hide']}")


def restore(omoide: Connection, options: Namespace) -> None:
    _report("Restored", omoide.call("POST", "/restore", hide=options.hide, **_target(options)))


def erase(omoide: Connection, options: Namespace) -> int:
    target = _target(options)
    if not options.all:
        return _erase_selection(omoide, target, yes=options.yes)
    if any(target.values()):
        raise InvalidInputError(
            "--all erases the whole memory, so it takes no text or id. Give one or the other."
        )
    return erase_after_preview(omoide, options, "DELETE", "/memory")


def erase_after_preview(omoide: Connection, options: Namespace, method: str, path: str) -> int:
    _report("To erase", omoide.call(method, path))
    if not agreed("Erase for good?", options.yes):
        return 1
    return _confirm_erase(omoide, method, path)


def _erase_selection(omoide: Connection, target: dict[str, Any], *, yes: bool) -> int:
    """Show the preview again after each change to it, until the person says yes or no."""
    while True:
        preview = omoide.call("POST", "/forget", **target)
        going, offered = _report("To erase", preview)
        if yes or not sys.stdin.isatty():
            if not agreed("Erase for good?", yes):
                return 1
            break
        tell("Erase for good? [y/N]  Or first spare or add things by number, as in: -2 +5")
        answer = plain(sys.stdin.readline())
        if answer in ("y", "yes"):
            break
        if not (changes := re.findall(r"([-+]) ?([0-9]{1,6})", answer)):
            return 1
        for sign, number in changes:
            _change(target, (going if sign == "-" else offered).get(int(number), ""), sign, number)
    return _confirm_erase(omoide, "POST", "/forget", preview=preview["preview"], **target)


def _change(target: dict[str, Any], id: str, sign: str, number: str) -> None:
    if not id:
        tell(f"Number {number} is not among the things that {'go' if sign == '-' else 'stay'}.")
        return
    name = "except" if sign == "-" else "also"
    target[name] = [*(target[name] or ()), id]


def _confirm_erase(omoide: Connection, method: str, path: str, **fields: Any) -> int:
    with waiting():
        gone = omoide.call(method, path, confirm=True, **fields)
    if not gone["erased"]:
        say("Nothing in this memory matched, so nothing was erased.")
        return 0
    later = "Erased from every prompt. The next sweep, or `omoide sync`, destroys the remaining copies."
    say("Erased." if gone["done"] else later)
    if gone["gist"]["state"] != "unlinked":
        show_gist(gone)
    say("\n  ".join(["Out of reach:", *gone["out_of_reach"]]))
    return 0


def list_hidden(omoide: Connection) -> None:
    for page in omoide.pages("/hidden"):
        for act in page["hides"]:
            say(f"Hide {act['id']}, on {act['at'][:10]}:")
            for part in omoide.pages("/hidden", hide=act["id"]) if act["next"] else [act]:
                for _, line in _things(part):
                    say(line)


def _target(options: Namespace) -> dict[str, Any]:
    names = ("text", "ids", "conversation", "partial", "also", "except")
    target = {name: getattr(options, name, None) for name in names}
    if not options.words:
        return target
    if not options.ids:
        raise InvalidInputError("--words needs the --id of their message. `omoide search` shows ids.")
    return target | {"ids": None, "parts": [{"id": id, "quote": options.words} for id in options.ids]}


def _report(what: str, reply: Mapping[str, Any]) -> tuple[dict[int, str], dict[int, str]]:
    """Print what goes and what may also tell of it. Return the ids of each, by the numbers shown."""
    going = dict(enumerate(_things(reply), 1))
    for number, (_, line) in going.items():
        say(f"{number:>3}. {line}")
    say(f"{what}: {counted(reply['count'])}.")
    offered = dict(enumerate(reply.get("maybe", [])[:_MOST_OFFERED], len(going) + 1))
    if offered:
        tell(f"These stay, but may also tell of it ({len(offered)} of {reply['maybe_count']:,}):")
    for number, item in offered.items():
        why = f"{_MAYBE[item['why']]} {', '.join(item['words'][:5])}".strip()
        tell(f"{number:>3}. {_line(item | {'at': item['at'] or ''})}  [{why}]")
    if reply.get("also_in"):
        tell(f"It stays in these personas, until you erase it with --persona: {', '.join(reply['also_in'])}")
    if reply.get("partial"):
        tell(f"{reply['partial']:,} more hold it as part of a longer word. --partial takes those too.")
    return {n: id for n, (id, _) in going.items()}, {n: item["id"] for n, item in offered.items()}


def counted(count: Mapping[str, int]) -> str:
    files = f", {count['files']:,} file(s)" if count.get("files") else ""
    parts = f", {count['parts']:,} part(s) of messages" if count.get("parts") else ""
    return f"{count['messages']:,} message(s){files}{parts} and {count['facts']:,} fact(s)"


def _things(reply: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    """Yield the id of each thing that a reply lists, and a line that shows it."""
    parts = [part | {"role": f"{part['role']}, in part"} for part in reply.get("parts", [])]
    lines = [line | {"kind": "summary", "at": ""} for line in reply["lines"]]
    for item in [*reply["facts"], *reply["messages"], *parts, *lines]:
        yield item["id"], _line(item) + (f"  [{_GOES[item['why']]}]" if "why" in item else "")
    for id, title in zip(reply.get("title_ids", []), reply.get("titles", []), strict=True):
        yield id, f"{id}  title: {title}"


def _line(item: Mapping[str, Any]) -> str:
    return clip(item_line(item), _LINE_BYTES)
