"""Codes that a browser can trade, once and soon, for a key of its own."""

from omoide.accounts.keys import add_key, key_fields, locate_secret, new_secret
from omoide.accounts.users import Account
from omoide.base.errors import UnauthorizedError
from omoide.memory.services import Services

SIGN_IN_SECONDS = 15 * 60
_EARLIER_CODES_KEPT = 4


def add_sign_in_code(account: Account, services: Services) -> str:
    code, field = new_secret("code", account)
    earlier = sorted(account.fields("code").items(), key=lambda item: item[1]["expires"])
    dropped = [f"code:{hashed}" for hashed, _ in earlier[:-_EARLIER_CODES_KEPT]]
    about = {"expires": services.now().timestamp() + SIGN_IN_SECONDS, "by": account.key_id}
    account.update(services, {field: about}, remove=dropped)
    return code


def redeem_code(code: str, device: str, services: Services) -> dict[str, str]:
    """Return a new key for the code's user. A code dies with the key that made it."""
    owner, field = locate_secret("code", code)
    about = services.records.get(owner, "account").get(field, {"expires": 0})
    if about["expires"] > services.now().timestamp():
        account = Account(services.records.update(owner, "account", remove=[field], require=field))
        if account.record and (not about["by"] or about["by"] in key_fields(account)):
            return add_key(account, f"browser ({device})" if device else "browser", services)
    raise UnauthorizedError(
        "This sign-in link has expired or been used. Make another with `omoide signin`.",
        reason="link_expired",
    )
