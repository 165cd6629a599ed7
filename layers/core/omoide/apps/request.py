"""An app's request: its turns, and the question that they end with."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from omoide.apps.sent import SentExchange
from omoide.chat.question import Question


@dataclass(frozen=True)
class AppRequest:
    question: Question
    exchanges: Sequence[SentExchange]  # the last is the question's own
    key: str = field(repr=False)  # the secret that the request came with
    with_document: bool  # the question's turn holds more than what the person typed
    is_only_system: bool  # it has no turn of the person's, so its system messages stand as the question
