import asyncio
from types import SimpleNamespace

import pytest

from app.jobs import model_probe, turns, worker
from app.jobs.model_probe import ModelProbe

pytestmark = pytest.mark.anyio


def probe_of(complete):
    settings = SimpleNamespace(endpoint=lambda role: "one server")
    return ModelProbe(SimpleNamespace(settings=settings, models=SimpleNamespace(complete=complete)))


async def test_a_swallowed_call_holds_no_question_up_and_a_slow_model_earns_patience(monkeypatch):
    monkeypatch.setattr(model_probe, "LEAST_WAIT_SECONDS", 0.01)
    calls, released = [], asyncio.Event()

    async def complete(*call):
        calls.append(call)
        await released.wait()
        await asyncio.sleep(0.03)

    probe = probe_of(complete)
    assert await asyncio.gather(probe.answers(), probe.answers()) == [False, False]
    assert len(calls) == 1
    await asyncio.sleep(0.2)
    released.set()
    await probe._call.result()
    assert await probe.answers()
    assert len(calls) == 2


def test_the_waits_between_two_tries_add_up_to_what_the_docs_promise():
    assert model_probe.LEAST_WAIT_SECONDS + turns.MAX_DELAY_SECONDS + 2 * worker.IDLE_SECONDS <= 30
