"""Services that copy Chat Completions, each with its own ways."""

import json

from tests.standins import chat_completions
from tests.standins.anthropic import signature
from tests.standins.model import StandInModel
from tests.standins.replies import Failure
from tests.standins.server import Response


class _Wire:
    """Chat Completions, with `change` applied to each choice on its way out."""

    def __init__(self, change):
        self._change = change

    def whole(self, request, reply, usage):
        whole = chat_completions.whole(request, reply, usage)
        self._change(request.json, whole["choices"][0], whole["choices"][0]["message"])
        return whole

    def events(self, request, reply, usage):
        for line in b"".join(chat_completions.events(request, reply, usage)).split(b"\n\n")[:-2]:
            sent = json.loads(line.removeprefix(b"data: "))
            for choice in sent["choices"]:
                self._change(request.json, choice, choice["delta"])
            yield chat_completions.event(sent)
        yield b"data: [DONE]\n\n"


class StandInGemini(StandInModel):
    prefix = "/v1beta/openai"
    _SIGNED = {"google": {"thought_signature": "signed"}}  # noqa: RUF012

    def handle(self, request):
        if self.key and request.headers.get("Authorization") != f"Bearer {self.key}":
            return self._error("Please pass a valid API key")
        if not request.path.endswith("/chat/completions"):
            return super().handle(request)
        body = request.json
        if problem := self._problem(body):
            self.refused.append(problem)
            return self._error(problem)
        system = [message for message in body["messages"] if message["role"] == "system"]
        body["messages"] = system[-1:] + [each for each in body["messages"] if each["role"] != "system"]
        return self.complete(request, body, _Wire(self._as_gemini_writes))

    def _problem(self, body):
        for name in body.keys() & {"store", "prompt_cache_key", "prompt_cache_options", "frequency_penalty"}:
            return f'Invalid JSON payload received. Unknown name "{name}": Cannot find field.'
        for message in body["messages"]:
            if any(call.get("extra_content") != self._SIGNED for call in message.get("tool_calls", [])):
                return "Function call is missing a thought_signature in functionCall parts."
            if isinstance(message["content"], list) and "file" in [
                part["type"] for part in message["content"]
            ]:
                return "Invalid content part type: file"
        return None

    def _as_gemini_writes(self, body, choice, said):
        if choice["finish_reason"] == "tool_calls":
            choice["finish_reason"] = "stop"
        for call in said.get("tool_calls", []):
            call.pop("index", None)
            call |= {"extra_content": self._SIGNED} if "id" in call else {}

    def _error(self, message):
        return Response(400, [{"error": {"code": 400, "message": message, "status": "INVALID_ARGUMENT"}}])


class StandInOpenRouter(StandInModel):
    """Its models think. Claude's thoughts are bound to the prompt, and the others' must come back."""

    prefix = "/api/v1"

    def handle(self, request):
        if request.path.endswith("/chat/completions") and self.takes_key(request):
            return self.complete(request, request.json, _Wire(self._add_thoughts))
        return super().handle(request)

    def refusal(self, body, route):
        is_claude = body["model"].startswith("anthropic/")
        for place, message in enumerate(body["messages"]):
            sent, expected = message.get("reasoning_details"), [self._thought(body, place)]
            if is_claude and sent and sent != expected:
                return Failure(400, message="Invalid `signature` in `thinking` block.")
            if not is_claude and "tool_calls" in message and sent != expected:
                return Failure(400, message="Function call is missing its reasoning_details.")
        return None

    def _thought(self, body, place):
        thought = {"type": "reasoning.text", "index": 0, "text": "Hmm."}
        if not body["model"].startswith("anthropic/"):
            return thought | {"format": "google-gemini-v1", "signature": "signed"}
        signed = signature(body.get("tools"), body["messages"][:place])
        return thought | {"format": "anthropic-claude-v1", "signature": signed}

    def _add_thoughts(self, body, choice, said):
        thought = self._thought(body, len(body["messages"]))
        if "message" in choice:
            said["reasoning_details"] = [thought]
        elif "role" in said:
            pieces = [{"text": "Hm", "signature": None}, {"text": "m.", "signature": None}, {"text": ""}]
            said["reasoning_details"] = [thought | piece for piece in pieces]
