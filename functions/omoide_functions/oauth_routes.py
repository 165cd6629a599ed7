"""OAuth's routes. Apps look for them at the root of an origin, so they are at the door; see `Function`.

The person approves on our page, where their cookie counts. oauthlib loads only when one of these is called.
"""

from typing import TYPE_CHECKING, Any
from urllib.parse import parse_qsl, quote

from omoide.accounts.users import Rights
from omoide.base.errors import InvalidInputError, NotFoundError
from omoide_functions.function import Function
from omoide_functions.web import ANY_ORIGIN, Request, Response

if TYPE_CHECKING:
    from omoide.oauth.authorization import AppRequest

handler = Function()
_MAX_REQUEST_BYTES = 10_000
_BAD_REQUEST = (
    "omoide cannot connect this app. Go back to it, and try again.\n"
    "このアプリには接続できません。アプリに戻って、もう一度お試しください。\n\n"
)


@handler.door_route("GET", "/.well-known/oauth-protected-resource")
@handler.door_route("GET", "/.well-known/oauth-protected-resource/mcp")
def get_resource(request: Request) -> Response:
    from omoide.oauth.authorization import describe_resource

    return Response.json(describe_resource(request.services.settings.public_url), headers=ANY_ORIGIN)


@handler.door_route("GET", "/.well-known/oauth-authorization-server")
@handler.door_route("GET", "/.well-known/oauth-authorization-server/mcp")
def get_server(request: Request) -> Response:
    from omoide.oauth.authorization import describe_server

    return Response.json(describe_server(request.services.settings.public_url), headers=ANY_ORIGIN)


@handler.door_route("POST", "/register")
def post_register(request: Request) -> Response:
    from omoide.oauth.clients import register

    try:
        return Response.json(register(request.given), 201, ANY_ORIGIN)
    except InvalidInputError as error:
        code = "invalid_redirect_uri" if error.field == "redirect_uris" else "invalid_client_metadata"
        return Response.json({"error": code, "error_description": str(error)}, 400, ANY_ORIGIN)


@handler.door_route("GET", "/authorize")
def get_authorize(request: Request) -> Response:
    try:
        asked = _app_request(request, request.event["rawQueryString"])
    except InvalidInputError as error:
        return Response(f"{_BAD_REQUEST}{error} ({error.reason})", 400, "text/plain")
    page = f"{request.event.stage_variables['api']}/app#connect/{quote(asked.query, safe='')}"
    return Response("", 302, "text/plain", {"Location": page})


@handler.door_route("POST", "/token")
def post_token(request: Request) -> Response:
    from omoide.oauth.authorization import issue_tokens

    form = dict(parse_qsl(request.data[:_MAX_REQUEST_BYTES].decode(errors="replace")))
    status, reply = issue_tokens(form, request.services)
    return Response.json(reply, status, ANY_ORIGIN)


@handler.route("GET", "/approval")
def get_approval(request: Request) -> dict[str, Any]:
    return _app_request(request, request.given.text("request", required=True)).as_json()


@handler.route("POST", "/approval")
def post_approval(request: Request) -> dict[str, str]:
    given, account = request.given, request.account
    asked = _app_request(request, given.text("request", required=True))
    if not given.flag("allow"):
        return {"location": asked.deny()}
    given.text("persona", required=True)  # a grant is always confined
    return {"location": asked.approve(account, Rights.parse(given, account))}


def _app_request(request: Request, query: str) -> "AppRequest":
    from omoide.oauth.authorization import AppRequest

    if not request.services.settings.public_url:
        raise NotFoundError("OAuth is off. `omoide serve --public-url URL` turns it on.")
    if len(query) > _MAX_REQUEST_BYTES:
        raise InvalidInputError("The app's request is too long.", reason="invalid_request")
    return AppRequest(dict(parse_qsl(query)), request.services)
