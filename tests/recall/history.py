"""Giving a memory a past, and seeing what of it comes back."""

from datetime import datetime, timedelta

NOW = "2026-05-20T12:00:00+00:00"  # a Wednesday


def given(app, *texts, at="2024-01-10T10:00:00+00:00", apart=timedelta(days=1), roles=("user",), **fields):
    """Import messages, by default too far apart to be neighbours."""
    times = (datetime.fromisoformat(at) + n * apart for n in range(len(texts)))
    messages = [
        {"role": roles[n % len(roles)], "content": text, "at": time.isoformat(), **fields}
        for n, (text, time) in enumerate(zip(texts, times, strict=True))
    ]
    for start in range(0, len(messages), 500):
        app.post("/import", messages=messages[start : start + 500])


def talk(app, *texts, at="2024-01-10T10:00:00+00:00"):
    given(app, *texts, at=at, apart=timedelta(seconds=20), roles=("user", "assistant"))


def later(app):
    talk(app, *(f"Filler {letter * 3}." for letter in "bcdfghjklm"), at="2026-05-20T01:00:00+00:00")


def found(app, query):
    return [result["content"] for result in app.get("/search", q=query)["results"]]


def quoted(app, question, **fields):
    """Return the quotes section of the prompt, less its heading."""
    section = app.prompt_for(question, **fields).partition("# Quotes from earlier conversations")[2]
    return section.strip()


def recalled(app, question, **fields):
    """Return the sources of an answer, less the filler that `later` puts in the last turns."""
    sources = app.ask(question, record=False, **fields)["sources"]
    return [source["content"] for source in sources if not source["content"].startswith("Filler")]
