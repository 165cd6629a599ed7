"""Claude's export: conversations, memories and projects, each in files of their own."""

import re
from typing import Any

from omoide.transfer.readers.items import Items, Said, Saved, Skipped, as_conversation, as_text, as_title
from omoide.transfer.readers.times import Times
from omoide.transfer.readers.trees import path_to

_ROLES = {"human": "user", "user": "user", "assistant": "assistant"}
_ARTIFACT_FIELDS = {"artifacts": ("title", "content", "new_str"), "create_file": ("file_text",)}
_FRONT_MATTER = re.compile(r"\A---\n.*?\n---\n", re.DOTALL)


def read_conversation(conversation: dict[str, Any], times: Times, where: str) -> Items:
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
        role: Any = _ROLES[message["sender"]]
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
    return path_to(last, nodes, "parent")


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


def read_memories(memories: dict[str, Any], times: Times, where: str) -> Items:
    files = [
        _FRONT_MATTER.sub("", as_text(file.get("content"))) for file in memories.get("memory_files") or ()
    ]
    of_projects = (memories.get("project_memories") or {}).values()
    for text in (memories.get("conversations_memory"), *of_projects, *files):
        yield Saved(as_text(text), times.options.now)


def read_project(project: dict[str, Any], times: Times, where: str) -> Items:
    """Yield a project's custom instructions. The starter project is Anthropic's, not the person's."""
    if not project.get("is_starter_project"):
        stamp = project.get("updated_at")
        yield Saved(
            as_text(project["prompt_template"]), times.read(stamp, where) if stamp else times.options.now
        )
        yield Skipped("project_files", len(project.get("docs") or ()))
