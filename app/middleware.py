"""What every request passes through: a limit on its size, cancellation when its client leaves, and errors."""

import asyncio

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from app.observing import logs
from app.problems import ServiceError, problem_for

PROBLEM_TYPE = "application/problem+json"
RETRY_SECONDS = 5
STALLED_BODY_SECONDS = 60
# Room for the longest `q` and `metadata`, of which a character can take 12 bytes in a URL.
MAX_HEAD_BYTES = 2**18


def problem_response(error: BaseException) -> JSONResponse:
    problem = problem_for(error)
    logs.tag(code=problem.code)
    headers = {"WWW-Authenticate": "Bearer"} if problem.status == 401 else {}
    if problem.status in (429, 503):
        asked = error.retry_seconds if isinstance(error, ServiceError) else None
        headers["Retry-After"] = str(asked or RETRY_SECONDS)
    return JSONResponse(problem.model_dump(), problem.status, headers, PROBLEM_TYPE)


class HeadLimit:
    """The server counts only a head that it is still waiting for, so it misses one that arrives at once."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        lines = (len(name) + len(value) + len(": \r\n") for name, value in scope["headers"])
        if len(scope["raw_path"]) + len(scope["query_string"]) + sum(lines) > MAX_HEAD_BYTES:
            detail = f"The URL and the headers are over the limit of {MAX_HEAD_BYTES // 1024} KiB."
            raise ServiceError("too_large", detail, 431)
        await self._app(scope, receive, send)


class BodyLimit:
    """Files spool to disk and JSON is held in memory, so each has its own limit, which the error states.

    A body that stops arriving is given up, or its request would keep its place among the active for ever.
    """

    def __init__(self, app: ASGIApp, file_mib: int, json_mib: int) -> None:
        self._app, self._file_mib, self._json_mib = app, file_mib, json_mib

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        headers = Headers(scope=scope)
        takes_files = scope["path"].endswith(("/ask", "/tables")) and "multipart/" in headers.get(
            "content-type", ""
        )
        mib, setting = (self._file_mib, "FILE") if takes_files else (self._json_mib, "JSON")
        declared, received, is_whole = int(headers.get("content-length", 0)), 0, False

        def check(size: int) -> None:
            if size > mib * 2**20:
                raise HTTPException(
                    413, f"The request is over the limit of {mib} MiB (TABLEWRIGHT_MAX_{setting}_MIB)."
                )

        async def limited() -> Message:
            nonlocal received, is_whole
            check(declared)
            try:
                async with asyncio.timeout(None if is_whole else STALLED_BODY_SECONDS):
                    message = await receive()
            except TimeoutError:
                detail = f"No more of the body arrived for {STALLED_BODY_SECONDS} seconds."
                raise HTTPException(408, detail, {"Connection": "close"}) from None
            is_whole = not message.get("more_body")
            received += len(message.get("body", b""))
            check(received)
            return message

        return await self._app(scope, limited, send)


class Supervision:
    """Cancels a request's work when its client disconnects, and turns any failure into a problem document."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        body_read, started, finished = asyncio.Event(), False, False

        async def receiving() -> Message:
            if body_read.is_set():
                await asyncio.Future()  # From here on, only the watcher listens.
            message = await receive()
            if not message.get("more_body"):
                body_read.set()
            return message

        async def sending(message: Message) -> None:
            nonlocal started, finished
            started = True
            finished = message["type"] == "http.response.body" and not message.get("more_body")
            await send(message)

        async def watch() -> None:
            await body_read.wait()
            while (await receive())["type"] != "http.disconnect":
                pass
            if not finished:
                work.cancel()

        work = asyncio.ensure_future(self._app(scope, receiving, sending))
        watcher = asyncio.create_task(watch())
        try:
            await work
        except asyncio.CancelledError:
            # Either the client has left, or the service is stopping and has waited long enough.
            if not (watcher.done() or started):
                stopping = ServiceError("stopping", "The service is stopping. Send the request again.")
                await problem_response(stopping)(scope, receive, send)
        except Exception as error:
            if started:
                raise
            await problem_response(error)(scope, receive, send)
        finally:
            watcher.cancel()
        return None
