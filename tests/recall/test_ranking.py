"""Which of the past an ask is shown."""

from datetime import timedelta

import pytest

from tests.harness import fact
from tests.recall.history import found, given, later, quoted, recalled, talk


def test_answer_is_recalled_through_the_words_around_it(app):
    talk(app, "Hello.", "Which instrument do you play?", "The oboe, badly.")
    talk(app, "Another day, another subject.", at="2024-01-11T10:00:00+00:00")
    later(app)

    shown = recalled(app, "What instrument do I play?")

    assert "The oboe, badly." in shown
    assert "Another day, another subject." not in shown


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


def test_hidden_message_is_not_shown_even_as_a_neighbour_until_restored(app):
    talk(app, "Let us talk about the party.", "Go on.", "The present is a kite.")
    later(app)
    hidden = [app.history()[2]["id"]]

    app.post("/hide", ids=hidden)
    assert "kite" not in app.prompt_for("What about the party in January 2024?")
    assert found(app, "kite") == []

    app.post("/restore", ids=hidden)
    assert "kite" in app.prompt_for("What about the party?")


def test_persons_own_words_are_not_buried_by_long_replies(app):
    advice = "Plan the budget app around a simple database, and test the budget screens often. " * 30
    given(app, "I prefer few dependencies in my budget app.", at="2020-01-01T10:00:00+00:00")
    talk(app, *(text for n in range(60) for text in (f"Next step {n}?", f"{n}. {advice}")))

    assert "I prefer few dependencies in my budget app." in recalled(app, "Which database for my budget app?")


def test_thought_in_several_short_messages_comes_whole(app):
    burst = ["guess what", "the interview", "this morning", "so nervous", "they rang back", "hired!!"]
    given(app, *burst, apart=timedelta(seconds=5))
    later(app)

    assert recalled(app, "How did my interview go?") == burst


def test_neighbour_is_from_the_same_conversation(app):
    given(app, "Which instrument do you play?", conversation="music")
    given(app, "Two onions.", at="2024-01-10T10:00:01+00:00", conversation="soup")
    given(app, "The oboe.", at="2024-01-10T10:00:02+00:00", conversation="music")
    later(app)

    assert recalled(app, "What instrument do I play?") == ["Which instrument do you play?", "The oboe."]


def test_speaker_who_is_asked_about_comes_first(start_app):
    app = start_app(OMOIDE_PROMPT_TOKENS="500")
    given(app, "I paint harbours at dawn.", name="Ines", at="2020-01-01T10:00:00+00:00")
    given(app, *(f"Ines, I paint walls, number {n}." for n in range(60)), name="Tom", roles=("assistant",))

    assert "Ines: I paint harbours at dawn." in app.prompt_for("What does Ines paint?")


@pytest.mark.parametrize(
    ("said", "asked"),
    [
        ("Mum wants to see Lisbon.", "Where should I take my mother?"),
        ("The puppy is called Moss.", "Do I have pets?"),
        ("I took up photography.", "Do I like photos?"),
        ("旦那は大工です。", "夫について教えて"),
        ("My dentist is Dr Mori.", "私の歯医者は誰？"),
    ],
)
def test_related_word_finds_what_was_said(app, said, asked):
    given(app, said, "The boiler was serviced.", "大丈夫です。")
    later(app)

    assert said in recalled(app, asked)
    assert "The boiler was serviced." not in recalled(app, asked)


def test_fact_is_found_from_the_other_language_by_its_keywords(app):
    app.learn("My optician is Dr Mori.", fact("My optician is Dr Mori.", keywords=["optician", "眼鏡屋"]))
    app.move_on()

    sources = app.ask("私の眼鏡屋は誰？", record=False, conversation="new")["sources"]

    assert [source["content"] for source in sources if source["kind"] == "fact"] == [
        "My optician is Dr Mori."
    ]


@pytest.mark.parametrize(
    "text", ["Thanks, that's great!", "Good morning", "Great, I think that helps", "ありがとうございます"]
)
def test_small_talk_recalls_nothing(app, text):
    given(app, *(f"Thanks, great. Good morning, {n}. ありがとうございます" for n in range(50)))

    assert quoted(app, text) == ""


def test_weak_matches_do_not_fill_the_budget(app):
    given(app, *(f"I had time for a walk and {'tea ' * (n % 9)}on day {n}." for n in range(300)))
    later(app)

    assert len(recalled(app, "Explain how time dilation works")) <= 6
    assert len(recalled(app, "When did I have time for a walk?")) > 50
