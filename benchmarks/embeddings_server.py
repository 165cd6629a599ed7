"""Serve a Hugging Face sentence model as an OpenAI-style /v1/embeddings on loopback, for recall.py.

Needs the `embedded` extra:  python benchmarks/embeddings_server.py intfloat/e5-small-v2 --port 8081
"""

import argparse
import base64
import json
from http.server import BaseHTTPRequestHandler, HTTPServer

import torch
from transformers import AutoModel, AutoTokenizer


def encoder(name, max_tokens):
    tokenizer, model = AutoTokenizer.from_pretrained(name), AutoModel.from_pretrained(name)

    @torch.inference_mode()
    def encode(text):
        tokens = tokenizer(text, truncation=True, max_length=max_tokens, return_tensors="pt")
        return torch.nn.functional.normalize(model(**tokens).last_hidden_state.mean(dim=1))[0]

    return encode


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        data = []
        for n, vector in enumerate(map(self.server.encode, request["input"])):
            packed = base64.b64encode(vector.numpy().tobytes()).decode()
            wanted = packed if request.get("encoding_format") == "base64" else vector.tolist()
            data.append({"object": "embedding", "index": n, "embedding": wanted})
        body = json.dumps({"object": "list", "model": request["model"], "data": data}).encode()
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("--port", type=int, default=8081)
    parser.add_argument("--max-tokens", type=int, default=512, help="what the model was trained on")
    arguments = parser.parse_args()
    server = HTTPServer(("127.0.0.1", arguments.port), Handler)
    server.encode = encoder(arguments.model, arguments.max_tokens)
    server.serve_forever()
