"""Reading a question or a summary from a file or a pipe."""

import json
import sys
from pathlib import Path

from omoide.base.errors import InvalidInputError


def read_text(name: str) -> str:
    """Return the text of a file, or of standard input for "-"."""
    data = sys.stdin.buffer.read() if name == "-" else Path(name).read_bytes()
    try:
        return data.decode(json.detect_encoding(data))
    except UnicodeDecodeError as error:
        raise InvalidInputError(f"{name} is not UTF-8 (at byte {error.start:,}). Save it as UTF-8.") from None
