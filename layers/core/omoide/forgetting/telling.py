"""The parts of a text that would give it away if they were repeated: its codes, and its telling words."""

import re
from collections.abc import Iterator
from functools import cache
from itertools import pairwise

from omoide.language.terms import Clue, content_words, long_numbers, terms, words
from omoide.language.whole_words import comparable

_EVERYDAY = """
able actually add ago almost already always answer ask away back bad best better big bit call change check
come cool course day different easy end enough even evening every everything explain feel find fine first
forget get give glad go good great happen happy hear hello help hey hi hope idea important information keep
kind know last late later least let like little long look lot love make maybe mean mention message mind
minute hour month morning name need never new next nice night note nothing number old one part people person
place plan probably put question quick quite ready remember right say second see seem set share short show
sorry sound start still sure take talk tell thank thing think time today tomorrow tonight try two use user
want way week well work write wrong year yesterday
monday tuesday wednesday thursday friday saturday sunday january february march april may june july august
september october november december
今日 明日 昨日 今年 最近 時間 本当 大丈夫 了解 質問 場合 必要 名前 番号 一番 ユーザー
ありがとう こんにちは よろしく
行 来 見 思 言 話 教 覚 忘 知 聞 分 使 作 持 出 入 好 良 人 日 月 年 時 今 方 事 中 前 後 気 願"""
_NUMBER = r"[a-z0-9]+(?:-[0-9]+)*"
_POSSIBLE_CODE = r"(?=.{6,200}$)(?:[^@]+@[^@]+|(?=.*[a-z])(?=.*[0-9])[a-z0-9]+)"  # or an email address
_YEAR = r"(?:19|20)\d\d"
_MONTH = r"(?:jan|feb|ma[ry]|apr|ju[nl]|aug|sep|oct|nov|dec)[a-z]*\.?"
# Unrelated messages share these by chance, so they count only with the word beside them.
_DATE_OR_AMOUNT = rf"""(?x)
      \b (?: in | since | from | until | by | of | {_MONTH} (?: [ ]\d\d?\w* )? ,? ) [ ] {_YEAR} \b
    | (?<![\d-]) {_YEAR} (?: 年 | (?: [-/.]\d\d? ){{1,2}} (?![\d-]) )
    | \d [/.] {_YEAR} \b
    | [$£€¥] \d+00 \b
    | (?<![a-z\d-]) \d+00 (?= [ ] (?! (?:is|and|for|to)\b ) [a-z] | [一-鿿ァ-ヺ] )  # round, with a unit
    | \b \d+ [a-z]{{1,3}} \b  # 1080p, 2500mg
"""


@cache
def _everyday() -> set[str]:
    return content_words(_EVERYDAY)


def telling_words(text: str) -> set[Clue]:
    """Return a clue for each word that says more than everyday talk does."""
    return {clue for word in words(text) for clue in _clues(word)}


def _clues(word: tuple[str, ...]) -> Iterator[Clue]:
    """Yield a word's clues.

    Of a word in overlapping pieces, any two in a row are a clue: it may be a compound.
    """
    pieces = [piece for piece in word if len(piece) > 1] or [piece for piece in word if not piece.isascii()]
    for clue in map(frozenset, pairwise(pieces) if pieces[1:] else [pieces]):
        if not clue <= _everyday():
            yield clue


def codes(text: str) -> set[str]:
    """Return the codes that mean one thing wherever they stand: 4471, X77120034, 090-1234-5678."""
    return {code.replace("-", "") for code in _codes_as_written(text)}


def possible_codes(text: str) -> dict[str, Clue]:
    """Return what is a code unless in common use (hunter2, not python3), with the terms to find it by."""
    tokens = re.findall(r"[a-z0-9][a-z0-9.+@-]*", re.sub(_DATE_OR_AMOUNT, " ", comparable(text)))
    possible = (
        token for token in (each.rstrip(".-") for each in tokens) if re.fullmatch(_POSSIBLE_CODE, token)
    )
    return {token.replace("-", ""): clue for token in possible if (clue := frozenset(content_words(token)))}


def holds_code(code: str, text: str) -> bool:
    """Say whether the text has the code, with or without hyphens, and not inside a longer number."""
    spelled = "[- ]?".join(map(re.escape, code))
    return bool(re.search(rf"(?<![0-9]){spelled}(?![0-9])", comparable(text)))


def ways_to_write(text: str) -> Iterator[Clue]:
    """Yield the terms to look up, to find the candidates for `holds_code` with any code of this text."""
    for number in _codes_as_written(text):
        digits = max(re.findall("[0-9]+", number), key=len)
        yield from (frozenset(terms(way)) for way in {digits, re.sub("[^0-9]", "", number)})


def numbers_in_context(text: str) -> Iterator[Clue]:
    """Yield each number with the telling word beside it: alone, a year, a price or B7 could be anything."""
    for sentence in re.split(r"[.!?。\n](?![0-9])", text):
        if not re.search(r"\d", sentence):
            continue
        tokens = re.findall(f"{_NUMBER}|[^ -~]+", comparable(sentence.replace(",", "")))
        telling = [(token, clues) for token in tokens if (clues := telling_words(token))]
        for pair in pairwise(telling):
            for (number, _), (_, beside) in (pair, pair[::-1]):
                if re.fullmatch(r"[a-z]+[0-9]+|[0-9]{3,}|[0-9]+[a-z]", number):
                    yield from (clue | content_words(number) for clue in beside)


def _codes_as_written(text: str) -> list[str]:
    text = re.sub(_DATE_OR_AMOUNT, " ; ", comparable(text))
    tokens = [*re.findall(_NUMBER, text), *long_numbers(text)]
    return [token for token in tokens if not token.isalpha() and _is_code(token)]


def _is_code(token: str) -> bool:
    digits = re.findall("[0-9]+", token)
    is_scrambled = len(token) >= 8 and len(digits) > 1 and "-" not in token
    is_long = sum(map(len, digits)) >= 4
    return len(token) <= 200 and (is_scrambled or is_long)
