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
    "So \\(x^2\\) is\n\\[\n\\frac{a}{b}\n\\]",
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


def texts(node, within=None):
    """Return the text of a rendering; or of each element in it that has this tag."""
    if within and not isinstance(node, str) and node[0] != within:
        return [text for child in node[2:] for text in texts(child, within)]
    if within:
        return [] if isinstance(node, str) else [texts(node)]
    return node if isinstance(node, str) else "".join(map(texts, node[2:]))


def whole(markdown):
    return ["div", {}, *render(markdown)]


@pytest.mark.parametrize(
    ("markdown", "formulas"),
    [
        (r"It is \(\pi r^2\), down from $148 to $19.", ["πr2"]),
        ("So:\n\\[\na_1*b_1\n=\n2*c\n- d\n\\]\nDone.", ["a1*b1=2*c−d"]),
        ("1. First\n   $$\n   x = 1\n   $$\n2. Then $y$ and $$z_1$$.", ["x=1", "y", "z1"]),
        (r"面積は$\pi r^2$です。\[ a < b \times c \]", ["πr2", "a<b×c"]),
        (r"\[\begin{aligned} a &= 1 \\[2pt] b &= 2 \end{aligned}\]", ["a=1b=2"]),
        ("| a |\n|---|\n| $2x$ |\n\n```math\nx\n```", ["2x", "x"]),
    ],
)
def test_formulas_are_drawn_in_each_way_that_models_write_them(markdown, formulas):
    assert texts(whole(markdown), "math") == formulas


@pytest.mark.parametrize(
    "text",
    [
        "From $148 to $19, or $5-$10, or US$5/US$6.",
        "It costs $5, or 4.50$ with a coupon.",
        "月額$20で、$はドルです。",
        "Cheap ($), fair ($$) or dear ($$$): $$ to $$$.",
        "$$ to $$$",
        "Set $HOME/$USER and $PATH:$HOME.",
    ],
)
def test_prices_and_variables_stay_as_they_are(text):
    assert inline(text) == [text]


def test_a_formula_can_make_no_link_or_style_and_one_that_cannot_be_read_stays_code():
    drawn = json.dumps(render(r"\(\href{javascript:x}{y}\style{color:red}{z}\text{<img src=x>}\)"))
    assert "javascript" not in drawn and "color" not in drawn and '"img"' not in drawn
    for tex in (r"x^", r"\def\a{\a\a}\a", "{" * 900 + "x" + "}" * 900):
        assert inline(rf"\({tex}\)") == [["code", {}, tex]]
    assert texts(whole(r"`\(x\)` and \[1\]"), "math") == []


@given(
    st.sampled_from(["python", "sh", "json", "html", "console", "nothing-known", ""]),
    st.text("a1 \t\n#'\"<$思"),
)
def test_colouring_code_changes_none_of_its_text(language, code):
    assert texts(whole(f"```{language}\n{code}\n```"), "pre") == [code]


def test_code_is_coloured_by_its_language():
    assert texts(whole("```py\nif x: print('a')  # why\n```"), "span") == ["if", "print", "'a'", "# why"]
