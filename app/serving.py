"""Runs the service: behind uvicorn, or as a worker for jobs alone."""

import asyncio
import os
import signal
import socket
import sys
from collections.abc import AsyncIterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager

import uvicorn

from app.access import check_binding
from app.api import create_app
from app.jobs.worker import Worker
from app.service import Service
from app.settings import Settings, StartError
from app.storage.backend import Backend

DRAIN_SECONDS = 30
# They mostly wait on the database, the disk or S3. Python's default, a few, would be filled by slow uploads.
THREADS = 96


@asynccontextmanager
async def running(settings: Settings) -> AsyncIterator[tuple[Service, Backend, Worker]]:
    asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(THREADS))
    async with (
        Service(settings).running() as service,
        Backend(settings, service.data).running() as backend,
        Worker(service, backend).running() as worker,
    ):
        yield service, backend, worker


async def work(settings: Settings) -> None:
    if not settings.job_slots:
        raise StartError("A worker with TABLEWRIGHT_JOB_CONCURRENCY=0 would do nothing.")
    async with running(settings) as (service, _, _):
        stopping = asyncio.Event()
        for stop in (signal.SIGINT, signal.SIGTERM):
            asyncio.get_running_loop().add_signal_handler(stop, stopping.set)
        print(f"Tablewright worker {service.data.process_id} is ready.", file=sys.stderr, flush=True)
        await stopping.wait()


async def serve(settings: Settings, host: str, port: int) -> None:
    check_binding(settings, host)
    with _listen(host, port) as listener:
        async with running(settings) as (service, backend, _):
            address = (f"[{host}]" if ":" in host else host) + f":{listener.getsockname()[1]}"
            isolation = " and ".join(service.sandbox.isolation) or "NO ISOLATION"
            print(
                f"Tablewright is at http://{address} (code runs under {isolation}).",
                file=sys.stderr,
                flush=True,
            )
            config = uvicorn.Config(
                create_app(service, backend), timeout_graceful_shutdown=DRAIN_SECONDS, lifespan="off"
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
