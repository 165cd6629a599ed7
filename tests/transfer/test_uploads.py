"""Importing from a browser: the file goes up in pieces, is read and previewed, and leaves no copy."""

import base64
import json
import random
import zipfile

import pytest

from omoide.ports import Deadline
from omoide.transfer.upload_work import work_on_upload
from tests.transfer.samples import MESSAGES, conversations, exchange, export_pages, zipped

CHATS = json.dumps([exchange("Trip", "Plan Kyoto."), {"title": "Broken"}]).encode()


def send(app, data, name="conversations.json", **fields):
    upload = app.post("/uploads", name=name, size=len(data), **fields)
    path, step = f"/uploads/{upload['id']}", upload["piece_bytes"]
    for number in reversed(range(upload["pieces"])):
        piece = data[number * step : (number + 1) * step]
        app.put(f"{path}/pieces/{number}", data=base64.b64encode(piece).decode())
    return path


def step(app, path, action):
    app.post(f"{path}/{action}")
    app.settle()
    return app.get(path)


def copies(app):
    return [path.name for path in app.home.rglob("upload-*")]


def test_a_file_in_pieces_is_previewed_and_then_imported(app):
    files = {"photo.png": random.Random(1).randbytes(4_000_000), "conversations.json": CHATS}
    path = send(app, zipped(files, zipfile.ZIP_STORED), "export.zip", timezone="Asia/Tokyo")

    ready = step(app, path, "read")

    assert (ready["state"], ready["pieces"], app.history()) == ("ready", 2, [])
    assert ready["found"]["from"] == "2025-03-13T09:30:00+09:00"
    assert (ready["found"]["messages"], ready["found"]["unreadable"][0]["title"]) == (2, "Broken")
    assert not any("piece" in name for name in copies(app))

    done = step(app, path, "import")

    assert (done["state"], done["imported"], copies(app)) == ("done", 2, [])
    assert conversations(app) == [["Plan Kyoto.", "I see."]]
    assert [each["id"] for each in app.get("/imports")["imports"]] == [done["import"]]
    assert b"Broken" not in app.stored_bytes()


def test_an_omoide_export_sets_up_its_personas(app, start_app):
    app.put("/personas/English Tutor", prompt="You teach.")
    app.learn("I study Greek.", persona="English Tutor")
    personas = app.get("/personas")["personas"]
    pages = [page for persona in personas for page in export_pages(app, persona=persona["name"])]
    lines = "\n".join(map(json.dumps, [{"omoide_export": 2, "personas": personas}, *pages]))
    other = start_app()
    path = send(other, lines.encode(), "omoide.jsonl")

    step(other, path, "read")
    step(other, path, "import")

    assert other.get("/personas")["personas"][1]["title"] == "English Tutor"
    assert other.facts(persona="English Tutor") == ["I study Greek."]


@pytest.mark.parametrize(
    ("data", "reason"),
    [
        (b"<hanako> Hi\n<ken> Oh", "chat_log"),
        (b"", "empty"),
        (b'[{"role": "user", "text": "Hi"}]', "needs_date"),
    ],
)
def test_a_refused_file_says_why_and_is_deleted(app, data, reason):
    failed = step(app, send(app, data, "talk.txt", summary=True), "read")

    assert (failed["state"], failed["error"]["reason"], copies(app)) == ("failed", reason, [])


def test_pieces_that_are_wrong_or_missing_are_refused(app):
    path = f"/uploads/{app.post('/uploads', name='a.json', size=3)['id']}"

    def status(number, data):
        return app.call("PUT", f"{path}/pieces/{number}", {"data": data}).status_code

    assert [status(1, "AAAA"), status(0, "AAAAAAAA"), status(0, "#")] == [404, 400, 400]
    assert app.call("POST", f"{path}/import").status_code == 409
    assert app.user("mika").call("GET", path).status_code == 404
    assert step(app, path, "read")["error"]["reason"] == "missing_piece"
    assert app.call("POST", "/uploads", {"name": "a.zip", "size": 3 * 2**30}).status_code == 413


def test_an_import_goes_on_in_steps_and_after_a_lost_event(app):
    messages = [MESSAGES[0] | {"content": f"Note {n}"} for n in range(1200)]
    path = send(app, json.dumps(messages).encode())
    step(app, path, "read")
    app.post(f"{path}/import")
    work_on_upload("demo", Deadline(0), app.laptop.services)
    assert (app.get(path)["imported"], round(app.get(path)["progress"], 2)) == (500, 0.33)
    app.restart()

    app.sweep()

    assert (app.get(path)["state"], len(app.history())) == ("done", 1200)


ENDINGS = {
    "cancelled": lambda app, path: app.delete(path),
    "replaced": lambda app, path: app.post("/uploads", name="other.json", size=1),
    "abandoned": lambda app, path: (app.wait(hours=1), app.sweep()),
    "erased text": lambda app, path: app.post("/forget", text="Kyoto", confirm=True),
    "erased memory": lambda app, path: app.delete("/memory", confirm=True),
    "erased user": lambda app, path: app.delete("/users/demo", confirm=True),
}


@pytest.mark.parametrize("ending", ENDINGS)
@pytest.mark.parametrize("is_read", [False, True])
def test_an_upload_that_is_not_imported_leaves_no_copy(app, ending, is_read):
    path = send(app, CHATS)
    if is_read:
        step(app, path, "read")
    assert copies(app)

    ENDINGS[ending](app, path)

    assert copies(app) == []
    assert not any(word in app.stored_bytes() for word in (b"Kyoto", b"Broken", b"conversations.json"))


def test_erasing_the_memory_stops_an_import_that_is_under_way(app):
    path = send(app, json.dumps([MESSAGES[0] | {"content": f"Note {n}"} for n in range(600)]).encode())
    step(app, path, "read")
    app.post(f"{path}/import")
    work_on_upload("demo", Deadline(0), app.laptop.services)

    app.delete("/memory", confirm=True)
    app.settle()

    assert (app.history(), app.get(path)["error"]["reason"]) == ([], "erased")
