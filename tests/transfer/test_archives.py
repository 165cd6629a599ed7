"""Zips, folders, and files that cannot be imported."""

import tracemalloc
import zipfile

import pytest

from tests.transfer.samples import conversations, exchange, zipped

CHATS = {"conversations.json": [exchange("Trip", "Plan Kyoto.")], "chat.html": "<html>"}
TAKEOUT_PAGE = '<html><body><div class="outer-cell">Gemini Apps</div>'


def test_the_privacy_portals_zip_in_a_zip_is_read(load, server):
    uploaded = zipped({"conversations.json": [exchange("Not mine", "A file that I once attached.")]})
    folder = "User Online Activity"
    portal = {f"{folder}/Conversations__a-0001.zip": zipped(CHATS), f"{folder}/Files__a-0001.zip": uploaded}

    load("download", zipped(portal | {"report.html": "<html>"}))

    assert conversations(server) == [["Plan Kyoto.", "I see."]]


def test_a_folder_that_the_browser_unpacked_is_read(omoide, server, tmp_path):
    (tmp_path / "a.zip").write_bytes(zipped(CHATS))
    zipfile.ZipFile(tmp_path / "a.zip").extractall(tmp_path / "export")

    omoide("import", tmp_path / "export")

    assert conversations(server) == [["Plan Kyoto.", "I see."]]


def nested(depth):
    return zipped({"inner.zip": nested(depth - 1)}) if depth else zipped(CHATS)


REFUSED = {
    "cut.zip": (lambda: zipped(CHATS)[:-30], "Download it again"),
    "flipped.zip": (lambda: zipped(CHATS, zipfile.ZIP_STORED).replace(b"Kyoto", b"Osaka"), "damaged"),
    "offset.zip": (lambda: zipped(CHATS)[:-6] + b"\xff\xff\xff\x7f\0\0", "damaged"),
    "name.zip": (lambda: zipped(CHATS | {"é.txt": ""}).replace("é".encode(), b"\xff\xfe"), "damaged"),
    "photos.zip": (lambda: zipped({"a.jpg": "", "b.jpg": ""}), "no conversations.json"),
    "sheet.xlsx": (lambda: zipped({"[Content_Types].xml": "", "xl/workbook.xml": ""}), "Save it as CSV"),
    "paper": (lambda: b"%PDF-1.7\n\xe2\xe3", "paper is damaged"),
    "page.txt": (lambda: "<!DOCTYPE html><p>Hello", "cannot import"),
    "MyActivity.html": (lambda: TAKEOUT_PAGE, "format JSON"),
    "html.zip": (lambda: zipped({"Takeout/My Activity/Gemini Apps/MyActivity.html": "", "a": ""}), "as HTML"),
    "gems.zip": (lambda: zipped({"Takeout/Gemini/gemini_gems_data.html": "", "a": ""}), "no Gemini history"),
    "manifest.json": (lambda: {"data_files": [{"filename": "conversations-000.zip"}]}, "Download the zips"),
    "blank.txt": (lambda: " \n", "is empty"),
    "deep.zip": (lambda: nested(4), "zips inside zips"),
    "bzip2.zip": (lambda: zipped(CHATS, zipfile.ZIP_BZIP2), "Unpack it"),
    "records.zip": (lambda: zipped({"conversations.json": "[" + "{}," * 3_000_000}), "hold no messages"),
    "values.zip": (lambda: zipped({"conversations.json": '[{"mapping": [' + "0," * 2_100_000}), "values"),
    "lists.zip": (lambda: zipped({"conversations.json": "[]" * 2_100_000}), "values"),
    "text.zip": (
        lambda: zipped({"conversations.json": '[{"title": "' + "a" * 41_000_000}),
        "characters long",
    ),
}


@pytest.mark.parametrize("name", REFUSED)
def test_a_file_that_cannot_be_imported_is_refused_by_its_cause(load, server, name):
    make, cause = REFUSED[name]

    assert cause in load(name, make(), status=1).err
    assert (server.history(), server.summary()) == ([], "")


@pytest.mark.parametrize("run", ["[", "0", '""'])
def test_a_small_zip_of_millions_of_values_is_refused_before_they_are_read(load, server, run):
    data = zipped({"conversations.json": "[]" + run * 10_000_000})
    tracemalloc.start()

    load("runs.zip", data, status=1)

    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 100 * 2**20
