"""Turning text in any script into the terms that search compares. A change here needs a new index VERSION."""

import re
import unicodedata
from collections.abc import Iterator
from functools import lru_cache
from typing import cast

import apsw

from omoide.language import lexicon

# One word's terms. Where spaces or endings cannot be trusted, they are its overlapping pieces.
Word = tuple[str, ...]

# Patterns are left for `re` to compile on first use: these wide ranges would slow every cold start.
_ASCII = "[a-z]+(?:'[a-z]+)?|[0-9]+"  # apart, so that "iPhone15" and "iPhone 15" meet
_INDIC = "\u0900-\u0963\u0966-\u0dff"  # with their vowel signs, which \w leaves out
_RUNS = (
    f"(?P<ascii>{_ASCII})|(?P<kana>[ぁ-ゖァ-ヺー]+)|(?P<han>[\u3400-\u9fff\U00020000-\U0003ffff々]+)"
    "|(?P<hangul>[가-힣]+)|(?P<southeast_asian>[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff]+)"
    f"|(?P<alphabet>[ß-öø-ϿЀ-ԯա-ևא-תء-يٮ-ۓა-ჿሀ-ፚ{_INDIC}]+)|(?P<symbol>[^\\W_]|[☀-➿🌀-🫿])"
)
_ACCENTS = "[\u0300-\u036f\u0591-\u05c7\u0640\u064b-\u065f\u200c\u200d]"
_LETTERS = {"’": "'", "ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe", "ة": "ت", "ى": "ي"}
_LETTER_OR_DIGIT = f"[{''.join(_LETTERS)}]|(?![0-9])\\d"
_HIRAGANA = {code: code - 0x60 for code in range(ord("ァ"), ord("ヶ") + 1)}
_BY_KANA = "([ァ-ヺ][ァ-ヺー]*)|(を?)([ぁ-ゑん-ゖ][ぁ-ゑん-ゖー]*)"
# Names that are spelt like stop words, and the marks in 1,200 and Wi-Fi, which people also leave out.
_RESPELLED = re.compile(
    r"\b(?:US|IT|Will(?! (?:I|you|he|she|it|we|they|the|my|there|that|this|be|do)\b))\b"
    r"|(?<=\d),(?=\d{3}\b)|(?<=\b[Ww]i)-|(?<=\b[Ee])-(?=mail)",
    re.ASCII,
)
_PORTER = apsw.Connection("").fts5_tokenizer("porter", ["ascii"])


def terms(text: str) -> set[str]:
    """Return all that a stored text can be found by."""
    text = fold(text)
    if text.isascii():
        return set(map(_stem, re.findall(_ASCII, text))) - {""}
    return {term for run in re.finditer(_RUNS, text) for term in _pieces(run.lastgroup, run[0])} - {""}


def words(text: str) -> list[Word]:
    """Return the words of a question that say what it is about, in order and once each."""
    return list(dict.fromkeys(word for word in _words(fold(text)) if any(word)))


def content_words(text: str) -> set[str]:
    return {term for word in words(text) for term in word}


def fold(text: str) -> str:
    """Return the text without width, case or accents."""
    if text.isascii():
        return _respelled(text).lower()
    bare = re.sub(_ACCENTS, "", _respelled(unicodedata.normalize("NFKD", text)).casefold())
    bare = re.sub(_LETTER_OR_DIGIT, lambda m: _LETTERS.get(m[0]) or str(int(m[0])), bare)
    return unicodedata.normalize("NFC", bare)


def _respelled(text: str) -> str:
    return _RESPELLED.sub(lambda found: lexicon.NAMES.get(found[0], ""), text)


def _words(text: str) -> Iterator[Word]:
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
    """Katakana is always a word. Hiragana is one only if something is left without the grammar."""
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
            return _grams(run.translate(_HIRAGANA), 2) if run[1:] else ()
        case "han":
            return tuple(dict.fromkeys((*run, *_grams(run, 2))))
        case "hangul":  # particles are written onto the word, which may be one syllable
            return tuple(dict.fromkeys((run[0], *_grams(run, 2))))
        case _:
            return _grams(run, 3 if script == "alphabet" else 2)


def _grams(run: str, length: int) -> Word:
    return tuple(dict.fromkeys(run[n : n + length] for n in range(max(1, len(run) - length + 1))))


@lru_cache(maxsize=20_000)
def _stem(word: str) -> str:
    """Return "" for a stop word."""
    word, _, ending = word.partition("'")
    if len(ending) > 2:  # O'Brien, l'hotel
        word = ending
    if word in lexicon.STOP_WORDS or ending == "t":
        return ""
    word = lexicon.BASE_FORMS.get(word, word)[:64]
    stems = _PORTER(word.encode(), apsw.FTS5_TOKENIZE_DOCUMENT, None)
    return "".join(stem[-1] for stem in cast("list[tuple[int, int, str]]", stems))
