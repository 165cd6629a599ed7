"""A server that speaks OpenAI's protocol, refuses what OpenAI refuses, and says what a test scripts.

A scripted reply is a text, a dict (sent as JSON text), one of the classes in replies.py, a whole Response,
or a function from the request's body to any of these.
"""

import base64
import re
import struct
import threading
import time
import zlib
from collections import deque

from tests.standins import chat_completions, openai_rules, responses
from tests.standins.checkup import capable_reply
from tests.standins.replies import Break, Calls, Cut, Failure, Found, Reply, Slow, Stall, as_text
from tests.standins.server import Response, StandIn

__all__ = ["Break", "Calls", "Cut", "Failure", "Found", "Reply", "Slow", "Stall", "StandInModel", "text_of"]


def hashed_words(text):
    vector = [0.01] * 64
    for word in re.findall(r"\w+", text.lower()):
        vector[zlib.crc32(word.encode()) % 64] += 1
    return vector


class StandInModel(StandIn):
    prefix = "/v1"

    def __init__(self):
        super().__init__()
        self.requests = []  # the bodies of the chat requests, refused ones too, as Chat Completions has them
        self.refused = []  # the reasons for which requests were refused
        self.embedded = []
        self.default_answer = "Noted."
        self.default_notes = {"add_lines": [], "drop_lines": [], "facts": []}
        self.delay = 0
        self.embed = hashed_words
        self.models = {"gpt-6-luna": None, "gpt-4o-mini": "2027-01-14"}  # with their shutdown dates
        self.key = None  # when set, the only key accepted
        self.takes_tools = self.has_responses = True
        self.cached_tokens = 0
        self.cut_off = threading.Event()  # set when a stream ends early, as when the client leaves
        self._answers = deque()
        self._notes = deque()
        self._findings = deque()

    @property
    def asks(self):
        return [body for body in self.requests if not (_is_for_notes(body) or _is_a_search(body))]

    @property
    def searches(self):
        return [body for body in self.requests if _is_a_search(body)]

    @property
    def note_requests(self):
        return [body for body in self.requests if _is_for_notes(body)]

    @property
    def prompt(self):
        return "\n".join(_texts(self.asks[-1]))

    @property
    def turns(self):
        """The latest ask's messages, as (role, text)."""
        return [(message["role"], text_of(message)) for message in self.asks[-1]["messages"]]

    @property
    def tools(self):
        """The names of the tools that the latest ask offered."""
        return [tool["function"]["name"] for tool in self.asks[-1].get("tools", [])]

    @property
    def tool_results(self):
        return [text for role, text in self.turns if role == "tool"]

    def answer(self, *replies):
        self._answers.extend(replies)

    def note(self, *replies):
        """Script the next replies to the summarizer, or to a compaction."""
        self._notes.extend(replies)

    def find(self, *replies):
        """Script the next replies to a request that searches the web."""
        self._findings.extend(replies)

    def takes_key(self, request):
        return not self.key or _key_of(request) == self.key

    def handle(self, request):
        if not self.takes_key(request):
            message = f"Incorrect API key provided: {_key_of(request)}"
            return Failure(401, "invalid_api_key", message=message).response()
        if request.path.endswith("/completions") or (
            request.path.endswith("/responses") and self.has_responses
        ):
            if request.path.endswith("/responses"):
                return self.complete(request, responses.as_chat(request.json), responses)
            return self.complete(request, request.json, chat_completions)
        if request.path.endswith("/embeddings"):
            return self._embeddings(request.json)
        if request.path.endswith("/models"):
            models = [{"id": id, "object": "model", "shutdown_date": day} for id, day in self.models.items()]
            return Response(200, {"object": "list", "data": models})
        if request.path == "/props":  # llama.cpp's
            return Response(200, {"chat_template_caps": {"supports_tools": self.takes_tools}})
        return Failure(404, "unknown_url").response()

    def refusal(self, body, route):
        """Return the Failure with which this server meets the request, if any."""
        if "tools" in body and not self.takes_tools:
            return Failure(400, type="api_error", message=f"{body['model']} does not support tools")
        return openai_rules.refusal(body, route)

    def complete(self, request, body, wire):
        """Answer a request, given also as a body of Chat Completions, in the format that `wire` writes."""
        self.requests.append(body)
        if refusal := self.refusal(body, request.path.rpartition("/")[2]):
            self.refused.append(refusal)
        reply = refusal or self._next_reply(body)
        if isinstance(reply, Failure | Response):
            return reply.response() if isinstance(reply, Failure) else reply
        used = len("".join(_texts(body)).encode()) // 4 + 1, len(reply.text or "") // 4 + 1
        usage = {"prompt_tokens": used[0], "completion_tokens": used[1], "total_tokens": sum(used)}
        usage["prompt_tokens_details"] = {"cached_tokens": self.cached_tokens}
        if body.get("stream"):
            events = self._watched(wire.events(request, reply, usage))
            return Response(200, headers={"Content-Type": "text/event-stream"}, chunks=events)
        list(reply.pieces(request))  # writing takes as long as in a stream
        return Response(200, wire.whole(request, reply, usage))

    def _watched(self, events):
        try:
            yield from events
        except (ConnectionError, GeneratorExit):
            self.cut_off.set()
            raise

    def _next_reply(self, body):
        scripted, default = self._answers, self.default_answer
        if _is_for_notes(body):
            scripted, default = self._notes, self.default_notes
        elif _is_a_search(body):
            scripted, default = self._findings, Found("It is sunny.", ("Weather", "https://weather.example/"))
        try:
            reply = scripted.popleft()
        except IndexError:
            reply = capable_reply(body, _texts(body)) or default
        time.sleep(self.delay)
        while callable(reply):
            reply = reply(body)
        return Reply(as_text(reply)) if isinstance(reply, str | dict) else reply

    def _embeddings(self, body):
        texts = [body["input"]] if isinstance(body["input"], str) else body["input"]
        sizes = [len(text.encode()) / 4 for text in texts]
        if not 0 < len(texts) <= 2048 or not all(0 < size <= 8192 for size in sizes) or sum(sizes) > 300_000:
            return Failure(400, param="input").response()
        self.embedded += texts
        data = []
        for index, text in enumerate(texts):
            vector = self.embed(text)
            if isinstance(vector, Failure):
                return vector.response()
            if body.get("encoding_format") == "base64":
                vector = base64.b64encode(struct.pack(f"<{len(vector)}f", *vector)).decode()
            data.append({"object": "embedding", "index": index, "embedding": vector})
        return Response(200, {"object": "list", "model": body["model"], "data": data})


def text_of(message):
    """Return a message's text, whether its content is a text, a list of parts or null."""
    content = message.get("content") or ""
    return content if isinstance(content, str) else "".join(part.get("text", "") for part in content)


def _texts(body):
    return [body["prompt"]] if "prompt" in body else [text_of(each) for each in body.get("messages", [])]


def _key_of(request):
    return request.headers.get("api-key") or request.headers.get("Authorization", "")[len("Bearer ") :]


def _is_a_search(body):
    return any("web_search" in tool.get("type", "") for tool in body.get("tools", []))


def _is_for_notes(body):
    """Tell omoide's own schema from an app's response format."""
    wanted = body.get("response_format", {})
    if wanted.get("type") == "json_object":
        return "Reply with one JSON object only, in this schema" in _texts(body)[0]
    return wanted.get("json_schema", {}).get("name") == "reply"
