"""A stand-in for an LLM's server, so that the tutorial needs no key. Rules write its answers and verdicts.

It multiplies badly, less badly if the prompt says "step by step", and worse if it says "guess".
"""

import json
import random
import re
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def answer(prompt):
    left, right = map(int, re.findall(r"(\d+) x (\d+)", prompt)[-1])
    accuracy = 0.9 if "step by step" in prompt else 0.4 if "guess" in prompt else 0.7
    draw = random.Random(prompt)
    return f"I make it {left * right + (0 if draw.random() < accuracy else draw.randrange(1, 9))}."


def verdict(row):
    right = str(row["reference"]) in re.findall(r"\d+", row["output"])
    reason = f"It {'gives' if right else 'lacks'} the reference."
    return json.dumps({"reason": reason, "label": "pass" if right else "fail", "confidence": 1})


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        texts = [message["content"] for message in request["messages"]]
        reply = verdict(json.loads(texts[-1])) if "response_format" in request else answer(" ".join(texts))
        choice = {"index": 0, "finish_reason": "stop", "message": {"role": "assistant", "content": reply}}
        usage = {"prompt_tokens": len(" ".join(texts).split()), "completion_tokens": len(reply.split())}
        body = json.dumps({"choices": [choice], "usage": usage}).encode()
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


if __name__ == "__main__":
    ThreadingHTTPServer(("127.0.0.1", 8438), Handler).serve_forever()
