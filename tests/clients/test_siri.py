import plistlib
import sys
from types import SimpleNamespace

import pytest

from omoide import ports
from omoide.base.text import is_japanese
from omoide.chat.writing import Draft
from omoide_clients.shortcut import write_shortcut
from tests.harness import Client
from tests.iphone import IPhone
from tests.standins.model import Calls, Cut, Failure, Stall


@pytest.fixture
def path(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))  # a Mac's own `shortcuts` stays out of it
    return tmp_path / "omoide.shortcut"


@pytest.fixture
def install(app, path):
    def install(language="en", persona="", key=app.key, zone="UTC", url=app.url):
        assert not write_shortcut(path, url, language, persona)
        return IPhone(path, key, zone)

    return install


@pytest.fixture
def stall(monkeypatch):
    """Stop the clock. Return a reply that hangs after a text, upon which Siri's eight seconds pass."""
    clock, add_piece = SimpleNamespace(monotonic=lambda: 0), Draft.add_piece
    monkeypatch.setattr(ports, "time", clock)

    def stall(text, writes=None):
        def watching(draft, piece):
            sent = add_piece(draft, piece)
            if draft.text == text:
                clock.monotonic = lambda: 8
            return sent

        monkeypatch.setattr(Draft, "add_piece", watching)
        return Stall(writes or text)

    return stall


def test_voice_asks_for_a_short_answer_and_speaks_it_plainly(app, model):
    model.answer("**Sunny** ☀️. See [the forecast](https://weather.example).")

    reply = app.ask("Weather?", voice="Yes")

    assert (reply["speech"], reply["more"]) == ("Sunny. See the forecast.", False)
    assert "**Sunny**" in reply["answer"]
    assert "read aloud" in model.prompt
    assert "read aloud" not in app.prompt_for("And tomorrow?")


def test_at_the_deadline_whole_sentences_come_back_and_the_answer_can_go_on(app, model, stall):
    model.answer(stall("初日は松島です。二日目は平泉です。最終日は山"), "最終日は山寺です。")

    first = app.ask("東北を回る旅程を考えて。", voice=True)
    second = app.ask("それから？", voice=True)

    assert (first["speech"], first["more"]) == ("初日は松島です。二日目は平泉です。", True)
    assert ("assistant", first["speech"]) in model.turns
    assert "go on from where it stopped" in model.prompt
    assert (second["speech"], second["more"]) == ("最終日は山寺です。", False)


def test_an_answer_with_nothing_to_speak_is_not_silence(app, model):
    model.answer("👍")
    assert is_japanese(app.ask("いい？", voice=True)["speech"])


def test_a_spoken_answer_at_its_token_cap_ends_on_a_sentence(app, model):
    model.answer(Cut("It is far. It takes 3."))
    assert app.ask("How far?", voice=True)["speech"] == "It is far."


def test_with_no_sentence_in_time_siri_says_one_moment_and_then_the_answer(app, model, install, stall):
    model.answer(stall("ええと、それは"), "棚の上ですね。")
    phone = install("ja")
    phone.while_speaking = app.settle

    assert phone.talk("鍵は棚の上です") == ["少々お待ちください。", "棚の上ですね。"]
    assert [message["content"] for message in app.history()] == ["鍵は棚の上です", "棚の上ですね。"]


@pytest.mark.parametrize(("said", "calls"), [("Go on.", 0), ("Well?", 1)])
def test_an_older_shortcut_is_told_to_say_go_on(app, model, stall, said, calls):
    model.answer(stall("Hmm, the"), "Take the 9:12 train.")
    first = app.ask("How do I get to Sendai?", voice="true")
    app.settle()
    before = len(model.requests)

    second = app.ask(said, voice="true")

    assert first["pending"] and not first["more"] and '"go on"' in first["speech"]
    assert len(model.requests) - before == calls
    assert (
        "did not hear your last answer" in model.prompt
        if calls
        else second["speech"] == "Take the 9:12 train."
    )
    assert app.ask("Go on.", voice="true")["speech"] == "Noted."


def test_a_search_and_a_hide_finish_in_the_background_with_their_receipt(app, model, stall):
    told = app.ask("My blood pressure was 150 over 95.", conversation="earlier")["question_id"]
    search, hide = (
        Calls(("recall", {"query": "blood pressure"}), text="Let me look."),
        Calls(("hide", {"ids": [told]})),
    )
    model.answer(search, stall("Let me look.\n\nI", writes="I"), search, hide, "Done.")
    request = {"voice": True, "request_id": "r1"}

    assert app.ask("Forget what I said about my blood pressure", **request)["pending"]
    app.settle()
    reply = app.ask("Forget what I said about my blood pressure", **request)

    assert not reply["pending"] and [receipt["kind"] for receipt in reply["receipts"]] == ["hide"]
    assert "150 over" not in app.prompt_for("How is my blood pressure?")


