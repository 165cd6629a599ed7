"""What a search finds, and how it shows it."""

from datetime import timedelta

import pytest

from tests.recall.history import found, given, later, recalled, talk


@pytest.mark.parametrize(
    ("said", "queries"),
    [
        ("来月から新しいNASで写真を管理する予定です。", ["写真", "NAS", "ＮＡＳ", "nas"]),
        ("猫の名前はきなこです。", ["猫", "名前", "うちの猫って何ていう名前だっけ", "キナコ"]),
        ("ﾗｰﾒﾝとさかなを食べた。", ["ラーメン", "らーめん", "さかな", "何を食べましたか"]),
        ("The children bought crêpes at Zoë's café.", ["child", "buying", "crepe", "ZOE", "cafes"]),
        ("우리 고양이는 집에서 자요.", ["고양이", "고양이가", "집"]),
        ("我的狗叫旺财。", ["狗", "我的狗叫什么名字"]),
        ("ฉันซื้อรถคันใหม่เมื่อวาน", ["รถ", "รถคันใหม่"]),
        ("Моя кошка любит ёлку.", ["КОШКУ", "елка"]),
        ("اشتريتُ السَّيارة أمس", ["سيارة", "سيارتي"]),
        ("मेरी बिल्ली का नाम मोती है।", ["बिल्ली", "मोती"]),
        ("Will moved to the US for a job in IT.", ["Who is Will?", "US", "IT"]),
        ("The Wi-Fi costs 1,200 yen.", ["wifi", "wi-fi", "1200", "１，２００"]),
        ("Η γάτα κοιμάται 🐈", ["γατα", "🐈"]),
    ],
)
def test_any_script_is_found_in_its_other_forms(app, said, queries):
    given(app, said, "Nothing to do with it.", "真ん中のメンバーです。")
    later(app)

    for query in queries:
        assert found(app, query) == [said], query
        assert said in recalled(app, query), query


@pytest.mark.parametrize("query", ['"', "a AND", "NEAR(", "*", "🙃", "^", "terms:", "-", "\0", "' or 1=1 --"])
def test_query_is_never_syntax(app, query):
    given(app, "The lighthouse is white.")

    assert found(app, query) == []
    assert found(app, f"{query} lighthouse {query}") == ["The lighthouse is white."]
    assert app.ask(query)["answer"]


def test_search_gives_the_best_first_and_no_mere_neighbours(app):
    talk(app, "I planted tulips.", "How nice.", "Yellow tulips by the gate.", "Lovely.", "The gate creaks.")

    results = found(app, "yellow tulips")

    assert results == ["Yellow tulips by the gate.", "I planted tulips."]


@pytest.mark.parametrize(
    ("query", "wanted", "rival", "marked"),
    [
        ("C++", "I am learning C++ at work.", "Vitamin C.", ["C++"]),
        ("C#", "The tool is in C#.", "C++ or C?", ["C#"]),
        ("user by email", "Call getUserByEmail(x).", "One user.", ["getUserByEmail"]),
        ("09012345678", "Ring 090-1234-5678 now.", "Ring 090.", ["090-1234-5678"]),
        ("The Who", "We saw The Who live.", "Who is the next?", ["Who"]),
        ("the who", "We saw The Who live.", "Who is the next?", ["The", "Who"]),
        ("子供", "うちの子どもは五歳です。", "帽子を買った。", ["子ども"]),
        ("crepe", "🐈 Two CRÊPES!", "Toast.", ["CRÊPES"]),
        ("ラーメン", "昨日ﾗｰﾒﾝを食べた。", "メンバーです。", ["ﾗｰﾒﾝ"]),
    ],
)
def test_other_spelling_comes_first_and_is_highlighted(app, query, wanted, rival, marked):
    given(app, wanted, rival)

    first = app.get("/search", q=query)["results"][0]

    assert first["content"] == first["excerpt"] == wanted
    assert [wanted[start:end] for start, end in first["highlights"]] == marked


@pytest.mark.parametrize(
    ("query", "wanted", "rival"),
    [
        ("user by email", "Call getUserByEmail first.", "The user sent an email."),
        (".NET", "We run .NET at work.", "A net for fish."),
        ("New York?", "I flew to **New** York in the rain.", "York is new."),
    ],
)
def test_the_phrase_comes_before_its_words(app, query, wanted, rival):
    given(app, wanted, rival)

    assert found(app, query) == [wanted, rival]


def test_a_source_that_was_also_said_lately_is_its_quoted_part(app):
    padding = "Nothing much happened. " * 300
    app.ask(f"{padding}The door code is 4417. {padding}", conversation="trip")

    assert "4417" in recalled(app, "What is the door code?", conversation="later")[0]


