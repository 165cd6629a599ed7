"""What goes with the thing that is named, and what stays. A hide and an erase select alike."""

import shutil

import pytest

from omoide.index.transcript import Texts
from tests.harness import fact, material


def answers(app):
    return [m["content"] for m in app.history() if m["role"] == "assistant" and m["content"] != "Noted."]


def replacing(text, word):
    def offer(request):
        old = [each["number"] for each in material(request)["facts"] if word in each["text"]]
        return {"add_lines": [], "facts": [fact(text, replaces=old)]}

    return offer


@pytest.mark.parametrize(
    ("said", "repeat", "unrelated"),
    [
        ("My PIN is 4471.", "Type 4471.", "Order 944712 has shipped."),
        ("My PIN is 1987.", "Type 1987.", "It has four digits."),
        ("The gate code is 4500.", "Type **4500**.", "It is 45000 km."),
        ("My passport is X77120034. Can you keep it?", "It is x77120034.", "Passports last ten years."),
        ("電話番号は090-1234-5678。", "０９０１２３４５６７８です。", "市役所は03-1234-1111です。"),
        ("My card is 4929 1873 5512 0946.", "Type 4929187355120946.", "Type 4929187355120000."),
        ("電話は 06 12 34 56 78 です。", "0612345678です。", "12時34分です。"),
        ("My salary is 90000 dollars.", "On a salary of 90000, yes.", "The stadium holds 90000."),
        ("The wifi password is hunter2.", "Try Hunter2.", "A hunter has 2 dogs."),
        ("Booking QX7P2M is mine.", "Quote qx7p2m.", "Quote the booking."),
        ("Write to aya.k@example.org.", "Sent to aya.k@example.org.", "See example.org, K and Aya."),
        ("I married in 2019.", "You married in 2019.", "That film came out in 2019."),
    ],
)
def test_a_code_that_is_repeated_with_no_link_to_it_stays_and_is_offered(
    app, talk, forget, said, repeat, unrelated
):
    at = "2024-01-0{}T00:00:00Z".format
    others = [
        {"role": "assistant", "content": text, "at": at(n)} for n, text in enumerate([repeat, unrelated], 1)
    ]
    app.post("/import", messages=others)

    offered = forget(ids=[talk(said)])["maybe"]

    assert answers(app) == [repeat, unrelated]
    assert (repeat, "shares_words") in [(each["content"], each["why"]) for each in offered]


@pytest.mark.parametrize(
    ("said", "question", "repeat"),
    [
        (
            "I was diagnosed with diabetes.",
            "What can I eat after being diagnosed?",
            "Since you are diabetic, oats.",
        ),
        ("2型糖尿病と診断されました。", "診断のあと、何を食べればいい？", "糖尿病なら玄米がおすすめです。"),
    ],
)
def test_an_answer_that_was_shown_it_and_repeats_it_goes(app, talk, forget, said, question, repeat):
    talk("What is on the news?", repeat + " (before)")
    id = talk(said)
    talk(question, repeat)
    talk(question, "Porridge.")

    assert repeat in [message["content"] for message in forget(ids=[id])["messages"]]

    assert answers(app) == [repeat + " (before)", "Porridge."]
    assert app.said().count(question) == 2


def test_an_answer_goes_that_was_shown_a_line_which_has_since_been_rewritten(app, model, talk, forget):
    id = talk("I have diabetes.")
    model.note({"add_lines": [{"text": "- user: has diabetes", "sources": [1]}]})
    app.post("/summarize")
    app.move_on(conversation="other")
    talk("What shall I cook?", "Since you are diabetic, oats.")
    for wording in ("- user: diabetes", "- user: diabetic"):
        talk("Hello.")
        model.note({"add_lines": [{"text": wording, "replaces": [1]}]})
        app.post("/summarize")
    app.restart()

    forget(ids=[id])

    assert answers(app) == []


def test_an_answer_that_followed_it_goes_unless_it_only_keeps_to_the_subject(app, talk, forget):
    for n in range(6):
        talk(f"Python question {n}?", conversation="work")
    id = talk("My Python script reads the payroll of Varnok.", conversation="work")
    talk("Make it faster.", "Python can stream the file.", "work")
    talk("And safer?", "Encrypt the payroll.", "work")

    forget(ids=[id])

    assert answers(app) == ["Python can stream the file."]


