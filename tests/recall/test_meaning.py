"""Finding what was meant, and what is still true, in the way that people really talk."""

import json
import random
import threading
from datetime import timedelta

import pytest

from omoide.index import sizes
from omoide.journal.entries import Memory
from tests.harness import fact
from tests.recall.history import NOW, given, later, quoted, recalled, talk
from tests.standins.model import Calls
from tests.storage.files import stored_files

SUBJECTS = [
    ("パクチー", "dislike", "coriander"),
    ("夜勤", "nights"),
    ("bakery", "vet's", "Where do I work"),
    ("beagle", "companions", "puppy"),
    ("headache", "頭痛", "migraine"),
]
CHORES = ["Paid the water bill", "Fixed the gate", "The bus was late", "Bought new socks", "It rained again"]


def by_subject(text, offset=0):
    """Embed as a multilingual model would: texts on one subject are near, whatever their words."""
    chance = random.Random(text)
    about = [any(word in text for word in subject) for subject in SUBJECTS]
    return [offset + each + chance.gauss(0, 0.03) for each in about + [0] * 100]


@pytest.fixture
def app(start_app, model):
    """An installation with OpenAI's defaults, and so with search by meaning."""
    model.embed = by_subject
    return start_app(OMOIDE_EMBEDDING_MODEL="")


def chores(app, count=60):
    given(app, *(f"{CHORES[n % 5]}, week {n}." for n in range(count)), at="2024-06-01T10:00:00+00:00")
    later(app)


def agree(app):
    app.post("/summarize/imports", confirm=True)
    app.settle()


def recall(app, **arguments):
    app.model.answer(Calls(("recall", arguments)))
    app.ask("Look it up.", record=False)
    return json.loads(app.model.tool_results[-1])


@pytest.mark.parametrize("offset", [0, 0.3], ids=["spread out", "all pointing one way"])
def test_what_was_said_in_passing_is_found_from_another_language(app, model, offset):
    model.embed = lambda text: by_subject(text, offset)
    given(app, "パクチーは無理", "妻は火曜と金曜が夜勤")
    chores(app)
    agree(app)

    assert "パクチーは無理" in recalled(app, "Any food I dislike?")
    assert "妻は火曜と金曜が夜勤" in recalled(app, "Which nights does my wife work?")
    [near] = app.get("/search", q="coriander")["results"]
    assert (near["content"], near["near_in_meaning"]) == ("パクチーは無理", True)
    assert app.get("/search", q="パクチー")["results"][0]["near_in_meaning"] is False


def test_a_new_job_told_in_other_words_is_shown_or_the_model_is_led_to_look(app):
    given(app, "I work at the bakery.", at="2025-03-03T10:00:00+00:00")
    given(app, "Got the offer from the vet's, I start Monday!", at="2025-08-01T10:00:00+00:00")
    chores(app)
    assert "may outdate a quote: search" in app.prompt_for("Where do I work?")

    agree(app)

    assert "I start Monday!" in quoted(app, "Where do I work?")


def test_an_import_is_sent_to_be_embedded_only_once_agreed_to_and_its_progress_shows(start_app, model):
    app = start_app(OMOIDE_EMBEDDING_MODEL="", OMOIDE_DAILY_LIMIT="4")
    app.set_clock(NOW)
    chores(app, 190)
    app.ask("I keep bees.")
    app.sweep()
    app.sweep()
    assert "I keep bees." in model.embedded and not any("week" in text for text in model.embedded)
    assert app.get("/memory")["held"] == 200 and app.post("/summarize/imports")["embedding_tokens"] > 1000

    app.post("/summarize/imports", confirm=True)
    assert [app.get("/memory")[name] for name in ("held", "pending", "to_embed")] == [0, 200, 200]
    app.settle()

    assert app.get("/memory")["to_embed"] == 0 and app.get("/memory")["pending"] > 0
    app.ask("Can I still talk?")


def test_a_fact_is_found_by_its_meaning_and_not_by_what_it_said_before_a_correction(app):
    chores(app)
    agree(app)
    app.learn("So, Moss turned two.", fact("Has a beagle", "Moss turned two"))
    [id] = [each["id"] for each in app.get("/memory")["facts"]]

    assert "Has a beagle" in app.prompt_for("Do I have any companions?")
    assert [each["text"] for each in recall(app, query="puppy")["facts"]] == ["Has a beagle"]
    app.put(f"/facts/{id}", text="Gets a migraine on Sundays")
    assert recall(app, query="puppy")["facts"] == []
    app.post("/summarize")
    assert [each["id"] for each in recall(app, query="頭痛")["facts"]] == [id]
    app.post("/hide", ids=[id])
    assert recall(app, query="頭痛")["facts"] == []


