"""The exports of ChatGPT, Claude and Gemini. Each reader takes one record of a file."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import datetime
from typing import Any

from omoide.transfer.readers.items import Items, Said, Saved, Skipped, as_conversation, as_text, as_title
from omoide.transfer.readers.times import Times

MARKUP = re.compile("\ue200([^\ue200\ue201]*)\ue201")
_OTHER_MARKS = re.compile("[\ue200-\ue206]|【\\d[\\d:]*†[^】]{0,200}】")  # highlights, and older citations
_MEMORY_START = re.compile(r"^\d+\. (?:\[(\d{4}-\d\d-\d\d)\]\. )?", re.MULTILINE)
_INSTRUCTIONS = {"user_profile": "about_user_message", "user_instructions": "about_model_message"}
_CANVAS_TOOLS = ("canmore.create_textdoc", "canmore.update_textdoc")
_CHATGPT_ROLES = ("user", "assistant", "system", "developer", "tool")
_WORKINGS = ("thoughts", "reasoning_recap", "code")
_NOTHING = Skipped("tools", 0)
# What ChatGPT tells its own model, in front of the person's custom instructions.
_PREAMBLE = re.compile(
    r"^(?:Follow the instructions below|All the following instructions should).*", re.MULTILINE
)
_CLAUDE_ROLES = {"human": "user", "user": "user", "assistant": "assistant"}
_ARTIFACT_FIELDS = {"artifacts": ("title", "content", "new_str"), "create_file": ("file_text",)}
_FRONT_MATTER = re.compile(r"\A---\n.*?\n---\n", re.DOTALL)
GEMINI = re.compile("Gemini|Bard")  # the rest of its name is in the account's language
_CONVERSATION_URL = re.compile(r"https://gemini\.google\.com/(?:[\w-]+/)+([\w-]+)")
# A title is the prompt behind a verb in the account's language. These are the ones that importers report.
_VERB = re.compile(r"(?:Prompted|Asked|Said|Submitted query|Hiciste la petición|Υποβλήθηκε το ερώτημα)\s")
_SENT = re.compile(r"(?:送信したメッセージ|Has dicho|Sorulan istem)[:：]\s*")
_OTHER_LABEL = re.compile(r"[^:：\n]{1,30}[:：]\s*")
_NOT_A_PROMPT = re.compile(
    r"Created|Used|Gave|Selected|Answered|[^:：]*(?i:feedback|フィードバック)[^:：]*[:：]"
)


def read_chatgpt(conversation: dict[str, Any], times: Times, where: str) -> Items:
    """Read a conversation: a tree of messages, with memories and canvases among them."""
    if conversation.get("is_do_not_remember"):
        yield Skipped("do_not_remember")
        return
    nodes = conversation["mapping"]
    last = conversation.get("current_node") or next(reversed(nodes), None)
    shown = [node["message"] for node in _path_to(last, nodes, "parent") if node.get("message")]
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
    if role not in _CHATGPT_ROLES:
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
            yield Saved(
                _PREAMBLE.sub("", text), at, wrapped, at, is_instruction=wrapped == "user_instructions"
            )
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


def read_claude(conversation: dict[str, Any], times: Times, where: str) -> Items:
    messages = conversation["chat_messages"]
    shown = _shown_branch(messages, conversation.get("current_leaf_message_uuid"))
    yield Skipped("other_versions", len(messages) - len(shown))
    name = as_conversation("claude", conversation.get("uuid") or conversation.get("created_at") or where)
    at = None
    for message in shown:
        if stamp := message.get("created_at") or conversation.get("created_at"):
            stamped = times.read(stamp, where)
            at = max(stamped, at or stamped)  # a reply can be stamped before its question
        blocks = message.get("content") or []
        shown_blocks = [text for text in map(_text_of_block, blocks) if text]
        yield Skipped(
            "tools", sum(1 for block in blocks if block["type"] != "text" and not _text_of_block(block))
        )
        # Beside blocks, "text" also holds the thinking, and a notice for each use of a tool.
        has_blocks = any(block["type"] != "text" for block in blocks) or shown_blocks
        texts = shown_blocks if has_blocks else [as_text(message.get("text"))]
        attached = [text for text in map(_text_of_attachment, message.get("attachments") or ()) if text]
        yield Skipped("media", max(0, len(message.get("files") or ()) - len(attached)))
        role: Any = _CLAUDE_ROLES[message["sender"]]
        text = "\n\n".join([*texts, *attached])
        if text.strip():
            yield Said(role, text, at or times.undated(where), name, as_title(conversation.get("name")))
        else:
            yield Skipped("empty")


def _shown_branch(messages: list[dict[str, Any]], last: str | None) -> list[dict[str, Any]]:
    """Return the path to the latest message. Older exports have no parents, and list only that path."""
    ids = {message.get("uuid") for message in messages} - {None}
    if not any(message.get("parent_message_uuid") in ids for message in messages):
        return messages
    nodes = {}
    for message in messages:
        parent = message.get("parent_message_uuid")  # the first message's is a placeholder
        nodes[message["uuid"]] = message | {"parent": parent if parent in ids else None}
    latest = max(reversed(messages), key=lambda message: message.get("created_at") or "")
    parents = {node["parent"]: id for id, node in nodes.items()}
    last = last or latest["uuid"]
    while last in parents:  # a reply can be stamped before its question
        last = parents.pop(last)
    return _path_to(last, nodes, "parent")


def _text_of_block(block: dict[str, Any]) -> str:
    if block["type"] in ("text", "voice_note"):
        return as_text(block.get("text")).strip()
    fields = _ARTIFACT_FIELDS.get(block.get("name") or "", ()) if block["type"] == "tool_use" else ()
    given = block.get("input") or {}
    return "\n\n".join(as_text(given[name]) for name in fields if given.get(name))


def _text_of_attachment(attachment: dict[str, Any]) -> str:
    """Return a pasted text or an attached document, under its file's name."""
    text, name = as_text(attachment.get("extracted_content")), as_text(attachment.get("file_name"))
    return f"{name}:\n{text}" if text and name else text


