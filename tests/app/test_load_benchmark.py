"""The benchmark's own workings, on the service that the other tests have started. Nothing here is timed."""

import asyncio
import os
from functools import partial

import httpx2
import pytest

from evals import load, load_fairness, load_model
from evals.service_process import connect

pytestmark = pytest.mark.anyio


@pytest.fixture
def delayed(model):
    """The service's model passes each call on to the benchmark's."""
    with load_model.delayed_model(0.001) as server, httpx2.Client(trust_env=False) as http:

        def relay(body):
            reply = http.post(f"{server.url}/chat/completions", json=body).json()
            return reply["choices"][0]["message"]["content"]

        model.script(relay)
        yield server


@pytest.fixture
async def calls(shared):
    http = connect(str(shared.base_url), "key-1", trust_env=False)
    async with http, load.calls_on_a_table(http) as calls:
        yield calls


async def test_every_question_reaches_the_model_and_every_part_is_measured(calls, delayed, model, tmp_path):
    await calls.ask(0)
    assert "times a run" in load.describe_own_time(*await load.own_time(calls, delayed, rounds=1))
    assert len(model.requests) == 3
    sustained = await load.sustain(calls, clients=2, seconds=0.3)
    assert set(sustained.outcomes) == {"right"}
    assert "all right: met" in load.describe_load(sustained, 2)
    load.write_large_file(tmp_path / "large.csv", 1)
    assert "times idle" in load.describe_health(
        *await load.health_during_upload(calls.http, tmp_path / "large.csv"), 1
    )


async def test_a_key_is_answered_while_another_fills_the_sandbox(calls, delayed, shared):
    south = connect(str(shared.base_url), "key-2", trust_env=False)
    async with south, load.calls_on_a_table(south) as greedy:
        # With the crowd's runs ahead of it, the question would outlast the wait.
        crowd = [partial(greedy.run_slowly, 30)] * 2 * max(4, os.cpu_count())
        crowding = load_fairness.Crowding("Runs", crowd, partial(calls.ask, 0, inline=True))
        seconds = await asyncio.wait_for(load_fairness.alone_and_crowded(crowding, 1, 1, pause=0.1), 25)
    assert "times slower" in load_fairness.describe("Runs", *seconds)


async def test_a_wrong_value_and_a_missed_target_are_reported(calls, model):
    model.script(lambda body: "df['units'].sum()")
    sustained = await load.sustain(calls, clients=1, seconds=0.2)
    assert sustained.outcomes["a wrong value"]
    assert "all right: MISSED" in load.describe_load(sustained, 1)
    assert load.describe_own_time(run=0.01, question=0.031).endswith("MISSED")
