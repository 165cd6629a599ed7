"""Replies for the summarizer, and history for it to work on."""

from tests.harness import fact, material, notes

KEY = "sk-proj-" + "Ab3" * 12


def number_of(text, items):
    [number] = [item["number"] for item in items if item["text"] == text]
    return number


def replacing(old, new, listed=True):
    def reply(request):
        number = number_of(old, material(request)["facts"])
        return notes("- user: changed their mind", fact(new, replaces=[number] if listed else number))

    return reply


def adding(*lines, drop=()):
    return {"add_lines": list(lines), "drop_lines": list(drop), "facts": []}


def line(text, *sources, **fields):
    return {"text": text, "secret": False, "sources": list(sources), **fields}


def summarize(app, reply):
    app.model.note(reply)
    return app.post("/summarize")["summary"].splitlines()


def import_messages(app, *messages, at="2025-01-01T00:00:00Z"):
    app.post("/import", messages=[{"role": "user", "at": at, **message} for message in messages])
    app.post("/summarize/imports", confirm=True)


def import_said(app, text, at):
    import_messages(app, {"content": text}, at=at)
