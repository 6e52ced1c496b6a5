"""A real OpenAI-compatible server on loopback, whose replies come from a function.

with ScriptedServer(kind="vllm") as server:
    server.script(lambda body: "df['a'].sum()")
    ...  # point a client at server.base_url
    assert server.requests[0]["messages"]
"""

import json
import math
import select
import socket
import threading
import traceback
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit


@dataclass
class Choice:
    """A reply with more to it than its text."""

    text: str | None
    finish_reason: str = "stop"
    reasoning: str | None = None
    hidden_tokens: int = 0
    probabilities: dict | None = None


@dataclass
class Status:
    """An HTTP error. A str body becomes the message of an OpenAI error object."""

    code: int
    body: str | dict | list = "scripted failure"
    headers: dict = field(default_factory=lambda: {"retry-after-ms": "1"})  # Keeps retries quick.


@dataclass
class Hang:
    """No reply until the client leaves, the server stops, or `seconds` pass and `then` is sent."""

    seconds: float = math.inf
    then: object = ""


@dataclass
class Cut:
    """The connection closes in the middle of the body."""


@dataclass
class Garbage:
    """Status 200, with a body that is no chat completion."""

    body: bytes = b"<html>Welcome</html>"
    content_type: str = "text/html"
    headers: dict = field(default_factory=dict)


def in_turn(*replies):
    """A script that gives these replies in order, and the last one from then on."""
    waiting = list(replies)
    return lambda body: waiting.pop(0) if len(waiting) > 1 else waiting[0]


def count_tokens(text):
    return math.ceil(len(text or "") / 4)


class ScriptedServer:
    """`kind` is openai, azure, vllm, llamacpp, ollama, lmstudio, or bare (nothing but /chat/completions).

    A script's str is one choice, whatever `n` asked for; a list is that many choices.
    `parameters` is the size that llama.cpp and Ollama report, and `thinks` what they say of thinking.
    `speeds` are the tokens a second at which they read raw prompts, in turn; they write ten times slower.
    """

    def __init__(
        self,
        kind="openai",
        model="scripted",
        context_tokens=32768,
        parameters=8_000_000_000,
        api_key=None,
        thinks=False,
        other_models=(),
        speeds=(2000,),
    ):
        self.kind = kind
        self.model = model
        self.context_tokens = context_tokens
        self.parameters = parameters
        self.api_key = api_key
        self.thinks = thinks
        self.other_models = other_models
        self.loaded = True  # Ollama tells the context length of loaded models only.
        self.requests = []
        self.raw_requests = []
        self.vector_of = None  # Set it to serve /embeddings. It may give a Status.
        self.embedded = []
        self._speeds = in_turn(*speeds)
        self.headers = []  # Of every request, probes included, with names in lower case.
        self.paths = []
        self.hanging = threading.Event()
        self.client_left = threading.Event()
        self._stopping = threading.Event()
        self._script = lambda body: Status(500, "the test set no script")
        self._script_errors = []

    def script(self, reply_to):
        self._script = reply_to

    def __enter__(self):
        self._http = _Listener(("127.0.0.1", 0), _Handler)
        self._http.scripted = self
        self.base_url = f"http://127.0.0.1:{self._http.server_port}/v1"
        threading.Thread(target=self._http.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *exception):
        self._stopping.set()
        self._http.shutdown()
        self._http.server_close()
        assert not self._script_errors, f"the script raised:\n{self._script_errors[0]}"

    def _description(self, path):
        names = [self.model, *self.other_models]
        if path.endswith("/v1/models") and self.kind != "bare":
            details = {
                "vllm": {"owned_by": "vllm", "max_model_len": self.context_tokens},
                "llamacpp": {"owned_by": "llamacpp", "meta": {"n_params": self.parameters}},
                "ollama": {"owned_by": "library"},
                "lmstudio": {"owned_by": "organization_owner"},
            }.get(self.kind, {"owned_by": "system"})
            return {"object": "list", "data": [{"id": name, "object": "model", **details} for name in names]}
        running = [{"name": self.model, "context_length": self.context_tokens}] if self.loaded else []
        return {
            ("llamacpp", "/props"): {
                "default_generation_settings": {"n_ctx": self.context_tokens},
                "chat_template": "{{ messages }}<think>" if self.thinks else "{{ messages }}",
            },
            ("lmstudio", "/api/v0/models"): {
                "data": [{"id": self.model, "loaded_context_length": self.context_tokens}]
            },
            ("ollama", "/api/version"): {"version": "0.33.0"},
            ("ollama", "/api/ps"): {"models": running},
            ("ollama", "/api/show"): {
                "model_info": {"general.parameter_count": self.parameters},
                "capabilities": ["completion", "thinking"] if self.thinks else ["completion"],
            },
        }.get((self.kind, path))

    def _timings(self, body):
        self.raw_requests.append(body)
        speed = self._speeds(body)
        if not isinstance(speed, int):
            return speed
        self.loaded = True
        read, written = len(body["prompt"].split()), body.get("options", {}).get("num_predict")
        written = written or body["n_predict"]
        reading, writing = 1e3 * read / speed, 1e4 * (written - 1) / speed
        timings = {"prompt_n": read, "prompt_ms": reading, "predicted_n": written, "predicted_ms": writing}
        durations = {"prompt_eval_duration": reading * 1e6, "eval_duration": writing * 1e6}
        if self.kind == "ollama":
            return Status(200, {"prompt_eval_count": read, "eval_count": written, **durations})
        return Status(200, {"timings": timings})

    def _embeddings(self, texts):
        self.embedded += texts
        vectors = [self.vector_of(text) for text in texts]
        data = [{"index": index, "embedding": vector} for index, vector in enumerate(vectors)]
        return next((v for v in vectors if isinstance(v, Status)), Status(200, {"data": data[::-1]}))

    def _reply_to(self, body):
        self.requests.append(body)
        self.loaded = True
        try:
            return self._script(body)
        except Exception:
            self._script_errors.append(traceback.format_exc())
            return Status(400, "the script raised")

    def _completion(self, body, replies):
        choices = [Choice(reply) if isinstance(reply, str) else reply for reply in replies]
        read = sum(count_tokens(message["content"]) for message in body["messages"])
        written = sum(count_tokens(c.text) + count_tokens(c.reasoning) + c.hidden_tokens for c in choices)
        return {
            "id": f"chatcmpl-{len(self.requests)}",
            "object": "chat.completion",
            "created": 0,
            "model": body["model"] if body["model"] in self.other_models else self.model,
            "choices": [self._choice(index, choice) for index, choice in enumerate(choices)],
            "usage": {"prompt_tokens": read, "completion_tokens": written, "total_tokens": read + written},
        }

    def _choice(self, index, choice):
        message = {"role": "assistant", "content": choice.text}
        if choice.reasoning:
            message["reasoning_content" if self.kind == "llamacpp" else "reasoning"] = choice.reasoning
        logprobs = None
        if choice.probabilities:
            top = [{"token": token, "logprob": math.log(p)} for token, p in choice.probabilities.items()]
            logprobs = {"content": [{**top[0], "top_logprobs": top}]}
        return {
            "index": index,
            "message": message,
            "finish_reason": choice.finish_reason,
            "logprobs": logprobs,
        }


