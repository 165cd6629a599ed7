"""The devices that take a user's reminders. A key has one subscription, which goes when the key does."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from omoide.accounts.keys import key_fields
from omoide.accounts.users import Account, user_id
from omoide.base.errors import ForbiddenError, UnauthorizedError
from omoide.base.fields import Fields
from omoide.memory.services import Services
from omoide.ports import Subscription

_SIGNING_KEY = ("jobs", "push key")


class Device(NamedTuple):
    key_id: str
    subscription: Subscription
    page: str  # the address at which it opens our page
    since: float


def devices_of(account: Account) -> list[Device]:
    keys = key_fields(account)
    return [
        Device(id, Subscription(*about["subscription"]), about["page"], about["since"])
        for id, about in account.fields("push").items()
        if id in keys
    ]


def signing_key(services: Services) -> str:
    """Return the installation's VAPID key, made on first use. Another would void every subscription."""
    if not (record := services.records.get(*_SIGNING_KEY)):
        services.records.update(*_SIGNING_KEY, {"key": services.push().new_key()}, expect={"key": None})
        record = services.records.get(*_SIGNING_KEY)
    return str(record["key"])


def show_devices(account: Account, services: Services) -> dict[str, Any]:
    devices = devices_of(account)
    return {
        "public_key": services.push().public_key(signing_key(services)),
        "subscribed": any(device.key_id == account.key_id for device in devices),
        "devices": len(devices),
    }


def subscribe(account: Account, given: Fields, services: Services) -> None:
    """Keep a browser's subscription for the key that sent it, and for no other of the user's."""
    if not (field := key_fields(account).get(account.key_id)):
        raise ForbiddenError("A subscription belongs to a key, and this request has none.")
    keys = Fields(given.values.get("keys"), '"keys"')
    subscription = Subscription(
        given.text("endpoint", 2000, required=True),
        keys.text("p256dh", 100, required=True),
        keys.text("auth", 100, required=True),
    )
    services.push().check(subscription)
    given.text("page", 300)
    page = given.matching("page", r"https?://[!$-~]+", "the address of the web page")
    about = {"subscription": list(subscription), "page": page, "since": services.now().timestamp()}
    same = (each for each in devices_of(account) if each.subscription.endpoint == subscription.endpoint)
    others = [f"push:{each.key_id}" for each in same if each.key_id != account.key_id]
    put = {f"push:{account.key_id}": about}
    # `require`, or this would outlive a key that was revoked meanwhile.
    record = services.records.update(user_id(account.user), "account", put, remove=others, require=field)
    if not record:
        raise UnauthorizedError("This key is not valid. It may have been revoked.")
    account.record = record


def unsubscribe(account: Account, services: Services) -> None:
    account.update(services, remove=[f"push:{account.key_id}"])


def drop_devices(account: Account, dead: Iterable[Device], services: Services) -> None:
    """Drop subscriptions that their service has ended, unless the device has since made another."""
    for field in {f"push:{device.key_id}" for device in dead}:
        unchanged = {field: account.record[field]}
        services.records.update(user_id(account.user), "account", remove=[field], expect=unchanged)
