"""Runs the service: behind uvicorn, or as a worker for jobs alone."""

import asyncio
import gc
import os
import signal
import socket
from collections.abc import AsyncIterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager, nullcontext

import uvicorn
from fastapi import FastAPI

from app.access import check_binding
from app.api import create_app, create_worker_app
from app.jobs.worker import Worker
from app.middleware import MAX_HEAD_BYTES
from app.observing import logs, spans
from app.service import Service
from app.settings import Settings, StartError
from app.storage.backend import Backend

FAREWELL_SECONDS = 2
# They mostly wait on the database, the disk or S3. Python's default, a few, would be filled by slow uploads.
THREADS = 96
_STOPS = (signal.SIGINT, signal.SIGTERM)


@asynccontextmanager
async def running(settings: Settings) -> AsyncIterator[tuple[Service, Backend, Worker]]:
    asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(THREADS))
    async with (
        Service(settings).running() as service,
        spans.exporting(settings, service.data.process_id),
        Backend(settings, service.data).running() as backend,
        Worker(service, backend).running() as worker,
    ):
        # Each full collection would walk all the libraries' objects, and every request would wait for it.
        gc.freeze()
        yield service, backend, worker


async def work(settings: Settings, host: str, port: int | None) -> None:
    """With a `port`, it can be asked for its health and its metrics."""
    if not settings.job_slots:
        raise StartError("A worker with TABLEWRIGHT_JOB_CONCURRENCY=0 would do nothing.")
    with nullcontext() if port is None else _listen(host, port) as listener:
        async with running(settings) as (service, backend, worker):
            ready = f"Tablewright worker {service.data.process_id} is ready"
            if listener:
                server = _Server(create_worker_app(service, backend, worker), settings, worker)
                logs.notices.info("%s, with its metrics at %s (/metrics).", ready, _url(host, listener))
                await server.serve([listener])
                return
            stopping = asyncio.Event()
            for stop in _STOPS:
                asyncio.get_running_loop().add_signal_handler(stop, stopping.set)
            logs.notices.info("%s.", ready)
            await stopping.wait()
            _announce_stop(settings)


async def serve(settings: Settings, host: str, port: int) -> None:
    check_binding(settings, host)
    with _listen(host, port) as listener:
        async with running(settings) as (service, backend, worker):
            for store in await asyncio.to_thread(backend.stores_with_uploads):
                service.meanings.catch_up(store)
            server = _Server(create_app(service, backend, worker), settings, worker)
            isolation = " and ".join(service.sandbox.isolation) or "NO ISOLATION"
            logs.notices.info("Tablewright is at %s (code runs under %s).", _url(host, listener), isolation)
            await server.serve([listener])


class _Server(uvicorn.Server):
    """Drains requests and jobs at the same time."""

    def __init__(self, app: FastAPI, settings: Settings, worker: Worker) -> None:
        config = uvicorn.Config(
            app,
            timeout_graceful_shutdown=settings.drain_seconds,
            lifespan="off",
            ws="none",
            http="h11",  # httptools, if it happened to be installed, would take a head of any size.
            # Past this it answers 400 by itself. Up to here, HeadLimit says what is wrong.
            h11_max_incomplete_event_size=4 * MAX_HEAD_BYTES,
            log_config=None,
            access_log=False,  # It has each query, which may hold cells.
        )
        super().__init__(config)
        self._settings, self._worker = settings, worker
        # uvicorn raises its stopping signal again when it is done, which would cut the clean-up short.
        for stop in _STOPS:
            signal.signal(stop, self.handle_exit)

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        _announce_stop(self._settings)
        self._worker.drain()
        await super().shutdown(sockets)
        # uvicorn doesn't wait for the requests that it cancels, which have yet to tell their clients.
        if cancelled := self.server_state.tasks:
            await asyncio.wait(cancelled, timeout=FAREWELL_SECONDS)


def _announce_stop(settings: Settings) -> None:
    logs.notices.info("Stopping. Work in progress has %d seconds to finish.", settings.drain_seconds)


def _url(host: str, listener: socket.socket) -> str:
    return "http://" + (f"[{host}]" if ":" in host else host) + f":{listener.getsockname()[1]}"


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
