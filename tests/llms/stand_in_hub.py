"""A model hub on loopback, and a checkpoint of random weights that is tiny but real."""

import hashlib
import json
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit

import ml_dtypes
import numpy as np
from safetensors.numpy import save

WIDTH = 64
CONFIG = {
    "model_type": "llama",
    "hidden_size": WIDTH,
    "intermediate_size": WIDTH,
    "max_position_embeddings": 512,
    "num_attention_heads": 2,
    "num_hidden_layers": 1,
    "rms_norm_eps": 1e-5,
    "vocab_size": 259,
    "eos_token_id": 257,
}


def tiny_checkpoint(**config):
    # Byte-level tokenizers show the 68 unprintable bytes as the letters from U+0100 on.
    letters = [chr(code) for code in (*range(33, 127), *range(161, 173), *range(174, 324))]
    tokenizer = {
        "model": {"vocab": {text: index for index, text in enumerate([*letters, "ab"])}, "merges": ["a b"]},
        "added_tokens": [{"id": 257, "content": "<|endoftext|>", "special": True}],
        "pre_tokenizer": {"type": "ByteLevel"},
    }
    shapes = {"embed_tokens": (259, WIDTH), "norm": (WIDTH,)}
    shapes |= {f"layers.0.{name}_layernorm": (WIDTH,) for name in ("input", "post_attention")}
    shapes |= {f"layers.0.self_attn.{name}_proj": (WIDTH, WIDTH) for name in "qkvo"}
    shapes |= {f"layers.0.mlp.{name}_proj": (WIDTH, WIDTH) for name in ("gate", "up", "down")}
    random = np.random.default_rng(0)
    weights = {
        f"model.{name}.weight": random.normal(size=shape).astype(ml_dtypes.bfloat16)
        for name, shape in shapes.items()
    }
    template = "{% for message in messages %}{{ message['content'] }}\n{% endfor %}"
    return {
        "config.json": json.dumps(CONFIG | config).encode(),
        "tokenizer.json": json.dumps(tokenizer).encode(),
        "tokenizer_config.json": json.dumps({"chat_template": template}).encode(),
        "model.safetensors": save(weights),
    }


class StandInHub(ThreadingHTTPServer):
    """`repos` maps a name to its files. A request whose line holds `hang_on` gets no answer."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.repos = {}
        self.seen = []
        self.hang_on = None
        self.hanging = threading.Event()
        self.stopping = threading.Event()
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def stop(self):
        self.stopping.set()
        self.shutdown()
        self.server_close()

    def downloads(self):
        return [
            line.rpartition("/resolve/main/")[2]
            for line in self.seen
            if line.startswith("GET") and "/resolve/" in line
        ]


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        hub, path = self.server, unquote(urlsplit(self.path).path)
        hub.seen.append(f"{self.command} {path}")
        if hub.hang_on and hub.hang_on in f"{self.command} {path}":
            hub.hanging.set()
            hub.stopping.wait()
            return
        repo, _, file = path.removeprefix("/api/models").lstrip("/").partition("/resolve/main/")
        content = hub.repos.get(repo, {}).get(file)
        if repo in hub.repos and not file:
            content = json.dumps(
                {"id": repo, "siblings": [{"rfilename": n} for n in hub.repos[repo]]}
            ).encode()
        with suppress(ConnectionError):
            self.send_response(404 if content is None else 200)
            self.send_header("content-length", str(len(content or b"")))
            self.send_header("etag", f'"{hashlib.sha256(content or b"").hexdigest()}"')
            self.send_header("x-repo-commit", "0" * 40)
            self.end_headers()
            if self.command == "GET":
                self.wfile.write(content or b"")

    do_HEAD = do_GET

    def log_message(self, *arguments):
        pass
