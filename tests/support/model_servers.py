"""Real llama.cpp and Ollama servers on loopback. Each gives a base URL that serves the model as `tiny`."""

import os
import socket
import subprocess
from contextlib import contextmanager, suppress

import httpx2
import pytest

from tests.support.running_service import wait_for

CONTEXT_TOKENS = 2048
# Any model thinks once its template opens the block. Each server looks for the tags around earlier thoughts.
JINJA_THINKING = """\
{% for message in messages %}<|im_start|>{{ message.role }}
{% if message.reasoning_content %}<think>{{ message.reasoning_content }}</think>{% endif %}\
{{ message.content }}<|im_end|>
{% endfor %}{% if add_generation_prompt %}<|im_start|>assistant
<think>{% if not enable_thinking %}</think>{% endif %}{% endif %}"""
GO_THINKING = """\
{{ range .Messages }}<|im_start|>{{ .Role }}
{{ if .Thinking }}<think>{{ .Thinking }}</think>{{ end }}{{ .Content }}<|im_end|>
{{ end }}<|im_start|>assistant
<think>{{ if not .Think }}</think>{{ end }}"""


@contextmanager
def llamacpp(model_file, folder, thinks):
    port = _free_port()
    options = {"model": model_file, "alias": "tiny", "host": "127.0.0.1", "port": port}
    options |= {"threads": 1, "ctx-size": CONTEXT_TOKENS, "top-k": 1}
    if thinks:
        (folder / "template").write_text(JINJA_THINKING)
        options["chat-template-file"] = folder / "template"
    flags = [word for name, value in options.items() for word in (f"--{name}", str(value))]
    with _running([_program("TEST_LLAMA_SERVER"), *flags], folder, {}, f"http://127.0.0.1:{port}/health"):
        yield f"http://127.0.0.1:{port}/v1"


@contextmanager
def ollama(model_file, folder, thinks):
    program, host = _program("TEST_OLLAMA"), f"127.0.0.1:{_free_port()}"
    variables = {"HOME": str(folder), "OLLAMA_HOST": host, "OLLAMA_NO_CLOUD": "1"}
    variables["OLLAMA_CONTEXT_LENGTH"] = str(CONTEXT_TOKENS)
    lines = [f"FROM {model_file}", "PARAMETER num_thread 1", "PARAMETER top_k 1"]
    (folder / "Modelfile").write_text("\n".join(lines + [f'TEMPLATE """{GO_THINKING}"""'] * thinks))
    with _running([program, "serve"], folder, variables, f"http://{host}/api/version"):
        subprocess.run(
            [program, "create", "tiny"], cwd=folder, env=variables, check=True, capture_output=True
        )
        yield f"http://{host}/v1"


def _program(variable):
    return os.environ.get(variable) or pytest.skip(f"{variable} is not set; .ci/with-servers sets it")


def _free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@contextmanager
def _running(command, folder, variables, health_url):
    def is_up():
        assert process.poll() is None, (folder / "log").read_text()
        with suppress(httpx2.TransportError):
            return client.get(health_url).is_success

    with (folder / "log").open("w") as log, httpx2.Client(trust_env=False) as client:
        process = subprocess.Popen(command, env={"OMP_NUM_THREADS": "1", **variables}, stdout=log, stderr=log)
        try:
            wait_for(is_up)
            yield
        finally:
            process.terminate()
            process.wait(30)
