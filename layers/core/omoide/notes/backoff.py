"""What follows when a batch fails: waiting, halving it, and at last passing over its one message."""

from dataclasses import asdict, dataclass
from typing import Self

from omoide.accounts.users import user_id
from omoide.base.errors import BadReplyError, ContextTooLongError, ModelError, ModelRefusedError
from omoide.journal.entries import Memory, Step
from omoide.memory.services import Services
from omoide.notes.next_batch import BATCH_MESSAGES

_TRIES_PER_SIZE = 4
_FIRST_WAIT_SECONDS = 60
_MOST_DOUBLINGS = 6


@dataclass(frozen=True)
class Backoff:
    failures: int = 0
    bad_replies: int = 0
    messages: int = BATCH_MESSAGES  # the most that the next batch holds
    retry_at: float = 0
    error: str = ""

    @classmethod
    def load(cls, memory: Memory, services: Services) -> Self:
        return cls(**services.records.get(*_record(memory)))

    def save(self, memory: Memory, services: Services) -> None:
        if self == Backoff():
            services.records.delete(*_record(memory))
        else:
            services.records.update(*_record(memory), asdict(self))

    @property
    def is_halved(self) -> bool:
        return self.messages < BATCH_MESSAGES

    def gives_up_on_batch(self, error: ModelError) -> bool:
        """Say whether sending the same batch again is of no use. An outage is not the batch's fault."""
        is_last_try = isinstance(error, BadReplyError) and self.bad_replies + 1 >= _TRIES_PER_SIZE
        return is_last_try or is_about_the_text(error)

    def after(self, error: ModelError, batch_size: int, now: float) -> "Backoff":
        if self.gives_up_on_batch(error):
            retry_at = 0 if is_about_the_text(error) else now + _FIRST_WAIT_SECONDS
            return Backoff(messages=batch_size // 2 or BATCH_MESSAGES, retry_at=retry_at, error=str(error))
        failures = self.failures + 1
        return Backoff(
            failures,
            self.bad_replies + 1 if isinstance(error, BadReplyError) else self.bad_replies,
            self.messages,
            retry_at=now + _FIRST_WAIT_SECONDS * 2 ** min(failures, _MOST_DOUBLINGS),
            error=str(error),
        )


def is_about_the_text(error: ModelError) -> bool:
    """Say whether the provider turned down what it was sent, so that waiting would not help."""
    return isinstance(error, ModelRefusedError | ContextTooLongError)


def _record(memory: Memory) -> tuple[str, str]:
    return user_id(memory.user), f"{Step.SUMMARIZE} {memory.persona}"
