"""Being told to forget something in conversation."""

import pytest

from tests.harness import fact


@pytest.mark.parametrize(
    ("secret", "request_text"),
    [
        ("My locker code is 7391.", "Forget that"),
        ("My locker code is 7391.", "Oh, actually, please forget what I just said."),
        ("My locker code is 7391.", "Can you forget about my locker code?"),
        ("My locker code is 7391.", "Forget the locker code I just told you"),
        ("My locker code is 7391.", "Forget the previous message."),
        ("ロッカーの番号は7391です。", "忘れて"),
        ("ロッカーの番号は7391です。", "さっきの番号は忘れて"),
        ("ロッカーの番号は7391です。", "今のは全部忘れて"),
        ("iPhone15の暗証番号は7391。", "iPhoneのことは忘れて"),
        ("ロッカーの番号は7391です。", "ごめん、今のは忘れてください。"),
        ("ロッカーの番号は7391です。", "ロッカーの番号のことは忘れて"),
        ("ロッカーの番号は7391です。", "ロッカーの番号のことは、忘れて"),
        ("My locker code is 7391.", "Forget my yacht and my locker code"),
        *(
            ("The code is 7391.", text)
            for text in (
                "Forget that, it was a joke.",
                "That was a secret, forget that.",
                "Thanks, forget that",
                "um forget that",
                "Delete that from your memory",
                "Can you forget that for me?",
                "Forget that. Thanks!",
                "Forget that one",
                "Forget that last bit",
                "forget that now",
                "すみません、今のは忘れてください",
                "ごめんね、今のは忘れて",
                "今のを忘れてくれますか",
                "忘れてもらえる？",
                "忘れてくれない？",
                "忘れていいよ",
                "忘れといて",
                "わすれて",
                "あの件は忘れて",
                "今のはやっぱり忘れて",
                "えっと今のは忘れて",
                "さっきのやつ忘れて",
                "冗談です。忘れて。",
            )
        ),
    ],
)
def test_told_to_forget_it_hides_before_it_says_so(app, model, secret, request_text):
    app.ask("I like tea.")
    app.learn(secret)
    calls = len(model.requests)

    replies = [app.ask(request_text, request_id="r1")["answer"] for _ in range(2)]

    assert replies[0] == replies[1]
    assert "2" in replies[0]
    assert (len(model.requests), app.said(), app.facts()) == (calls, ["I like tea."], [])
    assert "7391" not in app.prompt_for("What is my locker code? ロッカーの番号は？")


def test_forget_that_after_a_fact_was_told_back_hides_the_fact(app, model):
    app.learn("My locker code is 7391.")
    app.ask("I like tea.")
    model.answer("It is 7391.")
    app.ask("What is my locker code?")

    app.ask("forget that")

    assert "7391" not in app.prompt_for("What is my locker code?")
    assert app.said() == ["I like tea."]


@pytest.mark.parametrize("text", ["Forget that.", "Forget about the yacht"])
def test_it_never_claims_to_forget_what_it_did_not(app, text):
    app.ask("I like tea.")
    app.ask("A secret.")
    app.ask("Forget that.")

    assert "nothing has changed" in app.ask(text)["answer"]
    assert app.said() == ["I like tea."]


@pytest.mark.parametrize(
    "text",
    [
        "Don't forget that the bins go out on Thursday.",
        "I always forget that",
        "Forget about work, let's talk about films",
        "How do I forget about my ex?",
        "Forget-me-nots are my favourite flower",
        "傘を忘れてしまった",
        "ゴミの日を忘れないで",
        "宿題を忘れてた",
        "彼女に私のことを忘れてほしい",
        "Forget the tea and give me a cake recipe",
        "Forget me not flowers meaning?",
        "Forget it, what is the weather like?",
        "Remove the tea from my list",
        "Delete the tea array from memory",
        "Let's forget about tea",
        "Forget about tea for now",
        "お茶を家に忘れて",
        "お茶忘れて…",
        "Forget tea, I'm having coffee.",
        "Will you forget my tea?",
        "彼が私のこと忘れてくれない",
        "お茶忘れていい？",
        "彼は忘れてくれるかな",
    ],
)
def test_ordinary_talk_about_forgetting_hides_nothing(app, text):
    app.ask("I like tea.")

    assert app.ask(text)["answer"] == "Noted."
    assert app.said() == ["I like tea.", text]


