"""What a page on another site may do: anything with a key that it holds, and nothing with our cookie.

A browser never sends a cookie where the allowed origin is "*". On AWS, the gateway answers the preflights.
"""

import re

from omoide_functions.web import Request, Response

_ANY_ORIGIN = {"Access-Control-Allow-Origin": "*", "Access-Control-Expose-Headers": "*"}
_LOOPBACK_ORIGIN = re.compile(r"\w+://(localhost|127\.0\.0\.1|\[::1\])(:\d+)?")


def preflight(request: Request) -> Response:
    """Allow the headers that were asked for, unless one is the header that makes the cookie count."""
    asked = re.findall(
        r"[\w.-]+", request.headers.get("access-control-request-headers", "").lower(), re.ASCII
    )
    if "x-omoide" in asked:
        return Response("", 204, "text/plain")
    allowed = {
        "Access-Control-Allow-Methods": "GET, POST, PUT, DELETE",
        "Access-Control-Allow-Headers": ", ".join(sorted({"authorization", "content-type", *asked})),
        "Access-Control-Max-Age": "7200",
    }
    return Response("", 204, "text/plain", _ANY_ORIGIN | allowed)


def readable_by_key_holder(response: Response, request: Request) -> Response:
    return response.with_headers(_ANY_ORIGIN) if "authorization" in request.headers else response


def is_from_another_site(request: Request) -> bool:
    """Say whether a page sent this, other than ours or one on the person's own machine.

    A site that points its name at a laptop's server also matches the Host header, but cannot use HTTPS.
    """
    origin = request.headers.get("origin")
    if origin is None or origin == f"https://{request.headers.get('host')}":
        return False
    return not _LOOPBACK_ORIGIN.fullmatch(origin)
