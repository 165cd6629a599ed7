"""ChatGPT's export: a tree of messages for each conversation, with memories and canvases among them."""

import json
import re
from contextlib import suppress
from datetime import datetime
from typing import Any

from omoide.transfer.readers.items import Items, Said, Saved, Skipped, as_conversation, as_text, as_title
from omoide.transfer.readers.times import Times
from omoide.transfer.readers.trees import path_to

MARKUP = re.compile("\ue200([^\ue200\ue201]*)\ue201")
_OTHER_MARKS = re.compile("[\ue200-\ue206]|【\\d[\\d:]*†[^】]{0,200}】")  # highlights, and older citations
_MEMORY_START = re.compile(r"^\d+\. (?:\[(\d{4}-\d\d-\d\d)\]\. )?", re.MULTILINE)
_INSTRUCTIONS = {"user_profile": "about_user_message", "user_instructions": "about_model_message"}
_CANVAS_TOOLS = ("canmore.create_textdoc", "canmore.update_textdoc")
_ROLES = ("user", "assistant", "system", "developer", "tool")
_WORKINGS = ("thoughts", "reasoning_recap", "code")
_NOTHING = Skipped("tools", 0)
# What ChatGPT tells its own model, in front of the person's custom instructions.
_PREAMBLE = re.compile(
    r"^(?:Follow the instructions below|All the following instructions should).*", re.MULTILINE
)


def read_conversation(conversation: dict[str, Any], times: Times, where: str) -> Items:
    if conversation.get("is_do_not_remember"):
        yield Skipped("do_not_remember")
        return
    nodes = conversation["mapping"]
    last = conversation.get("current_node") or next(reversed(nodes), None)
    shown = [node["message"] for node in path_to(last, nodes, "parent") if node.get("message")]
    yield Skipped("other_versions", sum(1 for node in nodes.values() if node.get("message")) - len(shown))
    id = conversation.get("conversation_id") or conversation.get("id") or conversation.get("create_time")
    name, title = as_conversation("chatgpt", id or last), as_title(conversation.get("title"))
    stamp, reports = None, set()
    for message in shown:
        # A reply can be stamped before its question, but it was shown after it.
        stamps = [each for each in (message.get("create_time"), stamp) if each]
        stamp = max(stamps, default=conversation.get("create_time"))
        at = times.read(stamp, where) if stamp else None
        yield from _saved_in(message, at or times.options.now, times)
        if (report := _research_report(message)) and report not in reports:  # several messages repeat it
            reports.add(report)
            yield Said("assistant", report, at or times.undated(where), name, title)
        text, skipped = _shown_text(message)
        yield skipped
        if text.strip():
            yield Said(message["author"]["role"], text, at or times.undated(where), name, title)


def _shown_text(message: dict[str, Any]) -> tuple[str, Skipped]:
    """Return what the person saw of a message as text, and what is left out of it."""
    role, recipient = message["author"]["role"], message.get("recipient") or "all"
    content, metadata = message.get("content") or {}, message.get("metadata") or {}
    if role not in _ROLES:
        raise ValueError("an unknown role")
    text, media = _text_of(content)
    if (
        role == "assistant"
        and recipient in _CANVAS_TOOLS
        and (canvas := _canvas(text or content.get("text")))
    ):
        return canvas, _NOTHING
    if (
        recipient == "bio"
        or role in ("system", "developer")
        or metadata.get("is_visually_hidden_from_conversation")
    ):
        return "", _NOTHING
    if role == "tool" or recipient != "all" or content.get("content_type") in _WORKINGS:
        return "", Skipped("tools")
    return text, Skipped("media", max(media, len(metadata.get("attachments") or ())))


def _text_of(content: dict[str, Any]) -> tuple[str, int]:
    """Return a message's words, and how many of its parts are pictures or sound."""
    parts = content.get("parts") or []
    if not isinstance(parts, list):
        return as_text(parts), 0
    texts = [part.get("text") if isinstance(part, dict) else part for part in parts]
    words = [text for text in texts if isinstance(text, str)]
    return "\n".join(words), len(parts) - len(words)


def _research_report(message: dict[str, Any]) -> str:
    """Return the Deep Research report that a widget showed, whose state comes with a tool's message."""
    app = (message.get("metadata") or {}).get("chatgpt_sdk") or {}
    with suppress(ValueError, LookupError, TypeError, AttributeError):  # any other widget
        state = app.get("widget_state") or app["tool_response_metadata"]["venus_widget_state"]
        report = (json.loads(state) if isinstance(state, str) else state)["report_message"]
        return _text_of(report["content"])[0]
    return ""


def _canvas(call: str | None) -> str:
    """Return the text that a call wrote on the canvas. An edit's pattern is never run: it could be any."""
    try:
        arguments = json.loads(call or "", strict=False)
    except ValueError:  # the model's call was cut short or malformed
        return ""
    edits = [update.get("replacement") for update in arguments.get("updates") or ()]
    texts = [arguments.get("name"), arguments.get("content"), *edits]
    return "\n\n".join(as_text(text) for text in texts if text)


def _saved_in(message: dict[str, Any], at: datetime, times: Times) -> Items:
    """Yield the memory that a message saves, or the memories and custom instructions that it lists."""
    content, metadata = message.get("content") or {}, message.get("metadata") or {}
    if message.get("recipient") == "bio":
        text = _text_of(content)[0] or as_text(content.get("text"))
        # "Forget ..." is how the model tells that tool to delete a memory.
        yield Skipped("tools") if text.startswith("Forget") else Saved(text, at)
    own_words = metadata.get("user_context_message_data") or {}
    for wrapped, unwrapped in _INSTRUCTIONS.items():
        if text := as_text(own_words.get(unwrapped)) or _between_fences(as_text(content.get(wrapped))):
            yield Saved(_PREAMBLE.sub("", text), at, wrapped, at)
    unnumbered, *numbered = _MEMORY_START.split(as_text(content.get("model_set_context")))
    for day, text in [(None, unnumbered), *zip(numbered[::2], numbered[1::2], strict=True)]:
        if text.strip():
            yield Saved(text.strip(), times.read(day, "") if day else at, "memories", at)


def _between_fences(text: str) -> str:
    return text.partition("```")[2].rpartition("```")[0] or text


def without_markup(text: str) -> str:
    """Return a reply as it was shown: names, links and formulas stay, and citations go."""
    return _OTHER_MARKS.sub("", MARKUP.sub(_shown_words, text))


def _shown_words(markup: re.Match[str]) -> str:
    kind, _, arguments = markup[1].partition("\ue202")
    first, _, second = arguments.partition("\ue202")
    if kind.endswith("entity"):  # such as ["city", "Bergen", "Norway"]
        with suppress(ValueError, LookupError, TypeError, RecursionError):
            return as_text(json.loads(first)[1])
    if kind == "genui":  # a widget, such as {"math_block_widget_always_prefetch_v2": {"content": "y = x"}}
        with suppress(ValueError, LookupError, TypeError, AttributeError, RecursionError):
            [(widget, given)] = json.loads(arguments, strict=False).items()
            return f"$${as_text(given['content'])}$$" if "math" in widget else as_text(given["content"])
    if kind in ("url", "link", "video"):
        return f"[{first}]({second})" if second.startswith(("https://", "http://")) else first
    return ""