def test_long_message_gives_an_excerpt_around_the_match(app):
    said = "特に何もない。" * 300 + "The door code is 4417. " + "Nothing more. " * 300
    given(app, said)

    [result] = app.get("/search", q="door code")["results"]

    assert result["content"] == said
    assert "The door code is 4417." in result["excerpt"][:120] and len(result["excerpt"]) < 700
    assert [result["excerpt"][start:end] for start, end in result["highlights"]] == ["door", "code"]


def test_neighbours_come_too_unless_hidden(app):
    talk(app, "2:11:40!!!", "Your first half marathon!", "My legs hurt. " * 100)

    [result] = app.get("/search", q="half marathon time")["results"]

    assert result["before"]["content"] == result["title"] == "2:11:40!!!"
    assert result["after"]["content"].startswith("My legs") and len(result["after"]["content"]) <= 300
    app.post("/hide", ids=[result["after"]["id"]])
    assert app.get("/search", q="marathon")["results"][0]["after"] is None


def test_pages_hold_the_total_once_each(app):
    given(app, *(f"I ran {n} km." for n in range(156)), "I swam.", apart=timedelta(days=2))
    pages = [app.get("/search", q="run", limit=50)]
    while pages[-1]["next"]:
        pages.append(app.get("/search", q="run", limit=50, after=pages[-1]["next"]))

    assert [len(page["results"]) for page in pages] == [50, 50, 50, 6]
    assert len({result["id"] for page in pages for result in page["results"]}) == 156
    assert {(page["total"], page["total_is_exact"]) for page in pages} == {(156, True)}


def test_total_says_when_there_are_more_than_were_read(app, monkeypatch):
    monkeypatch.setattr("omoide.recall.search.MAX_READ", 10)
    given(app, *(f"I ran {n} km." for n in range(15)))

    assert not app.get("/search", q="run")["total_is_exact"]
    assert app.get("/search", q="run", to="2024-01-12")["total_is_exact"]


def test_period_takes_in_its_last_day_in_the_persons_zone(app):
    given(app, "Run one.", "Run two.", "Swim.", "Run three.", at="2026-03-01T23:30:00+09:00")
    period = {"from": "2026-03-02", "to": "2026-03-03", "timezone": "Asia/Tokyo"}

    assert [result["content"] for result in app.get("/search", q="run", **period)["results"]] == ["Run two."]
    assert [result["content"] for result in app.get("/search", **period)["results"]] == ["Run two.", "Swim."]
    assert app.get("/search", **{"from": "1900-01-01", "to": "2999-12-31"})["total"] == 4


def test_facts_are_found_too(app):
    app.post("/facts", text="The locker is number 12.")
    app.post("/facts", text="Likes tea.")

    assert [fact["text"] for fact in app.get("/search", q="lockers")["facts"]] == ["The locker is number 12."]


@pytest.mark.parametrize(
    ("given_fields", "field"),
    [
        ({"q": " "}, "q"),
        ({"q": "a", "after": "x"}, "after"),
        ({"from": "March"}, "from"),
        ({"from": "2026-03-05", "to": "2026-03-01"}, "to"),
    ],
)
def test_bad_search_is_refused_by_name(app, given_fields, field):
    reply = app.call("GET", "/search", params=given_fields)

    assert (reply.status_code, reply.json()["error"]["field"]) == (400, field)


@pytest.mark.parametrize("others", [0, 3000])
def test_no_part_of_an_erased_word_stays_in_the_snapshot(app, others):
    # So many words with one start that it also heads pages of the full-text index.
    given(app, " ".join(f"zqxjv{n}k" for n in range(2500)) + " 鼈甲", "Stays.", name="Zqxjvname")
    given(app, *(f"Other word{n}." for n in range(others)), at="2016-01-01T10:00:00+00:00")
    app.post("/forget", text="Stays", confirm=True)  # writes a snapshot, of one merged segment
    assert b"zqxjv" in app.stored_bytes()

    app.post("/forget", text="鼈甲", confirm=True)
    app.settle()

    assert not any(part.encode() in app.stored_bytes() for part in ("qxjv", "鼈", "甲"))


def test_a_search_says_when_more_facts_match_than_it_lists(app):
    facts = [{"text": f"Likes {'green' if n < 20 else 'black'} tea number {n}."} for n in range(60)]
    app.post("/import", facts=facts)

    some, many = (app.get("/search", q=word) for word in ("green", "tea"))

    assert [(len(each["facts"]), each["more_facts"]) for each in (some, many)] == [(20, False), (50, True)]
