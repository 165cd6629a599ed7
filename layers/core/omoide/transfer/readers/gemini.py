"""Gemini in Google Takeout. "My Activity" is a log of single exchanges; Workspace has whole conversations."""

import re
from typing import Any

from omoide.transfer.readers.items import Items, Said, Skipped, as_conversation, as_text, as_title
from omoide.transfer.readers.times import Times

PRODUCT = re.compile("Gemini|Bard")  # the rest of its name is in the account's language
_CONVERSATION_URL = re.compile(r"https://gemini\.google\.com/(?:[\w-]+/)+([\w-]+)")
# A title is the prompt behind a verb in the account's language. These are the ones that importers report.
_VERB = re.compile(r"(?:Prompted|Asked|Said|Submitted query|Hiciste la petición|Υποβλήθηκε το ερώτημα)\s")
_SENT = re.compile(r"(?:送信したメッセージ|Has dicho|Sorulan istem)[:：]\s*")
_OTHER_LABEL = re.compile(r"[^:：\n]{1,30}[:：]\s*")
_NOT_A_PROMPT = re.compile(
    r"Created|Used|Gave|Selected|Answered|[^:：]*(?i:feedback|フィードバック)[^:：]*[:：]"
)


def read_activity(activity: dict[str, Any], times: Times, where: str) -> Items:
    title = as_text(activity["title"]).strip()
    answer = "".join(as_text(item["html"]) for item in activity.get("safeHtmlItem") or ())
    verb = _VERB.match(title) or _SENT.match(title)
    label = _OTHER_LABEL.match(title)  # in any other language, as in "Eingegebener Prompt: …"
    is_exchange = verb or ((answer or label) and not _NOT_A_PROMPT.match(title))
    if not (PRODUCT.search(activity["header"]) and is_exchange):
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


def read_conversation(conversation: dict[str, Any], times: Times, where: str) -> Items:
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
