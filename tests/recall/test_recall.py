"""What an ask is shown of the past, and what search finds."""

from datetime import datetime, timedelta

import pytest

from tests.standins.model import Failure

NOW = "2026-05-20T12:00:00+00:00"  # a Wednesday


@pytest.fixture(autouse=True)
def clock(app):
    app.set_clock(NOW)


def given(app, *texts, at="2024-01-10T10:00:00+00:00", apart=timedelta(days=1), roles=("user",), **fields):
    """Import messages, by default too far apart to be neighbours."""
    times = (datetime.fromisoformat(at) + n * apart for n in range(len(texts)))
    messages = [
        {"role": roles[n % len(roles)], "content": text, "at": time.isoformat(), **fields}
        for n, (text, time) in enumerate(zip(texts, times, strict=True))
    ]
    for start in range(0, len(messages), 500):
        app.post("/import", messages=messages[start : start + 500])


def talk(app, *texts, at="2024-01-10T10:00:00+00:00"):
    given(app, *texts, at=at, apart=timedelta(seconds=20), roles=("user", "assistant"))


def later(app):
    talk(app, *(f"Filler {n}." for n in range(20)), at="2026-05-20T01:00:00+00:00")


def found(app, query):
    return [result["content"] for result in app.get("/search", q=query)["results"]]


def recalled(app, question, **fields):
    return [source["content"] for source in app.ask(question, record=False, **fields)["sources"]]


def test_message_that_made_no_fact_is_recalled_with_its_date(app):
    app.ask("Remember that the bins go out on Thursday.")
    app.post("/summarize")
    app.wait(days=30)
    app.move_on()
    app.restart()

    [source, *_] = app.ask("When do I put the bin out?", record=False)["sources"]

    assert app.facts() == []
    assert '[2026-05-20 Wed]\nUser: "Remember that the bins go out on Thursday."' in app.model.prompt
    assert source["id"] == app.history()[0]["id"]
    assert source["at"].startswith("2026-05-20")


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


def test_answer_is_recalled_through_the_words_around_it(app):
    talk(app, "Hello.", "Which instrument do you play?", "The oboe, badly.")
    talk(app, "Another day, another subject.", at="2024-01-11T10:00:00+00:00")
    later(app)

    shown = recalled(app, "What instrument do I play?")

    assert "The oboe, badly." in shown
    assert "Another day, another subject." not in shown


@pytest.mark.parametrize(
    ("question", "day"),
    [
        ("What did I say yesterday?", "2026-05-19"),
        ("一昨日は何を話した？", "2026-05-18"),
        ("What did we discuss two days ago?", "2026-05-18"),
        ("先週何を話したっけ", "2026-05-12"),
        ("What did I tell you last Tuesday?", "2026-05-19"),
        ("What happened last March?", "2026-03-09"),
        ("二か月前の話", "2026-03-09"),
        ("去年の夏は何をした？", "2025-07-30"),
        ("What happened on July 30th, 2025?", "2025-07-30"),
        ("２０２５年３月４日の話", "2025-03-04"),
        ("What about 2025-03-04?", "2025-03-04"),
        ("What did I do in March last year?", "2025-03-04"),
        ("What did I do in 2023?", "2023-11-02"),
    ],
)
def test_date_in_the_question_recalls_that_time(app, question, day):
    days = ["2023-11-02", "2025-03-04", "2025-07-30", "2026-03-09", "2026-05-12", "2026-05-18"]
    for n, each in enumerate([*days, "2026-05-19"]):
        given(app, f"Entry {chr(ord('k') + n) * 3}.", at=f"{each}T12:00:00+00:00")
    later(app)

    sources = app.ask(question, record=False)["sources"]

    assert [source["at"][:10] for source in sources] == [day]


@pytest.mark.parametrize(
    ("query", "days"),
    [
        ("一昨日", ["2026-05-18"]),
        ("3月9日", ["2026-03-09"]),
        ("last March", ["2026-03-09"]),
        ("2026-03-09", ["2026-03-09"]),
        ("yacht last March", []),
    ],
)
def test_search_for_a_date_alone_gives_what_was_said_then(app, query, days):
    for day in ("2026-03-09", "2026-05-18", "2026-05-19"):
        given(app, "Entry.", at=f"{day}T12:00:00+00:00")

    assert [result["at"][:10] for result in app.get("/search", q=query)["results"]] == days


def test_yesterday_is_the_persons_own(app):
    given(app, "Late swim.", at="2026-05-19T23:30:00+09:00")
    given(app, "Early run.", at="2026-05-20T06:30:00+09:00")
    later(app)

    assert recalled(app, "What did I say yesterday?", timezone="Asia/Tokyo") == ["Late swim."]


def test_date_and_words_each_keep_their_place(app):
    given(app, "I am allergic to shrimp.", *(f"I eat toast, variation {n}, at home." for n in range(400)))
    given(app, "Noodles at the station.", at="2026-05-19T12:00:00+00:00")
    talk(app, *(f"Chatter {n} about the garden." for n in range(400)), at="2026-05-18T08:00:00+00:00")
    later(app)

    assert "Noodles at the station." in recalled(app, "What did I eat yesterday?")
    assert "I am allergic to shrimp." in recalled(app, "Is the shrimp from two days ago safe?")


