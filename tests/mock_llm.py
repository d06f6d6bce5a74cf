"""A stand-in for an OpenAI-compatible server, on loopback.

with MockLLM(answer=lambda model, messages: "4") as server:
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
"""

import json
import random
import socket
import threading
import time
from collections import Counter
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

RAMBLE = "Well, there is much to be said on both sides."


class Raw(NamedTuple):
    """A whole response, which `answer` or `judge` may return."""

    status: int
    body: object


def error(status, message, code=None):
    return Raw(status, {"error": {"message": message, "code": code}})


def completion(text, finish_reason="stop", input_tokens=1, **message):
    """A token is a word."""
    choice = {
        "index": 0,
        "finish_reason": finish_reason,
        "message": {"role": "assistant", "content": text, **message},
    }
    usage = {"prompt_tokens": input_tokens, "completion_tokens": len((text or "").split())}
    return Raw(200, {"id": "mock", "object": "chat.completion", "choices": [choice], "usage": usage})


class MockLLM:
    """`answer(model, messages)` gives a text. `judge(model, row)` gives a label, or a dict to send as JSON.

    `throttle`, `fail`, `drop` and `ramble` are the shares of requests that get a 429, a 500, a closed
    connection and, from the judge, no grade. A request's fate depends only on the seed, its body and how
    often that was sent, so not on the order of threads. With a `key`, other keys are refused and echoed.
    """

    def __init__(
        self,
        answer=lambda model, messages: f"{model} says: {messages[-1]['content']}",
        judge=lambda model, row: "can't tell",
        *,
        delay=0.0,
        throttle=0.0,
        fail=0.0,
        drop=0.0,
        ramble=0.0,
        seed=0,
        key=None,
    ):
        self.answer, self.judge, self.delay, self.seed, self.key = answer, judge, delay, seed, key
        self.throttle, self.fail, self.drop, self.ramble = throttle, fail, drop, ramble
        self.requests = []
        """The body of each, in the order of arrival."""
        self.fates = Counter()
        """How many were "served", "throttle", "fail", "drop" or "ramble"."""
        self.busy_seconds = 0.0
        """Summed over requests, so divide by the time taken for the mean number at once."""
        self.most_at_once = 0
        self._at_once, self._sent, self._lock = 0, Counter(), threading.Lock()

    def __enter__(self):
        self._server = _Server(("127.0.0.1", 0), _Handler)
        self._server.mock, self._server.connections = self, set()
        self.url = f"http://127.0.0.1:{self._server.server_port}/v1"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()
        for connection in list(self._server.connections):
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)

    def _respond(self, body, key):
        """None drops the connection."""
        request, start = json.loads(body), time.monotonic()
        is_judged = "response_format" in request or '"confidence":' in str(request["messages"][0]["content"])
        with self._lock:
            self.requests.append(request)
            self._sent[body] += 1
            draw = random.Random(b"%d %d %s" % (self.seed, self._sent[body], body)).random
            faults = ["throttle", "fail", "drop", *(["ramble"] if is_judged else [])]
            fate = next((fault for fault in faults if draw() < getattr(self, fault)), "served")
            self.fates[fate] += 1
            self._at_once += 1
            self.most_at_once = max(self.most_at_once, self._at_once)
        try:
            if self.key not in (None, key):
                return error(401, f"Incorrect API key provided: {key}.", "invalid_api_key")
            if fate in ("served", "ramble"):
                time.sleep(self.delay)
                return self._serve(request["model"], request["messages"], is_judged, fate)
            return {"throttle": error(429, "Slow down."), "fail": error(500, "It broke."), "drop": None}[fate]
        finally:
            with self._lock:
                self._at_once -= 1
                self.busy_seconds += time.monotonic() - start

    def _serve(self, model, messages, is_judged, fate):
        if fate == "ramble":
            said = RAMBLE
        elif not is_judged:
            said = self.answer(model, messages)
        elif not isinstance(said := self.judge(model, json.loads(messages[-1]["content"])), Raw):
            grade = (
                said if isinstance(said, dict) else {"reason": "Because.", "label": said, "confidence": 0.9}
            )
            said = json.dumps(grade)
        words = sum(len(str(message.get("content")).split()) for message in messages)
        return said if isinstance(said, Raw) else completion(said, input_tokens=words)


class _Server(ThreadingHTTPServer):
    request_queue_size = 256


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        self.server.connections.add(self.connection)
        with suppress(ConnectionError):  # a client that was interrupted
            super().handle()
        self.server.connections.discard(self.connection)

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        key = self.headers.get("Authorization", "").removeprefix("Bearer ")
        is_known = self.path == "/v1/chat/completions"
        response = self.server.mock._respond(body, key) if is_known else error(404, "No such path.")
        if response is None:
            self.close_connection = True
            return
        content = response.body if isinstance(response.body, bytes) else json.dumps(response.body).encode()
        self.send_response(response.status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(content)))
        if response.status != 200:
            self.send_header("retry-after-ms", "5")
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *_):
        pass
