import pytest


@pytest.fixture(params=["/hide", "/forget"])
def forget(request, app):
    return lambda **target: app.post(request.param, confirm=True, **target)


@pytest.fixture
def talk(app, model):
    """Have an exchange in a conversation of its own, unless one is named, and return the question's id."""

    def exchange(question, answer="Noted.", conversation=""):
        model.answer(answer)
        return app.ask(question, conversation=conversation or f"about {len(model.asks)}")["question_id"]

    return exchange