def test_a_name_with_a_digit_that_the_person_often_uses_is_no_code(app, talk, forget):
    ids = [talk(f"A python3 question, about {topic}.") for topic in "abcdefg"]

    assert forget(ids=ids[:1])["count"]["messages"] == 2


def test_it_goes_one_hop_and_no_further(app, talk, forget):
    id = talk("I have asthma.", conversation="one")
    talk("Any sport for me?", "With asthma, try swimming.", "one")
    talk("Where?", "The swimming pool is close.", "one")

    forget(ids=[id])

    assert answers(app) == ["The swimming pool is close."]


def test_a_fact_that_was_also_said_elsewhere_stays_until_its_last_source_goes(app, forget):
    allergy = fact("The user is allergic to shrimp.", "allergic to shrimp")
    app.learn("I am allergic to shrimp.", allergy, conversation="one")
    app.learn("Off to Lisbon, still allergic to shrimp.", allergy, fact("Off to Lisbon"), conversation="two")
    first, _, second, _ = (message["id"] for message in app.history())

    forget(ids=[second])
    assert (app.facts(), "Lisbon" in app.summary()) == ([allergy["text"]], False)
    assert "shrimp" in app.summary()

    forget(ids=[first])
    assert (app.facts(), app.summary()) == ([], "")


def test_a_fact_takes_its_source_but_not_the_other_facts_from_it(app, talk, forget):
    pin, town = fact("The user's PIN is 7391", "my PIN is 7391"), fact("Lives in Sendai", "I live in Sendai")
    app.learn("I live in Sendai and my PIN is 7391.", pin, town)
    talk("Remind me of my code", "Your PIN is 7391.")
    talk("Do I live by the sea?", "Sendai is near it.")

    forget(ids=[app.get("/memory")["facts"][0]["id"]])

    assert (app.facts(), answers(app)) == (["Lives in Sendai"], ["Sendai is near it."])
    assert "7391" not in str(app.get("/memory")) + app.prompt_for("What is my PIN, here in Sendai?")


@pytest.mark.parametrize(
    ("gone", "home"), [(["Paris"], "Lima"), (["Lima"], "Paris"), (["Lima", "Paris"], "Osaka")]
)
def test_a_fact_is_ended_only_while_something_that_replaced_it_is_there(app, model, forget, gone, home):
    for town in ("Osaka", "Paris", "Lima"):
        app.ask(f"I live in {town}.", conversation=town)
        model.note(replacing(f"I live in {town}.", "live"))
        app.post("/summarize")

    for town in gone:
        forget(text=town)

    assert app.facts() == [f"I live in {home}."]
    app.restart()
    assert app.facts() == [f"I live in {home}."]


@pytest.mark.parametrize(
    "change", [{"text": "I take 50 mg of Zoloft."}, {"text": "I take sertraline.", "standing": True}]
)
def test_every_version_of_a_fact_goes(app, change):
    app.learn("I take sertraline.")
    id = app.put(f"/facts/{app.get('/memory')['facts'][0]['id']}", **change)["id"]

    app.post("/forget", ids=[id], confirm=True)

    assert not any(word in app.stored_bytes().lower() for word in (b"sertraline", b"zoloft"))


def test_a_fact_takes_the_duplicate_that_was_merged_into_it(app, model):
    app.learn("A lamp for Aya.", fact("The gift for Aya is a lamp", "A lamp for Aya"))
    app.learn("Aya gets a lamp.", fact("The birthday gift for Aya is a lamp", "Aya gets a lamp"))
    model.note({"duplicates": [{"keep": 1, "same": [2]}]})
    app.post("/compact")
    [kept] = app.get("/memory")["facts"]

    app.post("/forget", ids=[kept["id"]], confirm=True)

    assert b"lamp" not in app.stored_bytes()


@pytest.mark.parametrize(
    ("text", "whole", "partial"),
    [
        ("Ann", ["Ask ann.", "ANN’s car", "Annさんです"], ["Planning a dinner", "Anna"]),
        ("cat", ["My Cat.", "a *cat*"], ["My medication", "cats"]),
        (
            "Jose Varnok",
            ["**José** Varnok", "[Jose](https://example.org) Varnok", "ＪＯＳＥ\nvarnok"],
            ["Jose Varnoks"],
        ),
        ("The Who", ["I saw the who live"], ["the whole thing"]),
        ("京都", ["京都に行く", "**京都**大学"], ["東京都に住む"]),
        ("パン", ["ﾊﾟﾝを買う", "食パンが好き"], ["パンダを見た", "ジャパン"]),
        ("田中", ["田中先生", "田中様へ"], ["秋田中"]),
    ],
)
def test_a_text_is_taken_as_whole_words_and_the_rest_is_offered(app, forget, text, whole, partial):
    said = enumerate([*whole, *partial, "Something else"], 1)
    app.post(
        "/import",
        messages=[{"role": "user", "content": each, "at": f"2024-01-0{n}T00:00Z"} for n, each in said],
    )

    assert forget(text=text)["partial"] == len(partial)
    assert app.said() == [*partial, "Something else"]

    forget(text=text, partial=True)
    assert app.said() == ["Something else"]


