"""What hangs must not hold on to a place or a thread."""

import asyncio
import threading

import pytest
from starlette.exceptions import HTTPException

from app import middleware, vitals

pytestmark = pytest.mark.anyio


@pytest.mark.parametrize(("more_body", "error"), [(True, HTTPException), (False, TimeoutError)])
async def test_a_body_that_stops_arriving_is_given_up_but_a_whole_one_is_not(monkeypatch, more_body, error):
    monkeypatch.setattr(middleware, "STALLED_BODY_SECONDS", 0.01)
    messages = asyncio.Queue()
    messages.put_nowait({"type": "http.request", "body": b"{", "more_body": more_body})

    async def app(scope, receive, send):
        await receive()
        await asyncio.wait_for(receive(), 0.2)

    with pytest.raises(error):
        await middleware.BodyLimit(app, 1, 1)(
            {"type": "http", "path": "/", "headers": []}, messages.get, None
        )


async def test_probes_of_a_store_that_hangs_share_one_thread(monkeypatch):
    monkeypatch.setattr(vitals, "PROBE_SECONDS", 0.01)
    mended, calls = threading.Event(), []
    probe = vitals.SharedProbe(lambda: calls.append(1) or mended.wait(10))
    assert [(await probe.result()).code for _ in range(3)] == ["storage_unavailable"] * 3
    monkeypatch.setattr(vitals, "PROBE_SECONDS", 10)
    mended.set()
    assert (await probe.result(), len(calls) <= 2) == (True, True)
