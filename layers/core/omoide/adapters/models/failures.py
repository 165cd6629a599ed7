"""What a provider's failure means, and trying again under a deadline.

A provider's own message may quote the prompt or the key. It is searched, but never passed on.
"""

import random
import re
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from typing import TypeVar

from omoide.base.errors import (
    ContextTooLongError,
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
_FILTERED = re.compile(r"content_filter|content_policy|ResponsibleAIPolicyViolation")
_TOO_LONG = re.compile(
    r"context.(length|size|window)|maximum model length|(input|prompt) is too (long|large)|too many input",
    re.I,
)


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
        self.words = set(re.findall(r"\w+", said))


def too_slow() -> ModelTimeoutError:
    return ModelTimeoutError("The model did not answer in time. Ask again, or choose a faster model.")


def failure(status: int, said: str, wait_seconds: float = 0) -> ModelError:
    if status == 402 or _NO_CREDIT.search(said):
        return ModelError("The provider's account is out of credit or over its limit. Check its billing.")
    if status == 429:
        return PassingError("The provider's rate limit was reached. Try again shortly.", wait_seconds)
    if _FILTERED.search(said):
        return ModelRefusedError("The provider's content filter blocked the request. Try other words.")
    if status == 413 or _TOO_LONG.search(said):
        return ContextTooLongError(TOO_LONG)
    if status in (401, 403):
        return ModelError(
            "The provider refused the key. Check OPENAI_API_KEY, and that it may use the model."
        )
    if status in (408, 409, 424) or (status >= 500 and status != 501):
        return PassingError(f"The provider failed (HTTP {status}). Try again shortly.", wait_seconds)
    if status in (400, 422) and "model_not_found" not in said:
        return RejectedError(status, said)
    return ModelError(
        f"The provider has no such model or address (HTTP {status}); the model may be retired. "
        "Check OMOIDE_MODEL, and OPENAI_BASE_URL, which usually ends in /v1."
    )


def retry(attempt: Callable[[], T], deadline: Deadline) -> T:
    """Return the first attempt that succeeds, or raise by the deadline."""
    for number in range(ATTEMPTS - 1):
        try:
            return _within(attempt, deadline)
        except PassingError as error:
            wait = max(error.wait_seconds, _FIRST_WAIT * 2**number * random.uniform(0.5, 1))
            if wait >= deadline.left:
                raise
            time.sleep(wait)
    return _within(attempt, deadline)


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