class _Listener(ThreadingHTTPServer):
    request_queue_size = 128


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        scripted = self.server.scripted
        content = self.rfile.read(int(self.headers.get("content-length", 0)))
        path = urlsplit(self.path).path
        scripted.headers.append({name.lower(): value for name, value in self.headers.items()})
        scripted.paths.append(self.path)
        key = self.headers.get("api-key") or self.headers.get("authorization", "").removeprefix("Bearer ")
        with suppress(ConnectionError):
            if scripted.api_key and key != scripted.api_key:
                self._answer(None, Status(401, f"Incorrect API key provided: {key}"))
            elif path.endswith("/chat/completions"):
                body = json.loads(content)
                self._answer(body, scripted._reply_to(body))
            elif path.endswith("/embeddings") and scripted.vector_of:
                self._answer(None, scripted._embeddings(json.loads(content)["input"]))
            elif (scripted.kind, path) in (("llamacpp", "/completion"), ("ollama", "/api/generate")):
                self._answer(None, scripted._timings(json.loads(content)))
            elif description := scripted._description(path):
                self._send(200, json.dumps(description).encode())
            else:
                self._answer(None, Status(404, "no such route"))

    do_GET = do_POST

    def _answer(self, body, reply):
        match reply:
            case Status(code, error, headers):
                error = {"error": {"message": error}} if isinstance(error, str) else error
                self._send(code, json.dumps(error).encode(), headers)
            case Garbage(content, content_type, headers):
                self._send(200, content, {"content-type": content_type, **headers})
            case Cut():
                self._send(200, b'{"choices": [', {"content-length": "999"})
            case Hang(seconds, then):
                if self._outwait(seconds):
                    self._answer(body, then)
            case _:
                replies = reply if isinstance(reply, list) else [reply]
                self._send(200, json.dumps(self.server.scripted._completion(body, replies)).encode())

    def _outwait(self, seconds):
        scripted = self.server.scripted
        scripted.hanging.set()
        while seconds > 0:
            if scripted._stopping.is_set():
                return False
            if select.select([self.connection], [], [], 0.01)[0]:
                with suppress(ConnectionError):
                    if self.connection.recv(1, socket.MSG_PEEK):
                        return False
                scripted.client_left.set()
                return False
            seconds -= 0.01
        return True

    def _send(self, code, content, headers=None):
        self.send_response(code)
        defaults = {"content-type": "application/json", "content-length": str(len(content))}
        for name, value in (defaults | (headers or {})).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *arguments):
        pass
