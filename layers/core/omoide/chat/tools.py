"""The tools as a model reads of them. One set serves omoide's own model and, over MCP, another app's."""

from typing import Any

from omoide.base.model_calls import Tool


def text(description: str) -> dict[str, str]:
    return {"type": "string", "description": description}


def flag(description: str) -> dict[str, str]:
    return {"type": "boolean", "description": description}


def number(description: str) -> dict[str, str]:
    return {"type": "integer", "description": description}


def extended(tool: Tool, *required: str, **fields: Any) -> Tool:
    """Return the tool with more arguments."""
    properties = tool.parameters.get("properties", {}) | fields
    needed = [*tool.parameters.get("required", []), *required]
    return Tool(tool.name, tool.description, {"type": "object", "properties": properties, "required": needed})


RECALL = extended(
    Tool(
        "recall",
        "Search the user's facts and past messages. Use it before saying that you do not know or remember "
        "something about them, and to count or list; and, if your notes are incomplete, before any advice "
        "that their likes, needs or circumstances could change. It matches words, not meanings, and people "
        "seldom name the topic: search for the words that they would have used in passing, one subject a "
        "call. If that misses, search again with other words, or in another language.",
        {},
    ),
    query=text("A few keywords. Leave out for all of a period."),
    after=text('The "next" of the last page.'),
    **{"from": text("First day, YYYY-MM-DD."), "to": text("Last day.")},
)
READ = extended(
    Tool("read", "Read a past message whole, with the turns around it.", {}),
    "id",
    id=text("The message's id."),
    after=text('The "next" of the last page.'),
)
REMEMBER = extended(
    Tool(
        "remember",
        "Save a fact when the user asks you to remember or correct it.",
        {},
    ),
    "text",
    text=text("One sentence that stands alone, in the user's language."),
    standing=flag("It always matters: a name, an allergy."),
    secret=flag("A PIN, password or account number."),
    keywords={"type": "array", "items": {"type": "string"}, "description": "In English and Japanese."},
    until=text("Its last day, if it has one: YYYY-MM-DD."),
    replaces=text("The id of a fact that it corrects."),
)
HIDE = extended(
    Tool(
        "hide",
        "Forget things, only when the user wants them out of your memory: not when they drop a subject or an "
        "option, or forgot something themselves. Name every message and fact that tells of it and no others; "
        "recall finds ids. The replies to those messages are hidden with them.",
        {},
    ),
    ids={"type": "array", "items": {"type": "string"}, "description": "Of messages and facts, at most 20."},
)

_REMEMBER_IN_CHAT = extended(
    Tool(
        REMEMBER.name,
        f"{REMEMBER.description} Or when they say how to answer from now on. All else is noted anyway.",
        REMEMBER.parameters,
    ),
    "quote",
    quote=text("The user's exact words, from this conversation."),
    instruction=flag("It says how to answer from now on. Keep their words."),
)
_HIDE_IN_CHAT = extended(
    HIDE,
    last_exchanges=number("How many of this conversation's last exchanges, before this message."),
    this_message=flag("This very message holds what to forget."),
)
_UNDO = extended(Tool("undo", "Take back this conversation's last hide or remember.", {}))

IN_CHAT = (RECALL, READ, _REMEMBER_IN_CHAT, _HIDE_IN_CHAT, _UNDO)
OFF_THE_RECORD = (RECALL, READ, _HIDE_IN_CHAT)
