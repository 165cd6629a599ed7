"""Text that Siri can read aloud. No pattern here reads a character more than a few times."""

import re
from collections.abc import Iterator
from itertools import zip_longest

from omoide.base.errors import OmoideError
from omoide.base.text import is_japanese, one_line
from omoide.language.formulas import spoken_formula
from omoide.language.markdown import URL_REST, tokens

_EMOJI = (
    "(?![★☆✕])[\U0001f000-\U0001faff\u2600-\u266c\u2670-\u27bf\u2b00-\u2bff\u231a\u231b\u23e9-\u23fa\u25fb-\u25fe]"
    "|[^\0-\x7f](?=\ufe0f)"
)
# A pattern, what is spoken in its place, and a sign that every match holds. A text without the sign
# spares a cold start compiling the pattern's wide ranges.
_BEYOND_ASCII = r"[^\0-\x7f]"
_UNSPOKEN = [
    (rf"(?i)(?<![a-z])(?:[a-z]{{2,10}}://|www\.){URL_REST}", "", r"://|[wW]{3}\."),
    (rf"(\.(?:com|org|net|gov|edu|info|io|jp|uk|co|be|ly|me|ai|app|dev))/{URL_REST}", r"\1", r"\.[a-z]+/"),
    (r"</?(?:br|p|li|ul|ol) ?/?>", "\n", "<"),
    (r"</?(?:b|i|u|em|strong|code|sub|sup)>|\[\^\w++\]:?", "", r"[<^]"),
    (r"(?<![0-9*])\*{2,}+", "", r"\*"),  # emphasis that was never closed, as in an answer that was cut
    (r"(?<=[、-鿿])_|_(?=[、-鿿])", "", "_"),  # nor does Markdown close it with "_" inside Japanese
    (r"[‼⁉]\ufe0f?", "!", _BEYOND_ASCII),
    (rf"(?:(?:{_EMOJI})[\ufe0f\u200d\U000e0020-\U000e007f]*+)++|\ufe0f?\u20e3|\ufe0f", " ", _BEYOND_ASCII),
    (r"(?m)^[ \t]*+(?:[・•]|- )", "", "[・•-]"),  # bullets unknown to Markdown, or that followed an emoji
    (r"(?<![0-9A-Za-z])\( *+\)|（ *+）|「」|<>", "", "[(（「<]"),  # left around a URL or an emoji
]
# Without one of these, a text is its own words, and an ask need not import the parser.
_MAY_BE_MARKDOWN = re.compile(
    r"[*_`~\[<&\\|#>=]|[^\s$]\$(?![0-9])|\$\$|^[ \t]*+(?:[-+]|\d++[.)])", re.MULTILINE
)
_ENDS_A_LINE = {"softbreak", "hardbreak", "paragraph_close", "heading_close", "tr_close"}
_NEEDLESS_SPACE = re.compile(r" (?=[.,!?](?: |$)|[。、！？])|(?<=[。！？]) ")
_SENTENCE_END = r"""(?mx)
    (?P<line> ^(?!\#) .* [^\s:：,、*] [ ]*+ \n )  # unless it is a heading, or leads into the next
    | ^[ \t#*]*+ \d{1,2}\. | \d\.\Z | \.{2,}+     # these dots end nothing: a list's number, half of 3.5...
    | (?P<time> \b[ap]\.m\. (?=[ ][A-Z][a-z]) )
    | (?<![\w'’]) (?:Mrs?|Ms|Dr|Prof|St|Mt|vs|approx|www|Jan|Feb|Mar|Apr|Aug|Sept?|Oct|Nov|Dec|[A-Za-z]) \.
    | (?P<mark> [。！？][！？」』）”*]*+ | [!?](?=[ぁ-鿿]) | [.!?]["'’”)*_]{0,4} (?=\s|\Z) )
"""
_ERRORS = {
    "invalid_input": ("I couldn't understand that request.", "リクエストの内容を読み取れませんでした。"),
    "too_large": ("That is too long for me.", "長すぎて受け取れませんでした。"),
    "unauthorized": (
        "Your key isn't valid. Please check it.",
        "キーが正しくありません。設定を確認してください。",
    ),
    "forbidden": ("That isn't allowed here.", "その操作は許可されていません。"),
    "not_found": (
        "I couldn't find that. Please check the settings.",
        "見つかりませんでした。設定を確認してください。",
    ),
    "daily_limit": ("You have reached today's limit.", "今日の利用上限に達しました。"),
    "model_timeout": (
        "That took too long. Please ask again.",
        "時間がかかりすぎました。もう一度聞いてください。",
    ),
    "model_unavailable": (
        "I can't reach the model right now.",
        "今はモデルにつながりません。少し待ってください。",
    ),
    "model_refused": ("I can't answer that.", "それにはお答えできません。"),
    "model_error": (
        "The model needs attention. Please check its settings.",
        "モデルの設定を確認してください。",
    ),
}
_ERRORS["context_too_long"] = _ERRORS["too_large"]
_OTHER_ERROR = ("Something went wrong. Please try again.", "うまくいきませんでした。もう一度お試しください。")


def speakable(text: str, question: str = "") -> str:
    """Return the text on one line, without Markdown, URLs or emoji, and with its formulas in words."""
    text = "\n".join(text.splitlines())
    if _MAY_BE_MARKDOWN.search(text):
        text = "".join(_words(text, is_japanese(text) or is_japanese(question)))
    for pattern, spoken, sign in _UNSPOKEN:
        if re.search(sign, text):
            text = re.sub(pattern, spoken, text)
    lines = [line for line in map(one_line, text.splitlines()) if line]
    return _NEEDLESS_SPACE.sub("", " ".join([*map(_with_pause, lines[:-1]), *lines[-1:]]))


def _words(markdown: str, japanese: bool) -> Iterator[str]:
    """Yield the pieces of what a reader would see, with each block and each row of a table on a line."""
    found = tokens(markdown)
    numbers = [token for token in found if token.type == "list_item_open" and token.info]
    for token, following in zip_longest(found, found[1:]):
        if len(numbers) == 1 and token is numbers[0]:  # alone, "42. " may be the answer
            yield f"{token.info}{token.markup} "
        elif token.type == "formula":
            yield spoken_formula(token.content, japanese) + ("\n" if token.block else "")
        elif token.type in _ENDS_A_LINE:
            yield "\n"
        elif token.type in ("th_close", "td_close") and following and following.type != "tr_close":
            yield ", "
        else:
            yield token.content


def spoken_answer(text: str, question: str) -> str:
    """Return an answer to read aloud.

    An answer can be a link or an emoji alone, and silence would sound like a failure.
    """
    return speakable(text, question) or (
        "読み上げられない返事でした。" if is_japanese(question) else "My answer can't be read aloud."
    )


def _with_pause(line: str) -> str:
    """Return the line with a stop at its end, or it would run into the next."""
    if line[-1] in ".,;:!?…。、：！？":
        return line
    return line + ("。" if is_japanese(line) else ".")


def whole_sentences(text: str) -> str:
    """Return a text that was cut anywhere, up to the last place where a sentence surely ends."""
    ends = (found.end() for found in re.finditer(_SENTENCE_END, text) if found.lastgroup)
    return text[: max(ends, default=0)].strip()


def spoken_error(error: OmoideError, japanese: bool) -> str:
    in_english, in_japanese = _ERRORS.get(error.code, _OTHER_ERROR)
    return in_japanese if japanese else in_english
