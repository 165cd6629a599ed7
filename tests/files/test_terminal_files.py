"""Files from the `omoide` command and the share sheet, and in an import and an export."""

import random

from tests.files.samples import JPEG, file_ids, holds, pdf, picture, sent
from tests.iphone import IPhone

MANUAL = "\n\n".join(f"Step {n}: turn valve {n * 37} a quarter to the left." for n in range(150))
MANUAL += "\n\nDescale the boiler with citric acid every autumn."
LETTER = pdf("The school trip is on 14 October.")


def saved(tmp_path, name, data):
    (tmp_path / name).write_bytes(data)
    return tmp_path / name


def reaching(shell, app):
    shell.setenv("OMOIDE_URL", app.url)
    shell.setenv("OMOIDE_KEY", app.key)
    return app


def test_ask_sends_files(omoide, anywhere, model, tmp_path):
    photo = JPEG + random.Random(1).randbytes(3_200_000)

    omoide("ask", "-f", saved(tmp_path, "a.jpg", photo), "--file", saved(tmp_path, "b.pdf", LETTER), "What?")

    assert holds(model.asks[0], photo)
    assert holds(model.asks[0], LETTER)
    assert " b.pdf]" in omoide("history").out
    assert "Cannot read nowhere.png" in omoide("ask", "-f", "nowhere.png", "What?", status=1).err


def test_chat_attaches_a_file_to_the_next_question_and_names_a_bad_one(omoide, shell, app, model, tmp_path):
    reaching(shell, app)
    good, bad = saved(tmp_path, "my letter.pdf", LETTER), saved(tmp_path, "cut.png", picture()[:40])

    result = omoide("chat", stdin=f"/attach '{good}'\n/attach {bad}\nWhen is it?\nThanks.\n", status=1)

    assert "cut.png is damaged" in result.err
    assert holds(model.asks[0], LETTER)
    assert len(file_ids(app)) == 1


def test_an_imported_document_is_recalled_when_it_matters_and_can_be_taken_back(omoide, shell, app, tmp_path):
    reaching(shell, app)
    manual = saved(tmp_path, "manual.md", MANUAL.encode())

    assert "--summary" in omoide("import", manual).err
    assert "Imported 0 " in omoide("import", manual).out

    assert "valve" not in app.prompt_for("Tell me a joke.")
    assert "citric acid" in app.prompt_for("How do I descale the boiler?")
    assert app.summary() == ""
    [hit] = app.get("/search", q="citric")["results"]
    assert app.call("GET", f"/files/{hit['file']['id']}").text == MANUAL
    omoide("imports", "undo", app.get("/imports")["imports"][0]["id"], "--yes")
    assert b"citric" not in app.stored_bytes()


def test_a_summary_needs_the_flag_or_the_gists_file_name(omoide, shell, app, tmp_path):
    reaching(shell, app)

    omoide("import", saved(tmp_path, "me.txt", b"Has a cat"), "--summary")
    omoide("import", saved(tmp_path, "chatgpt-assistant.txt", b"Lives in Sendai"))

    assert app.summary() == "Has a cat\nLives in Sendai"


def test_an_imported_picture_and_a_table_in_shift_jis_are_read(omoide, model, tmp_path):
    model.answer("A receipt for a trampoline.")
    table = "日時,話者,本文\r\n2025-03-10 09:30,ユーザー,仙台に引っ越しました\r\n"

    omoide("import", saved(tmp_path, "receipt.png", picture()))
    omoide(
        "import", saved(tmp_path, "明細.csv", "日付,内容,金額\r\n2026/10/03,電気代,8432\r\n".encode("cp932"))
    )
    omoide("import", saved(tmp_path, "talk.csv", table.encode("cp932")))

    assert "receipt.png: A receipt" in omoide("search", "trampoline").out
    assert "電気代,8432" in omoide("search", "電気代").out
    assert "user: 仙台に引っ越しました" in omoide("history").out


def test_an_export_carries_bytes_and_text_and_what_is_hidden_stays_so(
    omoide, shell, app, start_app, model, tmp_path
):
    photo = JPEG + random.Random(1).randbytes(2_100_000)
    model.answer("Kept.", "Kept.", "A heron on a roof.")
    app.ask("A photo.", files=[sent("a.jpg", photo), sent("b.txt", b"Oat milk.")])
    hide = app.post("/hide", ids=[app.ask("A letter.", files=[sent("c.pdf", LETTER)])["question_id"]])["hide"]
    app.settle()
    reaching(shell, app)
    omoide("export", tmp_path / "all.jsonl")
    new = reaching(shell, start_app())

    omoide("import", tmp_path / "all.jsonl")

    assert [new.call("GET", f"/files/{id}").content for id in file_ids(new)] == [photo, b"Oat milk."]
    assert len(new.get("/search", q="heron")["results"]) == 1
    assert new.get("/search", q="October")["results"] == []
    new.post("/restore", hide=hide)
    assert new.call("GET", f"/files/{file_ids(new)[-1]}").content == LETTER

    new.post("/forget", text="October", confirm=True)
    omoide("import", tmp_path / "all.jsonl")
    assert b"October" not in new.stored_bytes()


def test_the_share_sheet_sends_a_photo_as_jpeg_and_a_pdf_as_it_is(omoide, shell, app, model, tmp_path):
    reaching(shell, app)
    omoide("shortcut", tmp_path / "o.shortcut")
    phone = IPhone(tmp_path / "o-share.shortcut", app.post("/keys", scope="chat")["key"])

    shown = phone.share("", ("IMG_1.HEIC", b"heic"), ("letter.pdf", LETTER), ("cut.pdf", LETTER[:99]))

    assert shown == ["Noted.", "Noted.", "cut is damaged, or was cut short."]
    assert [app.call("GET", f"/files/{id}").content for id in file_ids(app)] == [JPEG, LETTER]
