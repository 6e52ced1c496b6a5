"""The web page and its files."""

import asyncio
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

from fastapi import APIRouter, Request, Response
from fastapi.staticfiles import StaticFiles

from app.routes import page_calls

_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"
)
# With no-cache a browser asks whether its copy still holds, so an upgrade never mixes old and new modules.
_HEADERS = {
    "Content-Security-Policy": _POLICY,
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-cache",
}
_BUNDLING = "import sys, vl_convert; sys.stdout.buffer.write(vl_convert.javascript_bundle().encode())"
_BUNDLING_SECONDS = 120

router = APIRouter(include_in_schema=False)
router.include_router(page_calls.router)
_files = StaticFiles(directory=Path(__file__).parents[1] / "web")


class _Vega:
    """Vega, Vega-Lite and Vega-Embed as one script, which is made when the first chart needs it."""

    def __init__(self) -> None:
        self._making: asyncio.Future[bytes] | None = None

    async def script(self) -> bytes:
        if self._making is None or (self._making.done() and self._making.exception()):
            self._making = asyncio.ensure_future(asyncio.to_thread(self._bundle))
        return await asyncio.shield(self._making)

    @staticmethod
    def _bundle() -> bytes:
        """In a child, which takes the bundler's memory with it when it ends."""
        command = [sys.executable, "-P", "-c", _BUNDLING]
        return subprocess.run(command, stdout=subprocess.PIPE, check=True, timeout=_BUNDLING_SECONDS).stdout


_vega = _Vega()


@router.get("/")
async def get_page(request: Request) -> Response:
    return await get_page_file("index.html", request)


@router.get("/static/vega.js")
async def get_chart_library(request: Request) -> Response:
    headers = _HEADERS | {"ETag": f'"{await asyncio.to_thread(version, "vl-convert-python")}"'}
    if request.headers.get("if-none-match", "").removeprefix("W/") == headers["ETag"]:
        return Response(status_code=304, headers=headers)
    return Response(await _vega.script(), media_type="text/javascript", headers=headers)


@router.get("/static/{name}")
async def get_page_file(name: str, request: Request) -> Response:
    response = await _files.get_response(name, request.scope)
    response.headers.update(_HEADERS)
    return response
