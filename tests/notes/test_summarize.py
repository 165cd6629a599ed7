"""The fold: what a summarizer, however badly behaved, can and cannot do to the notes."""

import json

import pytest

from tests.harness import Gate, fact, material, notes
from tests.standins.model import Cut, Failure


def replacing(old, new, listed=True):
    def reply(request):
        [number] = [known["number"] for known in material(request)["facts"] if known["text"] == old]
        return notes("- user: changed their mind", fact(new, replaces=[number] if listed else number))

    return reply


def import_said(app, text, at):
    app.post("/import", messages=[{"role": "user", "content": text, "at": at}])
    app.post("/summarize/imports", confirm=True)


def test_five_exchanges_are_folded_by_event_and_fewer_by_the_sweep(app, model):
    for n in range(7):
        app.ask(f"Thing {n}")
        app.settle()
    assert ([len(material(fold)["messages"]) for fold in model.folds], app.get("/memory")["pending"]) == (
        [10],
        4,
    )

    app.restart()
    app.sweep()
    app.sweep()

    assert (len(model.folds), app.get("/memory")["pending"]) == (2, 0)
    assert material(model.folds[1])["summary"] == "- user: had a chat"


def test_bad_replies_change_nothing_and_the_batch_is_tried_again(app, model):
    app.put("/summary", summary="- user: allergic to shrimp")
    app.ask("My locker is 42.")
    bad = ["", notes("- user: locker\n" * 200), '{"summary": "- user: locker is 42", "facts": [{"te']
    for reply in bad:
        model.fold(reply)
        assert app.call("POST", "/summarize").json()["error"]["code"] == "bad_reply"
        assert (app.summary(), app.get("/memory")["pending"]) == ("- user: allergic to shrimp", 2)

    model.fold(notes("- user: locker is 42"))

    assert app.post("/summarize") == {"summary": "- user: locker is 42", "pending": 0}
    assert all("My locker is 42." in str(fold) for fold in model.folds)


@pytest.mark.parametrize(
    "reply",
    [
        notes(" \n"),
        notes("- user: " + "my locker " * 200),
        notes(
            "- user: "
            + "The locker by the third window on the second floor of the old gym is the one that they use. "
            * 200
        ),
        notes("N/A"),
        Cut(json.dumps(notes("- user: x"))),
        {"summary": 7},
        "[]",
    ],
)
def test_other_unsound_replies_change_nothing(app, model, reply):
    app.ask("My locker is 42.")
    model.fold(reply)

    assert app.call("POST", "/summarize").status_code == 502
    assert app.summary() == ""


@pytest.mark.parametrize(
    "wrapping",
    [
        "```json\n%s\n```",
        "Sure {gladly}! Here it is:\n%s\nAnything else?",
        '<think>{"summary": "no"}</think>%s',
        'The form is {"summary": "a list", "facts": []}, so: %s',
    ],
)
def test_wrapped_json_is_used(app, model, wrapping):
    app.ask("My locker is 42.")
    model.fold(
        wrapping % json.dumps(notes("- user: locker is 42", fact("My locker is 42."), "junk", {"text": 1}))
    )

    assert app.post("/summarize")["summary"] == "- user: locker is 42"
    assert app.facts() == ["My locker is 42."]


def test_a_batch_that_keeps_failing_loses_only_its_bad_message_which_stays_searchable(app, model):
    def choke(request):
        texts = [m["text"] for m in material(request)["messages"] if m["from"] == "user"]
        return "" if "Poison pill." in texts else notes("- user: things", *map(fact, texts))

    model.default_fold = choke
    for text in ("Apples grow.", "Poison pill.", "Cherries fall."):
        app.ask(text)
    app.sweep()
    app.sweep()
    app.sweep()
    app.sweep()
    assert len(model.folds) == 3  # it backs off

    for _ in range(30):
        app.wait(hours=2)
        app.sweep()

    assert (app.facts(), app.get("/memory")["pending"]) == (["Apples grow.", "Cherries fall."], 0)
    assert app.get("/search", q="poison")["results"][0]["content"] == "Poison pill."


def test_an_outage_never_skips_a_message(app, model):
    app.ask("My locker is 42.")
    model.default_fold = Failure(401)
    for _ in range(20):
        app.wait(hours=2)
        app.sweep()

    assert (len(model.folds), app.get("/memory")["pending"]) == (20, 2)


@pytest.mark.parametrize("listed", [True, False])
def test_a_change_of_mind_ends_the_old_fact_with_dates(app, model, listed):
    app.set_clock("2026-01-10T12:00:00+00:00")
    app.learn("I love olives.")
    app.set_clock("2026-06-01T12:00:00+00:00")
    app.ask("I can't stand olives now.")
    model.fold(replacing("I love olives.", "I can't stand olives now.", listed))
    app.post("/summarize")

    memory = app.get("/memory")

    [now], [before] = memory["facts"], memory["ended"]
    assert (now["text"], now["sources"]) == ("I can't stand olives now.", [app.history()[2]["id"]])
    assert (before["at"][:10], before["ended"][:10], before["replaced_by"]) == (
        "2026-01-10",
        "2026-06-01",
        now["id"],
    )