def test_a_repeat_answers_by_itself_if_the_event_is_lost(app, model, stall):
    model.answer(stall("Hmm, the"), "At nine.")
    assert app.ask("When?", voice=True, request_id="r1")["pending"]
    app.restart()
    app.wait(seconds=11)
    assert app.ask("When?", voice=True, request_id="r1")["speech"] == "At nine."


def test_a_revoked_key_gets_no_answer_written_for_it(app, model, stall):
    key = app.post("/keys", scope="chat")
    model.answer(stall("Hmm, the"))
    Client(app.url, key["key"]).ask("When?", voice=True)
    app.delete(f"/keys/{key['id']}")
    app.settle()
    assert [message["content"] for message in app.history()] == ["When?"]


def test_shortcut_says_when_there_is_more(app, model, install):
    model.answer(Cut("It is far. It takes"), "Three hours.")
    phone = install(key=app.post("/keys", scope="chat")["key"])

    assert phone.talk("How far?", "Go on") == [
        "It is far.",
        'There is more. Say "go on" to hear it.',
        "Three hours.",
    ]


def test_shortcut_talks_until_silence_in_the_devices_zone(app, model, install):
    app.put("/personas/みか", prompt="You are Mika.")
    model.answer("**Hello** 👋", "Noted.")
    phone = install(persona="みか", zone="America/St_Johns")
    said = ["Hi", 'Say "a\\b" 🎉']

    assert phone.talk(*said) == ["Hello", "Noted."]
    assert (app.said(persona="みか"), app.said()) == (said, [])
    assert "read aloud" in model.prompt
    assert app.get("/account")["timezone"] == "America/St_Johns"

    phone.zone = "Asia/Calcutta"  # as Apple's devices name it
    phone.talk("I have landed")
    assert app.history(persona="みか")[-1]["at"].endswith("+05:30")


@pytest.mark.parametrize(
    ("language", "locale", "stops", "sentences"),
    [
        (
            "en",
            "en-US",
            ["stop", "Stop.", " GOODBYE! ", "Bye-bye", "That’s all.", " "],
            ["Stop me", "Bus stop"],
        ),
        ("ja", "ja-JP", ["終わり", "おわり。", "ストップ！", "さよなら"], ["仕事が終わり", "終了時間は？"]),
    ],
)
def test_only_a_stop_word_on_its_own_ends_the_talk(app, install, language, locale, stops, sentences):
    phone = install(language)
    for stop in stops:
        assert phone.talk(stop, "unheard") == []
        assert [*phone.unheard] == ["unheard"]

    assert len(phone.talk(*sentences)) == len(sentences)
    assert app.said() == sentences
    assert phone.locales == {locale}


@pytest.mark.parametrize(("language", "said"), [("en", "Hello"), ("ja", "こんにちは")])
def test_each_failure_is_spoken_in_the_persons_language(start_app, model, install, language, said):
    limited = start_app(OMOIDE_DAILY_LIMIT="0")
    model.answer(Failure(401, "invalid_api_key"))

    model_down, recovered = install(language).talk(said, said)
    [wrong_key] = install(language, key="wrong").talk(said)
    [no_persona] = install(language, persona="nobody").talk(said)
    [over_limit] = install(language, url=limited.url, key=limited.key).talk(said)
    [not_omoide] = install(language, url=model.url).talk(said)

    failures = {model_down, wrong_key, no_persona, over_limit, not_omoide}
    assert (len(failures), recovered) == (5, "Noted.")
    assert {is_japanese(speech) for speech in failures} == {language == "ja"}


def test_the_key_is_asked_for_and_is_not_in_the_file(app, path, install, monkeypatch):
    monkeypatch.setenv("OMOIDE_KEY", app.key)
    assert install().talk("Hello") == ["Noted."]
    assert app.key.encode() not in path.read_bytes()


@pytest.mark.parametrize("logged_in", [True, False])
def test_a_mac_signs_it_or_says_why_not(path, capfd, logged_in):
    command = path.with_name("shortcuts")
    command.write_text(
        f"""#!{sys.executable}
import sys
options = dict(zip(sys.argv[2::2], sys.argv[3::2]))
assert (sys.argv[1], options["-m"]) == ("sign", "people-who-know-me")
if not {logged_in}:
    sys.exit("Sign in to iCloud.")
open(options["-o"], "wb").write(b"AEA1" + open(options["-i"], "rb").read())
"""
    )
    command.chmod(0o700)

    assert write_shortcut(path, "https://omoide.example/v1", "en", "") == logged_in

    assert path.read_bytes().startswith(b"AEA1") == logged_in
    assert plistlib.loads(path.read_bytes().removeprefix(b"AEA1"))["WFWorkflowActions"]
    assert ("iCloud" in capfd.readouterr().err) != logged_in
