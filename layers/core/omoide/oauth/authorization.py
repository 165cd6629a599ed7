"""The authorization server: a code with PKCE, and then refresh tokens. oauthlib runs the protocol.

What it leaves to us is here: only S256, the one `resource`, and a code that is spent before tokens are made.
"""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any
from urllib.parse import urlencode

from oauthlib.common import add_params_to_uri
from oauthlib.oauth2 import RequestValidator, WebApplicationServer
from oauthlib.oauth2.rfc6749 import errors

from omoide.accounts.users import Account, Rights
from omoide.base.errors import InvalidInputError, TooLargeError, UnauthorizedError
from omoide.base.text import digest
from omoide.memory.services import Services
from omoide.oauth import grants
from omoide.oauth.clients import Client, find_client, place_of

Parameters = Mapping[str, str]
# oauthlib makes an attribute of each parameter, so it is given no others.
_TO_AUTHORIZE = (
    *("response_type", "client_id", "redirect_uri", "scope", "state"),
    *("code_challenge", "code_challenge_method", "resource"),
)
_FOR_A_TOKEN = (
    "grant_type",
    "client_id",
    "redirect_uri",
    "code",
    "code_verifier",
    "refresh_token",
    "resource",
)
_CHALLENGE = re.compile(r"[\w-]{43}", re.ASCII)


def describe_resource(origin: str) -> dict[str, Any]:
    """RFC 9728."""
    return {
        "resource": f"{origin}/mcp",
        "resource_name": "omoide",
        "authorization_servers": [origin],
        "bearer_methods_supported": ["header"],
    }


def describe_server(origin: str) -> dict[str, Any]:
    """RFC 8414. With no client secret and with `iss`, Claude and ChatGPT come as the apps that we know."""
    return {
        "issuer": origin,
        "authorization_endpoint": f"{origin}/authorize",
        "token_endpoint": f"{origin}/token",
        "registration_endpoint": f"{origin}/register",
        "response_types_supported": ["code"],
        "grant_types_supported": ["authorization_code", "refresh_token"],
        "code_challenge_methods_supported": ["S256"],
        "token_endpoint_auth_methods_supported": ["none"],
        "client_id_metadata_document_supported": True,
        "authorization_response_iss_parameter_supported": True,
    }


class AppRequest:
    """An app's request for access, which has been checked.

    A bad one raises, and sends the browser nowhere: anyone may register any address to send it to.
    """

    def __init__(self, given: Parameters, services: Services) -> None:
        self._services, self._origin = services, services.settings.public_url
        self.query = urlencode({name: given[name] for name in _TO_AUTHORIZE if given.get(name)})
        server = _server(_Rules(services))
        try:
            _, checked = server.validate_authorization_request(f"{self._origin}/authorize?{self.query}")
        except errors.OAuth2Error as error:
            message = f"The app's request is not valid. {error.description}".strip()
            raise InvalidInputError(message, reason=error.error) from None
        self._client: Client = checked["request"].client
        self._redirect, self._state = checked["redirect_uri"], checked["state"]
        self._challenge = checked["code_challenge"]

    def as_json(self) -> dict[str, Any]:
        return {
            "app": self._client.name,
            "returns_to": place_of(self._redirect),
            "verified": self._client.is_vouched_for(self._redirect),
        }

    def approve(self, account: Account, rights: Rights) -> str:
        """Return the address that takes a code back to the app."""
        client, label = digest(self._client.client_id, length=32), self._client.label(self._redirect)
        approval = grants.Approval(client, self._redirect, self._challenge, label, vars(rights))
        return self._back(code=grants.add_code(account, approval, self._services))

    def deny(self) -> str:
        return self._back(error="access_denied")

    def _back(self, **outcome: str) -> str:
        state = {"state": self._state} if self._state else {}
        return str(add_params_to_uri(self._redirect, [*(outcome | state | {"iss": self._origin}).items()]))


def issue_tokens(given: Parameters, services: Services) -> tuple[int, dict[str, Any]]:
    """Return the status and the body of the token endpoint's reply."""
    body = urlencode({name: given[name] for name in _FOR_A_TOKEN if given.get(name)})
    address = f"{services.settings.public_url}/token"
    _, reply, status = _server(_Rules(services)).create_token_response(address, body=body)
    return status, {name: value for name, value in json.loads(reply).items() if value}


