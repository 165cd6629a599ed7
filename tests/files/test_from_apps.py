"""Pictures and files through the OpenAI-style endpoint."""

import base64

from tests.files.samples import file_ids, holds, pdf, picture

LETTER = pdf("The school trip is on 14 October.")


def url(media_type, data):
    return f"data:{media_type};base64,{base64.b64encode(data).decode()}"


def file(name, data):
    return {"type": "file", "file": {"filename": name, "file_data": url("application/octet-stream", data)}}


def complete(app, *messages):
    return app.call("POST", "/chat/completions", {"model": "default", "messages": messages})


PARTS = [
    {"type": "text", "text": "What are these?"},
    {"type": "image_url", "image_url": {"url": url("image/png", picture())}},
    file("letter.pdf", LETTER),
    file("list.csv", "品名,数量\r\n牛乳,2\r\n".encode("cp932")),
]
FOLLOW_UP = [
    {"role": "user", "content": PARTS},
    {"role": "assistant", "content": "Noted."},
    {"role": "user", "content": "When is it?"},
]


def test_they_are_seen_kept_once_and_seen_again(app, model):
    for messages in (FOLLOW_UP[:1], FOLLOW_UP):
        assert complete(app, *messages).ok
        assert holds(model.asks[-1], picture())
        assert holds(model.asks[-1], LETTER)
        assert model.prompt.count("| 牛乳,2") == 1

    assert app.said() == ["What are these?", "When is it?"]
    kept = [app.call("GET", f"/files/{id}").content for id in file_ids(app)]
    assert (len(kept), kept[0], kept[2]) == (3, LETTER, picture())


def test_an_erased_file_that_the_app_sends_again_reaches_no_model(app, model):
    complete(app, FOLLOW_UP[0])
    app.post("/forget", ids=file_ids(app)[:1], confirm=True)

    assert complete(app, *FOLLOW_UP).ok

    assert not holds(model.asks[-1], LETTER)
    assert b"14 October" not in app.stored_bytes()


def test_a_bad_one_is_refused_by_name_and_does_not_block_the_chat(app):
    bad = {"role": "user", "content": [file("cut.pdf", LETTER[:99])]}

    assert complete(app, bad).json()["error"]["message"].startswith("cut.pdf is damaged")
    assert complete(app, bad, {"role": "user", "content": "Never mind."}).ok
