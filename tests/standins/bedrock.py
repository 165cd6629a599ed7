"""Bedrock's Converse, ConverseStream and Titan's embeddings."""

import json
import struct
import zlib
from collections import deque

from tests.standins.anthropic import signature
from tests.standins.model import StandInModel
from tests.standins.server import Response

USAGE = {"inputTokens": 11, "outputTokens": 7, "totalTokens": 18}


class StandInBedrock(StandInModel):
    """It sends the responses in `replies` as they are, and after those, what is scripted for any model."""

    prefix = ""

    def __init__(self):
        super().__init__()
        self.replies = deque()

    def handle(self, request):
        body = request.json
        if request.path.endswith("/invoke"):
            self.embedded.append(body["inputText"])
            return Response(200, {"embedding": self.embed(body["inputText"])})
        roles = [message["role"] for message in body["messages"]]
        blocks = [block for message in body["messages"] for block in message["content"]] + body["system"]
        if roles != ["user", "assistant"] * (len(roles) // 2) + ["user"]:
            return error(400, "ValidationException", "A conversation must alternate.")
        if not all(block["text"].strip() for block in blocks if "text" in block):
            return error(400, "ValidationException", "The text field is blank.")
        if "toolConfig" not in body and any("toolUse" in block for block in blocks):
            return error(400, "ValidationException", "The toolConfig field must be defined.")
        if not self.replies:
            return self._answer_as_scripted(request)
        reply = self.replies.popleft()
        return reply(request) if callable(reply) else reply

    def refusal(self, body, route):
        return None

    def _answer_as_scripted(self, request):
        body = request.json
        for place, message in enumerate(body["messages"]):
            thought = message["content"][0].get("reasoningContent", {}).get("reasoningText")
            if "claude" in request.path and thought and thought["signature"] != _signed(body, place):
                self.refused.append("signature")
                return error(400, "ValidationException", "Invalid `signature` in `thinking` block.")
        return self.complete(request, _as_chat(request), _Wire)


def _signed(body, place):
    return signature(body["system"], body.get("toolConfig"), body["messages"][:place])


def _as_chat(request):
    body = request.json
    messages = [{"role": "system", "content": body["system"]}]
    for message in body["messages"]:
        results = [block["toolResult"] for block in message["content"] if "toolResult" in block]
        messages += [{"role": "tool", "content": each["content"]} for each in results] or [message]
    chat = {"messages": messages, "stream": request.path.endswith("-stream")}
    chat["tools"] = [{"function": tool["toolSpec"]} for tool in body.get("toolConfig", {}).get("tools", [])]
    if "textFormat" in body.get("outputConfig", {}):
        chat["response_format"] = {
            "json_schema": body["outputConfig"]["textFormat"]["structure"]["jsonSchema"]
        }
    return chat


class _Wire:
    @staticmethod
    def whole(request, reply, usage):
        return said(reply.text).body

    @staticmethod
    def events(request, reply, usage):
        body = request.json
        thought = {"signature": _signed(body, len(body["messages"]))}
        yield from (block("Delta", delta={"reasoningContent": thought}), block("Stop"))
        yield from map(delta, reply.pieces(request))
        for call in reply.calls:
            yield block("Start", start={"toolUse": {"toolUseId": call["id"], "name": call["name"]}})
            yield from (block("Delta", delta={"toolUse": {"input": call["arguments"]}}), block("Stop"))
        yield frame("messageStop", {"stopReason": "tool_use" if reply.calls else "end_turn"})
        yield frame("metadata", {"usage": USAGE})


def said(text, stop="end_turn"):
    content = [{"reasoningContent": {"reasoningText": {"text": "Hmm."}}}, {"text": text}]
    message = {"role": "assistant", "content": content}
    return Response(200, {"output": {"message": message}, "stopReason": stop, "usage": USAGE})


def error(status, name, message="Bedrock's own words."):
    return Response(status, {"message": message}, {"x-amzn-ErrorType": name})


def frame(name, payload, kind="event"):
    pairs = [(":message-type", kind), (f":{kind}-type", name)]
    headers = b"".join(
        struct.pack(f">B{len(k)}sBH", len(k), k.encode(), 7, len(v)) + v.encode() for k, v in pairs
    )
    body = json.dumps(payload).encode()
    prelude = struct.pack(">II", 16 + len(headers) + len(body), len(headers))
    message = prelude + struct.pack(">I", zlib.crc32(prelude)) + headers + body
    return message + struct.pack(">I", zlib.crc32(message))


def delta(text):
    return block("Delta", delta={"text": text})


def block(kind, **fields):
    return frame(f"contentBlock{kind}", {"contentBlockIndex": 0, **fields})