def _server(rules: "_Rules") -> Any:
    server = WebApplicationServer(
        rules,
        token_generator=lambda _: rules.grant.new_token("access"),
        refresh_token_generator=lambda _: rules.grant.new_token("refresh"),
        token_expires_in=grants.ACCESS_SECONDS,
    )
    by_code, by_refresh = server.auth_grant.custom_validators, server.refresh_grant.custom_validators
    by_code.post_auth += [_check_challenge, rules.check_resource]
    by_code.post_token += [rules.check_resource, rules.spend_code]
    by_refresh.post_token += [rules.check_resource]
    return server


def _check_challenge(request: Any) -> dict[str, Any]:
    if request.code_challenge_method != "S256" or not _CHALLENGE.fullmatch(request.code_challenge):
        raise errors.InvalidRequestError("The code challenge must be made with S256.")
    return {}


class _Rules(RequestValidator):  # type: ignore[misc]
    """oauthlib's questions about one request, and our answers."""

    approval: grants.Approval
    grant: grants.Grant

    def __init__(self, services: Services) -> None:
        self._services = services

    def validate_client_id(self, client_id: str | None, request: Any) -> bool:
        request.client = find_client(client_id or "")
        return request.client is not None

    authenticate_client_id = validate_client_id

    def client_authentication_required(self, request: Any) -> bool:
        return False

    def is_pkce_required(self, client_id: str, request: Any) -> bool:
        return True

    def validate_response_type(self, client_id: str, response_type: str, *_: Any) -> bool:
        return response_type == "code"

    def validate_grant_type(self, client_id: str, grant_type: str, *_: Any) -> bool:
        return grant_type in ("authorization_code", "refresh_token")

    def validate_redirect_uri(self, client_id: str, redirect_uri: str, request: Any) -> bool:
        return bool(request.client.may_return_to(redirect_uri))

    def get_default_redirect_uri(self, client_id: str, request: Any) -> str | None:
        only, *others = request.client.redirects
        return None if others else str(only)

    def validate_scopes(self, *_: Any) -> bool:
        return True  # the person chooses what a grant reaches, so a scope changes nothing

    def get_default_scopes(self, *_: Any) -> list[str]:
        return []

    get_original_scopes = get_default_scopes

    def check_resource(self, request: Any) -> dict[str, Any]:
        origin = self._services.settings.public_url
        if request.resource and request.resource.rstrip("/").lower() not in (origin, f"{origin}/mcp"):
            raise errors.CustomOAuth2Error("invalid_target", f"The only resource here is {origin}/mcp.")
        return {}

    def validate_code(self, client_id: str, code: str, client: Client, request: Any) -> bool:
        with suppress(UnauthorizedError):  # it is not one of our codes
            if approval := grants.find_approval(code, self._services):
                self.approval = approval
                return approval.client == digest(client_id, length=32)
            grants.revoke_if_redeemed(code, request.code_verifier or "", self._services)
        return False

    def get_code_challenge(self, *_: Any) -> str:
        return self.approval.challenge

    def get_code_challenge_method(self, *_: Any) -> str:
        return "S256"

    def confirm_redirect_uri(self, client_id: str, code: str, redirect_uri: str, *_: Any) -> bool:
        if redirect_uri != self.approval.redirect:  # oauthlib would call it invalid_request, against RFC 6749
            raise errors.InvalidGrantError("The code was sent to another redirect_uri.")
        return True

    def spend_code(self, request: Any) -> None:
        try:
            grant = grants.redeem(request.code, request.code_verifier, self.approval, self._services)
        except (TooLargeError, UnauthorizedError) as error:
            raise errors.InvalidGrantError(str(error)) from None
        if not grant:
            raise errors.InvalidGrantError
        self.grant = grant

    def invalidate_authorization_code(self, *_: Any) -> None:
        """oauthlib asks for this only after saving the tokens, which is too late to stop a second use."""

    def validate_refresh_token(self, refresh_token: str, client: Client, request: Any) -> bool:
        grant = grants.refreshable(refresh_token, digest(client.client_id, length=32), self._services)
        if grant:
            self.grant = grant
        return grant is not None

    def save_bearer_token(self, token: Mapping[str, str], request: Any) -> None:
        used = request.refresh_token if request.grant_type == "refresh_token" else None
        grants.save_tokens(self.grant, [token["access_token"], token["refresh_token"]], used, self._services)
