"""The words and numbers that could give a text away: whole ones, and no everyday ones."""

import re
from collections.abc import Iterable, Iterator
from functools import cache, lru_cache
from itertools import pairwise

from omoide.language.terms import KANJI, content_words, long_numbers, simplified, words

Word = frozenset[str]  # the terms that find it
# One of these gives nothing away, however little has been said so far.
_EVERYDAY = """
able actually add additional advice ago allow almost already alternative always answer anyway approach area
ask automatically available avoid away back bad basic become begin believe best better big bit bring build
call case certain change check choice choose clear close come common complete concern consider continue cool
correct course create current day decide decision detail different difficult directly discuss easy effective
else end enough ensure especially even evening every everything exact example expect experience explain extra
fact feel figure finally find fine finish first focus follow forget forward full further general get give glad
go goal good great guess guidance guide handle happen happy hard hear hello help helpful hey hi high hope hour
however idea important improve include information instead interest issue item keep kind kinda know large last
late later lead learn least leave let level like likely list little long look lot love low main make manage
manually matter maybe mean meet mention message method might mind minute miss month morning move name need
never new next nice night normal note nothing number offer often old one open option order overall part people
perfect perhaps person pick place plan please point possible prefer prepare pretty probably problem process
provide put question quick quite rather reach ready real really reason recent recommend regular remember
remove require rest result review right save say second see seem send set several share short show similar
simple situation small solution soon sorry sound specific start stay step still stop stuff suggest suggestion
support suppose sure take talk task tell thank thing think time tip today together tomorrow tonight total
track true try turn two type understand update use useful user usual various version wait want way week well
whole wonder work worry worth write wrong yeah year yesterday
monday tuesday wednesday thursday friday saturday sunday january february march april may june july august
september october november december
今日 明日 昨日 今年 最近 時間 本当 大丈夫 了解 質問 場合 必要 名前 番号 一番 ユーザー
感じ 自分 一緒 最初 最後 普通 結構 全部 方法 問題 理由 予定 タイプ
行 来 見 思 言 話 教 覚 忘 知 聞 分 使 作 持 出 入 好 良 人 日 月 年 時 今 方 事 中 前 後 気 願"""
# Nor does a run of hiragana that is made of these. Some are only the part that is left without its ending.
_GRAMMAR = """
ありがとう ござ おめでとう こんにち こんばん おはよう はじめま よろしく おねがい すみま ごめん いらっしゃ
はい いいえ いえ いや いい よい よく よかっ そうな そう こう どう もう まだ また まず あと ほか ため とき
こと もの ところ ちょっと ちょっ やっぱり やはり たくさん いろいろ なるほど おすすめ ちなみ あまり ずっと
ずっ ぜひ きっと すごい すごく とても めっちゃ かなり ほとんど もちろん たぶん すぐ さすが ほんとう ほんと
こちら そちら こそ それ これ そこ ここ でも では じゃあ じゃ けど だけ から まで ので のが のは のか のに
のを なの かも すね すよ すか よね ような よう みたい らしくて らしく らしい くて なくて なく され れて
でき きて わかり わから なさ くださ いただ です ます"""
_IN_GROUPS = r"(?<![0-9])[0-9]+(?:[-‐][0-9]+)+|(?<![0-9])[0-9]{2,4}(?: [0-9]{2,4}){2,}(?![0-9])"
_BETWEEN_TOKENS = r"[\s,。、]+"
_LETTERS_AND_DIGITS = r"(?<![a-z0-9])(?:[a-z]+[0-9]|[0-9]+[a-z])[a-z0-9]*"  # B7, 1080p, X77120034
_LEAST_DIGITS = 3  # a shorter number counts the steps of every other answer
_HONORIFICS = "様君氏殿達"


def is_number(word: Word) -> bool:
    return any(map(str.isdigit, word))


def words_in_all(texts: Iterable[str]) -> set[Word]:
    return {word for text in texts for word in words_of(text)}


def words_of(text: str) -> set[Word]:
    """Return the text's whole words and numbers, less everyday ones, each as the terms that find it."""
    text = simplified(text)
    tokens = set(re.split(_BETWEEN_TOKENS, re.sub(_IN_GROUPS, " ", text)))
    found = {word for token in tokens for word in _words_of_token(token)}
    return found.union(map(_as_number, re.findall(_IN_GROUPS, text)))


def _as_number(grouped: str) -> Word:
    """Return 090-1234-9999 as one word, of which 1234 is only a scrap."""
    return frozenset(long_numbers(grouped) or re.findall("[0-9]+", grouped))


@lru_cache(maxsize=20_000)
def _words_of_token(token: str) -> frozenset[Word]:
    found = [frozenset(content_words(code)) for code in re.findall(_LETTERS_AND_DIGITS, token)]
    found = [code for code in found if len(code) > 1]
    endings = () if token.isascii() else set(re.findall(f"(?<={KANJI})(?=(..))", token))  # めで, of 短めで
    whole = (word for word in words(token) if word[0] not in endings and _is_word(word[0]))
    whole = (word for word in whole if token.isascii() or not _is_grammar(word, token))
    found += [frozenset(word[:2] if _takes_endings(word) else word) for word in whole]
    if not token.isascii():
        said = content_words(token)  # which leaves out the kanji of grammar
        found += [word for run in re.findall(f"{KANJI}+", token) for word in _compounds(run) if word <= said]
    return frozenset(word for word in found if not word <= _everyday())


def _is_word(first: str) -> bool:
    """Say whether a word that starts with this term counts as it is. Kanji are taken apart elsewhere."""
    if first.isascii():
        return len(first) >= (_LEAST_DIGITS if first.isdigit() else 2)
    return not re.match(KANJI, first)


def _is_grammar(pairs: tuple[str, ...], token: str) -> bool:
    """Say whether the token has this word in hiragana, as grammar. In katakana it may be a name."""
    word = pairs[0] + "".join(pair[-1] for pair in pairs[1:])
    return word in token and not _grammar().sub("", word)


def _takes_endings(pieces: tuple[str, ...]) -> bool:
    """Say whether a word is in a script whose endings are not taken off, so that only its start counts."""
    return not "ぁ" <= pieces[0][0] <= "ー"


def _compounds(run: str) -> Iterator[Word]:
    """Yield the words of a run of kanji: a short one whole; of a longer one, any three in a row."""
    run = run[:-1] if run[2:] and run[-1] in _HONORIFICS else run
    if len(run) <= 2:
        yield frozenset([run])
    yield from map(frozenset, pairwise(map("".join, pairwise(run))))
    if len(run) == 4:  # 田中先生
        yield from (frozenset([run[:2]]), frozenset([run[2:]]))


@cache
def _grammar() -> re.Pattern[str]:
    return re.compile("|".join(sorted(_GRAMMAR.split(), key=len, reverse=True)))


@cache
def _everyday() -> set[str]:
    return content_words(_EVERYDAY)
