"""Checks of an installation, each with its remedy.

A provider is proved by a real call for each thing that omoide needs of it, with no memory in the call.
"""

import base64
import secrets
import shlex
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from datetime import timedelta
from typing import Any

from omoide.accounts.usage import call_model, stream_model
from omoide.accounts.users import Account
from omoide.base.errors import InvalidInputError, ModelError, OmoideError
from omoide.base.model_calls import READY_CHECK, Image, ModelReply, ModelRequest, Tool, Turn
from omoide.gist.state import Link
from omoide.journal.entries import DEFAULT_PERSONA, Step
from omoide.journal.messages import Message
from omoide.memory.commits import current
from omoide.memory.services import Services
from omoide.notes.batch import INSTRUCTIONS, SCHEMA, Batch
from omoide.notes.reply import items_of, notes_request, read_reply
from omoide.notes.summarize import Backoff
from omoide.ports import Deadline
from omoide.web.search_call import search_web

_OVERDUE = {
    Step.SYNC: timedelta(minutes=30),
    Step.SUMMARIZE: timedelta(minutes=30),
    Step.COMPACT: timedelta(days=2),
}
_NOTICE = timedelta(days=90)
_SYSTEM_TURN = Turn("system", "This is a check of your abilities. Answer briefly, in English.")
_LOCKER = Tool(
    "locker_code",
    "Return the code of a locker.",
    {"type": "object", "properties": {"locker": {"type": "string"}}, "required": ["locker"]},
)
_GREEN_SQUARE = (
    "iVBORw0KGgoAAAANSUhEUgAAAEAAAABAAQMAAACQp+OdAAAAA1BMVEUAqgDzkmm5"
    "AAAAD0lEQVR42mNgGAWjgHwAAAJAAAHgTR1EAAAAAElFTkSuQmCC"
)
_STATED = "I am allergic to shrimp."


def checkup(account: Account, deadline: Deadline, services: Services) -> list[dict[str, Any]]:
    def store() -> str:
        count = 0
        for memory in account.memories:
            with current(memory, services) as index:
                count += index.messages.count()
        return f"It holds {count:,} of your messages."

    def work() -> str:
        for memory in account.memories:
            for step, allowed in _OVERDUE.items():
                due = next(services.journal.due(step, memory), None)
                if due and services.journal.get(*due).at < services.now() - allowed:
                    why = Backoff.load(memory, services).error if step == Step.SUMMARIZE else ""
                    command = step.name.lower()
                    remedy = f"Run `omoide {command} --persona {shlex.quote(memory.persona)}`"
                    if services.host.has_schedules:
                        remedy += ", and check that the stack's schedules are on"
                    raise OmoideError(f"The {command} step of {memory.persona} is overdue. {why} {remedy}.")
        return "Nothing is overdue."

    def gist() -> str:
        link = Link.load(account.user, services)
        if link.linked and link.error:
            raise OmoideError(link.error["message"])
        return f"Linked to {link.url}" if link.linked else "Not linked. To link one, run `omoide gist link`."

    return [*_check_provider(ModelChecks(account, deadline, services)), *map(_run, (store, work, gist))]


def _check_provider(checks: "ModelChecks") -> list[dict[str, Any]]:
    """Check the model, and if it answers, all else at once, to finish within one request."""
    model = _run(checks.model)
    rest = [*(checks.abilities if model["ok"] else []), (checks.embeddings, "")]
    with ThreadPoolExecutor(len(rest)) as threads:
        return [model, *threads.map(lambda each: _run(*each), rest)]


def _run(check: Callable[[], str], remedy: str = "") -> dict[str, Any]:
    try:
        return {"name": check.__name__, "ok": True, "message": check()}
    except OmoideError as error:
        return {"name": check.__name__, "ok": False, "message": " ".join(f"{error} {remedy}".split())}


