"""Signing a request with a token."""

from dataclasses import dataclass, field

from requests import PreparedRequest


@dataclass(frozen=True)
class Bearer:
    """Signs a request. Pass it as `auth`: requests would replace a plain header by a login from ~/.netrc."""

    token: str = field(repr=False)

    def __call__(self, request: PreparedRequest) -> PreparedRequest:
        request.headers["Authorization"] = f"Bearer {self.token}"
        return request