def test_a_conversation_goes_with_its_title_and_its_facts(app, talk, forget):
    app.learn("I am learning Greek.", conversation="lessons")
    app.put("/conversations", conversation="lessons", title="My secret hobby")
    talk("I like tea.")

    assert forget(conversation="lessons")["titles"] == ["My secret hobby"]

    assert (app.said(), app.facts()) == (["I like tea."], [])
    talk("Hello again.", conversation="lessons")
    assert "hobby" not in str(app.get("/conversations"))


def test_a_text_takes_all_that_holds_it_and_nothing_by_their_other_words(app, forget):
    def message(n, role, text):
        return {
            "role": role,
            "content": text,
            "at": f"2024-01-01T00:00:00.{n:06}Z",
            "conversation": f"{role}{n}",
        }

    app.post("/import", messages=[message(n, "user", f"Locker {710001 + 7 * n}") for n in range(300)])
    app.post("/import", messages=[message(n, "user", f"Locker {710001 + 7 * n}") for n in range(300, 600)])
    app.post("/import", messages=[message(n, "assistant", f"Type {710001 + 7 * n}.") for n in (0, 599)])

    assert forget(text="locker")["count"]["messages"] == 600
    assert answers(app) == ["Type 710001.", "Type 714194."]


def test_erase_by_text_takes_either_apostrophe_and_no_part_of_the_stored_form(app):
    app.learn("I like tea.", fact("I like tea.", keywords=["drink", "cup"]))
    app.ask("Aya’s ring is in the drawer.")

    counts = [app.post("/forget", text=text)["count"] for text in ("aya's ring", '","', "[", "cup")]

    assert [(count["messages"], count["facts"]) for count in counts] == [(2, 0), (0, 0), (0, 0), (0, 1)]


@pytest.mark.parametrize("path", ["/forget", "/hide", "/restore"])
@pytest.mark.parametrize("body", [{"text": ""}, {"text": " \u3000\n"}, {}, {"ids": []}, {"ids": ["m0"]}])
def test_a_blank_or_unknown_target_is_refused(app, path, body):
    app.ask("Keep me.")

    assert app.call("POST", path, body | {"confirm": True}).status_code in (400, 404)
    assert app.said() == ["Keep me."]


def test_a_reworded_fact_takes_the_answers_that_repeat_the_persons_own_words(app, model, talk, forget):
    talk("I am coeliac.", conversation="food")
    talk("Any lunch ideas?", "Being coeliac, try rice.", conversation="food")
    model.note({"add_lines": [], "facts": [fact("The user cannot eat gluten.", "I am coeliac.")]})
    app.post("/summarize")

    forget(ids=[app.get("/memory")["facts"][0]["id"]])

    assert answers(app) == []


def test_a_line_that_the_person_reworded_takes_its_typed_copy_along(app, forget):
    app.learn("I am coeliac.", summary="- user: cannot eat gluten")
    app.put("/summary", summary="- user: cannot eat any gluten")

    forget(ids=[app.history()[0]["id"]])

    assert (app.summary(), app.said()) == ("", [])


def test_a_typed_line_that_was_deleted_still_takes_the_answers_that_repeat_it(app, talk, forget):
    version = app.put("/summary", summary="I am coeliac.")["version"]
    talk("Lunch?", "Being coeliac, try rice.")
    app.put("/summary", summary="", base=version)

    forget(ids=[app.history()[0]["id"]])

    assert answers(app) == []


def test_an_answer_that_repeats_a_lines_words_for_the_message_goes(app, model, forget, talk):
    said = talk("糖尿病と診断された。")
    line = {"text": "- user: has diabetes", "secret": False, "sources": [1]}
    model.note({"add_lines": [line], "facts": []})
    app.post("/summarize")
    talk("What shall I cook?", "With your diabetes, go easy on rice.")
    talk("And to drink?", "Barley tea.")

    forget(ids=[said])

    assert answers(app) == ["Barley tea."]


