"""Hiding something in one of the ways that there are, undoing that in another, and looking for a change."""

import re

from tests.simulation.model import FORGET
from tests.simulation.things import Wish

_CONVERSATION = "one"


def check_hide_then_undo(people, memory):
    """Nothing else happens meanwhile, but for the background work that the hide sets off."""
    world, before = people.world, _all_that_shows(people, memory)
    hide = _hide_in_chat(people, memory) if world.chance(0.4) else _hide_by_hand(people, memory)
    if not hide:
        return
    world.pause(0, 0, 100)
    path, fields = world.pick([("/restore", {"hide": hide}), ("/undo", {"receipt": hide})])
    people.call(memory, "POST", path, Wish("undo"), **fields)
    world.counts["checked: hide then undo"] += 1
    shown = _all_that_shows(people, memory)
    if any(item.kind == "said" and item.parts for item in people.oracle.ledgers[memory].items.values()):
        del shown["pending"]  # a message that had lost a part may be summarized once more
    for part, after in shown.items():
        world.check(after == before[part], 6, f"{part} was {before[part]}, and is {after}")


def _hide_by_hand(people, memory):
    if target := people.target(memory, "hide"):
        wish, fields = target
        return (people.call(memory, "POST", "/hide", wish, **fields) or {}).get("hide")
    return None


def _hide_in_chat(people, memory):
    statement = people.stated(memory)
    text = people.world.pick(["Forget that.", *([f"{FORGET} {statement.word}"] if statement else [])])
    wish = Wish("hide", conversation=_CONVERSATION, says=frozenset([statement.key] if statement else []))
    reply = people.call(memory, "POST", "/ask", wish, text=text, conversation=_CONVERSATION)
    return next((receipt["id"] for receipt in reply["receipts"]), None) if reply else None


def _all_that_shows(people, memory):
    notes = people.call(memory, "GET", "/memory")
    people.call(memory, "POST", "/ask", text="Any plans?", record=False, conversation=_CONVERSATION)
    return {
        **{part: notes[part] for part in ("lines", "facts", "ended", "pending")},
        "the history": people.call(memory, "GET", "/history")["messages"],
        "the prompt": re.sub(r"It is now .*", "", people.oracle.last_prompt),
    }
