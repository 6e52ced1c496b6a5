import asyncio
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest

from app.admission import Gate
from app.problems import ServiceError
from app.storage.allowances import RateLimit
from capacity.slots import current_tenant
from tests.support.jobs import ticket_question
from tests.support.running_service import running_service
from tests.support.scripted_server import Hang


def passes(limit, caller="a"):
    try:
        limit.spend(caller)
    except ServiceError:
        return False
    return True


def test_an_allowance_is_one_for_all_processes_comes_back_evenly_and_says_when(backend):
    now = 1000
    limits = [RateLimit(6, backend.database, lambda: now) for _ in range(4)]
    with ThreadPoolExecutor(8) as pool:
        assert sum(pool.map(passes, limits * 5)) == 6
    assert passes(limits[0], "b")
    now += 3
    with pytest.raises(ServiceError) as raised:
        limits[0].spend("a")
    assert (raised.value.code, raised.value.retry_seconds) == ("overloaded", 7)
    now += 7
    assert [passes(limit) for limit in limits] == [True, False, False, False]


def test_a_process_counts_alone_while_the_database_cannot_be_written():
    def writing(*lock, **how):
        raise ServiceError("storage_full", "The database's disk is full.")

    limit = RateLimit(2, SimpleNamespace(writing=writing), lambda: 1000)
    assert [passes(limit) for _ in range(3)] == [True, True, False]


@pytest.mark.anyio
async def test_each_tenant_has_a_queue_of_its_own_and_one_place_at_least():
    gate, released = Gate(1, 2, 60), asyncio.Event()

    async def call(tenant):
        current_tenant.set(tenant)
        async with gate.place():
            await released.wait()

    calls = [asyncio.create_task(call(tenant)) for tenant in "aaaabbb"]
    await asyncio.sleep(0)
    assert (gate.held_by, gate.waiting) == ({"a": 1, "b": 1}, 4)
    released.set()
    outcomes = await asyncio.gather(*calls, return_exceptions=True)
    assert [error and error.code for error in outcomes] == [None] * 3 + ["overloaded"] + [None] * 3
    assert (gate.active, gate.waiting) == (0, 0)


@pytest.mark.anyio
async def test_a_wait_has_an_end():
    gate = Gate(1, 1, 0.01)
    async with gate.place():
        with pytest.raises(ServiceError, match="stayed busy"):
            async with gate.place():
                pass
    assert (gate.active, gate.waiting) == (0, 0)


def test_a_full_queue_and_a_spent_key_are_overloaded_with_retry_after(tmp_path, model):
    model.script(lambda body: Hang())
    limits = {"max_active_requests": 1, "max_queued_requests": 0, "rate_limit_per_minute": 3}
    with (
        running_service(
            tmp_path, llm_base_url=model.base_url, api_keys="n:key-1,n:key-2", **limits
        ) as service,
        ThreadPoolExecutor() as pool,
    ):
        first, second = ({"authorization": f"Bearer key-{n}"} for n in (1, 2))
        pool.submit(service.post, "/v1/answers", json=ticket_question(1000, max_seconds=3), headers=first)
        assert model.hanging.wait(30)
        busy = service.post("/v1/answers", json=ticket_question(1001), headers=first)
        assert (busy.status_code, busy.json()["code"], busy.headers["retry-after"]) == (
            429,
            "overloaded",
            "5",
        )
        run = {"tables": [{"content": "a\n1\n"}], "code": "len(df)"}
        assert service.post("/v1/runs", json=run, headers=first).json()["value"] == 1
        spent = service.get("/v1/tables", headers=first)
        assert (spent.json()["code"], 1 <= int(spent.headers["retry-after"]) <= 20) == ("overloaded", True)
        assert service.get("/v1/tables", headers=second).status_code == 200
        assert service.get("/healthz").status_code == 200
    assert "key-1" not in service.log.read_text()
