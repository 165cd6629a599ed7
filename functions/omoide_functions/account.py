"""The function for keys, personas, usage, the web page and signing a browser in."""

from contextlib import suppress
from typing import Any

from omoide.accounts import keys, users
from omoide.accounts.usage import usage
from omoide.accounts.users import Account, Rights
from omoide.base.errors import ForbiddenError, UnauthorizedError
from omoide_functions import oauth_routes, page_routes
from omoide_functions.function import Function, Task
from omoide_functions.web import COOKIE, Request, Response

handler = Function()
handler.routes += page_routes.handler.routes + oauth_routes.handler.routes
handler.door_routes += oauth_routes.handler.door_routes
_COOKIE_SECONDS = 400 * 24 * 3600  # the most that browsers allow


@handler.route("GET", "/account", scope="chat")
def get_account(request: Request) -> dict[str, Any]:
    account = request.account
    zone, door = str(request.now.tzinfo), request.services.settings.public_url
    about = {
        "user": account.user,
        "operator": account.operator,
        **account.rights.as_json(),
        "timezone": zone,
        "connector_url": f"{door}/mcp" if door else None,
    }
    return about | {"models": request.services.settings.model_choices}


@handler.route("GET", "/users")
def get_users(request: Request) -> dict[str, Any]:
    return {"users": users.list_users(request.account, request.services)}


@handler.route("POST", "/users")
def post_users(request: Request) -> dict[str, Any]:
    name = request.given.text("name", required=True)
    code = keys.invite(request.account, name, request.services)
    return {"user": name, "code": code, "expires_in": keys.INVITATION_SECONDS}


@handler.route("GET", "/keys")
def get_keys(request: Request) -> dict[str, Any]:
    return {"keys": keys.list_keys(request.subject())}


@handler.route("POST", "/keys")
def post_keys(request: Request) -> dict[str, Any]:
    label, user = request.given.text("label", 100), request.account.may_act_for(request.given.text("user"))
    rights = Rights.parse(
        request.given, users.find_account(user, request.services) or Account({"user": user})
    )
    return keys.add_key(request.subject(create=True), label, request.services, rights)


@handler.route("PUT", "/keys/{id}")
def put_key(request: Request, id: str) -> dict[str, str]:
    label = request.given.text("label", 100, required=True)
    keys.rename_key(request.subject(), id, label, request.services)
    return {"id": id, "label": label}


@handler.route("DELETE", "/keys/{id}")
def delete_key(request: Request, id: str) -> dict[str, str]:
    keys.revoke_key(request.subject(), id, request.services)
    return {"revoked": id}


@handler.route("GET", "/personas", scope="chat")
def get_personas(request: Request) -> dict[str, Any]:
    return {"personas": [persona.as_json() for persona in request.subject().personas.values()]}


@handler.route("PUT", "/personas/{name}")
def put_persona(request: Request, name: str) -> dict[str, Any]:
    return users.change_persona(request.account, name, request.given, request.services).as_json()


@handler.route("GET", "/usage")
def get_usage(request: Request) -> dict[str, Any]:
    days, everyone = request.given.integer("days", 1, 36_500, 30), request.given.flag("all")
    return {"usage": usage(request.account, days, everyone, request.services)}


@handler.route("POST", "/signin")
def post_signin(request: Request) -> dict[str, Any]:
    code = keys.add_sign_in_code(request.subject(), request.services)
    return {"code": code, "expires_in": keys.SIGN_IN_SECONDS}


@handler.route("POST", "/session", "open")
def post_session(request: Request) -> Response:
    if not request.is_from_our_page:  # or another site could sign a browser in as its own user
        raise ForbiddenError("Signing in takes the header X-Omoide.")
    account, key = keys.sign_browser_in(
        request.given.text("code"), request.given.text("device", 50), request.services
    )
    if not request.headers.get("authorization"):  # the old cookie's key, which nobody will hold any more
        with suppress(UnauthorizedError), keys.signed_in(request.key, request.services) as before:
            keys.revoke_key(before, before.key_id, request.services)
    reply = {"user": account.user, "has_recovery_key": keys.has_recovery_key(account)}
    return _with_cookie(request, reply, key, _COOKIE_SECONDS)


@handler.route("DELETE", "/session")
def delete_session(request: Request) -> Response:
    keys.revoke_key(request.account, request.account.key_id, request.services)
    return _with_cookie(request, {"revoked": request.account.key_id}, "", 0)


def _with_cookie(request: Request, body: dict[str, Any], key: str, seconds: int) -> Response:
    # With no Path, it goes to the API's own folder.
    secure = "; Secure" if request.is_over_https else ""
    cookie = f"{COOKIE}={key}; Max-Age={seconds}; HttpOnly; SameSite=Strict{secure}"
    return Response.json(body, headers={"Set-Cookie": cookie})


@handler.task("add_operator")
def add_operator(task: Task) -> dict[str, str]:
    """Make the first user. Only someone whom IAM lets invoke the function can ask for this."""
    account = users.open_account(task.detail["user"], task.services, operator=True)
    made = keys.add_key(account, "operator", task.services)
    return made | {"code": keys.add_sign_in_code(account, task.services)}