def test_erasing_a_fact_takes_its_vector_from_the_journal(app):
    def vectors():
        entries = app.laptop.services.journal.read(Memory("demo"), 0)
        return [key for entry in entries for each in entry.operations for key in getattr(each, "vectors", ())]

    id = app.post("/facts", text="Has a beagle")["id"]
    app.post("/summarize")
    assert any(key.startswith(id) for key in vectors())

    app.post("/forget", ids=[id], confirm=True)
    app.settle()

    assert vectors() == []


@pytest.fixture
def sealed(app, monkeypatch):
    """A memory whose vectors are in several segments. The oldest message tells of a beagle."""
    monkeypatch.setattr(sizes, "SEAL_VECTORS_AT", 10_000)
    monkeypatch.setattr(sizes, "LEAST_WORTH_SAVING", 1)
    monkeypatch.setitem(sizes.FULL_SEGMENT, "vectors", 0)
    given(app, "I adopted a beagle.", at="2016-01-01T10:00:00+00:00")
    for year in (2017, 2018, 2019):
        given(app, *(f"{CHORES[n % 5]}, {year}/{n}." for n in range(50)), at=f"{year}-01-01T10:00:00+00:00")
        agree(app)
        app.sync()
    assert len(stored_files(app, "vectors")) == 3
    app.restart()


def test_the_oldest_of_a_long_memory_is_in_reach_of_a_cold_ask(app, sealed):
    assert "I adopted a beagle." in recalled(app, "Do I have any companions?")


def test_a_memory_too_large_to_open_at_once_is_whole_for_a_search_and_after_a_few_asks(
    app, sealed, monkeypatch
):
    monkeypatch.setattr(sizes, "MOST_OPENED", 0)
    monkeypatch.setattr(sizes, "LEAST_OPENED", 10_000)

    found = ["I adopted a beagle." in recalled(app, "Do I have any companions?") for _ in range(3)]
    app.restart()

    assert found == [False, False, True]
    assert app.get("/search", q="puppy")["results"][0]["content"] == "I adopted a beagle."


def test_a_forget_offers_what_is_near_in_meaning_and_does_not_take_it(app, sealed):
    old = app.history()[0]["id"]
    new = app.ask("The puppy chewed a cable.")["question_id"]
    app.post("/summarize")

    for going, staying in ((old, new), (new, old)):
        preview = app.post("/forget", ids=[going])
        assert (staying, "near_in_meaning") in [(each["id"], each["why"]) for each in preview["maybe"]]
        assert staying not in [each["id"] for each in preview["messages"]]


def test_the_question_is_embedded_while_it_is_stored(app, model, monkeypatch):
    journal, is_being_embedded, overlapped = app.laptop.services.journal, threading.Event(), []
    model.embed, append = lambda text: is_being_embedded.set() or by_subject(text), journal.append
    monkeypatch.setattr(
        journal, "append", lambda *given: overlapped.append(is_being_embedded.wait(10)) or append(*given)
    )

    app.ask("Do I have any companions?")

    assert overlapped == [True, True]


def test_a_quote_whose_fact_has_ended_is_marked_and_comes_with_what_is_true_now(start_app):
    app = start_app()
    app.set_clock("2025-03-03T10:00:00+00:00")
    app.learn(
        "I work at the bakery.", fact("Bakes bread for a living", "I work at the bakery"), summary="- a"
    )
    app.set_clock("2025-08-01T10:00:00+00:00")
    app.learn(
        "The vet's said yes!", fact("Is a nurse at the vet's", "vet's said yes", replaces=[1]), summary="- b"
    )
    app.move_on()

    prompt = app.prompt_for("Where do I work?", conversation="new")
    result = recall(app, query="bakery")

    assert "User (OUTDATED since 2025-08-01): I work at the bakery." in prompt
    assert "Is a nurse at the vet's" in prompt and result["facts"][0]["text"] == "Is a nurse at the vet's"
    assert result["messages"][0]["status"] == "OUTDATED since 2025-08-01"
    app.post("/hide", text="vet's")
    assert "OUTDATED" not in app.prompt_for("Where do I work?", conversation="new")


