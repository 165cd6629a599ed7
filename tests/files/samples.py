"""Small pictures and documents, and how a request carries them."""

import base64
import io
import json
import zlib

import png

# As Pillow writes a picture of one pixel.
JPEG = base64.b64decode(
    "/9j/4AAQSkZJRgABAQAAAQABAAD/2wBDAAgGBgcGBQgHBwcJCQgKDBQNDAsLDBkSEw8UHRofHh0aHBwgJC4nICIsIxwcKDcpLDAx"
    "NDQ0Hyc5PTgyPC4zNDL/wAALCAABAAEBAREA/8QAFAABAAAAAAAAAAAAAAAAAAAACP/EABQQAQAAAAAAAAAAAAAAAAAAAAD/2gAI"
    "AQEAAD8AP7//2Q=="
)
GIF = base64.b64decode("R0lGODdhAQABAIEAAAAAAAAAAAAAAAAAACwAAAAAAQABAAAIBAABBAQAOw==")
WEBP = base64.b64decode("UklGRiQAAABXRUJQVlA4IBgAAAAwAQCdASoBAAEAAUAmJaQAA3AA/v02aAA=")


def sent(name, data):
    return {"name": name, "data": base64.b64encode(data).decode()}


def picture(shade=0, width=8, height=8):
    file = io.BytesIO()
    png.Writer(width, height, greyscale=True).write(file, [bytes([shade] * width)] * height)
    return file.getvalue()


SCAN = b"0 0 100 100 re f"  # a page with something on it, and no text


def pdf(*pages, trailer=b"", packed=False):
    """Return a PDF with these pages: each a text, or the bytes of its drawing instructions."""
    kids = " ".join(f"{4 + 2 * place} 0 R" for place in range(len(pages)))
    objects = [
        b"<</Type/Catalog/Pages 2 0 R>>",
        f"<</Type/Pages/MediaBox[0 0 595 842]/Count {len(pages)}/Kids[{kids}]>>".encode(),
        b"<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>",
    ]
    for page in pages:
        if isinstance(page, str):
            lines = "".join(f"({line}) Tj T* " for line in page.splitlines())
            page = f"BT /F 9 Tf 11 TL 40 800 Td {lines}ET".encode()
        resources = b"/Resources<</Font<</F 3 0 R>>>>"
        objects.append(b"<</Type/Page/Parent 2 0 R%b/Contents %d 0 R>>" % (resources, len(objects) + 2))
        unpacking = b"/Filter/FlateDecode" if packed else b""
        objects.append(b"<</Length %d%b>>stream\n%b\nendstream" % (len(page), unpacking, page))
    body, offsets = b"%PDF-1.4\n", []
    for number, each in enumerate(objects, 1):
        offsets.append(b"%010d 00000 n \n" % len(body))
        body += b"%d 0 obj\n%b\nendobj\n" % (number, each)
    table = b"xref\n0 %d\n0000000000 65535 f \n%b" % (len(objects) + 1, b"".join(offsets))
    end = b"trailer<</Size %d/Root 1 0 R%b>>\nstartxref\n%d\n%%%%EOF\n" % (
        len(objects) + 1,
        trailer,
        len(body),
    )
    return body + table + end


def locked_pdf():
    keys = b"/O<%b>/U<%b>" % (b"ab" * 32, b"cd" * 32)
    return pdf("Secret.", trailer=b"/ID[<00><00>]/Encrypt<</Filter/Standard/V 1/R 2/P -4%b>>" % keys)


def pdf_that_unpacks_hugely():
    packer = zlib.compressobj(1)
    return pdf(b"".join(packer.compress(b" " * 2**20) for _ in range(200)) + packer.flush(), packed=True)


def holds(request, data):
    """Say whether a request to the model carries these bytes."""
    return base64.b64encode(data).decode() in json.dumps(request)


def file_ids(client, **query):
    return [file["id"] for message in client.history(**query) for file in message.get("files", ())]