def test_follow_up_is_searched_with_the_turn_before_it(app):
    given(app, "Priya was born on the ninth of June.", "The boiler was serviced.")
    later(app)
    assert recalled(app, "How old is she?") == []

    app.ask("Priya is coming to dinner.")

    assert "Priya was born on the ninth of June." in recalled(app, "How old is she?")
    assert "Priya was born on the ninth of June." not in recalled(app, "Who serviced the old boiler?")


@pytest.mark.parametrize("still_recent", [False, True])
@pytest.mark.parametrize(
    "padding", ["Nothing much happened on this part of the trip. ", "特に何もない一日でした"]
)
def test_long_message_is_recalled_by_passage(app, padding, still_recent):
    app.ask(f"{padding * 300}The cabin's door code is 4417. {padding * 300}")
    if not still_recent:
        app.move_on()
    app.wait(days=1)

    shown = max(recalled(app, "What is the door code?"), key=len)

    assert "The cabin's door code is 4417." in shown
    assert shown.startswith("…") and shown.endswith("…") and len(shown.encode()) < 6000
    assert shown in app.model.prompt


def test_old_meeting_of_common_words_is_found_among_thousands(app):
    pairs = ["red door", "door key", "key red"]
    given(app, "The red door key is in the shed.", at="2019-01-01T10:00:00+00:00")
    given(app, *(f"{pairs[n % 3]} {n}" for n in range(1500)), apart=timedelta(hours=2))

    assert found(app, "red door key")[0] == "The red door key is in the shed."
    assert "The red door key is in the shed." in recalled(app, "Where is the key to the red door?")


def test_question_asked_many_times_leaves_room_for_its_answer(app):
    given(app, "My bike is green.", at="2019-01-01T10:00:00+00:00")
    talk(app, *["What colour is my bike?", "I could not say."] * 500)

    assert "My bike is green." in recalled(app, "What colour is my bike?")


def test_speaker_who_is_asked_about_comes_first(start_app):
    app = start_app(OMOIDE_PROMPT_TOKENS="400")
    given(app, "I paint harbours at dawn.", name="Ines", at="2020-01-01T10:00:00+00:00")
    given(app, *(f"Ines, I paint walls, number {n}." for n in range(60)), name="Tom", roles=("assistant",))

    assert 'Ines: "I paint harbours at dawn."' in app.prompt_for("What does Ines paint?")


def test_hidden_message_is_not_shown_even_as_a_neighbour_until_restored(app):
    talk(app, "Let us talk about the party.", "Go on.", "The present is a kite.")
    later(app)
    hidden = [app.history()[2]["id"]]

    app.post("/hide", ids=hidden)
    assert "kite" not in app.prompt_for("What about the party in January 2024?")
    assert found(app, "kite") == []

    app.post("/restore", ids=hidden)
    assert "kite" in app.prompt_for("What about the party?")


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


class TestMeaning:
    SAID = "I adopted a beagle."
    ASKED = "Do I have any pets?"

    @pytest.fixture
    def app(self, start_app, model):
        def embed(text):  # like e5's, these all point nearly one way
            return [5 + ("beagle" in text or "pets" in text), 5 + len(text) % 3 / 10, *[5] * 14]

        model.embed = embed
        app = start_app(OMOIDE_EMBEDDING_MODEL="e5-small")
        app.set_clock(NOW)
        given(app, self.SAID, *(f"Tax form {n} is due." for n in range(300)))
        app.sweep()
        app.sweep()
        return app

    def test_paraphrase_is_found_and_only_the_question_is_embedded_by_an_ask(self, app, model):
        app.restart()
        assert f"passage: {self.SAID}" in model.embedded
        model.embedded.clear()

        assert self.SAID in [source["content"] for source in app.ask(self.ASKED)["sources"]]
        assert model.embedded == [f"query: {self.ASKED}"]
        assert found(app, "animal pets")[-1] == self.SAID
        assert found(app, "?!") == []

    def test_words_answer_alone_when_the_endpoint_is_down(self, app, model):
        model.embed = lambda _: Failure(500)

        assert recalled(app, self.ASKED) == []
        assert self.SAID in recalled(app, "Tell me about the beagle")

    def test_words_answer_alone_when_the_endpoint_hangs(self, app, model):
        model.embed = lambda _: model.calls[-1].hang()

        assert self.SAID in recalled(app, "Tell me about the beagle")

    def test_message_is_embedded_once_the_endpoint_is_back(self, app, model):
        working, model.embed = model.embed, lambda _: Failure(401)
        given(app, "The beagle is called Moss.", at="2022-01-01T10:00:00+00:00")
        app.sweep()
        model.embed = working
        app.wait(hours=1)
        app.sweep()

        assert "The beagle is called Moss." in recalled(app, self.ASKED)

    def test_vectors_of_another_model_are_not_used_but_made_again(self, app, model):
        app.restart(OMOIDE_EMBEDDING_MODEL="another")
        assert recalled(app, self.ASKED) == []

        app.post("/summarize")

        assert self.SAID in model.embedded
        assert self.SAID in recalled(app, self.ASKED)

    def test_hidden_message_is_not_found_by_meaning(self, app):
        app.post("/hide", ids=[app.history()[0]["id"]])

        assert "beagle" not in app.prompt_for(self.ASKED) + str(found(app, "pets"))
