"""Which users are being erased. The mark outlives the account, so that the sweep can finish the work."""

from omoide.memory.services import Services

_CLOSING = "closing"


def begin_closing(user: str, services: Services) -> None:
    services.records.update(_CLOSING, user, {"user": user})


def is_closing(user: str, services: Services) -> bool:
    return bool(services.records.get(_CLOSING, user))


def closing_users(services: Services) -> list[str]:
    return [user for user, _ in services.records.find(_CLOSING)]


def end_closing(user: str, services: Services) -> None:
    services.records.delete(_CLOSING, user)
