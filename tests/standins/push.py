"""A push service, with the browsers behind it: it checks each push's signature, and decrypts it.

It follows RFC 8291 and RFC 8292 by itself, so that it shares no code with what it tests.
"""

import json
import os
import re
import time
from base64 import urlsafe_b64decode, urlsafe_b64encode
from dataclasses import dataclass, field

from cryptography.hazmat.primitives.asymmetric import ec, utils
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.kdf.hkdf import HKDF
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat

from tests.standins.server import Response, StandIn


def _decoded(text):
    return urlsafe_b64decode(text + "==")


def _point(data):
    return ec.EllipticCurvePublicKey.from_encoded_point(ec.SECP256R1(), data)


@dataclass
class Browser:
    endpoint: str
    server_key: str  # the only one whose pushes it takes
    status: int = 201
    messages: list = field(default_factory=list)
    key: ec.EllipticCurvePrivateKey = field(default_factory=lambda: ec.generate_private_key(ec.SECP256R1()))
    auth: bytes = field(default_factory=lambda: os.urandom(16))

    @property
    def public(self):
        return self.key.public_key().public_bytes(Encoding.X962, PublicFormat.UncompressedPoint)

    @property
    def subscription(self):
        keys = {"p256dh": self.public, "auth": self.auth}
        encoded = {name: urlsafe_b64encode(each).decode().rstrip("=") for name, each in keys.items()}
        return {"endpoint": self.endpoint, "keys": encoded}

    @property
    def bodies(self):
        return [message["notification"]["body"] for message in self.messages]

    def decrypted(self, body):
        salt, sender, record = body[:16], body[21 : 21 + body[20]], body[21 + body[20] :]
        shared = self.key.exchange(ec.ECDH(), _point(sender))
        secret = HKDF(SHA256(), 32, self.auth, b"WebPush: info\0" + self.public + sender).derive(shared)
        key = HKDF(SHA256(), 16, salt, b"Content-Encoding: aes128gcm\0").derive(secret)
        nonce = HKDF(SHA256(), 12, salt, b"Content-Encoding: nonce\0").derive(secret)
        return json.loads(AESGCM(key).decrypt(nonce, record, None).rstrip(b"\0").removesuffix(b"\2"))


class StandInPush(StandIn):
    def __init__(self):
        super().__init__()
        self.browsers = {}

    def new_browser(self, server_key):
        path = f"/send/{len(self.browsers)}"
        self.browsers[path] = Browser(self.url + path, server_key)
        return self.browsers[path]

    def subscribe(self, client):
        browser = self.new_browser(client.get("/push")["public_key"])
        client.put("/push", **browser.subscription, page=f"{client.url}/app")
        return browser

    def handle(self, request):
        browser, headers = self.browsers[request.path], request.headers
        if not self._is_signed(headers["Authorization"], browser):
            return Response(403)
        if headers["Content-Encoding"] != "aes128gcm" or not headers["TTL"] or len(request.body) > 4096:
            return Response(400)
        if browser.status == 201:
            browser.messages.append(browser.decrypted(request.body))
        return Response(browser.status, headers={"Location": f"{self.url}/elsewhere"})

    def _is_signed(self, authorization, browser):
        signed, signature, key = re.fullmatch(r"vapid t=(.+)\.(.+), ?k=(.+)", authorization).groups()
        halves = (int.from_bytes(half) for half in (_decoded(signature)[:32], _decoded(signature)[32:]))
        _point(_decoded(key)).verify(utils.encode_dss_signature(*halves), signed.encode(), ec.ECDSA(SHA256()))
        claims = json.loads(_decoded(signed.split(".")[1]))
        is_fresh = 0 < claims["exp"] - time.time() <= 24 * 3600
        has_contact = claims["sub"].startswith(("mailto:", "https://")) and "localhost" not in claims["sub"]
        return key == browser.server_key and claims["aud"] == self.url and is_fresh and has_contact
