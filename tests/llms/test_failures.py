import asyncio
import gzip
import traceback

import pytest

from llms.budget import Budget
from llms.completions import MAX_TEXT_CHARACTERS
from llms.errors import ContextOverflow, ModelUnavailable
from llms.http_client import MAX_REPLY_MIB
from llms.models import Endpoint, Models
from llms.records import Reply
from tests.llms.asking import ask, telling, texts
from tests.support.scripted_server import Cut, Garbage, Hang, ScriptedServer, Status

pytestmark = pytest.mark.anyio

JSON = "application/json"


@pytest.mark.parametrize(
    ("fault", "cause", "requests"),
    [
        (Status(500, "out of memory"), "HTTP 500: out of memory", 3),
        (Status(429, "slow down"), "HTTP 429", 3),
        (Status(400, "content filtered"), "content filtered", 1),
        (Status(404, "unknown"), "no model 'scripted'", 1),
        (Garbage(b" " * (MAX_REPLY_MIB * 2**20 + 1), JSON), "more than 8 MiB", 1),
        (Garbage(b"[" * 200_000, JSON), "not a chat completion", 1),
        (Cut(), "can't be reached", 3),
        (Garbage(), "not a chat completion", 1),
        (Garbage(b"{", JSON), "not a chat completion", 1),
        (Garbage(b"[1]", JSON), "not a chat completion", 1),
        (Garbage(b"null", JSON), "not a chat completion", 1),
        (Garbage(b'{"choices": []}', JSON), "not a chat completion", 1),
        (Garbage(b'{"choices": [{"message": 3}]}', JSON), "not a chat completion", 1),
    ],
)
async def test_a_fault_is_named_and_costs_nothing(serve, fault, cause, requests):
    server, models = serve(fault)
    budget = Budget(max_llm_calls=1)
    with pytest.raises(ModelUnavailable, check=telling(cause)):
        await ask(models, budget)
    assert len(server.requests) == requests
    server.script(lambda body: "ok")
    assert await texts(models, budget) == ["ok"]


async def test_a_passing_fault_is_retried(serve):
    _, models = serve(Status(503), "ok")
    assert await texts(models) == ["ok"]


async def test_a_silent_server_times_out(serve):
    server, models = serve(Hang(), endpoint={"timeout_seconds": 0.5})
    with pytest.raises(ModelUnavailable, match="timed out"):
        await ask(models)
    assert len(server.requests) == 1


async def test_cancelling_hangs_up(serve):
    server, models = serve(Hang())
    call = asyncio.create_task(ask(models))
    assert await asyncio.to_thread(server.hanging.wait, 10)
    call.cancel()
    assert await asyncio.to_thread(server.client_left.wait, 10)


@pytest.mark.parametrize(
    "fault",
    [
        Status(
            400, {"error": {"code": "context_length_exceeded", "message": "maximum context length is 2048"}}
        ),
        Status(400, {"object": "error", "message": "This model's maximum context length is 2048 tokens."}),
        Status(400, {"error": {"type": "exceed_context_size_error", "message": "too big", "n_ctx": 2048}}),
        Status(500, {"error": {"type": "exceed_context_size_error", "message": "too big", "n_ctx": 2048}}),
    ],
)
async def test_an_overflow_teaches_the_context_length(serve, fault):
    _, models = serve(fault)
    with pytest.raises(ContextOverflow):
        await ask(models)
    assert (await models.info("coder")).context_tokens == 2048


async def test_an_overflow_that_our_cap_caused_is_mended(serve):
    def reply(body):
        if body["max_tokens"] > 4090:
            return Status(
                400, f"maximum context length is 4096 tokens ({body['max_tokens']} in the completion)"
            )
        return "ok"

    _, models = serve(reply)
    assert await texts(models) == ["ok"]


@pytest.mark.parametrize("server_key", ["right", None])
async def test_no_error_holds_the_key(serve, server_key):
    key = "sk-very-secret"
    _, models = serve(Status(500, f"bad header Bearer {key}"), api_key=server_key, endpoint={"api_key": key})
    with pytest.raises(ModelUnavailable, check=telling("key")) as caught:
        await ask(models)
    assert key not in "".join(traceback.format_exception(caught.value)) + caught.value.whole + models.state
    assert key not in repr(Endpoint("http://127.0.0.1:1", api_key=key))


async def test_nothing_from_the_environment_is_sent(serve, monkeypatch):
    with ScriptedServer() as elsewhere:
        for name in ("OPENAI_API_KEY", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID", "LANGSMITH_API_KEY"):
            monkeypatch.setenv(name, "ambient")
        for name in ("OPENAI_BASE_URL", "OPENAI_PROXY", "HTTP_PROXY", "LANGSMITH_ENDPOINT"):
            monkeypatch.setenv(name, elsewhere.base_url)
        monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "x-team: ambient")
        monkeypatch.setenv("LANGSMITH_TRACING", "true")
        server, models = serve()
        assert await texts(models) == ["ok"]
    assert "ambient" not in str(server.headers)
    assert all("authorization" not in headers for headers in server.headers)
    assert not elsewhere.paths


@pytest.mark.parametrize(
    ("given", "path"),
    [
        ("", "/openai/v1/chat/completions"),
        (
            "/openai/deployments/d/chat/completions?api-version=1",
            "/openai/deployments/d/chat/completions?api-version=1",
        ),
    ],
)
async def test_azure_addresses_and_keys(given, path):
    with ScriptedServer("azure", api_key="k") as server:
        server.script(lambda body: "ok")
        models = Models({"coder": Endpoint(server.base_url.removesuffix("/v1") + given, "d", "k", "azure")})
        assert await texts(models) == ["ok"]
        await models.close()
    assert (server.paths[-1], server.headers[-1]["api-key"]) == (path, "k")
    assert "max_completion_tokens" in server.requests[0]


async def test_half_a_surrogate_pair_does_not_fail_the_call(serve):
    server, models = serve()
    await ask(models, prompt="a\ud83db")
    assert server.requests[0]["messages"][0]["content"] == "a?b"


async def test_junk_in_a_reply_is_made_harmless(serve):
    _, models = serve("a\ud83db", "x" * (MAX_TEXT_CHARACTERS + 1), model="m\ud83d", endpoint={"model": "m"})
    budget = Budget()
    assert (await texts(models, budget), budget.models) == (["a?b"], ["m?"])
    assert await ask(models) == [Reply("x" * MAX_TEXT_CHARACTERS, cut_off=True)]


async def test_a_packed_reply_is_measured_unpacked(serve):
    packed = gzip.compress(b" " * (MAX_REPLY_MIB * 2**20 + 1))
    _, models = serve(Garbage(packed, JSON, {"content-encoding": "gzip"}))
    with pytest.raises(ModelUnavailable, match="more than"):
        await ask(models)


@pytest.mark.parametrize("contacted", [False, True])
async def test_a_closed_client_is_an_unavailable_model(serve, monkeypatch, contacted):
    monkeypatch.setattr("llms.connection.RETRIES", 0)
    _, models = serve()
    if contacted:
        await models.info("coder")
    await models.close()
    with pytest.raises(ModelUnavailable):
        await ask(models)
