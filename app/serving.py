"""Runs the service behind uvicorn."""

import os
import signal
import socket
import sys

import uvicorn

from app.access import check_binding
from app.api import create_app
from app.service import Service
from app.settings import Settings, StartError

DRAIN_SECONDS = 30


async def serve(settings: Settings, host: str, port: int) -> None:
    check_binding(settings, host)
    with _listen(host, port) as listener:
        async with Service(settings).running() as service:
            address = (f"[{host}]" if ":" in host else host) + f":{listener.getsockname()[1]}"
            isolation = " and ".join(service.sandbox.isolation) or "NO ISOLATION"
            print(
                f"Tablewright is at http://{address} (code runs under {isolation}).",
                file=sys.stderr,
                flush=True,
            )
            config = uvicorn.Config(
                create_app(service), timeout_graceful_shutdown=DRAIN_SECONDS, lifespan="off"
            )
            # uvicorn raises its stopping signal again when it is done, which would cut the clean-up short.
            for stop in (signal.SIGINT, signal.SIGTERM):
                signal.signal(stop, lambda *_: None)
            await uvicorn.Server(config).serve([listener])


def _listen(host: str, port: int) -> socket.socket:
    """Before anything slow starts, so that a port in use is reported at once."""
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
        )
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else str(error)
        raise StartError(
            f"Can't listen on {host}:{port}: {cause}. Choose another with --host or --port."
        ) from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
