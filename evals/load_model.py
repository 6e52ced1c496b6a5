"""The load benchmark's model: after a fixed delay, it writes the one program that its questions need."""

import json
import re
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

ROWS = 100
REGIONS = 20
CSV = "region,units\n" + "".join(f"r{row % REGIONS},{row}\n" for row in range(ROWS))
_ASKED = re.compile(r"total of units in region r(\d+)")


def question(region: int) -> str:
    return f"What is the total of units in region r{region}?"


def program(region: int) -> str:
    return f"df.loc[df['region'] == 'r{region}', 'units'].sum()"


def total(region: int) -> int:
    return sum(range(region, ROWS, REGIONS))


class DelayedModel(ThreadingHTTPServer):
    request_queue_size = 1024

    def __init__(self, delay: float) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.delay = delay
        self.waited = 0.0
        """Seconds in all, as they really passed. Exact only while calls come one at a time."""


@contextmanager
def delayed_model(delay: float) -> Iterator[DelayedModel]:
    with DelayedModel(delay) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: DelayedModel

    def do_GET(self) -> None:
        self._send({"data": [{"id": "fixed-delay", "owned_by": "vllm", "max_model_len": 32_768}]})

    def do_POST(self) -> None:
        prompt = self.rfile.read(int(self.headers["content-length"])).decode()
        asked, started = _ASKED.findall(prompt), time.perf_counter()
        time.sleep(self.server.delay)
        self.server.waited += time.perf_counter() - started
        message = {"role": "assistant", "content": program(int(asked[-1])) if asked else "OK"}
        usage = {"prompt_tokens": len(prompt) // 4, "completion_tokens": 16}
        self._send({"choices": [{"index": 0, "message": message, "finish_reason": "stop"}], "usage": usage})

    def _send(self, body: dict[str, Any]) -> None:
        content = json.dumps(body).encode()
        with suppress(ConnectionError):
            self.send_response(200)
            self.send_header("content-type", "application/json")
            self.send_header("content-length", str(len(content)))
            self.end_headers()
            self.wfile.write(content)

    def log_message(self, format: str, *args: Any) -> None:
        pass
