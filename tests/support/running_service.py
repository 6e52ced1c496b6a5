"""The real service in a process of its own, as a user would start it."""

import os
import re
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import httpx2

COMMAND = str(Path(sys.executable).with_name("tablewright"))
GENERATORS = Path(sys.prefix) / "generators"


def environment(**settings):
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("TABLEWRIGHT_")}
    settings = {"embedding_model": "none", **settings}
    return inherited | {f"TABLEWRIGHT_{name.upper()}": str(value) for name, value in settings.items()}


def wait_for(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.05)
    return result


@contextmanager
def running_service(folder, **settings):
    """Gives an HTTP client, with the service's `process` and `log` as attributes."""
    log = folder / "service.log"
    with log.open("w") as output:
        process = subprocess.Popen(
            [COMMAND, "serve", "--port", "0"],
            env=environment(data_dir=folder / "data", **settings),
            cwd=folder,
            stdout=output,
            stderr=output,
        )
    try:
        wait_for(lambda: process.poll() is not None or "Tablewright is at" in log.read_text())
        address = re.search(r"is at (http://\S+)", log.read_text())
        assert address, log.read_text()
        with httpx2.Client(base_url=address[1], timeout=600, trust_env=False) as client:
            client.process, client.log = process, log
            yield client
    finally:
        process.terminate()
        process.wait(60)
