"""The official client, against the running service and the command."""

import base64
import json
import socket
import threading
from contextlib import asynccontextmanager
from types import SimpleNamespace

import httpx2
import pytest
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client

from app.api import create_app
from app.jobs.worker import Worker
from app.mcp.over_stdio import serve
from app.service import Service
from app.settings import Settings, StartError
from app.storage.backend import Backend
from tests.app.test_answers import NORTH, QUESTION, SALES
from tests.support.pupils import by_stage
from tests.support.running_service import COMMAND, environment
from tests.support.scripted_server import Hang

pytestmark = pytest.mark.anyio
ACCEPT = {"accept": "application/json, text/event-stream"}
TOOLS = ["add_table", "search_tables", "describe_table", "ask", "run_code"]
TOOLS += ["list_evidence", "list_labels", "download_answer", "give_feedback"]
TOOLS += ["list_answers", "rerun_answer", "list_collections", "save_collection"]
LIST = {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}


@asynccontextmanager
async def over_http(service, key="key-1", mode="auto", transport=None):
    async with httpx2.AsyncClient(
        headers={"authorization": f"Bearer {key}"}, timeout=60, trust_env=False, transport=transport
    ) as http:
        streams = streamable_http_client(str(service.base_url.join("/mcp")), http_client=http)
        async with Client(streams, mode=mode) as client:
            yield client


@asynccontextmanager
async def api_in_this_process(settings):
    async with Service(settings).running() as service, Backend(settings, service.data).running() as backend:
        app = create_app(service, backend, Worker(service, backend))
        yield SimpleNamespace(app=app, base_url=httpx2.URL("http://localhost"))


def over_stdio(*arguments, **settings):
    return Client(
        StdioServerParameters(command=COMMAND, args=["mcp", *arguments], env=environment(**settings))
    )


async def final_reply(client, tool, arguments):
    while "still_working" in (reply := await client.call_tool(tool, arguments)).content[0].text:
        pass
    return reply


async def result(client, tool, **arguments):
    reply = await final_reply(client, tool, arguments)
    assert not reply.is_error, reply.content
    assert json.loads(reply.content[0].text) == reply.structured_content
    return reply.structured_content


async def failure(client, tool, **arguments):
    reply = await final_reply(client, tool, arguments)
    assert reply.is_error
    return reply.content[0].text


async def added(client, **arguments):
    (table,) = (await result(client, "add_table", **arguments))["tables"]
    return table["id"]


def held_answers(model):
    """The model answers only once the returned event is set."""
    released, script = threading.Event(), by_stage(**NORTH)
    model.script(lambda body: released.wait(60) and script(body))
    return released


@pytest.mark.parametrize("mode", ["auto", "legacy"])
async def test_add_find_describe_ask_and_run(shared, model, mode):
    model.script(by_stage(**NORTH))
    mine = {"suite": f"mcp-{mode}"}
    async with over_http(shared, mode=mode) as client:
        tools = (await client.list_tools()).tools
        assert [t.name for t in tools] == TOOLS
        id = await added(client, content=SALES, name="sales", metadata=mine)
        found = await result(client, "search_tables", query="kettle revenue", metadata=mine)
        assert [table["id"] for table in found["tables"]] == [id]
        details = await result(client, "describe_table", table_id=id, rows=1)
        assert details["first_rows"] == [[1001, "2025-01-06", "North", "Kettle", 12, 420]]

        for tables in ({"table_ids": [id]}, {"metadata": mine}):
            answer = await result(client, "ask", question=QUESTION, **tables)
            assert (answer["status"], answer["value"], answer["table_ids"]) == ("verified", 2183, [id])
            assert (answer["evidence"][0]["cells"], answer["evidence"][0]["metadata"]) == (
                {"F2": "$420.00"},
                mine,
            )
        assert (await result(client, "run_code", table_ids=[id], **answer["program"]))["value"] == 2183


async def test_an_answer_in_doubt_says_so_first(shared, model):
    model.script(by_stage(**NORTH))
    async with over_http(shared) as client:
        id = await added(client, content=SALES)
        answer = await result(client, "ask", question=QUESTION, table_ids=[id], effort="fast")
    assert list(answer)[:2] == ["status", "advice"]
    assert answer["status"] == "unverified" and "may be wrong" in answer["advice"] and answer["doubts"]


async def test_a_tenant_sees_only_its_own_tables(shared):
    async with over_http(shared) as north, over_http(shared, "key-2") as south:
        id = await added(north, content="harbour,dhows\nShela,3\n")
        assert "not_found" in await failure(south, "describe_table", table_id=id)
        assert "not_found" in await failure(south, "run_code", table_ids=[id], code="len(df)")
        assert (await result(south, "search_tables", query="dhows"))["tables"] == []
    assert shared.get(f"/v1/tables/{id}").status_code == 200