def test_one_call_counts_what_the_person_said_in_two_languages(app):
    said = [f"Bad headache, day {n}." for n in range(15)] + [f"{n}日目、頭痛がひどい。" for n in range(14)]
    talk(app, *(text for each in said for text in (each, f"Sorry to hear: {each}")), "A migraine, I think.")
    chores(app, 200)
    agree(app)

    assert recall(app, queries=["headaches", "頭痛"])["total"] == 58
    result = recall(app, queries=["headaches", "頭痛"], speaker="user")

    assert result["total"] == 29 and {hit["kind"] for hit in result["messages"]} == {"user"}
    assert {hit["content"].isascii() for hit in result["messages"][:2]} == {True, False}


def test_most_of_a_result_is_what_was_said(app):
    sentence = "We walked along the canal to the old lock, and had tea at the boat that sells scones. "
    talk(app, *(f"{sentence * 3}That was walk {n}." for n in range(40)))

    hits = recall(app, query="canal", speaker="user")["messages"]

    assert sum(len(hit["content"]) for hit in hits) > 0.6 * len(app.model.tool_results[-1])


def test_a_busy_day_leaves_room_for_the_other_days_of_its_week(app):
    busy = [
        f"I still get error {n} from my build, and I have tried all that I can think of." for n in range(188)
    ]
    given(app, "Swam.", "Saw a film.", at="2026-05-14T10:00:00+00:00")
    given(app, *busy, at="2026-05-16T08:00:00+00:00", apart=timedelta(minutes=1), roles=("user", "assistant"))
    given(app, "Dentist.", at="2026-05-18T10:00:00+00:00")
    later(app)
    quiet = {"Swam.", "Saw a film.", "Dentist."}

    pages = [recall(app, **{"from": "2026-05-14", "to": "2026-05-19"})]
    while pages[-1]["next"]:
        pages.append(recall(app, **{"from": "2026-05-14", "to": "2026-05-19"}, after=pages[-1]["next"]))

    assert quiet <= set(recalled(app, "What did I do this past week?"))
    assert quiet <= {hit["content"] for hit in pages[0]["messages"]}
    assert sorted(hit["content"] for page in pages for hit in page["messages"]) == sorted([*quiet, *busy])


@pytest.mark.parametrize(
    ("query", "holding", "others"),
    [
        (
            "パスタ",
            ["昼はパスタでした", "ﾊﾟｽﾀが好き"],
            ["パスポートを更新", "スタバに行った", "パスを出してスタートした"],
        ),
        ("会社", ["会社を休んだ"], ["社会の授業", "神社で会った"]),
        ("食べ物", ["好きな食べ物は梨"], ["動物園で食事をした"]),
        ("引っ越し", ["来月引越します", "引っ越しの準備"], ["くじを引いて、山を越えた"]),
        ("東京出張", ["東京へ出張した"], ["東京は暑い"]),
    ],
)
def test_a_japanese_search_lists_only_what_holds_the_word(start_app, query, holding, others):
    app = start_app()
    given(app, *others)
    app.post("/facts", text=others[-1])
    nothing = app.get("/search", q=query)
    given(app, *holding, at="2025-01-01T10:00:00+00:00")

    assert (nothing["results"], nothing["facts"], nothing["total"]) == ([], [], 0)
    assert sorted(each["content"] for each in app.get("/search", q=query)["results"]) == sorted(holding)


def test_facts_are_filtered_by_the_start_of_a_word_and_by_every_word(app):
    facts = [
        "The plumber is Dave",
        "Kenji's locker is 12",
        "Kenji likes plums",
        "Own locker is 40",
        "健二のロッカーは12番",
    ]
    for text in facts:
        app.post("/facts", text=text)

    assert app.facts(q="plumb") == app.facts(q="the plumbers") == facts[:1]
    assert app.facts(q="Kenji locker") == facts[1:2]
    assert app.facts(q="ロッカー 健二") == app.facts(q="ロッ") == facts[4:]
    assert app.facts(q="umber") == []


def test_the_terminal_shows_an_imports_cost_and_takes_notes_only_if_asked(omoide, anywhere, model, tmp_path):
    for name, flags in (("Swam.", ["--yes"]), ("Ran.", ["--yes", "--notes"])):
        assert not model.note_requests
        file = tmp_path / "talk.json"
        file.write_text(json.dumps([{"role": "user", "content": name, "at": "2024-01-01T10:00:00Z"}]))
        assert "model calls" in omoide("import", str(file), *flags).err

    assert "Swam." in str(model.note_requests) and "Ran." in str(model.note_requests)
