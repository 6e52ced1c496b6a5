import asyncio
import math
import threading
from types import SimpleNamespace

import pytest

from llms.budget import Budget
from llms.errors import BudgetSpent
from llms.records import Usage
from tests.llms.asking import ask, texts
from tests.support.scripted_server import Choice, Garbage, Hang

pytestmark = pytest.mark.anyio


async def test_usage_is_counted(serve):
    body = b"""{"model": "m-2026", "choices": [{"message": {"content": "ok"}}],
        "usage": {"prompt_tokens": 90, "completion_tokens": 3,
                  "prompt_tokens_details": {"cached_tokens": 64}}}"""
    _, models = serve(Garbage(body, "application/json"))
    budget = Budget()
    await ask(models, budget, n=2)
    assert (budget.llm_calls, budget.input_tokens, budget.cached_tokens, budget.output_tokens) == (
        2,
        180,
        128,
        6,
    )
    assert budget.models == ["m-2026"]
    assert budget.seconds_left == budget.calls_left == math.inf


async def test_a_server_that_counts_nothing_is_not_free(serve):
    _, models = serve(Garbage(b'{"choices": [{"message": {"content": "123"}}]}', "application/json"))
    budget = Budget()
    await ask(models, budget)
    assert budget.input_tokens > 0
    assert (budget.output_tokens, budget.models) == (3, ["scripted"])


@pytest.mark.parametrize("limits", [{"max_seconds": 0}, {"max_llm_calls": 0}, {"max_tokens": 5}])
async def test_nothing_is_sent_on_a_spent_budget(serve, limits):
    server, models = serve()
    with pytest.raises(BudgetSpent):
        await ask(models, Budget(**limits))
    assert not server.requests


async def test_parallel_calls_keep_to_the_call_limit(serve):
    server, models = serve(Hang(0.02, "ok"))
    budget = Budget(max_llm_calls=3)
    results = await asyncio.gather(*(ask(models, budget) for _ in range(8)), return_exceptions=True)
    assert sum(isinstance(result, BudgetSpent) for result in results) == 5
    assert len(server.requests) == budget.llm_calls == 3


async def test_parallel_calls_keep_to_the_token_limit(serve):
    _, models = serve(lambda body: Choice("1" * 4 * body["max_tokens"], "length"), kind="llamacpp")
    budget = Budget(max_tokens=200)
    await asyncio.gather(*(ask(models, budget) for _ in range(8)), return_exceptions=True)
    assert 150 < budget.input_tokens + budget.output_tokens <= 200


async def test_a_high_parallel_limit_is_reached(serve):
    everyone = threading.Barrier(110, timeout=30)
    _, models = serve(lambda body: str(everyone.wait() >= 0), endpoint={"max_parallel": 110})
    assert await asyncio.gather(*(texts(models, Budget()) for _ in range(110))) == [["True"]] * 110


async def test_room_held_for_thinking_does_not_fail_other_calls(serve):
    _, models = serve()
    budget = Budget(max_tokens=1000)
    assert await asyncio.gather(*(texts(models, budget) for _ in range(4))) == [["ok"]] * 4


async def test_the_deadline_cuts_a_call_in_flight(serve):
    server, models = serve(Hang())
    await models.info("coder")
    with pytest.raises(BudgetSpent, match="seconds"):
        await ask(models, Budget(max_seconds=0.7))
    assert await asyncio.to_thread(server.client_left.wait, 10)


@pytest.mark.parametrize("limits", [{"max_seconds": 0.7}, {"max_llm_calls": 1}])
async def test_replies_in_hand_outlive_the_budget(serve, limits):
    _, models = serve("ok", Hang())
    await models.info("coder")
    assert await texts(models, Budget(**limits), n=3) == ["ok"]


async def test_thinking_that_uses_up_the_tokens_is_a_spent_budget(serve):
    _, models = serve(Choice(None, "length", reasoning="Let me see"))
    with pytest.raises(BudgetSpent, match="thinking"):
        await ask(models, Budget(max_tokens=500))


async def test_no_more_calls_run_at_once_than_allowed(serve):
    server, models = serve(Hang(), endpoint={"max_parallel": 2})
    await models.info("coder")
    budget = Budget(max_seconds=0.7)
    await asyncio.gather(*(ask(models, budget) for _ in range(5)), return_exceptions=True)
    assert len(server.requests) == 2


async def test_the_calls_so_far_say_how_many_more_there_is_time_for(monkeypatch):
    clock = SimpleNamespace(now=0)
    monkeypatch.setattr("llms.budget.time", SimpleNamespace(monotonic=lambda: clock.now))
    budget = Budget(max_seconds=100)
    assert budget.has_time_for(50)
    async with budget.reserve(10, 10):
        clock.now = 30
        budget.count(Usage("model", 10, 10))
    assert (budget.has_time_for(2), budget.has_time_for(3)) == (True, False)