def test_an_answer_that_repeats_a_second_saying_of_a_fact_goes(app, model, forget, talk):
    app.learn("I am allergic to shrimp.")
    talk("甲殻類はだめなんだ。", conversation="again")
    model.note({"add_lines": [], "facts": [fact("I am allergic to shrimp.", "甲殻類はだめ")]})
    app.post("/summarize")
    talk("夕飯は何がいい？", "甲殻類を避けて、鶏肉にしましょう。", conversation="again")
    talk("飲み物は？", "麦茶です。", conversation="again")

    forget(ids=[app.get("/memory")["facts"][0]["id"]])

    assert answers(app) == ["麦茶です。"]


@pytest.fixture
def corrected(app):
    """A fact that was said, and then corrected by hand twice. Return its id."""
    app.learn("I moved to Sendai.", fact("Lives in Sendai", "moved to Sendai"), summary="- user: moved")
    [id] = [each["id"] for each in app.get("/memory")["facts"]]
    app.put(f"/facts/{id}", standing=True)
    app.put(f"/facts/{id}", text="Lives in Nara")
    app.put(f"/facts/{id}", text="Lives in Kobe")
    return id


def wordings(app, id):
    return [version["text"] for version in app.get(f"/facts/{id}")["versions"]]


def test_a_corrected_fact_stays_without_the_wording_of_the_message_that_goes(app, forget, corrected):
    forget(ids=[app.history()[0]["id"]])

    assert wordings(app, corrected) == ["Lives in Nara", "Lives in Kobe"]


def test_that_wording_is_back_after_an_undo_and_in_no_byte_after_an_erase(app, corrected):
    said = app.history()[0]["id"]
    app.post("/restore", hide=app.post("/hide", ids=[said])["hide"])
    assert wordings(app, corrected)[0] == "Lives in Sendai"

    app.post("/forget", ids=[said], confirm=True)

    assert b"sendai" not in app.stored_bytes().lower()
    shutil.rmtree(app.home / "snapshots", ignore_errors=True)
    app.restart()
    assert wordings(app, corrected) == ["Lives in Nara", "Lives in Kobe"]
    assert app.get(f"/facts/{corrected}")["standing"]


def test_a_fact_goes_with_the_correction_that_gave_it_its_words(app, forget, corrected):
    forget(ids=[app.history()[-1]["id"]])

    assert app.facts() == [] and "Kobe" not in app.prompt_for("Where do I live?")


def test_an_export_keeps_which_message_said_which_wording(app, corrected):
    other = app.user("other")
    other.post("/import", **app.get("/export"))
    [id] = [each["id"] for each in other.get("/memory")["facts"]]

    other.post("/forget", ids=[other.history()[0]["id"]], confirm=True)

    assert wordings(other, id) == ["Lives in Nara", "Lives in Kobe"]


@pytest.mark.parametrize("quote", ["My SIM PIN is 1234.", "1234"])
def test_a_number_inside_another_takes_nothing_with_it(app, talk, forget, quote):
    talk("My plumber is on 090-1234-9999.", "I have his number, 090-1234-9999.", "home")
    app.learn("My SIM PIN is 1234.", fact("The SIM PIN is 1234", quote), conversation="home")
    talk("Whom do I call about a leak?", "Your plumber. Try 090-1234-9999.", "home")

    gone = forget(ids=[app.get("/memory")["facts"][0]["id"]])

    assert "is 1234" not in str(app.history()) and app.facts() == []
    assert answers(app) == ["I have his number, 090-1234-9999.", "Your plumber. Try 090-1234-9999."]
    assert "My plumber is on 090-1234-9999." in [each["content"] for each in gone["maybe"]]


def test_a_text_takes_nothing_by_the_other_words_of_its_message(app, talk, forget):
    talk("How do I run Flask?", "It listens on port 5000. Log in with your password.", "app")
    talk("My app on port 5000 can't log in, the password is Quokka9931.", "Check the hash.", "app")
    talk("And in production?", "Keep port 5000 behind nginx.", "app")

    gone = forget(text="Quokka9931")

    assert [each["why"] for each in gone["messages"]] == ["holds_text", "reply"]
    assert len(answers(app)) == 2 and gone["maybe"] == []


