"""An answer's Markdown, as the elements that the page draws."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from omoide_functions.rendering import LiveRendering, render

BLOCKS = [
    "# Plan",
    "Some **bold** and `code`,\non two lines.",
    "1. one\n\n2. two\n   - nested",
    "```py\na = 1\n\n\nb = 2\n```",
    "| a | b |\n|---|--:|\n| 1 | 2 |",
    "> quoted\n> twice",
    "Title\n---",
    "答えは**「東京」**です。",
]


def inline(markdown):
    [[_, _, *children]] = render(markdown)
    return children


def shown(pieces):
    live, blocks = LiveRendering(), []
    for piece in pieces:
        if update := live.add(piece):
            blocks[update["keep"] :] = update["rendered"]
    return blocks


@pytest.mark.parametrize(
    ("markdown", "children"),
    [
        ("<img src=x> & <b>", ["<img src=x> & <b>"]),
        ("2*3 and 4*5", ["2*3 and 4*5"]),
        ("これは**「大事」**です", ["これは", ["strong", {}, "「大事」"], "です"]),
        ("[a](https://a.example/x*y)", [["a", {"href": "https://a.example/x*y"}, "a"]]),
        ("[a](javascript:alert(1))", ["[a](javascript:alert(1))"]),
        ("[a](session)", [["span", {}, "a"]]),
        ("![cat](https://a.example/c.png)", [["a", {"href": "https://a.example/c.png"}, "cat"]]),
        (
            "はhttps://a.example/です",
            ["は", ["a", {"href": "https://a.example/"}, "https://a.example/"], "です"],
        ),
    ],
)
def test_html_stays_text_and_only_web_addresses_are_links(markdown, children):
    assert inline(markdown) == children


@given(st.lists(st.sampled_from(BLOCKS), max_size=8), st.integers(1, 20), st.sampled_from(["\n", "\r\n"]))
def test_an_answer_that_came_in_pieces_looks_as_it_does_whole(blocks, size, line_end):
    text = "\n\n".join(blocks).replace("\n", line_end)
    pieces = [text[start : start + size] for start in range(0, len(text), size)]
    ending = "\n\n" + "The end. " * 9 + "Bye."
    assert shown([*pieces, ending]) == render(text + ending)


@pytest.mark.parametrize(
    ("so_far", "whole"),
    [
        ("It is **very ", "It is **very**"),
        ("It is **very*", "It is **very**"),
        ("Run `ls", "Run `ls`"),
        ("See [the map](https://a.exa", "See [the map](https://a.exa)"),
        ("**Done** and `so`", "**Done** and `so`"),
        ("```\na ** `b", "```\na ** `b\n```"),
    ],
)
def test_marks_that_are_still_open_do_not_show(so_far, whole):
    assert shown([so_far]) == render(whole)


def test_what_is_sent_for_a_long_block_grows_with_its_length():
    def sent(lines):
        live = LiveRendering()
        return sum(len(json.dumps(live.add(piece))) for piece in ["```\n", *["x = 1\n"] * lines])

    assert sent(4000) < 5 * sent(1000)


def test_endless_nesting_can_still_be_sent():
    assert "deep" in json.dumps(render("*" * 5000 + "deep" + "*" * 5000))
