"""An app's side jobs, such as titles and search queries, which work on a chat rather than continue it.

They get no memory, and are not the person's words.
"""

from collections.abc import Generator
from contextlib import closing
from dataclasses import replace

from omoide.accounts.usage import stream_model
from omoide.accounts.users import Account
from omoide.apps.known_jobs import is_known_job
from omoide.apps.marks import Hasher
from omoide.apps.quoted_turns import is_side_job, without_forgotten
from omoide.apps.quoting import may_quote
from omoide.apps.recognition import recognise, shown_turns
from omoide.apps.request import AppRequest
from omoide.base.model_calls import ModelReply, Turn
from omoide.base.text import clip
from omoide.chat.answers import Answer
from omoide.chat.ask import Event
from omoide.chat.question import Question
from omoide.chat.writing import bare_request
from omoide.journal import operations as op
from omoide.journal.messages import MAX_MESSAGE_BYTES, Message, answer_id, conversation_id, message_id
from omoide.memory.commits import commit, current
from omoide.memory.services import Services
from omoide.ports import Deadline

_NO_SYSTEM_PROMPT = "Do what the message asks."


def side_job_in(account: Account, request: AppRequest, services: Services) -> Question | None:
    """Return the side job that the request is, without the forgotten turns in it; or else None."""
    question, [*earlier, sent] = request.question, request.exchanges
    is_known = is_known_job(question.text)
    if not is_known and (earlier or not sent.is_lone_turn or not may_quote(question.text)):
        return None
    memory = account.memory(question.persona)
    hasher = Hasher(request.key, memory)
    with current(memory, services, partial=True) as index:
        if not is_known and not is_side_job(index, question, account.key_id, hasher, services.now()):
            return None
        history = recognise(index, earlier, [*hasher.exchanges(earlier)])
        shown = [given.turn for turns in shown_turns(index, history, ()) for given in turns]
        text = without_forgotten(index, question.text, hasher)
        instructions = without_forgotten(index, question.instructions, hasher)
    call = replace(question.call, turns=(*shown, replace(sent.turns[0], content=text), *sent.turns[1:]))
    return replace(question, text=text, instructions=instructions, app=call)


def doing(account: Account, job: Question, deadline: Deadline, services: Services) -> Generator[Event]:
    """Yield the pieces of the model's reply, and then all of it as an `Answer`."""
    persona = account.persona(job.persona)
    request = bare_request(job, persona, services.settings)
    request = replace(request, turns=(Turn("system", job.instructions or _NO_SYSTEM_PROMPT), *request.turns))
    with closing(stream_model(account, persona.name, "ask", request, deadline, services)) as stream:
        while isinstance(reply := next(stream), str):
            yield reply
    asked, answer = _messages(job, reply, account, services)
    if services.settings.require_record:  # or anyone could talk off the record, by laying it out like this
        kept = [op.AddMessages((asked, answer)), op.Replace((asked.id, answer.id))]
        commit(account.memory(job.persona), lambda _: kept, services, partial=True)
    yield Answer(asked, answer, recorded=False, app_calls=reply.calls)


def _messages(
    job: Question, reply: ModelReply, account: Account, services: Services
) -> tuple[Message, Message]:
    id, now = message_id(), account.now(services)
    asked = Message(id, "user", clip(job.text, MAX_MESSAGE_BYTES), now, conversation=conversation_id(id))
    answer = replace(
        asked,
        id=answer_id(id),
        role="assistant",
        content=clip(reply.text, MAX_MESSAGE_BYTES),
        reply_to=id,
        model=reply.model,
        input_tokens=reply.input_tokens,
        output_tokens=reply.output_tokens,
        cut=reply.cut,
    )
    return asked, answer
