"""Reading untrusted input. An error names the field and what it takes, never the value."""

import json
import re
import unicodedata
from base64 import b64decode
from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import UTC, datetime, tzinfo
from typing import Any, Self, TypeVar
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from omoide.base.errors import InvalidInputError, TooLargeError

MAX_TEXT_BYTES = 32 * 1024
_FLAGS = {"true": True, "yes": True, "1": True, "はい": True}
_FLAGS |= {"false": False, "no": False, "0": False, "いいえ": False}
_Choice = TypeVar("_Choice", bound=str)


def parse_json(data: str | bytes, what: str) -> Any:
    try:
        return json.loads(data)
    except json.JSONDecodeError as error:
        where = f"line {error.lineno}, column {error.colno}"
        raise InvalidInputError(f"{what} is not JSON: {error.msg} ({where}).") from None
    except RecursionError:
        raise TooLargeError(f"{what} is nested too deeply.") from None
    except ValueError:
        raise InvalidInputError(f"{what} is not JSON in UTF-8.") from None


def unquoted_list(value: Any) -> Any:
    """Return a list that came as its JSON text, as some models send one, or else the value as it is."""
    if isinstance(value, str) and value.lstrip().startswith("["):
        with suppress(ValueError, RecursionError):
            return json.loads(value)
    return value


class Fields:
    """A JSON object. Null and "" mean unset, and numbers and flags may be text, as Shortcuts sends them."""

    def __init__(self, values: Any, where: str = "") -> None:
        if not isinstance(values, Mapping):
            raise InvalidInputError(f"{where or 'The body'} must be a JSON object.")
        self.values: Mapping[str, Any] = values
        self._where = f"{where}: " if where else ""

    def has(self, name: str) -> bool:
        return self.values.get(name) not in (None, "")

    def error(
        self, name: str, problem: str, reason: str = "", limit: float | None = None
    ) -> InvalidInputError:
        return InvalidInputError(f'{self._where}"{name}" {problem}.', field=name, limit=limit, reason=reason)

    def _too_large(self, name: str, limit: int, unit: str) -> TooLargeError:
        message = f'{self._where}"{name}" is over the limit of {limit:,} {unit}.'
        return TooLargeError(message, field=name, limit=limit, reason=f"too_many_{unit}")

    def text(self, name: str, max_bytes: int = MAX_TEXT_BYTES, *, required: bool = False) -> str:
        return self._text(name, self.values[name] if self.has(name) else "", max_bytes, required)

    def _text(self, name: str, value: Any, max_bytes: int, required: bool) -> str:
        if not isinstance(value, str):
            raise self.error(name, "must be text", "wrong_type")
        if required and not value.strip():
            raise self.error(name, "is missing or blank", "missing")
        try:
            too_large = len(value.encode()) > max_bytes
        except UnicodeEncodeError:
            raise self.error(
                name, "holds half of a surrogate pair, which is not text", "bad_format"
            ) from None
        if too_large:
            raise self._too_large(name, max_bytes, "bytes")
        return value

    def base64(self, name: str, max_bytes: int) -> bytes:
        """Read bytes in base64, which may be broken into lines."""
        try:
            data = b64decode("".join(self.text(name, 2 * max_bytes).split()), validate=True)
        except ValueError:
            raise self.error(name, "must be base64", "bad_format") from None
        if len(data) > max_bytes:
            raise self._too_large(name, max_bytes, "bytes")
        return data

    def matching(self, name: str, pattern: str, takes: str) -> str:
        value = self.text(name)
        if value and not re.fullmatch(pattern, value):
            raise self.error(name, f"must be {takes}", "bad_format")
        return value

    def choice(self, name: str, choices: Sequence[_Choice], default: _Choice | None = None) -> _Choice:
        value = self.values[name] if self.has(name) else default
        if value not in choices:
            raise self.error(name, f"must be one of: {', '.join(choices)}", "unknown_choice")
        return choices[choices.index(value)]

    def flag(self, name: str, default: bool = False) -> bool:
        value = _FLAGS.get(str(self.values[name]).strip().lower()) if self.has(name) else default
        if value is None:
            raise self.error(name, "must be true or false", "wrong_type")
        return value

    def number(self, name: str, low: float, high: float, default: float = 0) -> float:
        return self._number(name, str(self.values[name]), low, high) if self.has(name) else default

    def decimal(self, name: str, low: float, high: float) -> float:
        """Read a number too small for a thousands separator, so that a comma is its decimal point."""
        typed = unicodedata.normalize("NFKC", str(self.values.get(name)))
        return self._number(name, typed.replace(",", "."), low, high)

    def _number(self, name: str, typed: str, low: float, high: float) -> float:
        try:
            value = float(typed)
        except ValueError:
            raise self.error(name, "must be a number", "not_a_number") from None
        if not low <= value <= high:
            reason, limit = ("too_low", low) if value < low else ("too_high", high)
            raise self.error(name, f"must be from {low:,} to {high:,}", reason, limit)
        return value

    def integer(self, name: str, low: int, high: int, default: int = 0) -> int:
        value = self.number(name, low, high, default)
        if value != int(value):
            raise self.error(name, "must be a whole number", "not_whole")
        return int(value)

    def zone(self, name: str) -> ZoneInfo | None:
        value = self.text(name, 64).strip()
        try:
            return ZoneInfo(value) if value else None
        except (ZoneInfoNotFoundError, ValueError, OSError):
            raise self.error(
                name, "is not a known time zone; use a name such as Asia/Tokyo", "bad_format"
            ) from None

    def time(self, name: str, zone: tzinfo | None = UTC) -> datetime:
        """Read an ISO 8601 time. One without an offset is taken to be in `zone`."""
        try:
            value = datetime.fromisoformat(self.text(name, 64, required=True).strip())
        except ValueError:
            raise self.error(name, "must be a time such as 2025-03-10T09:30:00+09:00", "bad_format") from None
        if not 1900 <= value.year < 3000:
            raise self.error(name, "must be between the years 1900 and 2999", "bad_format")
        return value if value.tzinfo else value.replace(tzinfo=zone)

    def items(self, name: str, most: int) -> list[Any]:
        value = unquoted_list(self.values[name]) if self.has(name) else []
        if not isinstance(value, list):
            raise self.error(name, "must be a list", "wrong_type")
        if len(value) > most:
            raise self._too_large(name, most, "items")
        return value

    def texts(self, name: str, most: int, max_bytes: int) -> tuple[str, ...]:
        return tuple(self._text(name, item, max_bytes, True) for item in self.items(name, most))

    def objects(self, name: str, most: int) -> list[Self]:
        return [
            type(self)(item, f"{self._where}{name}[{n}]") for n, item in enumerate(self.items(name, most))
        ]
