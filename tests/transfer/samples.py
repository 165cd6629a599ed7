"""Made-up files in the shapes that other programs export."""

import io
import json
import zipfile

MESSAGES = [
    {"role": "user", "content": "猫の名前はきなこです。", "at": "2025-03-13T09:30:00+09:00"},
    {"role": "assistant", "content": "Lovely.", "at": "2025-03-13T09:30:00+09:00"},
]
START = 1741825800  # 2025-03-13 09:30 in Tokyo


def zipped(files, method=zipfile.ZIP_DEFLATED):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", method) as archive:
        for name, content in files.items():
            archive.writestr(name, content if isinstance(content, str | bytes) else json.dumps(content))
    return data.getvalue()


def said(role, *parts, time=None, content=None, **more):
    """Return a message of ChatGPT's."""
    content = content or {"content_type": "text", "parts": list(parts)}
    return {"author": {"role": role}, "create_time": time, "content": content, "recipient": "all", **more}


def unseen(role, **content):
    return said(role, content=content, metadata={"is_visually_hidden_from_conversation": True})


def chatgpt(title, *messages, time=START, **more):
    """Return a conversation of ChatGPT's, with one branch."""
    mapping = {"0": {"parent": None, "message": None}}
    mapping |= {str(n): {"parent": str(n - 1), "message": each} for n, each in enumerate(messages, 1)}
    about = {"id": f"{time}{len(title)}", "title": title, "create_time": time}
    return about | {"current_node": str(len(messages)), "mapping": mapping, **more}


def exchange(title, question, answer="I see.", time=START, **more):
    return chatgpt(title, said("user", question), said("assistant", answer), time=time, **more)


def claude(name, *messages):
    return {"uuid": f"uuid-{len(name)}", "name": name, "chat_messages": list(messages)}


def turn(sender, text, minute=0, **more):
    """Return a message of Claude's."""
    return {"sender": sender, "text": text, "created_at": f"2025-03-13T00:{30 + minute}:00.000000Z", **more}


def activity(title, time, html=None, header="Gemini Apps", **more):
    answer = {"safeHtmlItem": [{"html": html}]} if html else {}
    return {"header": header, "title": title, "time": f"2025-03-{time}:00.000Z", **answer, **more}


def stored(app):
    return [{name: message[name] for name in ("role", "content", "at")} for message in app.history()]


def conversations(app):
    """Return what was said in each conversation, oldest first."""
    texts = {}
    for message in app.history():
        texts.setdefault(message["conversation"], []).append(message["content"])
    return list(texts.values())


def export_pages(app, **query):
    pages = [app.get("/export", **query)]
    while pages[-1]["next"]:
        pages.append(app.get("/export", after=pages[-1]["next"], **query))
    return pages


def titles(app):
    return sorted(title["text"] for page in export_pages(app) for title in page["titles"])
