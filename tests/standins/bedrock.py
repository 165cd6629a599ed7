"""Bedrock's Converse and ConverseStream."""

import json
import struct
import zlib
from collections import deque

from tests.standins.server import Response, StandIn

USAGE = {"inputTokens": 11, "outputTokens": 7, "totalTokens": 18}


class StandInBedrock(StandIn):
    def __init__(self):
        super().__init__()
        self.replies = deque()

    def handle(self, request):
        body = request.json
        roles = [message["role"] for message in body["messages"]]
        blocks = [block for message in body["messages"] for block in message["content"]] + body["system"]
        if roles != ["user", "assistant"] * (len(roles) // 2) + ["user"]:
            return error(400, "ValidationException", "A conversation must alternate.")
        if not all(block["text"].strip() for block in blocks if "text" in block):
            return error(400, "ValidationException", "The text field is blank.")
        if "toolConfig" not in body and any("toolUse" in block for block in blocks):
            return error(400, "ValidationException", "The toolConfig field must be defined.")
        reply = self.replies.popleft() if self.replies else said("Noted.")
        return reply(request) if callable(reply) else reply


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
    return frame("contentBlockDelta", {"delta": {"text": text}, "contentBlockIndex": 0})
