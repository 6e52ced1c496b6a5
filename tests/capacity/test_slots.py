import asyncio
import random

import pytest

from capacity import slots as module
from capacity.slots import Slots, SlotsWithSpares, current_tenant

pytestmark = pytest.mark.anyio


@pytest.fixture(autouse=True)
def quick(monkeypatch):
    monkeypatch.setattr(module, "_LOOK_SECONDS", 0.001)


class Work:
    """Goes on until it is told to end."""

    def __init__(self, slots, tenant):
        self.tries, self.is_running, self.end = 0, False, asyncio.Event()
        self.task = asyncio.create_task(self._run(slots, tenant))

    async def _run(self, slots, tenant):
        current_tenant.set(tenant)
        return await slots.run(self._try)

    async def _try(self):
        self.tries, self.is_running = self.tries + 1, True
        try:
            return await self.end.wait()
        finally:
            self.is_running = False

    async def finish(self):
        self.end.set()
        assert await asyncio.wait_for(self.task, 5)


async def settle():
    for _ in range(20):
        await asyncio.sleep(0.001)


async def test_tenants_take_turns():
    slots, served = Slots(1), []

    async def call(tenant):
        current_tenant.set(tenant)
        async with slots.held():
            served.append(tenant)
            await asyncio.sleep(0)

    await asyncio.gather(*map(call, "aaaabbc"))
    assert "".join(served) == "abcabaa"


async def test_a_tenant_with_fewer_slots_takes_the_spare_at_once_and_keeps_it(monkeypatch):
    monkeypatch.setattr(module, "SHORT_SECONDS", 3600)
    slots = SlotsWithSpares(1)
    first, second, third = (Work(slots, "greedy") for _ in range(3))
    await settle()
    other = Work(slots, "other")
    await settle()
    monkeypatch.setattr(module, "SHORT_SECONDS", 0)
    await settle()
    assert [work.is_running for work in (first, second, third, other)] == [True, False, False, True]
    await first.finish()
    await settle()
    # It goes on in the regular slot, and the spare is free again.
    assert (other.tries, other.is_running, third.is_running) == (1, True, True)
    for work in (other, second, third):
        await work.finish()
    assert second.tries == 2


@pytest.mark.parametrize("tenants", ["aaaaa", "abcde"])
async def test_no_amount_of_long_work_fills_the_room_for_short(monkeypatch, tenants):
    monkeypatch.setattr(module, "SHORT_SECONDS", 0.002)
    slots = SlotsWithSpares(2)
    long = [Work(slots, tenant) for tenant in tenants]
    await settle()
    await Work(slots, tenants[-1]).finish()
    assert all(work.task.cancel() for work in long)
    await asyncio.wait([work.task for work in long])


@pytest.mark.parametrize("seed", range(5))
async def test_whatever_is_cancelled_the_limit_holds_and_every_slot_comes_back(monkeypatch, seed):
    monkeypatch.setattr(module, "SHORT_SECONDS", 0.002)
    dice, slots, works = random.Random(seed), SlotsWithSpares(2), []
    for _ in range(150):
        if dice.random() < 0.5 or not works:
            works.append(Work(slots, dice.choice("abc")))
        else:
            chosen = dice.choice(works[-8:])
            dice.choice([chosen.end.set, chosen.task.cancel])()
        await asyncio.sleep(dice.choice([0, 0, 0.001]))
        assert sum(work.is_running for work in works) <= 3
    for work in works:
        work.end.set()
    await asyncio.wait_for(asyncio.wait([work.task for work in works]), 5)
    assert all(work.task.cancelled() or work.task.result() for work in works)
    assert max(work.tries for work in works) == 2
    assert [(each.active, each.waiting) for each in (slots.regular, slots._spares)] == [(0, 0)] * 2