def test_a_fact_deleted_in_the_gist_leaves_another_with_its_number(app, github):
    app.link()
    app.learn("My old laptop has an RTX 3060.", conversation="laptop")
    app.learn("My rent is 3060.", conversation="rent")
    app.sync()
    [(name, text)] = [each for each in github.gist.files.items() if "facts" in each[0]]

    github.save({name: "\n".join(line for line in text.splitlines() if "RTX" not in line)})
    app.sync()

    assert app.facts() == app.said() == ["My rent is 3060."]


def test_a_question_takes_only_the_repeating_sentences_of_later_answers(app, talk, forget):
    earlier = "An IntegrityError means that a constraint failed. Roll the session back."
    talk("How should I handle database errors?", earlier, "march")
    id = talk("I get an IntegrityError on the ledger table, at line 2048.", "Add an index.", "april")
    later = (
        "Write one test for each route.\n- Cover the IntegrityError. Check the ledger too.\n- Use fixtures."
    )
    talk("Which tests do I need?", later, "april")

    gone = forget(ids=[id])

    assert answers(app) == [earlier, "Write one test for each route.\n[…]\n- Use fixtures."]
    assert [(each["why"], each["content"]) for each in gone["parts"]] == [
        ("repeats", "- Cover the IntegrityError. Check the ledger too.")
    ]


@pytest.mark.parametrize(
    ("said", "later"),
    [
        ("返事は短めで", "おめでとう！"),
        ("返事は短めで", "髪は長めでも似合います。"),
        ("京都に住んでいます", "東京都は広いです。"),
        ("Ann is my aunt.", "Planning ahead helps."),
    ],
)
def test_a_scrap_of_a_word_is_no_repeat(app, talk, forget, said, later):
    id = talk(said, conversation="one")
    talk("合格した！", later, "one")

    forget(ids=[id])

    assert answers(app) == [later]


def test_an_answer_keeps_a_word_that_its_own_question_gave_it(app, talk, forget):
    id = talk("My old laptop has an RTX 3060.", conversation="one")
    talk("Is 3060 a lot for rent?", "3060 is steep. Sell the laptop.", "one")

    assert forget(ids=[id])["maybe"][0]["content"] == "Is 3060 a lot for rent?"

    assert answers(app) == ["3060 is steep. […]"]


def test_anything_in_a_preview_can_be_spared_with_what_hangs_on_it_and_anything_added(app, talk):
    app.learn("The lamp is for Aya.", conversation="one")
    app.learn("The lamp in the hall is broken.", conversation="two")
    shade = talk("Buy a lampshade.")
    hall = app.history(conversation="two")[0]["id"]
    assert [each["id"] for each in app.post("/forget", text="lamp")["maybe"]] == [shade]
    target = {"text": "lamp", "also": [shade], "except": [hall, app.get("/memory")["facts"][1]["id"]]}

    app.post("/forget", confirm=True, preview=app.post("/forget", **target)["preview"], **target)

    assert app.said() == app.facts() == ["The lamp in the hall is broken."]
    assert len(app.history()) == 2


@pytest.mark.parametrize(
    ("said", "typed"),
    [("My card is 4111-2222-3333-4444.", "4111 2222 3333 4444"), ("犬のポンタが好き", "ぽんた")],
)
def test_what_only_a_search_finds_is_offered_and_goes_by_its_id(app, talk, said, typed):
    id = talk(said)

    nothing = app.post("/forget", text=typed, confirm=True)

    assert (nothing["erased"], [each["id"] for each in nothing["maybe"]], app.said()) == (False, [id], [said])
    listed = [each["id"] for each in app.get("/search", q=typed)["results"]]
    assert app.post("/forget", ids=listed, confirm=True)["erased"] and app.history() == []


def test_the_work_of_a_preview_grows_in_step_with_the_turns_that_an_edit_replaced(app, monkeypatch):
    def reads_for(turns):
        name = f"talk of {turns}"
        said = [
            {"role": "user", "content": f"Walnut {name} {n}", "at": f"2024-01-01T00:00:00.{n:06}Z"}
            for n in range(turns)
        ]
        app.post("/import", messages=said, conversation=name)
        app.ask("Walnut again", replaces=app.history(conversation=name)[1]["id"])
        read.clear()
        assert app.post("/forget", conversation=name)["count"]["messages"] == turns + 2
        return len(read)

    read, as_stored = [], Texts.as_stored
    monkeypatch.setattr(Texts, "as_stored", lambda self, some: read.extend(some) or as_stored(self, some))

    assert reads_for(400) < 5 * reads_for(100)


