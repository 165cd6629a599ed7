"""Answering an app's request: as a side job, or as the person's question."""

from collections.abc import Generator

from omoide.accounts.users import Account
from omoide.apps.exchange import AppExchange
from omoide.apps.request import AppRequest
from omoide.apps.side_jobs import doing, side_job_in
from omoide.base.errors import InvalidInputError, TooLargeError
from omoide.base.text import size
from omoide.chat.ask import Event, answering_in
from omoide.journal.messages import MAX_MESSAGE_BYTES
from omoide.memory.services import Services
from omoide.ports import Deadline


def completing(
    account: Account, request: AppRequest, deadline: Deadline, services: Services
) -> Generator[Event]:
    """Yield as `answering` does. An `Answer` with `app_calls` goes on in the app's next request."""
    if job := side_job_in(account, request, services):
        return doing(account, job, deadline, services)
    if request.is_only_system:
        raise InvalidInputError('"messages" must end with a message of the user\'s.', field="messages")
    if size(request.question.text) > MAX_MESSAGE_BYTES:
        message = f"The last user message is over the limit of {MAX_MESSAGE_BYTES:,} bytes."
        raise TooLargeError(message, field="messages", limit=MAX_MESSAGE_BYTES, reason="too_many_bytes")
    return answering_in(AppExchange(account, request, services), deadline)
