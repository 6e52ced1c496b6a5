"""A stand-in hub whose download of one model begins, and then waits to be let go."""

import threading
from contextlib import contextmanager

from tests.llms.stand_in_hub import StandInHub

MODEL = "maker/tiny"


@contextmanager
def held_download(files, monkeypatch, folder):
    """Gives the event that lets the weights through. Processes started meanwhile use this hub."""
    hub, release = StandInHub(), threading.Event()
    hub.repos[MODEL] = files

    class Holding(hub.RequestHandlerClass):
        def end_headers(self):
            super().end_headers()
            if self.command == "GET" and self.path.endswith((".gguf", ".safetensors")):
                release.wait()

    hub.RequestHandlerClass = Holding
    variables = {"HF_ENDPOINT": hub.url, "HF_HOME": folder / "hub-home", "HF_HUB_DOWNLOAD_TIMEOUT": 600}
    for name, value in {**variables, "NO_PROXY": "127.0.0.1", "HF_HUB_OFFLINE": 0}.items():
        monkeypatch.setenv(name, str(value))
    monkeypatch.delenv("HF_TOKEN", raising=False)
    try:
        yield release
    finally:
        release.set()
        hub.stop()
