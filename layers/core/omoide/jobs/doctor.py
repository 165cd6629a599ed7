"""Checks of an installation, each with its remedy."""

import shlex
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from typing import Any

from omoide.accounts.users import Account
from omoide.base.errors import OmoideError
from omoide.gist.state import Link
from omoide.jobs.model_checks import ModelChecks
from omoide.journal.entries import Step
from omoide.memory.commits import current
from omoide.memory.services import Services
from omoide.notes.summarize import Backoff
from omoide.ports import Deadline

_OVERDUE = {
    Step.SYNC: timedelta(minutes=30),
    Step.SUMMARIZE: timedelta(minutes=30),
    Step.COMPACT: timedelta(days=2),
}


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


def _check_provider(checks: ModelChecks) -> list[dict[str, Any]]:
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