def test_never_mind_spares_a_fact_that_the_reply_only_mentioned(app, model):
    app.learn("I am allergic to shrimp.")
    model.answer("As you are allergic to shrimp, try curry.")
    app.ask("Suggest a dinner.")

    app.ask("Never mind, forget it.")

    assert app.said() == app.facts() == ["I am allergic to shrimp."]


@pytest.mark.parametrize(
    "text",
    [
        "Forget everything.",
        "Forget everything about me",
        "もう全部忘れてほしい",
        "全部忘れて",
        "私のことは全部忘れて",
    ],
)
def test_told_to_forget_everything_it_says_how_and_changes_nothing(app, text):
    app.ask("Everything went well.")

    assert "erase --all" in app.ask(text)["answer"]
    assert app.said() == ["Everything went well."]


@pytest.mark.parametrize(
    ("request_text", "meant", "others"),
    [
        (
            "Forget my address",
            ["My address is 1 Oak St.", "The address here is in Oak St."],
            ["My sister's address is 2 Elm St.", "How do I address a judge?"],
        ),
        ("Forget my sister's address", ["My sister's address is 2 Elm St."], ["My address is 1 Oak St."]),
        ("京都のことは忘れて", ["京都に行った。", "来月京都駅で会う。"], ["東京都に住んでいる。"]),
        ("パンの話は忘れて", ["パンを焼いた。", "フランスパンが好き。"], ["パンダを見た。"]),
        ("Forget about Dr. Sato", ["Dr. Sato saw me."], ["Dr. Ito saw me."]),
        ("収入のことは忘れて", ["副収入は月5万円。"], ["お茶が好き。"]),
        ("Forget about Tom and Ann", ["Tom called.", "Ann wrote."], ["Joe came."]),
        (
            "Forget that I fell out with Tom and my sister",
            ["I fell out with Tom and my sister."],
            ["My sister came."],
        ),
        ("Forget about Will", ["Will is my boss."], ["It will rain."]),
        ("あんこのことは忘れて", ["あんこが好き。"], ["お茶が好き。"]),
    ],
)
def test_a_topic_takes_what_is_about_it_and_shows_what_that_was(app, request_text, meant, others):
    for text in meant + others:
        app.ask(text)

    sources = app.ask(request_text)["sources"]

    assert app.said() == others
    assert [source["content"] for source in sources if source["kind"] == "user"] == meant


def test_a_topic_takes_a_fact_about_the_user_but_not_one_about_another(app):
    app.learn("My address is 1 Oak St.", fact("The user's address is 1 Oak St.", "My address is 1 Oak St."))
    app.learn("Aya's address is 2 Elm St.")

    app.ask("Forget my address")

    assert app.facts() == ["Aya's address is 2 Elm St."]


@pytest.mark.parametrize(
    ("text", "claim", "start"),
    [
        (
            "Forget the tea, and suggest a drink",
            "Done, I've forgotten the tea. Try cocoa.",
            "Nothing has been",
        ),
        (
            "Wipe your memory of tea, and suggest a drink",
            "Consider it erased! Try cocoa.",
            "Nothing has been",
        ),
        ("Delete my address", "I've deleted your address. Try cocoa.", "Nothing has been"),
        ("お茶は忘れて、飲み物を教えて", "はい、お茶のことは忘れました。Try cocoa.", "何も消していません"),
    ],
)
def test_a_models_claim_to_have_forgotten_is_put_right(app, model, text, claim, start):
    model.answer(claim)

    answer = app.ask(text)["answer"]

    assert (answer.startswith(start), answer.endswith(" Try cocoa.")) == (True, True)
    assert claim[:8] not in answer + str(app.history())


@pytest.mark.parametrize(
    ("text", "reply"),
    [
        ("Remove the typos: helo", "I've removed them: hello"),
        ("Fix this memory leak", "I've removed the allocation."),
        ("パスワードを忘れた。再設定の方法は？", "古いパスワードを削除します。"),
        ("Don't forget my birthday", "I will never forget it."),
        ("What is the past of forget in Japanese?", '「忘れました」 means "I have forgotten".'),
    ],
)
def test_other_answers_are_left_alone(app, model, text, reply):
    model.answer(reply)

    assert app.ask(text)["answer"] == reply