@pytest.mark.parametrize("path", ["/mcp", "/mcp/"])
def test_the_address_has_the_apis_guards_and_replies_in_json(shared, service, path):
    assert shared.post(path, json=LIST, headers=ACCEPT | {"authorization": "Bearer no"}).status_code == 401
    assert (
        service.post(path, json=LIST, headers=ACCEPT | {"origin": "https://site.example"}).status_code == 403
    )
    assert service.post(path, json=LIST | {"x": "x" * 2**20}, headers=ACCEPT).json()["code"] == "too_large"
    reply = shared.post(path, json=LIST, headers=ACCEPT | {"host": "tables.example"})
    assert (reply.headers["content-type"], len(reply.json()["result"]["tools"])) == (
        "application/json",
        len(TOOLS),
    )
    assert "mcp-session-id" not in reply.headers


async def test_faults_are_named_and_a_long_value_is_cut_openly(shared):
    async with over_http(shared) as client:
        id = await added(client, content_base64=base64.b64encode("año,té\n1,2\n".encode("utf-16")).decode())
        assert "code_failed" in await failure(client, "run_code", table_ids=[id], code="df['nothing']")
        assert "not table_id" in await failure(client, "ask", question=QUESTION, table_id=id)
        assert "exactly one" in await failure(client, "add_table")
        assert "can't be read" in await failure(client, "add_table", content_base64="?")
        assert "forbidden" in await failure(client, "add_table", path="examples/sales.csv")
        assert "pattern" in await failure(client, "describe_table", table_id="../jobs")
        run = await result(client, "run_code", table_ids=[id], code="list(range(df['té'][0] * 4000))")
    assert run["truncated"] and run["value"] == list(range(len(run["value"]))) and len(run["value"]) < 8000


def test_a_client_that_leaves_cancels_its_model_call(service, model):
    model.script(lambda body: Hang())
    id = service.post("/v1/tables", files={"file": ("s.csv", SALES)}).json()["tables"][0]["id"]
    call = {"name": "ask", "arguments": {"question": QUESTION, "table_ids": [id]}}
    body = json.dumps(LIST | {"method": "tools/call", "params": call})
    head = "POST /mcp HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\nAccept: */*"
    with socket.create_connection((service.base_url.host, service.base_url.port)) as connection:
        connection.sendall(f"{head}\r\nContent-Length: {len(body)}\r\n\r\n{body}".encode())
        assert model.hanging.wait(30)
    assert model.client_left.wait(30)
    assert '"stack"' not in service.log.read_text()


async def test_a_slow_call_goes_on_for_its_caller_and_takes_one_place_and_unit_of_the_rate(model, tmp_path):
    limits = {"max_active_requests": 1, "rate_limit_per_minute": 2, "mcp_wait_seconds": 0.1}
    settings = Settings(data_dir=tmp_path, llm_base_url=model.base_url, api_keys="a:key-1,b:key-2", **limits)
    released = held_answers(model)
    async with (
        api_in_this_process(settings) as api,
        over_http(api, transport=httpx2.ASGITransport(api.app)) as client,
        over_http(api, "key-2", transport=httpx2.ASGITransport(api.app)) as other,
    ):
        asked = {"question": QUESTION, "table_ids": [await added(client, content=SALES)], "effort": "fast"}
        for _ in range(3):
            assert "still_working" in (await client.call_tool("ask", asked)).content[0].text
        released.set()
        assert "not_found" in await failure(other, "ask", **asked)
        assert (await result(client, "ask", **asked))["value"] == 2183
        assert len(model.requests) == 1
        assert "Try again in" in await failure(client, "search_tables")


async def test_stdio_on_its_own_shares_the_store_and_its_tenants_and_outlasts_a_wait(shared, model):
    released = held_answers(model)
    settings = {
        "data_dir": shared.data,
        "llm_base_url": model.base_url,
        "api_keys": "north:key-1,south:key-2",
        "mcp_wait_seconds": 0.1,
    }
    async with over_stdio(**settings, api_key="key-2") as client:
        id = await added(client, content=SALES)
        asked = {"question": QUESTION, "table_ids": [id]}
        assert "still_working" in (await client.call_tool("ask", asked)).content[0].text
        released.set()
        assert (await result(client, "ask", **asked))["value"] == 2183
    assert shared.get(f"/v1/tables/{id}", **shared.south).status_code == 200
    assert shared.get(f"/v1/tables/{id}").status_code == 404


async def test_stdio_with_a_wrong_key_stops_and_says_why(shared):
    with pytest.raises(StartError, match="Set TABLEWRIGHT_API_KEY to a valid key"):
        await serve(Settings(), str(shared.base_url), "wrong", [])