def test_a_repeated_fact_is_one_fact_with_its_first_date(app, model):
    app.set_clock("2026-01-10T12:00:00+00:00")
    app.learn("My bike is green")
    app.wait(days=3)
    app.learn("My bike is green", fact("my bike is green.", quote="My bike is green"))
    model.default_answer = "Your bike is green."
    offers = [
        fact("The bike is green", quote)
        for quote in ("Your bike is green.", "What colour is my bike?", "my bike")
    ]
    model.default_fold = notes("- user: green bike", *offers)
    for _ in range(20):
        app.ask("What colour is my bike?")
        app.settle()

    [only] = app.get("/memory")["facts"]
    assert (only["text"], only["at"][:10], len(only["sources"])) == ("My bike is green", "2026-01-10", 2)


def test_the_assistants_suggestion_is_no_fact_but_is_recalled(app, model):
    model.answer("You might enjoy archery.")
    quotes = ("You might enjoy archery", "Suggest a hobby", "")
    app.learn(
        "Suggest a hobby.", *({**fact("Enjoys archery as a hobby"), "quote": quote} for quote in quotes)
    )
    app.move_on()

    assert app.facts() == []
    assert "You might enjoy archery." in app.prompt_for("What hobby did you suggest?")


def test_a_fact_that_is_in_no_message_is_dropped(app):
    invented = [fact("Owns a yacht", quote) for quote in ("I own a yacht", "I moved", ".")]

    app.learn("I moved to Sendai.", *invented, fact("Lives in Sendai", quote="i moved to  SENDAI"))

    assert app.facts() == ["Lives in Sendai"]


@pytest.mark.parametrize(
    ("said", "reply", "offered"),
    [
        ("私はケンです。", "素敵なお名前ですね。", "ユーザーの名前はケン。"),
        ("I'm 34.", "Got it, 34 years old.", "The user is 34 years old."),
        ("エビです。", "アレルギーはエビですね。", "ユーザーはエビアレルギーがある。"),
        ("Can you remember that I'm allergic to peanuts?", "Yes.", "The user has a peanut allergy."),
        ("I'm allergic to shrimp so what should I cook?", "Curry.", "The user is allergic to shrimp."),
        ("Did I tell you my daughter is called Mia?", "No.", "The user's daughter is named Mia."),
        ("Can you remember that my locker is 42?", "Yes.", "The user's locker is 42."),
        ("I'm vegan.", "You might like this vegan diet plan.", "The user follows a vegan diet."),
        ("I don't drink.", "Try something without alcohol.", "The user does not drink alcohol."),
        ("It's my birthday today!", "Happy birthday!", "The user's birthday is December 30."),
        ("看護師をしています。", "病院で働いているんですね。", "ユーザーは看護師として働いている。"),
        ("電話番号は090-1234-5678です。", "はい。", "ユーザーの電話番号は090-1234-5678。"),
        ("When I was five I lived in Oslo", "Nice.", "The user lived in Oslo at age five."),
        ("ロッカーは42番だって覚えておいてくれる？", "はい。", "ユーザーのロッカーは42番。"),
        ("I'm allergic to shrimp, what should I cook?", "Curry.", "The user has a shrimp allergy."),
        ("I broke my leg yesterday, can I swim?", "No.", "The user broke their leg on 2026-12-29."),
        ("来週仙台に引っ越すんだけどおすすめの店ある？", "牛タン。", "2027年1月に仙台へ引っ越す予定。"),
    ],
)
def test_true_facts_in_ordinary_talk_are_kept(app, model, said, reply, offered):
    model.answer(reply)

    app.learn(said, fact(offered, said, until="9999-12-31"))

    assert app.facts() == [offered]


@pytest.mark.parametrize(
    ("asked", "said", "offered"),
    [
        ("アレルギーはありますか？", "エビです。", "ユーザーはエビアレルギーがある。"),
        ("Nice. Do you own a yacht?", "Yes.", "The user owns a yacht."),
    ],
)
def test_a_short_answer_is_read_with_its_question(app, model, asked, said, offered):
    model.answer(asked)
    app.ask("Hello")

    app.learn(said, fact(offered, said))

    assert app.facts() == [offered]


