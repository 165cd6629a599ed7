"""Checks of an installation, each with its remedy."""

import shlex
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from datetime import timedelta
from typing import Any

from omoide.accounts.usage import call_model
from omoide.accounts.users import Account
from omoide.base.errors import ModelError, OmoideError
from omoide.base.model_calls import READY_CHECK
from omoide.gist.state import Link
from omoide.journal.entries import DEFAULT_PERSONA, Step
from omoide.memory.commits import current
from omoide.memory.services import Services
from omoide.notes.summarize import Backoff
from omoide.ports import Deadline

_NOTICE = timedelta(days=90)
_OVERDUE = {
    Step.SYNC: timedelta(minutes=30),
    Step.SUMMARIZE: timedelta(minutes=30),
    Step.COMPACT: timedelta(days=2),
}


def checkup(account: Account, deadline: Deadline, services: Services) -> list[dict[str, Any]]:

    def model() -> str:
        name = call_model(account, DEFAULT_PERSONA, "ask", READY_CHECK, deadline, services).model
        for own, persona in {p.model: p.name for p in account.personas.values() if p.model}.items():
            try:
                call_model(account, persona, "ask", replace(READY_CHECK, model=own), deadline, services)
            except ModelError as error:
                remedy = f"Change it with `omoide personas set {shlex.quote(persona)} --model NAME`."
                raise OmoideError(f"{own}, the model of {persona}, fails. {error} {remedy}") from None
        last_day = None
        with suppress(ModelError):  # a restricted key or a proxy may answer, yet list no models
            last_day = services.model.retirement(deadline)
        if last_day and last_day < services.now().date() + _NOTICE:
            raise OmoideError(f"{name} shuts down on {last_day}. Set OMOIDE_MODEL to a current model.")
        return f"{name} answers." + (f" It shuts down on {last_day}." if last_day else "")

    def embeddings() -> str:
        if not services.embedder:
            return "Off. Set OMOIDE_EMBEDDING_MODEL to add search by meaning."
        services.embedder.embed(["Ready?"], deadline)
        return f"{services.settings.embeds_with} answers."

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

    return [_run(check) for check in (model, embeddings, store, work, gist)]


def _run(check: Callable[[], str]) -> dict[str, Any]:
    try:
        return {"name": check.__name__, "ok": True, "message": check()}
    except OmoideError as error:
        return {"name": check.__name__, "ok": False, "message": " ".join(str(error).split())}
