"""Pictures and documents on the page."""

import base64
import io
import struct

import imagesize
from playwright.sync_api import expect

from tests.files.samples import file_ids, holds, locked_pdf, pdf, picture
from tests.page.steps import PHONE, box, button, dialog, go, press, row, say, settled

LETTER = pdf("The school trip is on 14 October.")
HAND_OVER = """([kind, name, data]) => {
  const transfer = new DataTransfer();
  transfer.items.add(new File([Uint8Array.from(atob(data), (each) => each.charCodeAt(0))], name));
  const options = { bubbles: true, cancelable: true, dataTransfer: transfer, clipboardData: transfer };
  const Kind = kind === "drop" ? DragEvent : ClipboardEvent;
  document.querySelector("h1").dispatchEvent(new Kind(kind, options));
}"""
WIDE_JPEG = """() => {
  const canvas = Object.assign(document.createElement("canvas"), { width: 3000, height: 2000 });
  canvas.getContext("2d").fillRect(0, 0, 900, 900);
  return canvas.toDataURL("image/jpeg").split(",")[1];
}"""


def choose(page, files, picker="input[multiple]"):
    chosen = [
        {"name": name, "mimeType": "application/octet-stream", "buffer": data} for name, data in files.items()
    ]
    page.locator(picker).set_input_files(chosen)


def attached(page, *names):
    for name in names:
        expect(button(page, f"Remove {name}")).to_be_visible()


def test_of_several_files_the_bad_one_is_named_and_the_others_go_with_the_text(app, model, visit):
    page = visit()
    box(page).fill("What are these?")

    choose(
        page, {"letter.pdf": LETTER, "locked.pdf": locked_pdf(), "明細.csv": "電気代,8432円".encode("cp932")}
    )
    expect(page.get_by_role("status")).to_contain_text("“locked.pdf” was not attached. The file is locked")
    for kind in ("drop", "paste"):
        page.evaluate(HAND_OVER, [kind, f"{kind}.png", base64.b64encode(picture()).decode()])
        attached(page, f"{kind}.png")
    page.reload()
    press(page, "Send")

    expect(page.get_by_role("img", name="paste.png")).to_be_visible()
    [question, _] = settled(page) and app.history()
    assert question["content"] == "What are these?"
    assert [file["name"] for file in question["files"]] == ["letter.pdf", "明細.csv", "drop.png", "paste.png"]
    assert holds(model.asks[0], LETTER)
    with page.expect_download() as download:
        press(page, "letter.pdf")
    assert download.value.path().read_bytes() == LETTER


def test_a_photo_is_sent_upright_small_and_without_its_place_and_a_source_opens_it(app, model, visit):
    page = visit(**PHONE)
    jpeg = base64.b64decode(page.evaluate(WIDE_JPEG))
    turned = struct.pack(">HHHIHHI", 1, 0x112, 3, 1, 6, 0, 0)
    exif = b"Exif\0\0MM\0*\0\0\0\x08" + turned + b"GPS 38.2682N 140.8694E"
    model.answer("Kept.", "A letter: the school trip is on 14 October.")

    photo = jpeg[:2] + b"\xff\xe1" + struct.pack(">H", len(exif) + 2) + exif + jpeg[2:]
    choose(page, {"IMG_1.jpg": photo}, "input[capture]")
    attached(page, "IMG_1.jpg")
    press(page, "Send")

    expect(page.get_by_role("img", name="IMG_1.jpg")).to_be_visible()
    kept = app.call("GET", f"/files/{file_ids(app)[0]}").content
    assert b"38.2682" not in kept
    assert imagesize.get(io.BytesIO(kept)) == (1461, 2191)
    settled(page)
    app.settle()
    say(go(page, "chat"), "When is the school trip?")
    settled(page).get_by_text("Sources").click()
    row(page, "14 October").get_by_role("button").click()
    expect(dialog(page).get_by_role("img", name="IMG_1.jpg")).to_be_visible()


def test_the_text_is_kept_when_its_file_has_expired(app, visit):
    page = visit()
    choose(page, {"letter.pdf": LETTER})
    attached(page, "letter.pdf")
    app.wait(hours=7)
    app.night()

    say(page, "When is it?")

    expect(page.get_by_role("status")).to_contain_text("Attach it again")
    expect(box(page)).to_have_value("When is it?")
    assert app.history() == []


def test_a_private_chat_sees_its_file_on_a_follow_up_and_stores_it_nowhere(app, model, visit):
    page = visit("private")
    choose(page, {"letter.pdf": LETTER})
    attached(page, "letter.pdf")
    assert app.laptop.services.files.names("") == []

    say(page, "Read this.")
    expect(page.get_by_text("Noted.")).to_have_count(1)
    say(page, "When is it?")

    expect(page.get_by_text("Noted.")).to_have_count(2)
    assert holds(model.asks[-1], LETTER)
    assert b"14 October" not in app.stored_bytes()
    assert "letter.pdf" not in page.evaluate("JSON.stringify(localStorage)")
