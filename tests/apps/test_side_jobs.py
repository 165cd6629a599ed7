"""Titles, tags and the like are answered with no memory, and are not stored."""

import json

import pytest

from tests.apps.chats import (
    LIBRECHAT_PROMPT,
    assistant,
    librechat_title,
    open_webui_job,
    talk,
    tool,
    user,
)
from tests.harness import Gate

PIN, ANSWER = "My bank PIN is 7731", "I will keep it.\n\nAnything else?"
CHAT = [user(PIN), assistant(ANSWER)]
CHECKPOINT = "Hold on, before you continue I need you to write me a checkpoint"
QUOTING_THE_EXCHANGE = [
    open_webui_job(CHAT),
    open_webui_job(CHAT, "\n<type>General</type>\n<text>And my oth</text>\n#### Output:\n"),
    librechat_title(PIN, ANSWER),
    librechat_title(PIN),
    f'History:\nUSER: """{PIN}"""\nASSISTANT: """{ANSWER}"""\nQuery: And the weather?',
    f"この会話に題を付けて。\n\nユーザー：{PIN}\nアシスタント：{ANSWER}",
    f"Suggest replies.\n<user>{PIN}</user>\n<assistant>{ANSWER}</assistant>",
    f"Tag this chat: {json.dumps(CHAT)}",
    f"Human: {PIN}\n\nGive the above a title.",
]


@pytest.fixture(autouse=True)
def _memory(app):
    app.post("/facts", text="Is allergic to shrimp.", standing=True)


def said(app):
    return [each["content"] for each in app.history() if each.get("conversation")]


def test_jobs_that_quote_the_chat_get_no_memory_and_are_not_stored(app, model, new_chat):
    model.answer(ANSWER)
    chat = new_chat(stream=True)
    chat.say(PIN)

    for job in [
        *QUOTING_THE_EXCHANGE,
        f"Title this.\nQ: {PIN}\nA: {ANSWER}",
        f"Title this.\n{PIN}\n{ANSWER}",
        f"Title this. User: {PIN} Assistant: {ANSWER}",
        f'Title a chat in which the user said "{PIN}" and the assistant replied "{ANSWER}".',
    ]:
        model.answer("Bank PIN")
        assert new_chat().say(job).message.content == "Bank PIN"
        assert (talk(model), model.tools, "shrimp" in model.prompt) == ([job], [], False)
    assert said(app) == [PIN, ANSWER]
    chat.say("Thanks.")
    assert app.said(conversation=app.history()[-1]["conversation"]) == [PIN, "Thanks."]


@pytest.mark.parametrize(
    "job",
    [
        open_webui_job([user(PIN), assistant("")]),
        open_webui_job([user(PIN)]),
        open_webui_job([], "\n<text>My bank PIN is 77</text>"),
        librechat_title(PIN, prompt=LIBRECHAT_PROMPT),
    ],
    ids=["title", "queries", "autocompletion", "librechat"],
)
def test_a_job_may_come_before_the_question_or_while_it_is_answered(app, model, new_chat, meanwhile, job):
    new_chat().say(job)
    assert "shrimp" not in model.prompt and said(app) == []

    model.answer(gate := Gate(ANSWER))
    answering = meanwhile(new_chat(stream=True).say, PIN)
    with gate:
        new_chat().say(job)

    assert answering.result().message.content == ANSWER and said(app) == [PIN, ANSWER]


@pytest.mark.parametrize("erased", [False, True])
def test_what_a_job_quotes_of_a_forgotten_exchange_is_left_out(app, model, new_chat, erased):
    chat = new_chat()
    model.answer("I will keep 7731.")
    chat.say(PIN)
    chat.say("forget that")
    if erased:
        app.post("/forget", text="7731", confirm=True)
    chat.say("I like tea.")

    for job in [*QUOTING_THE_EXCHANGE, open_webui_job(chat.messages[1:]), open_webui_job(chat.messages)]:
        new_chat().say(job)
        assert "7731" not in model.prompt, job
    assert "USER: I like tea." in model.prompt and "Name this chat" in model.prompt
    assert said(app) == ["I like tea.", "Noted."]


@pytest.mark.parametrize("trimmed", [0, 1])
def test_a_forgotten_exchange_that_holds_a_transcript_is_left_out_whole(app, model, new_chat, trimmed):
    chat, transcript = new_chat(), "USER: Is it 7731?\nASSISTANT: Yes, 7731.\n" * 3
    model.answer(f"Like this:\n{transcript}That hides 7731.")
    chat.say(f"Tidy this log:\n{transcript}Keep 7731.")
    chat.say("forget that")
    chat.say("I like tea.")

    new_chat().say(open_webui_job(chat.messages[trimmed:]))

    assert "7731" not in model.prompt and "USER: I like tea." in model.prompt


def test_a_job_may_quote_less_of_the_question_than_was_sent(app, model, new_chat):
    question = "Attached: a letter about the rent, the deposit and the keys.\nIs it fair?"
    model.answer(ANSWER)
    new_chat().say(question)

    new_chat().say(librechat_title("Is it fair?", ANSWER))
    new_chat().say(librechat_title(question[:50] + "...", "I will..."))

    assert said(app) == [question, ANSWER]