@dataclass(frozen=True)
class ModelChecks:
    """Each check returns what it found, or raises. Several may run at once."""

    account: Account
    deadline: Deadline
    services: Services

    @property
    def abilities(self) -> list[tuple[Callable[[], str], str]]:
        """The checks that need a model which answers, each with what to do if it fails."""
        if self.services.note_taker:  # the embedded model, which has no more to show
            return []
        return [
            (self.tools, "Without tools it cannot recall or forget on request. Choose another OMOIDE_MODEL."),
            (self.notes, "Nothing will be noted. Choose a more capable OMOIDE_MODEL."),
            (self.picture, "To send pictures, choose an OMOIDE_MODEL that can see."),
            (self.look_up, "Allow web search for this key, or turn look-ups off in your personas."),
            (self.other_models, "Check that the key may use it, and OMOIDE_MODELS."),
        ]

    def model(self) -> str:
        name = self._call(READY_CHECK).model
        for own, persona in {p.model: p.name for p in self.account.personas.values() if p.model}.items():
            try:
                self._call(replace(READY_CHECK, model=own))
            except ModelError as error:
                remedy = f"Change it with `omoide personas set {shlex.quote(persona)} --model NAME`."
                raise OmoideError(f"{own}, the model of {persona}, fails. {error} {remedy}") from None
        last_day = None
        with suppress(ModelError):  # a restricted key or a proxy may answer, yet list no models
            last_day = self.services.model.retirement(self.deadline)
        if last_day and last_day < self.services.now().date() + _NOTICE:
            raise OmoideError(f"{name} shuts down on {last_day}. Set OMOIDE_MODEL to a current model.")
        return f"{name} answers." + (f" It shuts down on {last_day}." if last_day else "")

    def tools(self) -> str:
        if self.services.settings.provider_of().dialect == "chatml":
            return "This provider has none."
        request = _asking(Turn("user", "What is the code of locker B? Use your tool."))
        request = replace(request, tools=(_LOCKER,))
        called = self._streamed(request)
        if not called.calls:
            raise OmoideError("The model was offered a tool, and did not call it.")
        code = str(1000 + secrets.randbelow(9000))
        results = (Turn("tool", code, call_id=call.id) for call in called.calls)
        answer = self._streamed(replace(request, turns=(*request.turns, called.as_turn(), *results)))
        if code not in answer.text:
            raise OmoideError("The model called a tool, and did not use its result.")
        return "It calls a tool, and uses the result."

    def notes(self) -> str:
        said = Message("m", "user", _STATED, self.services.now())
        batch = Batch([said], before=[], by_person={said.id}, summary=[], facts=[], message_bytes=100)
        request = notes_request(INSTRUCTIONS, batch.material(), SCHEMA, self.services.settings)
        facts = items_of(read_reply(self._call(request), SCHEMA), "facts")
        if not any("shrimp" in fact.text("text").lower() for fact in facts):
            raise OmoideError(f'The model found no fact in "{_STATED}"')
        return "It notes a fact, in the form asked for."

    def picture(self) -> str:
        provider = self.services.settings.provider_of()
        if not provider.picture_bytes:
            return "This provider takes none."
        square = Image.of(base64.b64decode(_GREEN_SQUARE), "image/png")
        try:
            answer = self._call(_asking(Turn("user", "What colour is this picture?", (square,))))
        except InvalidInputError:
            if provider.is_hosted:
                raise
            return "This model cannot see, and says so when it is sent a picture."
        if "green" not in answer.text.lower():
            raise OmoideError("The model was sent a picture, and could not name its colour.")
        return "It sees a picture."

    def look_up(self) -> str:
        if not self.services.settings.provider_of().search_tool:
            return "This provider has no search."
        if not any(persona.looks_up for persona in self.account.personas.values()):
            return "Off in every persona."
        now, query = self.account.now(self.services), "weather forecast for Tokyo today"
        found = search_web([query], now, self._own_account, DEFAULT_PERSONA, self.deadline, self.services)
        if not found.links:
            raise OmoideError("The model searched, and cited no page.")
        return "It searches the web, and cites its pages."

    def other_models(self) -> str:
        settings = self.services.settings
        others = [name for name in settings.model_choices if name != settings.default_model]
        for name in others:
            try:
                self._call(replace(READY_CHECK, model=name))
            except ModelError as error:
                raise OmoideError(f"{name} fails. {error}") from None
        return (
            f"A question can also go to {', '.join(others)}." if others else "None. OMOIDE_MODELS adds some."
        )

    def embeddings(self) -> str:
        name = self.services.settings.embeds_with
        if not self.services.embedder:
            return "Off. Set OMOIDE_EMBEDDING_MODEL to add search by meaning."
        try:
            self.services.embedder.embed(["Ready?"], self.deadline)
        except ModelError as error:
            remedy = f"Make {name} available, or set OMOIDE_EMBEDDING_MODEL to another model or to off."
            raise OmoideError(f"{error} Search goes by words alone. {remedy}") from None
        return f"{name} answers."

    @property
    def _own_account(self) -> Account:
        """A copy, since counting a call changes it, and checks run in threads."""
        return replace(self.account, prepaid="")

    def _call(self, request: ModelRequest) -> ModelReply:
        return call_model(self._own_account, DEFAULT_PERSONA, "ask", request, self.deadline, self.services)

    def _streamed(self, request: ModelRequest) -> ModelReply:
        stream = stream_model(
            self._own_account, DEFAULT_PERSONA, "ask", request, self.deadline, self.services
        )
        with closing(stream):
            return next(item for item in stream if isinstance(item, ModelReply))


def _asking(question: Turn) -> ModelRequest:
    return ModelRequest((_SYSTEM_TURN, question), READY_CHECK.max_tokens)
