"""Web Push: a message encrypted for one browser (RFC 8291), signed with VAPID, and posted to its service."""

import re
import time
from base64 import urlsafe_b64decode, urlsafe_b64encode
from functools import lru_cache
from urllib.parse import urlsplit

import http_ece
import requests
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat
from py_vapid import Vapid

from omoide.base.errors import InvalidInputError
from omoide.ports import Deadline, PushOutcome, Subscription

_SERVICES = (
    r"https://(?:(?:[a-z0-9-]+\.)+(?:push\.apple\.com|notify\.windows\.com)"
    r"|fcm\.googleapis\.com|jmt17\.google\.com|updates\.push\.services\.mozilla\.com)"
)
_HEADERS = {"Content-Encoding": "aes128gcm", "TTL": str(24 * 3600), "Urgency": "high"}
_HOUR = 3600
_SECONDS = 5
_AUTH_BYTES = 16


class WebPush:
    def __init__(self, public_url: str, other_origin: str) -> None:
        """`other_origin` is one more service, which the operator trusts."""
        other = f"|{re.escape(other_origin.rstrip('/'))}" if other_origin else ""
        self._endpoints = re.compile(rf"({_SERVICES}{other})/[!-~]*")
        own = urlsplit(public_url)  # Apple refuses a contact at localhost
        is_public = own.scheme == "https" and re.fullmatch(r"[\w-]+(\.[\w-]+)+", own.hostname or "")
        self._contact = f"https://{own.hostname}" if is_public else "mailto:omoide@example.com"

    def new_key(self) -> str:
        return _encoded(ec.generate_private_key(ec.SECP256R1()).private_numbers().private_value.to_bytes(32))

    def public_key(self, key: str) -> str:
        public = Vapid.from_raw(key.encode()).public_key
        return _encoded(public.public_bytes(Encoding.X962, PublicFormat.UncompressedPoint))

    def check(self, subscription: Subscription) -> None:
        if not self._endpoints.fullmatch(subscription.endpoint):
            message = '"endpoint" must be at the push service of Apple, Google, Microsoft or Mozilla.'
            raise InvalidInputError(message, field="endpoint", reason="unknown_push_service")
        try:
            ec.EllipticCurvePublicKey.from_encoded_point(ec.SECP256R1(), _decoded(subscription.p256dh))
            is_sound = len(_decoded(subscription.auth)) == _AUTH_BYTES
        except ValueError:
            is_sound = False
        if not is_sound:
            raise InvalidInputError('"keys" must be those of a PushSubscription.', field="keys")

    def send(self, subscription: Subscription, payload: bytes, key: str, deadline: Deadline) -> PushOutcome:
        if not (known := self._endpoints.fullmatch(subscription.endpoint)):
            return "gone"
        if not deadline.left:
            return "failed"
        body = http_ece.encrypt(
            payload,
            private_key=ec.generate_private_key(ec.SECP256R1()),
            dh=_decoded(subscription.p256dh),
            auth_secret=_decoded(subscription.auth),
        )
        signature = _signature(key, known[1], self._contact, int(time.time()) // _HOUR)
        try:
            with requests.post(
                subscription.endpoint,
                body,
                headers=_HEADERS | {"Authorization": signature},
                auth=lambda request: request,  # or a ~/.netrc would take the signature's place
                timeout=_SECONDS,
                allow_redirects=False,
                stream=True,
            ) as reply:
                status = reply.status_code
        except requests.RequestException:
            return "failed"
        if status in (404, 410):
            return "gone"
        return "taken" if 200 <= status < 300 else "failed"


@lru_cache(maxsize=16)
def _signature(key: str, origin: str, contact: str, hour: int) -> str:
    """Apple asks that a token be renewed no more than hourly."""
    claims = {"aud": origin, "sub": contact, "exp": (hour + 12) * _HOUR}
    return str(Vapid.from_raw(key.encode()).sign(claims)["Authorization"])


def _encoded(data: bytes) -> str:
    return urlsafe_b64encode(data).decode().rstrip("=")


def _decoded(text: str) -> bytes:
    return urlsafe_b64decode(text + "==")
