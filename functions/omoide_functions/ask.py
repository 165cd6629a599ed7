"""The function that answers."""

from datetime import UTC
from typing import Any

from omoide.chat.ask import Question, ask
from omoide.recall.search import Search, search
from omoide_functions import openai_api
from omoide_functions.function import Function
from omoide_functions.web import Request, Response

handler = Function()


@handler.route("POST", "/ask", "prepaid", scope="chat")
def post_ask(request: Request) -> dict[str, Any]:
    question = Question.parse(request.given)
    return ask(request.account, question, request.deadline, request.services).as_json(question)


@handler.route("GET", "/search", scope="chat")
def get_search(request: Request) -> dict[str, Any]:
    zone = request.given.zone("timezone") or request.account.now(request.services).tzinfo or UTC
    wanted = Search.parse(request.given, "q", zone)
    if not (wanted.query.strip() or wanted.period):
        raise request.given.error("q", 'is needed, unless there is a "from" or a "to"', "missing")
    return search(request.memory, wanted, request.services).as_json()


@handler.route("GET", "/models", scope="chat")
def get_models(request: Request) -> dict[str, Any]:
    return {"object": "list", "data": [*map(openai_api.model_json, request.account.personas)]}


@handler.route("GET", "/models/{name}", scope="chat")
def get_model(request: Request, name: str) -> dict[str, Any]:
    return openai_api.model_json(request.account.memory(name).persona)


@handler.route("POST", "/mcp", scope="chat")
def post_mcp(request: Request) -> Response:
    from omoide_functions import mcp  # here, so that its tools cost the cold start of an ask nothing

    return mcp.respond(request)
