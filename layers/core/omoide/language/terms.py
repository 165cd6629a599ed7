"""Turning text in any script into the terms that search compares. A change here needs a new index VERSION."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import cast

import apsw

from omoide.base.text import normalize
from omoide.language import lexicon

# One word's terms. Where spaces or endings cannot be trusted, they are its overlapping pieces.
Word = tuple[str, ...]

# Patterns are left for `re` to compile on first use: these wide ranges would slow every cold start.
KANJI = "[\u3400-\u9fff\U00020000-\U0003ffff々]"
_ASCII = "[a-z]+(?:'[a-z]+)?|[0-9]+"  # apart, so that "iPhone15" and "iPhone 15" meet
_INDIC = "\u0900-\u0963\u0966-\u0dff"  # with their vowel signs, which \w leaves out
_RUNS = (
    f"(?P<ascii>{_ASCII})|(?P<kana>[ぁ-ゖァ-ヺー]+)|(?P<han>{KANJI}+)"
    "|(?P<hangul>[가-힣]+)|(?P<southeast_asian>[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff]+)"
    f"|(?P<alphabet>[ß-öø-ϿЀ-ԯա-ևא-תء-يٮ-ۓა-ჿሀ-ፚ{_INDIC}]+)|(?P<symbol>[^\\W_]|[☀-➿🌀-🫿])"
)
_ACCENTS = "[\u0300-\u036f\u0591-\u05c7\u0640\u064b-\u065f\u200c\u200d]"
_LETTERS = {"’": "'", "ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe", "ة": "ت", "ى": "ي"}
_LETTER_OR_DIGIT = f"[{''.join(_LETTERS)}]|(?![0-9])\\d"
_HIRAGANA = {code: code - 0x60 for code in range(ord("ァ"), ord("ヶ") + 1)}
_BY_KANA = "([ァ-ヺ][ァ-ヺー]*)|(を?)([ぁ-ゑん-ゖ][ぁ-ゑん-ゖー]*)"
_THOUSANDS_COMMA = re.compile(r",(?<=[0-9],)(?=[0-9]{3}(?![0-9]))")
_LONGEST_CACHED = 24
_START_LETTERS = 4
_PORTER = apsw.Connection("").fts5_tokenizer("porter", ["ascii"])

# For the other ways to write a word, so that a search for either finds both.
# The kana that people leave out inside a word: 引っ越し and 引越し, 申し込み and 申込.
_OPTIONAL_KANA = f"({KANJI})[っしちりきみいけえ](?=({KANJI}))"
# A run of katakana is taken whole: ガンダム does not hold ガン.
_IN_KANA = "|".join(
    [*(form for form in lexicon.IN_KANJI if not "ァ" <= form[0] <= "ヺ"), "[ァ-ヺ][ァ-ヺー]+"]
)
_MAY_BE_RESPELLED = re.compile(r".[A-Z]|[-+#]")  # no word in ASCII has another spelling without these
_CAMEL_CASE = re.compile(r"[a-z][A-Z]|[A-Z]{2}[a-z]{2}")
_CAMEL_PART = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_LATIN_LETTERS = re.compile(r"[A-Za-z]+")
_HYPHENATED = re.compile(r"(?<![A-Za-z])[A-Za-z]+(?:-[A-Za-z]+)+")
_WITH_SIGN = re.compile(r"(?<![A-Za-z])([A-Za-z]{1,8})(\+\+|\+|#)(?![A-Za-z+#])")
_SIGNS = {"++": "plusplus", "+": "plus", "#": "sharp"}
_GROUPED_DIGITS = re.compile(r"[0-9](?<![0-9]{2})[0-9]*(?:(?:[-‐‑–−ー. ]|\) ?| ?\()[0-9]{2,})+")
_LEAST_GROUPED_DIGITS = 7  # a postcode or a phone number, not a range or a price
_CAPITAL_WITHIN_A_SENTENCE = re.compile(r" (?<=\w )([A-Z][a-z]+)(?![A-Za-z'’])")
_CAPITALS = re.compile(r"[A-Z](?<![A-Za-z]{2})[A-Z]{1,2}(?![A-Za-z])")
_WILL_AS_A_NAME = re.compile(r"Will\b(?! (?:I|you|he|she|it|we|they|the|my|there|that|this|be|do)\b)")


def terms(text: str) -> set[str]:
    """Return all that a stored text can be found by."""
    text = normalize("NFKC", text)
    found = {*long_numbers(text), *map(_as_name, _names_like_stop_words(text))}
    for word in set(text.split()):
        found.update(_cached_terms_of_word(word) if len(word) <= _LONGEST_CACHED else _terms_of_word(word))
    return found


def words(text: str) -> list[Word]:
    """Return the words of a question that say what it is about, once each; then their other spellings."""
    text = normalize("NFKC", text)
    found = list(_words(simplified(text)))
    for word in text.split():
        found += [_terms_in(spelling) for spelling in _other_spellings(word)]
    found += [(number,) for number in long_numbers(text)]
    found += [(_as_name(name),) for name in _names_like_stop_words(text)]
    return list(dict.fromkeys(word for word in found if any(word)))


def words_as_names(text: str) -> list[Word]:
    """Return the stop words of a text as the names that they may be, for a search such as "the who"."""
    found = re.findall(_ASCII, simplified(text))
    return [(_as_name(word),) for word in dict.fromkeys(found) if word in lexicon.STOP_WORDS]


def content_words(text: str) -> set[str]:
    """Return the terms that say what a text is about. They do not depend on its case, width or accents."""
    return {term for word in _words(simplified(text)) for term in word if term}


def start_of(term: str) -> str:
    """Return a term for all English words that start like this one (photo, photography), or "" if none."""
    is_a_word = len(term) >= _START_LETTERS and term.isascii() and term.isalpha()
    return term[:_START_LETTERS] + "1" if is_a_word else ""  # the digit keeps it apart from whole words


def simplified(text: str) -> str:
    """Return the text without width, case, accents or the commas in numbers."""
    if not text.isascii():
        text = re.sub(_ACCENTS, "", normalize("NFKD", text).casefold())
        text = re.sub(_LETTER_OR_DIGIT, lambda m: _LETTERS.get(m[0]) or str(int(m[0])), text)
        text = normalize("NFC", text)
    return _THOUSANDS_COMMA.sub("", text.lower())


def in_hiragana(text: str) -> str:
    return text.translate(_HIRAGANA)


def _as_name(stop_word: str) -> str:
    """Return a term that no other word has: "US" must not meet the stem of "use"."""
    return stop_word + "0"


def _terms_of_word(word: str) -> Word:
    return _terms_in(" ".join([word, *_other_spellings(word)]))


_cached_terms_of_word = lru_cache(maxsize=30_000)(_terms_of_word)


def _terms_in(text: str) -> Word:
    text = simplified(text)
    if text.isascii():
        found = [_stem(word) for word in re.findall(_ASCII, text)]
    else:
        found = [term for run in re.finditer(_RUNS, text) for term in _pieces(run.lastgroup, run[0])]
    return tuple(dict.fromkeys(filter(None, found)))


def _words(text: str) -> Iterator[Word]:
    """Yield the words of a simplified text, less the grammar of Japanese and Chinese."""
    if text.isascii():
        yield from ((_stem(word),) for word in re.findall(_ASCII, text))
        return
    text = re.sub(lexicon.KANJI_FILLERS if re.search(_BY_KANA, text) else lexicon.CHINESE_FILLERS, "_", text)
    for run in re.finditer(_RUNS, text):
        if run.lastgroup == "kana":
            after_a_word = bool(re.fullmatch(r"[\w」』)]", text[run.start() - 1 : run.start()]))
            yield from (_pieces("kana", word) for word in _kana_words(run[0], after_a_word))
        else:
            yield _pieces(run.lastgroup, run[0])


def _kana_words(run: str, after_a_word: bool) -> Iterator[str]:
    """Yield the words in a run of kana.

    Katakana is always a word. Hiragana is one only if something is left without the grammar.
    """
    for katakana, particle, hiragana in re.findall(_BY_KANA, run):
        start = lexicon.KANA_AFTER_A_WORD if after_a_word and not particle else ""
        word = re.sub(f"(?x)^(?:{start})(?:{lexicon.KANA_PRONOUN})?", "", hiragana)
        while ending := re.compile(lexicon.KANA_ENDING).search(word, len(word) - 8):
            word = word[: ending.start()]
        yield katakana or word
        after_a_word = True


def _pieces(script: str | None, run: str) -> Word:
    match script:
        case "ascii":
            return (_stem(run),)
        case "kana":
            return _grams(in_hiragana(run), 2) if run[1:] else ()
        case "han":
            return tuple(dict.fromkeys((*run, *_grams(run, 2))))
        case "hangul":  # particles are written onto the word, which may be one syllable
            return tuple(dict.fromkeys((run[0], *_grams(run, 2))))
        case _:
            return _grams(run, 3 if script == "alphabet" else 2)


def _grams(run: str, length: int) -> Word:
    if len(run) <= length:
        return (run,)
    return tuple(dict.fromkeys([run[n : n + length] for n in range(len(run) - length + 1)]))


@lru_cache(maxsize=20_000)
def _stem(word: str) -> str:
    """Return the stem of an English word, or "" for a stop word."""
    word, _, ending = word.partition("'")
    if len(ending) > 2:  # O'Brien, l'hotel
        word = ending
    if word in lexicon.STOP_WORDS or ending == "t":
        return ""
    word = lexicon.BASE_FORMS.get(word, word)[:64]
    stems = _PORTER(word.encode(), apsw.FTS5_TOKENIZE_DOCUMENT, None)
    stem = "".join(stem[-1] for stem in cast("list[tuple[int, int, str]]", stems))
    # Porter leaves "allergi" and "injuri" apart from "allerg" (allergic) and "injur" (injured).
    return stem.removesuffix("i") if len(stem) > 5 else stem


def _other_spellings(word: str) -> Iterator[str]:
    """Yield the other spellings of a text without spaces: getUser as "get User", Wi-Fi as "WiFi"."""
    if word.isascii() and not _MAY_BE_RESPELLED.search(word):
        return
    for letters in filter(_CAMEL_CASE.search, _LATIN_LETTERS.findall(word)):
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


def _names_like_stop_words(text: str) -> list[str]:
    """Return, in lower case, the stop words that capitals show to be names: The Who, the US, Will."""
    found = _CAPITAL_WITHIN_A_SENTENCE.findall(text) + _CAPITALS.findall(text) + _WILL_AS_A_NAME.findall(text)
    return [name for name in map(str.lower, found) if name in lexicon.STOP_WORDS and name != "ok"]
