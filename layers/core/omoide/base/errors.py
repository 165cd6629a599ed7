"""Every failure that a caller can see. A message never quotes what a person said, or a key."""

from omoide.base.model_calls import Spent


class OmoideError(Exception):
    """A failure that a caller can see.

    The details let a client put the cause in its own words and language.

    `field` is the request's field at fault, `limit` the bound that was passed, and `reason` a stable word
    for a more exact cause than `code`.
    """

    code = "internal_error"

    def __init__(
        self, message: str = "", *, field: str = "", limit: float | None = None, reason: str = ""
    ) -> None:
        super().__init__(message)
        self.field, self.limit, self.reason = field, limit, reason

    def as_json(self) -> dict[str, str | float]:
        details = {"field": self.field, "limit": self.limit, "reason": self.reason}
        given = {name: value for name, value in details.items() if value is not None and value != ""}
        return {"code": self.code, "message": str(self), **given}


class InvalidInputError(OmoideError):
    code = "invalid_input"


class TooLargeError(InvalidInputError):
    code = "too_large"


class UnauthorizedError(OmoideError):
    code = "unauthorized"


class ForbiddenError(OmoideError):
    code = "forbidden"


class NotFoundError(OmoideError):
    code = "not_found"


class WrongMethodError(OmoideError):
    code = "wrong_method"

    def __init__(self, allowed: list[str]) -> None:
        super().__init__(f"This route takes {' or '.join(allowed)}.")
        self.headers = {"Allow": ", ".join(allowed)}


class ConflictError(OmoideError):
    code = "conflict"


class WrongUserError(ConflictError):
    """The browser has been signed in as someone else since the page was loaded."""

    code = "wrong_user"


class DailyLimitError(OmoideError):
    code = "daily_limit"


class ThrottledError(OmoideError):
    code = "THROTTLED"  # as API Gateway writes it


class SettingsError(OmoideError):
    code = "bad_settings"


class StoreUnavailableError(OmoideError):
    """The store failed. The write may or may not have happened."""

    code = "store_unavailable"


class DiskFullError(StoreUnavailableError):
    pass


class IndexBuildingError(StoreUnavailableError):
    """The request needs the whole memory, and has changed nothing."""

    code = "index_building"

    def __init__(self) -> None:
        super().__init__("This memory's index is being rebuilt. Nothing is lost. Try again in a minute.")


class NumberTakenError(OmoideError):
    """Another writer got to that place in the journal first."""


class ModelError(OmoideError):
    """The model failed.

    Trying again will not help until the operator acts: a wrong key, no credit, a retired model.
    """

    code = "model_error"


class ModelUnavailableError(ModelError):
    code = "model_unavailable"


class ModelTimeoutError(ModelUnavailableError):
    code = "model_timeout"


class BadReplyError(ModelError):
    """This request got nothing usable, though another might."""

    code = "bad_reply"
    spent: Spent | None = None  # if the model ran, and so was paid for


class ModelRefusedError(BadReplyError):
    code = "model_refused"


class ContextTooLongError(BadReplyError):
    code = "context_too_long"


class GistError(OmoideError):
    code = "github_unavailable"

    def __init__(self, message: str, wait_seconds: float = 0) -> None:
        super().__init__(message)
        self.wait_seconds = wait_seconds


class GistTokenError(GistError):
    code = "token_refused"


class GistMissingError(GistError):
    code = "gist_missing"


class GistPublicError(GistError):
    code = "gist_public"
