"""Editing a gist as a person does, and checking the result."""

import re

from tests.standins.github import FACTS, SUMMARY

CAT, TOWN, TEA = "My cat is Kinako.", "I live in Sendai.", "I drink barley tea."
LINES = ["- user: has a cat", "- user: lives up north"]


def without(text, word):
    return "".join(line for line in text.splitlines(keepends=True) if word not in line)


def append(github, name, text):
    github.save({name: github.gist.files[name] + text})


def hidden(app):
    return [each["text"] for each in app.get("/hidden")["facts"]]


def failing(response, *methods):
    return lambda request: response if request.method in methods else None


def line_with(text, word):
    [line] = [line for line in text.splitlines() if word in line]
    return line


def untagged(text):
    return re.sub(r" <!-- [fs][0-9a-f]{10}.*?-->", "", text)


def everything_at(github):
    """Return every revision of every gist."""
    return str([gist.revisions for gist in github.gists.values()])


def assert_in_step(app, github):
    app.post("/summarize")  # which judges what was typed elsewhere
    assert app.sync()["state"] == "synced"
    summary, facts = (
        untagged(github.gist.files[name]).split("-->", 1)[1].strip() for name in (SUMMARY, FACTS)
    )
    assert [line for line in summary.splitlines() if line] == app.summary().splitlines()
    assert [line[2:] for line in facts.splitlines() if line] == app.facts()
