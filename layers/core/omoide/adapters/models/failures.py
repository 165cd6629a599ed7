"""What a provider's failure means, and trying again under a deadline.

A provider's own message may quote the prompt or the key. It is searched, but never passed on.
"""

import random
import re
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from itertools import count
from typing import TypeVar

from omoide.base.errors import (
    ContextTooLongError,
    InvalidInputError,
    ModelError,
    ModelRefusedError,
    ModelTimeoutError,
    ModelUnavailableError,
)
from omoide.ports import Deadline

T = TypeVar("T")
ATTEMPTS = 3
TOO_LONG = "The text does not fit the model's context. Check OMOIDE_CONTEXT_TOKENS."
_FIRST_WAIT = 0.25
_NO_CREDIT = re.compile(r"insufficient_quota|credit.balance|(spend|usage)_limit_exceeded")
_FILTERED = re.compile(
    r"content_filter|content_policy|ResponsibleAIPolicyViolation|invalid_prompt|(bio|cyber|misalignment)_policy"
    r"|requires moderation"
)
# llama.cpp answers 500 to what its chat template cannot take, and routers 404 to what no model of theirs can.
_CANNOT_TAKE = re.compile(
    r"jinja|not support|unsupported|must alternate|must be at the beginning|that support", re.I
)
_TOO_LONG = re.compile(
    r"context.(length|size|window)|maximum model length|(input|prompt) is too (long|large)|too many input"
    r"|input token count",
    re.I,
)
_BAD_KEY = re.compile(r"API_KEY_INVALID|API key not valid|pass a valid API key")  # Gemini's status is 400


class PassingError(ModelUnavailableError):
    """The same request may succeed in a moment."""

    def __init__(self, message: str, wait_seconds: float = 0) -> None:
        super().__init__(message)
        self.wait_seconds = wait_seconds


class RejectedError(ModelError):
    """The request may succeed without one of its parameters."""

    def __init__(self, status: int, said: str) -> None:
        super().__init__(
            f"The provider rejected the request (HTTP {status}). "
            "Check OMOIDE_PROVIDER, the model's name and the persona's settings."
        )
        self.said = said


class NoSuchModelError(ModelError):
    pass


def cannot_take(name: str) -> InvalidInputError:
    field = "messages" if name in ("images", "PDFs") else name
    message = f"The model does not take {name}, or not in this form. Leave that out, or choose another model."
    return InvalidInputError(message, field=field, reason="unsupported")


def broke_off() -> PassingError:
    return PassingError("The model's reply broke off. Ask again.")


def too_slow() -> ModelTimeoutError:
    return ModelTimeoutError("The model did not answer in time. Ask again, or choose a faster model.")


def failure(
    status: int, said: str, wait_seconds: float = 0, key_variable: str = "OPENAI_API_KEY"
) -> ModelError:
    if "tool_use_failed" in said:  # first, since it quotes what the model wrote
        return PassingError("The model wrote a tool call that its server could not read. Ask again.")
    if status == 402 or _NO_CREDIT.search(said):
        return ModelError("The provider's account is out of credit or over its limit. Check its billing.")
    if status == 429:
        return PassingError("The provider's rate limit was reached. Try again shortly.", wait_seconds)
    if _FILTERED.search(said):
        return ModelRefusedError("The provider's content filter blocked the request. Try other words.")
    if status == 413 or _TOO_LONG.search(said):
        return ContextTooLongError(TOO_LONG)
    if status in (401, 403) or _BAD_KEY.search(said):
        return ModelError(
            f"The provider refused the key. Check {key_variable}, and that it may use the model."
        )
    if status in (404, 500, 501) and _CANNOT_TAKE.search(said):
        return RejectedError(status, said)
    if status in (408, 409, 424) or (status >= 500 and status != 501):
        return PassingError(f"The provider failed (HTTP {status}). Try again shortly.", wait_seconds)
    if status in (400, 422) and "model_not_found" not in said:
        return RejectedError(status, said)
    return NoSuchModelError(
        f"The provider has no such model or address (HTTP {status}); the model may be retired. "
        "Check OMOIDE_MODEL, and OPENAI_BASE_URL, which usually ends in /v1."
    )


def seconds_before_retry(error: PassingError, attempt: int, deadline: Deadline) -> float:
    """Return the wait after that attempt, counted from 1. Raise the error if it was the last."""
    wait: float = max(error.wait_seconds, _FIRST_WAIT * 2 ** (attempt - 1) * random.uniform(0.5, 1))
    if attempt == ATTEMPTS or wait >= deadline.left:
        raise error
    return wait


def retry(work: Callable[[], T], deadline: Deadline) -> T:
    """Return the result of the first attempt that succeeds, or raise by the deadline."""
    attempts = count(1)
    while True:
        try:
            return _within(work, deadline)
        except PassingError as error:
            time.sleep(seconds_before_retry(error, next(attempts), deadline))


def _within(work: Callable[[], T], deadline: Deadline) -> T:
    # A socket's timeout starts afresh with each byte and leaves out the name lookup, so wait from outside.
    outcome: Future[T] = Future()

    def run() -> None:
        try:
            outcome.set_result(work())
        except Exception as error:
            outcome.set_exception(error)

    if deadline.left:
        threading.Thread(target=run, daemon=True).start()
    try:
        return outcome.result(deadline.left)
    except TimeoutError:
        raise too_slow() from None
