"""Other ways to write what a text says, so that a search for either finds both."""

import re
from collections.abc import Iterator

from omoide.language import lexicon

# Patterns with wide ranges are left for `re` to compile on first use: they would slow every cold start.
KANJI = "[\u3400-\u9fff\U00020000-\U0003ffff々]"
# The kana that people leave out inside a word: 引っ越し and 引越し, 申し込み and 申込.
_OPTIONAL_KANA = f"({KANJI})[っしちりきみいけえ](?=({KANJI}))"
# A run of katakana is taken whole: ガンダム does not hold ガン.
_IN_KANA = "|".join(
    [*(form for form in lexicon.IN_KANJI if not "ァ" <= form[0] <= "ヺ"), "[ァ-ヺ][ァ-ヺー]+"]
)
_MAY_BE_RESPELLED = re.compile(r".[A-Z]|[-+#]")  # no word in ASCII has another spelling without these
_CAMEL_CASE = re.compile(r"[a-z][A-Z]|[A-Z]{2}[a-z]{2}")
_CAMEL_PART = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_LETTERS = re.compile(r"[A-Za-z]+")
_HYPHENATED = re.compile(r"(?<![A-Za-z])[A-Za-z]+(?:-[A-Za-z]+)+")
_WITH_SIGN = re.compile(r"(?<![A-Za-z])([A-Za-z]{1,8})(\+\+|\+|#)(?![A-Za-z+#])")
_SIGNS = {"++": "plusplus", "+": "plus", "#": "sharp"}
_GROUPED_DIGITS = re.compile(r"[0-9](?<![0-9]{2})[0-9]*(?:(?:[-‐‑–−ー. ]|\) ?| ?\()[0-9]{2,})+")
_LEAST_GROUPED_DIGITS = 7  # a postcode or a phone number, not a range or a price
_CAPITAL_WITHIN_A_SENTENCE = re.compile(r" (?<=\w )([A-Z][a-z]+)(?![A-Za-z'’])")
_CAPITALS = re.compile(r"[A-Z](?<![A-Za-z]{2})[A-Z]{1,2}(?![A-Za-z])")
_WILL_AS_A_NAME = re.compile(r"Will\b(?! (?:I|you|he|she|it|we|they|the|my|there|that|this|be|do)\b)")


def of_word(word: str) -> Iterator[str]:
    """Yield the other spellings of a text without spaces: getUser as "get User", Wi-Fi as "WiFi"."""
    if word.isascii() and not _MAY_BE_RESPELLED.search(word):
        return
    for letters in filter(_CAMEL_CASE.search, _LETTERS.findall(word)):
        yield " ".join(_CAMEL_PART.findall(letters))
    for hyphenated in _HYPHENATED.findall(word):
        yield hyphenated.replace("-", "")
    for letters, sign in _WITH_SIGN.findall(word):
        yield letters + _SIGNS[sign]
    if not word.isascii():
        yield from map("".join, re.findall(_OPTIONAL_KANA, word))
        yield from filter(None, map(lexicon.IN_KANJI.get, re.findall(_IN_KANA, word)))


def long_numbers(text: str) -> list[str]:
    """Return the numbers that are written in groups, such as 090-1234-5678, as digits alone."""
    numbers = (re.sub("[^0-9]", "", grouped) for grouped in _GROUPED_DIGITS.findall(text))
    return [number for number in numbers if len(number) >= _LEAST_GROUPED_DIGITS]


def names_like_stop_words(text: str) -> list[str]:
    """Return, in lower case, the stop words that capitals show to be names: The Who, the US, Will."""
    found = _CAPITAL_WITHIN_A_SENTENCE.findall(text) + _CAPITALS.findall(text) + _WILL_AS_A_NAME.findall(text)
    return [name for name in map(str.lower, found) if name in lexicon.STOP_WORDS and name != "ok"]
