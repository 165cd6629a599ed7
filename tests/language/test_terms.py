"""The terms by which a text is stored and looked for."""

import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from omoide.base.text import normalize, plain
from omoide.language.passages import MAX_BYTES, passages_of
from omoide.language.terms import content_words, terms, words


def shares_a_word(query, stored):
    return any(terms(stored).issuperset(word) for word in words(query))


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("getUserByEmail", "user by email"),
        ("parseHTTPResponse", "http"),
        ("getUserByEmail", "getuserbyemail"),
        ("090-1234-5678", "09012345678"),
        ("(415) 555 0199", "4155550199"),
        ("０９０ー１２３４ー５６７８", "09012345678"),
        ("Wi-Fi", "wifi"),
        ("check-up", "checkup"),
        ("1,200", "1200"),
        ("allergy", "allergic"),
        ("子ども", "子供"),
        ("こども", "子供"),
        ("友だち", "友達"),
        ("引っ越し", "引越"),
        ("申し込み", "申込"),
        ("エビ", "海老"),
    ],
)
def test_spellings_of_one_word_meet(one, other):
    assert shares_a_word(other, one)
    assert terms(other) & {term for word in words(one) for term in word}


@pytest.mark.parametrize(
    ("query", "stored"),
    [
        ("The Who", "who is the one?"),
        ("US", "use it with us"),
        ("癌", "ガンダム"),
        ("Who is Will?", "Will you?"),
    ],
)
def test_look_alikes_do_not_meet(query, stored):
    assert not shares_a_word(query, stored)


def test_signs_tell_languages_apart():
    assert len({frozenset(terms(name)) for name in ("C", "C++", "C#")}) == 3


@settings(derandomize=True, max_examples=200)
@given(st.text("abTHEwho Éé-+#1,0'猫のネコ\n", max_size=30))
def test_text_holds_its_content_words_in_any_case(text):
    assert content_words(text.upper()) <= terms(text)


@settings(derandomize=True, max_examples=50)
@given(st.lists(st.sampled_from(["word ", "文です。", "\n", "x" * 200, "🐈" * 90]), max_size=40).map("".join))
def test_passages_are_short_and_make_up_the_text(text):
    parts = [text.encode()[p.start : p.start + p.size] for p in passages_of(text, by_person=True)]

    assert "".join(part.decode() for part in parts) == text
    assert max(map(len, parts)) <= MAX_BYTES


@pytest.mark.parametrize("marks", ["\u0f73", "\u0301\u0316", "ﾞ\u0301"])
def test_endless_combining_marks_are_sorted_in_short_runs(marks, monkeypatch):
    lengths, real = [], unicodedata.normalize
    monkeypatch.setattr(
        unicodedata, "normalize", lambda form, text: lengths.append(len(text)) or real(form, text)
    )

    for read in (terms, words, plain):
        read(marks * 2000)

    assert max(lengths) < 100


def test_ordinary_text_is_normalized_as_unicode_says():
    text = "Ｃafe\u0301 ｶﾞ " + "━" * 70 + " Vie\u0302\u0323t"

    assert normalize("NFKC", text) == unicodedata.normalize("NFKC", text)