def test_what_a_search_listed_takes_nothing_by_its_other_words(app, talk, forget):
    id = talk("The password of the Varnok server is weak.", conversation="one")
    talk("What else?", "Patch the Varnok server.", "one")

    forget(ids=[id], found=True)

    assert answers(app) == ["Patch the Varnok server."]


def test_an_answer_repeats_only_the_named_messages_that_came_before_it(app, forget):
    turns = [("user", "I keep bees."), ("assistant", "Noted."), ("user", "A gift idea?")]
    turns += [("assistant", "Honey from your bees. Or a kayak."), ("user", "I sold my kayak.")]
    said = [
        {"role": role, "content": text, "at": f"2024-01-01T00:0{n}Z"} for n, (role, text) in enumerate(turns)
    ]
    app.post("/import", messages=said)

    forget(ids=[message["id"] for message in app.history()[::4]])

    assert answers(app) == ["[…] Or a kayak."]


def test_the_question_of_a_named_answer_stays_and_is_offered(app, model):
    model.answer("That is high. A week of home readings would help your doctor.")
    asked = app.ask("Nurse measured me at 158 over 96, bit worrying")

    reply = app.post("/hide", ids=[asked["answer_id"]])

    assert app.said() == ["Nurse measured me at 158 over 96, bit worrying"]
    assert [(each["id"], each["why"]) for each in reply["maybe"]] == [(asked["question_id"], "question")]


def test_a_fact_that_the_person_also_typed_outlasts_the_talk_that_said_it(app, forget):
    app.learn("I take metformin.", conversation="clinic")
    for _ in range(2):
        app.post("/facts", text="I take metformin.")

    forget(conversation="clinic")

    assert app.facts() == app.said() == ["I take metformin."]


@pytest.mark.parametrize(
    ("said", "question", "repeat", "other"),
    [
        ("My locker is 42.", "Which locker is mine?", "It is 42.", "Bake it for 42 minutes."),
        ("ロッカーは42番です。", "ロッカーは何番？", "４２番です。", "42分焼きます。"),
    ],
)
def test_a_short_number_goes_only_from_an_answer_about_it(app, talk, forget, said, question, repeat, other):
    id = talk(said, conversation="one")
    talk(question, repeat, "one")
    talk("And the cake?", other, "one")

    forget(ids=[id])

    assert answers(app) == [other]


def test_a_long_message_takes_no_sentence_for_a_word_that_the_person_also_used_elsewhere(app, talk, forget):
    talk("The signup form needs an email field.", conversation="app")
    long = (
        "My landlord Varnok sent an email about the boiler, the balcony railing, the mouldy cellar, a broken "
        "intercom, pigeons nesting above the garage, bicycles in the corridor, recycling bins, noisy pipes, "
        "the deposit, the lease and his nephew."
    )
    id = talk(long, conversation="app")
    talk("Back to the form.", "Validate the email. Varnok can wait.", "app")

    offered = forget(ids=[id])["maybe"]

    assert answers(app) == ["Validate the email. […]"]
    assert "The signup form needs an email field." in [each["content"] for each in offered]


@pytest.mark.parametrize(
    ("said", "later", "left"),
    [
        ("はい、そうなんです。ぜひ内緒で。", "はい、ぜひ。そうなんですね。", "はい、ぜひ。そうなんですね。"),
        ("走るのが辛いので、うつです。", "読むのが楽です。うつには休養を。", "読むのが楽です。[…]"),
        (
            "アリが来ます。ありがとうございます。",
            "ありがとうございます。アリも一緒に。",
            "ありがとうございます。[…]",
        ),
    ],
)
def test_grammar_in_hiragana_is_no_repeat_but_a_word_is(app, talk, forget, said, later, left):
    id = talk(said, conversation="one")
    talk("本の話をしよう", later, "one")

    forget(ids=[id])

    assert answers(app) == [left]


def test_a_fact_that_differs_only_in_everyday_words_stays_if_it_was_said_apart(app):
    monday, friday = "Hana has piano on Monday", "Hana has piano on Friday"
    app.learn(f"{monday}. {friday}.", fact(monday), fact(friday))
    [named] = [each["id"] for each in app.get("/memory")["facts"] if each["text"] == monday]

    app.post("/forget", ids=[named], confirm=True)

    assert app.facts() == [friday]
    assert friday in app.said()[0]
