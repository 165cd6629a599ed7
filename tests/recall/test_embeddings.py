"""Search by meaning, and the job that embeds messages."""

import pytest

from tests.recall import history
from tests.recall.history import NOW, found, later, recalled
from tests.standins.model import Failure


def given(app, *texts, **fields):
    """Import messages, and agree to their being embedded."""
    history.given(app, *texts, **fields)
    app.post("/summarize/imports", confirm=True)


class TestMeaning:
    SAID = "I adopted a beagle."
    ASKED = "Do I have any companions?"

    @pytest.fixture
    def app(self, start_app, model):
        def embed(text):  # like e5's, these all point nearly one way
            return [5 + ("beagle" in text or "companions" in text), 5 + len(text) % 3 / 10, *[5] * 14]

        model.embed = embed
        app = start_app(OMOIDE_EMBEDDING_MODEL="e5-small")
        app.set_clock(NOW)
        given(app, self.SAID, *(f"Tax form {n} is due." for n in range(300)))
        later(app)
        app.sweep()
        app.sweep()
        return app

    def test_paraphrase_is_found_and_only_the_question_is_embedded_by_an_ask(self, app, model):
        app.restart()
        assert f"passage: {self.SAID}" in model.embedded
        model.embedded.clear()

        assert self.SAID in [source["content"] for source in app.ask(self.ASKED)["sources"]]
        assert model.embedded == [f"query: {self.ASKED}"]
        assert found(app, "furry companions")[-1] == self.SAID
        assert found(app, "?!") == []

    def test_credential_in_a_question_or_a_search_is_not_sent_to_be_embedded(self, app, model):
        key = "sk-proj-" + "Ab3" * 12
        model.embedded.clear()

        app.ask(f"Is {key} my key?")
        found(app, f"key {key}")

        assert model.embedded == ["query: Is [credential] my key?", "query: key [credential]"]

    def test_words_answer_alone_when_the_endpoint_is_down(self, app, model):
        model.embed = lambda _: Failure(500)

        assert recalled(app, self.ASKED) == []
        assert self.SAID in recalled(app, "Tell me about the beagle")

    def test_words_answer_alone_when_the_endpoint_hangs(self, app, model, monkeypatch):
        monkeypatch.setattr("omoide.recall.embedding.WAIT_SECONDS", 0.2)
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

        app.ask("Hello.")
        app.sweep()
        app.sweep()

        assert self.SAID in model.embedded
        assert self.SAID in recalled(app, self.ASKED)

    def test_hidden_message_is_not_found_by_meaning(self, app):
        app.post("/hide", ids=[app.history()[0]["id"]])

        assert "beagle" not in app.prompt_for(self.ASKED) + str(found(app, "companions"))

    @pytest.mark.parametrize("status", [400, 500])
    def test_one_refused_message_holds_up_no_other_and_is_not_sent_again(self, app, model, status):
        working = model.embed
        model.embed = lambda text: Failure(status) if "poison" in text else working(text)
        given(app, "The beagle is Moss.", "Some poison.", "Another beagle.", at="2022-01-01T10:00:00+00:00")
        app.sweep()
        app.sweep()
        model.embedded.clear()
        given(app, "One more.", at="2022-02-01T10:00:00+00:00")
        app.sweep()
        app.sweep()

        assert model.embedded == ["passage: One more."]
        assert {"The beagle is Moss.", "Another beagle."} <= set(recalled(app, self.ASKED))
        assert found(app, "poison")[0] == "Some poison."
