import asyncio

import pytest

from tests.llms.asking import ask, texts
from tests.support.scripted_server import Garbage, Hang, Status

pytestmark = pytest.mark.anyio


@pytest.mark.parametrize("kind", ["llamacpp", "ollama"])
@pytest.mark.parametrize(
    ("speeds", "reading", "slow"),
    [([15], 15, True), ([2000], 2000, False), ([1, 2000], 2000, False), ([1, 100, 2000], 2000, False)],
)
async def test_the_servers_clock_says_whether_a_warm_model_is_slow(serve, kind, speeds, reading, slow):
    server, models = serve(kind=kind, speeds=speeds, thinks=True)
    info = await models.info("coder")
    assert (info.speed.reading, info.speed.writing) == pytest.approx((reading, reading / 10))
    assert (info.slow, info.parameters) == (slow, 8e9)
    await ask(models)
    assert bool({"chat_template_kwargs", "reasoning_effort"} & set(server.requests[0])) == slow


async def test_callers_share_one_timing(serve):
    server, models = serve(kind="llamacpp", speeds=[15])
    await asyncio.gather(models.ready(), ask(models), *(models.info("coder") for _ in range(5)))
    assert [len(body["prompt"].split()) for body in server.raw_requests] == [9, 32]


async def test_a_model_is_ready_and_has_a_name_while_it_is_being_timed(serve):
    _, models = serve(kind="llamacpp", speeds=[Hang()])
    assert await models.ready()
    assert await models.name("coder") == "scripted"


@pytest.mark.parametrize("fault", [Status(500), Garbage(), Status(200, {"timings": {"prompt_ms": 0}})])
async def test_a_failed_timing_leaves_the_speed_unknown(serve, fault):
    _, models = serve(kind="llamacpp", speeds=[fault])
    info = await models.info("coder")
    assert (info.speed, info.slow) == (None, False)
    assert await texts(models) == ["ok"]


@pytest.mark.parametrize(
    ("kind", "endpoint"),
    [
        ("llamacpp", {"slow": True}),
        ("llamacpp", {"slow": False}),
        ("llamacpp", {"small": True}),
        ("vllm", {}),
    ],
)
async def test_nothing_is_timed_without_need(serve, kind, endpoint):
    server, models = serve(kind=kind, speeds=[15], endpoint=endpoint)
    assert (await models.info("coder")).slow == endpoint.get("slow", False)
    assert "/completion" not in server.paths
