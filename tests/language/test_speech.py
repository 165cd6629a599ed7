import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from omoide.language.speech import speakable, whole_sentences

ORDINARY = [
    "I write C# and F#, and we're #1.",
    "3*4 is 12, 3 * 4 * 5 is 60, (1+2)*3 is 9 and 2**8 is 256.",
    "2*3 and 4*5 make 26, as do 2**3 and 3**2 with 9.",
    "Call snake_case_name or print() on a List<String>, then read m[0][1].",
    "It is 3.5 km, or .5 hours, at 10:30-11:45 and -3°C.",
    "-5 is less than 2 > 1, and costs $4.99 (about ¥700).",
    "Dial *67 or *1234#, as 7 ✕ 8 is 56 and it has ★★★☆☆.",
    "42. That is your locker.",
    "Awww. Write to first_last@example.com, or play F♯.",
    "ジョン・スミスさんと、10:30〜11:00に会います。気温は3.5℃、東京→大阪です！",
    "क्‍ष",
]


@pytest.mark.parametrize("text", ORDINARY)
def test_ordinary_text_is_spoken_as_it_is(text):
    assert speakable(text) == text


@pytest.mark.parametrize(
    ("written", "spoken"),
    [
        ("**Bold**, *slanted*, ***both***, __so__, _so_, ~~no~~.", "Bold, slanted, both, so, so, no."),
        ("**Yes**it is `my_file`.", "Yesit is my_file."),
        ("これは**とても**大事で、_本当_です。", "これはとても大事で、本当です。"),
        ("答えは**「東京」**です。**注意：**雨です。", "答えは「東京」です。注意：雨です。"),
        ("Run `a*b` in `__init__`. It is **very", "Run a*b in __init__. It is very"),
        ("Fish &amp; chips\n===\nare good", "Fish & chips. are good"),
        ("# Plan\r\n\r\n- Pack\r\n  * [x] Go!\r\n\r\n---\r\n> Rest", "Plan. Pack. Go! Rest"),
        ("Steps:\n1. Boil 3.5 l\n2) **Wait**", "Steps: Boil 3.5 l. Wait"),
        ("## 持ち物\n・傘\n・お金\n以上です。", "持ち物。傘。お金。以上です。"),
        ("Run:\n```sh\nls -l\n```\nor ```pwd```", "Run: ls -l. or pwd"),
        ("| Day | Town |\n|:--|--:|\n| 1 | Nara |", "Day, Town. 1, Nara"),
        ('See [the map](https://a.example/x_(y) "Map") and ![a cat](c.png).', "See the map and a cat."),
        ("See [the map][1].[^2]\n\n[1]: https://a.example", "See the map."),
        ("See https://a.example/x_y?q=1,2&r=%20#top. Then go.", "See. Then go."),
        ("It is (https://a.example/A_(b)) at <HTTP://a.example>, or www.a.example!", "It is at, or!"),
        ("Try example.com/a/b?c=d today.", "Try example.com today."),
        ("詳しくはhttps://a.example/ja/をご覧ください。", "詳しくはをご覧ください。"),
        ("https://ja.a.example/wiki/東京?action=edit にあります。", "にあります。"),
        ("See youtu.be/abc, *2 times*.", "See youtu.be, 2 times."),
        ("公式（https://a.example）です。", "公式です。"),
        (r"It is \(\pi r^2\), from $148 to $19.", "It is pi r squared, from $148 to $19."),
        ("So:\n\\[\nx = \\frac{1}{\\sqrt{2}}\n\\]\nDone.", "So: x equals 1 over the square root of 2. Done."),
        (r"答えは$\frac{3}{4} \times 2^{10}$です。", "答えは4分の3 かける 2の10乗です。"),
        (r"$\sum_{i=1}^n i \le 1{,}000$", "the sum from i equals 1 to n of i is at most 1,000"),
        (r"It is \(\frac{1}{2}^\).", "It is 1 2."),
        ("One<br>two <b>three</b> \\(x\\) \\*", "One. two three x *"),
        ("Great🎉Next 👨‍👩‍👧 👍🏽 🇯🇵 ❤️ ▶️ ⏰ ⭐. Step 1️⃣ is done‼️", "Great Next. Step 1 is done!"),
        ("✅ - 晴れです☀️。\n😊", "晴れです。"),
    ],
)
def test_markdown_urls_and_emoji_are_not_spoken(written, spoken):
    assert speakable(written) == spoken


@given(st.lists(st.sampled_from(["**{}**", "_{}_", "`{}`", "[{}](http://a.example)", "\n- {}", "{}🎉"])))
def test_every_word_is_spoken_and_nothing_else(styles):
    words = [f"word{n}" for n in range(len(styles))]
    written = " ".join(style.format(word) for style, word in zip(styles, words, strict=True))
    assert speakable(written).replace(".", "").split() == words


@pytest.mark.parametrize(
    ("whole", "rest"),
    [
        ("One. Two!", " Thr"),
        ("I don't.", ""),
        ("It was 2024.", " It costs 3."),
        ("Go.", " Ask Dr. J. Smith, e.g. at 5 p.m. or, well... at"),
        ('He said "Go."', " See https://a.example/?q=1.5&"),
        ("Plan:\n1. Pack\n2. Go", "\n  3. Sta"),
        ("**Go now.**", "\n\n## Day 2\n**Morning**\nBring these:\n- a"),
        ("一日目は京都です。「いいね！」", "二日目は3.5"),
        ("It is at 5 p.m.", " Come on Jan. 5 and"),
        ("いいですね!", "次は"),
        ("", "Well, the first"),
    ],
)
def test_a_cut_answer_keeps_its_whole_sentences(whole, rest):
    assert whole_sentences(whole + rest) == whole


@pytest.mark.parametrize(
    "piece", [" ", "*", "_a", "[", "[a](", "http://.", "www.(", "| ", "> ", "1.", "a \n"]
)
def test_a_model_that_loops_cannot_hang_the_reply(piece):
    """At this length, a pattern that backtracks would not finish."""
    text = f"Start. {piece * 100_000}end"
    assert speakable(text).startswith("Start.")
    assert whole_sentences(text).startswith("Start.")


def test_a_plain_answer_is_spoken_without_importing_the_parser():
    code = "import sys, omoide.language.speech as s; s.speakable('42'); print('markdown_it' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False\n"
