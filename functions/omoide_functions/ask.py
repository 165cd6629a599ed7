"""The function that answers."""

from contextlib import suppress
from datetime import UTC
from typing import Any

from omoide.accounts.personas import OFF_THE_RECORD
from omoide.base.errors import NotFoundError, SettingsError
from omoide.chat import attempts, conversations, receipts
from omoide.chat.ask import ask
from omoide.chat.question import Question
from omoide.chat.voice import ask_by_voice
from omoide.journal.messages import MAX_NAME_BYTES
from omoide.memory.commits import cached
from omoide_functions import ON_LAMBDA
from omoide_functions.function import Function, stay_awake
from omoide_functions.telemetry import deployed_services
from omoide_functions.web import MAX_BODY_BYTES, Request, Response

handler = Function()
handler.tasks["Wake"] = stay_awake
if ON_LAMBDA:  # which gives a function more CPU until its code has loaded
    with suppress(SettingsError):  # each request will report it
        deployed_services()


@handler.route("POST", "/ask", "prepaid", scope="chat")
def post_ask(request: Request) -> dict[str, Any]:
    if request.given.flag("voice"):
        return ask_by_voice(request.account, request.given, request.deadline, request.services)
    question = Question.parse(request.given)
    return ask(request.account, question, request.deadline, request.services).as_json()


@handler.route("POST", "/ask/stop", scope="chat")
def post_ask_stop(request: Request) -> dict[str, Any]:
    request_id = request.given.text("request_id", MAX_NAME_BYTES, required=True)
    attempts.stop(request.memory, request_id, request.services)
    return {"stopping": True}


@handler.route("POST", "/exchanges", scope="chat")
def post_exchanges(request: Request) -> dict[str, Any]:
    from omoide.apps.reported import Report, store_report  # here, so that an ask does not load it

    report = Report.parse(request.given, request.now)
    return store_report(request.account, request.memory, report, request.services)


@handler.route("POST", "/files/pieces", scope="chat")
def post_files_pieces(request: Request) -> dict[str, Any]:
    from omoide.files import keeping  # here, so that it costs the cold start of an ask nothing

    request.given.text("data", MAX_BODY_BYTES, required=True)
    data = request.given.base64("data", keeping.SENT_PIECE_BYTES)
    return {"piece": keeping.put_sent_piece(request.memory, data, request.services)}


@handler.route("POST", "/files/check", scope="chat")
def post_files_check(request: Request) -> dict[str, Any]:
    """Refuse a file now, if a question with it would be refused."""
    from omoide.files.attaching import check, sent_file

    file = check(request.memory, sent_file(request.given), request.services)
    return {
        "name": file.name,
        "type": file.contents.media_type,
        "size": file.length,
        "pages": file.contents.pages,
    }


@handler.route("POST", "/undo", scope="chat")
def post_undo(request: Request) -> dict[str, Any]:
    receipt_id = request.given.text("receipt", MAX_NAME_BYTES, required=True)
    return {"receipt": receipts.undo(request.account, request.memory, receipt_id, request.services)}


@handler.route("GET", "/conversations", scope="chat")
def get_conversations(request: Request) -> dict[str, Any]:
    given, memory = request.given, request.memory
    if conversation := given.text("conversation", MAX_NAME_BYTES):
        return conversations.show_conversation(memory, conversation, request.services)
    after, limit = given.text("after"), given.integer("limit", 1, 500, 50)
    return conversations.list_conversations(memory, after, limit, request.services)


@handler.route("PUT", "/conversations", scope="chat")
def put_conversations(request: Request) -> dict[str, Any]:
    conversation = request.given.text("conversation", MAX_NAME_BYTES, required=True)
    title = request.given.text("title", conversations.MAX_TITLE_BYTES, required=True)
    return conversations.rename(request.memory, conversation, title, request.services)


@handler.route("GET", "/search", scope="chat")
def get_search(request: Request) -> dict[str, Any]:
    from omoide.recall.search import Search, search  # here, so that it costs the cold start of an ask nothing

    zone = request.given.zone("timezone") or request.account.now(request.services).tzinfo or UTC
    wanted = Search.parse(request.given, "q", zone)
    if not (wanted.queries or wanted.period):
        raise request.given.error("q", 'is needed, unless there is a "from" or a "to"', "missing")
    found = search(request.memory, wanted, request.services)
    with cached(request.memory, request.services) as index:
        titles = conversations.titles(index, {result.message.conversation for result in found.results})
    return found.as_json(titles)


@handler.route("GET", "/models", scope="chat")
def get_models(request: Request) -> dict[str, Any]:
    """List the personas as OpenAI's models. Each is listed again as a model that never records."""
    personas = [persona.called for persona in request.account.personas.values()]
    twins = [] if request.services.settings.require_record else [name + OFF_THE_RECORD for name in personas]
    return {"object": "list", "data": [*map(_model_json, personas + twins)]}


@handler.route("GET", "/models/{name}", scope="chat")
def get_model(request: Request, name: str) -> dict[str, Any]:
    persona = request.account.persona(name.removesuffix(OFF_THE_RECORD)).called
    if not name.endswith(OFF_THE_RECORD):
        return _model_json(persona)
    if request.services.settings.require_record:
        raise NotFoundError("The operator keeps a record of every exchange, so no model is off the record.")
    return _model_json(persona + OFF_THE_RECORD)


def _model_json(id: str) -> dict[str, Any]:
    return {"id": id, "object": "model", "created": 0, "owned_by": "omoide"}


@handler.route("POST", "/mcp", "key or token", scope="chat")
@handler.door_route("POST", "/mcp", "key or token")
def post_mcp(request: Request) -> Response:
    from omoide_functions import mcp  # here, so that its tools cost the cold start of an ask nothing

    return mcp.respond(request)
