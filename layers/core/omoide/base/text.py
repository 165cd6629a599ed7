"""Measuring, cutting and comparing text."""

import hashlib
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from typing import Literal, TypeVar

# No tokenizer fits every model or a cold start. Four bytes is near for English and for Japanese.
BYTES_PER_TOKEN = 4
_Item = TypeVar("_Item")
_KANA = "[ぁ-ゖァ-ヺｦ-ﾝ]"
_KANJI = "[一-鿿]"
_MANY_MARKS = r"((?:[^\w\x00-\x7f]|[ﾞﾟ]){32})"


def size(text: str) -> int:
    return len(text.encode())


def tokens(text: str) -> int:
    return -(-size(text) // BYTES_PER_TOKEN)


def clip(text: str, max_bytes: int) -> str:
    """Return the text, or its start and an ellipsis, in at most `max_bytes`."""
    if size(text) <= max_bytes:
        return text
    return text.encode()[: max_bytes - 3].decode(errors="ignore") + "…" if max_bytes > 3 else ""


def end_of(text: str, max_bytes: int) -> str:
    """Return the last whole characters of the text that fit in `max_bytes`."""
    return text.encode()[-max_bytes:].decode(errors="ignore")


def one_line(text: str) -> str:
    return " ".join(text.split())


def normalize(form: Literal["NFC", "NFKC", "NFKD"], text: str) -> str:
    """Return the text in a Unicode normal form, in linear time.

    Python sorts a run of combining marks in quadratic time, so a run longer than any script needs is cut up.
    """
    if text.isascii():
        return text
    return "".join(unicodedata.normalize(form, part) for part in re.split(_MANY_MARKS, text))


def plain(text: str) -> str:
    """Return the form in which texts are compared: width, case, spacing and curled quotes do not count."""
    text = re.sub("[“”]", '"', re.sub("[‘’]", "'", text))
    return one_line(normalize("NFKC", text).casefold())


def is_japanese(text: str) -> bool:
    if text.isascii():  # which spares a cold start compiling these wide ranges
        return False
    return bool(re.search(_KANA, text)) or 2 * len(re.findall(_KANJI, text)) > len(text)


def digest(*parts: str, length: int = 16) -> str:
    return hashlib.sha256("\0".join(parts).encode()).hexdigest()[:length]


def chunks(items: Iterable[_Item], weigh: Callable[[_Item], int], most: int) -> Iterator[list[_Item]]:
    """Yield runs that weigh at most `most`, or hold one item. No items make one empty run."""
    chunk: list[_Item] = []
    total = 0
    for item in items:
        weight = weigh(item)
        if chunk and total + weight > most:
            yield chunk
            chunk, total = [], 0
        chunk.append(item)
        total += weight
    yield chunk
