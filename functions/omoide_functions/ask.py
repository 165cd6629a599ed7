"""The function that answers."""

from typing import Any

from omoide.chat.ask import Question, ask
from omoide.memory.views import message_json
from omoide.recall.remembered import search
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
    query, limit = request.given.text("q", required=True), request.given.integer("limit", 1, 50, 20)
    return {"results": [*map(message_json, search(request.memory, query, limit, request.services))]}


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