def read_claude_memories(memories: dict[str, Any], times: Times, where: str) -> Items:
    files = [
        _FRONT_MATTER.sub("", as_text(file.get("content"))) for file in memories.get("memory_files") or ()
    ]
    of_projects = (memories.get("project_memories") or {}).values()
    for text in (memories.get("conversations_memory"), *of_projects, *files):
        yield Saved(as_text(text), times.options.now)


def read_claude_project(project: dict[str, Any], times: Times, where: str) -> Items:
    """Yield a project's custom instructions. The starter project is Anthropic's, not the person's."""
    if not project.get("is_starter_project"):
        stamp = project.get("updated_at")
        yield Saved(
            as_text(project["prompt_template"]), times.read(stamp, where) if stamp else times.options.now
        )
        yield Skipped("project_files", len(project.get("docs") or ()))


def read_gemini_activity(activity: dict[str, Any], times: Times, where: str) -> Items:
    """Read one exchange of Takeout's "My Activity"."""
    title = as_text(activity["title"]).strip()
    answer = "".join(as_text(item["html"]) for item in activity.get("safeHtmlItem") or ())
    verb = _VERB.match(title) or _SENT.match(title)
    label = _OTHER_LABEL.match(title)  # in any other language, as in "Eingegebener Prompt: …"
    is_exchange = verb or ((answer or label) and not _NOT_A_PROMPT.match(title))
    if not (GEMINI.search(activity["header"]) and is_exchange):
        yield Skipped("other_activity")
        return
    verb = verb or label
    at, conversation = times.read(activity["time"], where), _conversation_of(activity)
    yield Skipped("media", len(activity.get("attachedFiles") or ()))
    yield Said("user", title[verb.end() :] if verb else title, at, conversation)
    yield Said("assistant", _as_markdown(answer), at, conversation)


def _conversation_of(activity: dict[str, Any]) -> str:
    """Return the conversation that an exchange links to. Only newer exports have the link."""
    urls = [activity.get("titleUrl"), *(detail.get("url") for detail in activity.get("details") or ())]
    links = (_CONVERSATION_URL.match(as_text(url)) for url in urls)
    return next((as_conversation("gemini", link[1]) for link in links if link), "")


def _as_markdown(html: str) -> str:
    from markdownify import markdownify

    # Inside a tag, a short answer is not mistaken for a file's name or a URL, which draws a warning.
    options: dict[str, Any] = {"escape_asterisks": False, "escape_underscores": False, "strip": ["img"]}
    return markdownify(f"<div>{html}</div>", heading_style="atx", bullets="-", **options)


def read_gemini(conversation: dict[str, Any], times: Times, where: str) -> Items:
    """Read a whole conversation, as Workspace exports them."""
    name, title = (
        as_conversation("gemini", conversation["creation_time"]),
        as_title(conversation.get("title")),
    )
    for each in conversation["conversation_turns"]:
        turn = each.get("user_turn") or each["system_turn"]
        if turn.get("turn_deleted_time"):
            yield Skipped("other_versions")
            continue
        at = times.read(turn.get("turn_last_modified") or conversation["creation_time"], where)
        yield Skipped("media", len(turn.get("images") or ()))
        if "user_turn" in each:
            yield Said("user", as_text(turn.get("prompt")), at, name, title)
        else:
            text = "\n\n".join(as_text(part.get("data")) for part in turn.get("text") or ())
            yield Said("assistant", text, at, name, title)


def _path_to(last: Any, nodes: Mapping[str, Any], parent_field: str) -> list[Any]:
    """Return the nodes from the root down to `last`. A missing node or a loop raises.

    Edits and regenerations make a conversation a tree. What was on screen is one path through it.
    """
    path: dict[str, Any] = {}
    id = last
    while id is not None:
        if id in path:
            raise ValueError("a loop")
        path[id] = nodes[id]
        id = nodes[id].get(parent_field)
    return list(reversed(path.values()))
