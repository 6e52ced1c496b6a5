"""A slow model reads the start of its prompts while it is idle."""

import asyncio
import io
from contextlib import asynccontextmanager

import pytest

from app.intake import Upload
from app.schemas.answers import QuestionFields
from app.schemas.tables import TableFields, TableInput
from app.service import Service
from app.settings import Settings
from app.storage.backend import Backend
from tests.support.graph_runs import prompt_of
from tests.support.scripted_server import Hang, ScriptedServer

pytestmark = pytest.mark.anyio

SHOPS = b"shop,revenue\nAcorn,1200\nBirch,3100\n"


async def until(condition):
    async with asyncio.timeout(20):
        while not condition():  # noqa: ASYNC110  (the server is a thread)
            await asyncio.sleep(0.01)


async def upload(service, store):
    added = await service.upload(store, Upload(io.BytesIO(SHOPS), "shops.csv", TableFields()), None)
    return added.tables[0].id


@asynccontextmanager
async def running(tmp_path, script, reading):
    with ScriptedServer("llamacpp", parameters=4_000_000_000, speeds=(reading,)) as server:
        server.script(script)
        settings = Settings(data_dir=tmp_path, llm_base_url=server.base_url)
        async with (
            Service(settings).running() as service,
            Backend(settings, service.data).running() as backend,
        ):
            yield server, service, backend.store("")


async def test_the_fixed_part_is_read_at_the_start_and_a_table_when_it_comes(tmp_path):
    hangs = False
    script = lambda body: Hang() if hangs and body["max_tokens"] == 1 else "df['revenue'].sum()"  # noqa: E731
    async with running(tmp_path, script, 30) as (server, service, store):
        await until(lambda: server.requests)
        assert server.requests[0]["max_tokens"] == 1
        assert "Acorn" not in prompt_of(server.requests[0])

        hangs = True
        table_id = await upload(service, store)
        await until(lambda: "Acorn" in prompt_of(server.requests[-1]))
        ahead = server.requests[-1]["messages"]

        fields = QuestionFields(question="What is the total revenue?")
        answer = await service.answer(store, fields, [TableInput(id=table_id)])
        await until(server.client_left.is_set)
        assert (answer.value, answer.usage.llm_calls) == (4300, 1)
        assert server.requests[-1]["messages"][:-1] == ahead[:-1]


async def test_a_quick_model_is_sent_nothing_before_a_question(tmp_path):
    async with running(tmp_path, lambda body: "df['revenue'].sum()", 3000) as (server, service, store):
        table_id = await upload(service, store)
        fields = QuestionFields(question="What is the total revenue?", effort="fast")
        await service.answer(store, fields, [TableInput(id=table_id)])
    assert len(server.requests) == 1