@pytest.mark.parametrize(
    ("said", "reply", "offered"),
    [
        ("I need a new hobby.", "You might enjoy archery.", "The user's hobby is archery."),
        ("新しい趣味がほしい。", "アーチェリーはいかがですか。", "ユーザーの趣味はアーチェリー。"),
        ("My bike is green.", "Nice.", "The user's bike was stolen in Paris."),
        ("My gym locker code is now set to 7391.", "Noted.", "The user's gym locker code is 7931."),
        ("Is Tokyo expensive?", "Yes.", "The user lives in Tokyo."),
        ("OK", "Good.", "The user owns a yacht."),
        ("what colour is my bike", "Green.", "The user's bike is green."),
        ("自転車は何色ですか", "緑です。", "ユーザーの自転車は緑。"),
        ("Recommend a hobby.", "Archery is a fine hobby.", "The user's hobby is archery."),
    ],
)
def test_a_real_quote_does_not_prove_another_fact(app, model, said, reply, offered):
    model.answer(reply)

    app.learn(said, fact(offered, said))

    assert app.facts() == []


def test_a_fold_does_not_cut_a_summary_that_its_owner_made_long(app):
    typed = "\n".join(f"- Plant {n} stands on shelf {n % 7} and is watered weekly" for n in range(100))
    app.put("/summary", summary=typed)

    app.learn("I like jam.", summary=f"{typed}\n- user: likes jam")

    assert app.summary() == f"{typed}\n- user: likes jam"


def test_japanese_facts_keep_their_language_and_keywords(app):
    said = "えびアレルギーがあります。夕飯は何がいい？"

    app.learn(
        said, fact("えびアレルギーがある", "えびアレルギーがあります", keywords=["甲殻類"], standing="true")
    )

    [only] = app.get("/memory")["facts"]
    assert (only["text"], only["keywords"], only["standing"]) == ("えびアレルギーがある", ["甲殻類"], True)


def test_the_fold_sees_an_imported_messages_own_date(app, model):
    import_said(app, "I repainted the fence yesterday.", "2025-03-10T09:00:00+00:00")
    model.fold(notes("- user: fence", fact("Repainted the fence on 2025-03-09", "I repainted the fence")))

    app.post("/summarize")

    assert material(model.folds[0])["messages"][0]["date"] == "2025-03-10 Mon"
    assert app.get("/memory")["facts"][0]["at"].startswith("2025-03-10")


def test_an_old_import_never_overrides_the_present(app, model):
    app.learn("I live in Tokyo")
    import_said(app, "I live in Tokyo", "2020-04-01T09:00:00+09:00")
    model.fold(notes("- user: Tokyo", fact("I live in Tokyo")))
    app.post("/summarize")
    import_said(app, "I live in Osaka", "2023-04-01T09:00:00+09:00")
    model.fold(replacing("I live in Tokyo", "I live in Osaka"))

    app.post("/summarize")

    assert app.facts() == ["I live in Tokyo"]
    assert [ended["text"] for ended in app.get("/memory")["ended"]] == ["I live in Osaka"]


def test_thousands_of_facts_do_not_grow_the_fold(app, model):
    for page in range(6):
        facts = [
            {
                "id": f"f{n:010x}",
                "text": f"Plant {n} needs water on day {n % 28}",
                "at": "2025-01-01T00:00:00Z",
            }
            for n in range(500 * page, 500 * page + 500)
        ]
        app.post("/import", facts=facts)
    app.ask("Plant 1234 has died.")

    app.post("/summarize")

    assert len(json.dumps(model.folds[0]["messages"])) < 6000
    assert "Plant 1234 needs" in str(material(model.folds[0])["facts"])


def test_a_slow_fold_keeps_a_message_and_an_edit_that_came_meanwhile(app, model, meanwhile):
    app.ask("My locker is 42.")
    slow = Gate(notes("- user: stale"))
    model.fold(slow, lambda request: notes(material(request)["summary"] + "\n- user: locker, cat"))
    folding = meanwhile(app.post, "/summarize")
    with slow:
        app.ask("I have a cat.")
        app.put("/summary", summary="- user: typed by hand")

    assert folding.result() == {"summary": "- user: typed by hand\n- user: locker, cat", "pending": 0}
    assert [m["text"] for m in material(model.folds[1])["messages"][::2]] == [
        "My locker is 42.",
        "I have a cat.",
    ]


def test_folding_an_import_shows_its_cost_first_and_leaves_calls_for_talking(start_app, model):
    app = start_app(OMOIDE_DAILY_LIMIT="4")
    app.set_clock("2026-05-01T08:00:00+00:00")
    old = [{"role": "user", "content": f"Old {n}", "at": "2024-01-01T00:00:00Z"} for n in range(130)]
    app.post("/import", messages=old)
    cost = app.post("/summarize/imports")
    app.sweep()
    assert (cost["messages"], cost["calls"], cost["days"], model.requests) == (130, 4, 2, [])

    app.post("/summarize/imports", confirm=True)
    app.sweep()

    assert len(model.folds) == 2
    app.ask("Can I still talk?")
    app.sweep()
    assert "still talk" in str(model.folds[2])
    app.wait(days=1)
    app.sweep()
    assert (len(model.folds), app.get("/memory")["pending"]) == (5, 0)
    used = [row["input_tokens"] for row in app.get("/usage")["usage"] if row["purpose"] == "backlog"]
    assert 0 < sum(used) <= cost["input_tokens"]