def test_a_job_can_stream_or_force_a_tool(app, model, new_chat):
    new_chat().say(PIN)

    assert new_chat(stream=True).say(open_webui_job([user(PIN)])).message.content == "Noted."
    new_chat(stream=True).say(librechat_title(PIN, "Noted."))
    new_chat(stream=True).say(f"Name this chat.\n{PIN}\n\n---\n\nNoted.")
    new_chat(tools=[tool("title")], tool_choice="required").say(librechat_title(PIN, "Noted."))

    assert (model.tools, said(app)) == (["title"], [PIN, "Noted."])


def test_a_job_may_be_a_system_message_alone(app, model, new_chat):
    new_chat().say(PIN)
    job = f'Write a title.\n\n||>User:\n"{PIN}"\n||>Response:\n"Noted."\n\n||>Title:'

    new_chat(messages=[{"role": "system", "content": job}]).send()

    assert (talk(model), "shrimp" in model.prompt, said(app)) == ([job], False, [PIN, "Noted."])


@pytest.mark.parametrize(
    "question",
    [
        f"> {ANSWER}\n\nWhat did you mean?",
        f"You said:\n{ANSWER}\nWhy?",
        f"Assistant: {ANSWER}\nIs that true?",
        f'I said "{PIN}" and you said "{ANSWER}". Why?',
        f"{PIN}\nand my card's is 1234",
        "Summarize this ticket:\nUser: my printer broke\nAssistant: try the cable\nUser: it worked",
        "Make this account:\nUser: alice\nShell: zsh",
        "Fix my XML:\n<messages>\n<message>hi</message>\n</messages>",
        "Is this dinner OK for me?\n<conversation>\nUser: Dinner?\nAssistant: Shrimp curry.\n</conversation>",
        "Is this dinner OK for me?\n<conversation>\n</conversation>",
        "What should the bot say?\nUser: Where is my parcel?\nAI:",
        f"Is it OK?\n<chat>\nUser: {PIN}\nAI: {ANSWER}\nUser: Dinner?\nAI: Shrimp curry.\n</chat>",
        f"Fill in this form.\nHint: {PIN}",
    ],
)
def test_a_person_who_quotes_something_to_ask_about_it_is_remembered(app, model, new_chat, question):
    model.answer(ANSWER)
    new_chat().say(PIN)

    new_chat().say(question)

    assert "shrimp" in model.prompt and question in said(app)


@pytest.mark.parametrize(
    "job",
    [
        f"{CHECKPOINT} of it all.\n\n## Goal",
        f"<compaction-semantic-index>\nHints.\n</compaction-semantic-index>\n\n{CHECKPOINT}.",
        "Hold on again, update your checkpoint.\n\n<previous-summary>\nTea.\n</previous-summary>",
    ],
)
def test_librechats_summary_of_the_older_turns_replaces_nothing_and_is_not_stored(app, model, new_chat, job):
    chat = new_chat(stream=True, tools=[tool("weather")])
    for each in ("I like tea.", PIN, "And scones."):
        chat.say(each)
    app.post("/hide", text="7731")
    before = said(app)

    new_chat(messages=chat.messages[:4], **chat.options).say(job)

    assert (talk(model), model.tools) == (["I like tea.", "Noted.", job], ["weather"])
    assert "shrimp" not in model.prompt and said(app) == before and "And scones." in before


@pytest.mark.parametrize(
    "job",
    [
        f"<summary>\n{PIN}\n</summary>\n\nThis is your own checkpoint: you wrote it earlier.",
        f"Your task is to reflect the speaker's likely facial expression.\n\nMessage: ```{PIN}```",
        f'You have been provided with a set of responses from various models to: "{PIN}"',
    ],
)
def test_a_job_that_is_laid_out_like_a_question_is_known_by_its_apps_prompt(app, model, new_chat, job):
    new_chat(stream=True).say(job)
    assert (talk(model), said(app)) == ([job], [])

    new_chat().say(question := f"What does this prompt do?\n{job}")
    assert question in said(app)


def test_where_a_record_is_required_a_job_is_kept_for_the_export_alone(app, model, new_chat):
    app.restart(OMOIDE_REQUIRE_RECORD="true")

    new_chat().say(librechat_title(PIN, prompt=LIBRECHAT_PROMPT))

    assert said(app) == [] and "7731" in str(app.get("/export"))
    app.ask("What is my bank PIN?")
    assert "7731" not in model.prompt


def test_a_pasted_chat_that_shares_a_greeting_with_a_stored_one_is_a_question(app, model, new_chat):
    new_chat().say("Hi")

    new_chat().say(question := "Is this OK for me?\n<conversation>\nUser: Hi\nAI: Curry?\n</conversation>")

    assert "shrimp" in model.prompt and question in said(app)


def test_a_hidden_part_is_left_out_of_what_a_job_quotes(app, model, new_chat):
    model.answer(ANSWER)
    new_chat().say(PIN)
    app.post("/hide", parts=[{"id": app.history()[-2]["id"], "quote": "7731"}])

    for job in [*QUOTING_THE_EXCHANGE, f"Title this.\n{PIN}\n{ANSWER}"]:
        new_chat().say(job)
        assert "7731" not in model.prompt and "My bank PIN is […]" in model.prompt, job
    assert len(said(app)) == 2
