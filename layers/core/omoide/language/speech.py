"""Text that Siri can read aloud. No pattern here reads a character more than a few times."""

import re

from omoide.base.errors import OmoideError
from omoide.base.text import is_japanese, one_line

# Only ASCII, since Japanese follows a URL with no space; and not the punctuation that ends its sentence.
_URL_CHARACTER = "[0-9A-Za-z_/#%&=+@~$-]"
_URL_WORD = "(?<=[/=#])[一-鿿ァ-ヺー]++"  # as in /wiki/東京; hiragana would be the sentence going on
_URL_REST = rf"(?:[.,;:!?']*+(?:{_URL_CHARACTER}|{_URL_WORD}|\((?:{_URL_CHARACTER}|[.,])*+\)))++"
_EMOJI = (
    "(?![★☆✕])[\U0001f000-\U0001faff\u2600-\u266c\u2670-\u27bf\u2b00-\u2bff\u231a\u231b\u23e9-\u23fa\u25fb-\u25fe]"
    "|[^\0-\x7f](?=\ufe0f)"
)
_UNSPOKEN = [
    (re.compile(pattern, re.MULTILINE), spoken)
    for pattern, spoken in [
        (r"^[ \t>]*+(?:```|~~~)[^`\n]*+$|^[ \t|:=*_-]++$", ""),  # fences and rules
        (r"^ {0,3}\[[^\]\n]++\]: ++\w++://.*|\[\^\w++\]:?", ""),  # references and footnotes
        (r'!?\[([^\[\]\n]*+)\]\((?:[^()\s]|\([^()\s]*+\))*+(?: "[^"\n]*+")?\)', r"\1"),
        (r"\[([^\[\]\n]{2,}+)\]\[\w*+\]", r"\1"),
        (rf"(?i)(?<![a-z])(?:[a-z]{{2,10}}://|www\.){_URL_REST}", ""),
        (rf"(\.(?:com|org|net|gov|edu|info|io|jp|uk|co|be|ly|me|ai|app|dev))/{_URL_REST}", r"\1"),
        (r"</?(?:br|p|li|ul|ol) ?/?>", "\n"),
        (r"</?(?:b|i|u|em|strong|code|sub|sup)>|`|~~|\\[()\[\]]|\\(?=[*_#|])", ""),
        (r"[‼⁉]\ufe0f?", "!"),
        (rf"(?:(?:{_EMOJI})[\ufe0f\u200d\U000e0020-\U000e007f]*+)++|\ufe0f?\u20e3|\ufe0f", " "),
        (r"^[ \t]*+(?:(?:#{1,6}|[-*+•]|\[[ xX]\])[ \t]++|[・>][ \t]*+)++| #{2,6}$", ""),
        # What a group matches is not emphasis, and stays: 3*4, 2**8, a * b, *67, snake_case.
        (
            r"((?<=[0-9A-Za-z)])\*(?=[0-9A-Za-z(])|(?<=\d)\*\*(?=\d)|(?<=\S )\*(?= \S)"
            r"|\*(?=\d(?![^*\n]{0,60}(?<! )\*)))|\*++",
            r"\1",
        ),
        (r"((?<=[0-9A-Za-z])_++(?=[0-9A-Za-z]))|_++", r"\1"),
        (r"^[ \t]*+\||\|[ \t]*+$", ""),
        (r"\|++", ", "),
        (r"(?<![0-9A-Za-z])\( *+\)|（ *+）|「」|<>", ""),  # left around a URL or an emoji
    ]
]
_NUMBERED = re.compile(r"^[ \t]*+\d{1,2}[.)] ", re.MULTILINE)
_STRAY_SPACE = re.compile(r" (?=[.,!?](?: |$)|[。、！？])|(?<=[。！？]) ")
_SENTENCE_END = re.compile(
    r"""
    (?P<line> ^(?!\#) .* [^\s:：,、*] [ ]*+ \n )  # unless it is a heading, or leads into the next
    | ^[ \t#*]*+ \d{1,2}\. | \d\.\Z | \.{2,}+     # these dots end nothing: a list's number, half of 3.5...
    | (?P<time> \b[ap]\.m\. (?=[ ][A-Z][a-z]) )
    | (?<![\w'’]) (?:Mrs?|Ms|Dr|Prof|St|Mt|vs|approx|www|Jan|Feb|Mar|Apr|Aug|Sept?|Oct|Nov|Dec|[A-Za-z]) \.
    | (?P<mark> [。！？][！？」』）”*]*+ | [!?](?=[ぁ-鿿]) | [.!?]["'’”)*_]{0,4} (?=\s|\Z) )
    """,
    re.MULTILINE | re.VERBOSE,
)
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


def speakable(text: str) -> str:
    """Return the text on one line, without Markdown, URLs or emoji."""
    text = "\n".join(text.splitlines())
    for pattern, spoken in _UNSPOKEN:
        text = pattern.sub(spoken, text)
    if len(_NUMBERED.findall(text)) > 1:  # alone, "42. " may be the answer
        text = _NUMBERED.sub("", text)
    lines = [line for line in map(one_line, text.splitlines()) if line]
    return _STRAY_SPACE.sub("", " ".join([*map(_with_pause, lines[:-1]), *lines[-1:]]))


def spoken_answer(text: str, question: str) -> str:
    """An answer can be a link or an emoji alone, and silence would sound like a failure."""
    return speakable(text) or (
        "読み上げられない返事でした。" if is_japanese(question) else "My answer can't be read aloud."
    )


def _with_pause(line: str) -> str:
    """A heading or a list item would run into the next line."""
    if line[-1] in ".,;:!?…。、：！？":
        return line
    return line + ("。" if is_japanese(line) else ".")


def whole_sentences(text: str) -> str:
    """Return a text that was cut anywhere, up to the last place where a sentence surely ends."""
    ends = (found.end() for found in _SENTENCE_END.finditer(text) if found.lastgroup)
    return text[: max(ends, default=0)].strip()


def spoken_error(error: OmoideError, japanese: bool) -> str:
    return _ERRORS.get(error.code, _OTHER_ERROR)[japanese]
