"""Hosted providers, played by the scripted server with the replies that they are reported to give."""

import pytest

from llms.budget import Budget
from llms.connection import Connection
from llms.errors import ContextOverflow, ModelUnavailable, OutOfCredit, Throttled
from llms.http_client import HttpClient
from llms.models import Endpoint
from llms.served_model import LONG_THINKING_TOKENS, THINKING_TOKENS
from tests.llms.asking import ask, telling, texts
from tests.support.scripted_server import Choice, Status

pytestmark = pytest.mark.anyio

UNFINISHED = Status(
    400,
    "Could not finish the message because max_tokens or model output limit was reached. "
    "Please try again with higher max_tokens.",
)
TOO_LARGE = Status(429, "Request too large for m on tokens per min (TPM): Limit 8000, Requested 8300.")


def gemini_error(code, message, *details):
    return Status(code, [{"error": {"code": code, "message": message, "details": details}}], {})


def gemini_quota(quota, limit=20):
    violations = {"violations": [{"quotaId": f"GenerateRequests{quota}PerProjectPerModel-FreeTier"}]}
    return gemini_error(429, f"Quota exceeded, limit: {limit}, model: m", violations, {"retryDelay": "41s"})


@pytest.mark.parametrize(
    ("host", "kind", "path"),
    [
        ("api.openai.com", "openai", "/v1"),
        ("mine.openai.azure.com", "azure", "/openai/v1"),
        ("generativelanguage.googleapis.com", "gemini", "/v1beta/openai"),
        ("api.anthropic.com", "anthropic", "/v1"),
        ("openrouter.ai", "openrouter", "/api/v1"),
        ("notopenrouter.ai", "auto", "/v1"),
    ],
)
async def test_a_provider_is_known_by_its_host(host, kind, path):
    connection = Connection(Endpoint(f"https://{host}"))  # It sends nothing until it is asked to.
    await connection.close()
    assert (connection.kind, connection.url) == (kind, f"https://{host}{path}")


@pytest.mark.parametrize(
    ("kind", "sent"),
    [
        ("gemini", {"reasoning_effort"}),
        ("anthropic", {"temperature"}),
        ("openrouter", {"temperature", "n", "seed", "logprobs", "top_logprobs", "reasoning"}),
    ],
)
async def test_a_provider_is_sent_only_what_it_takes(serve, kind, sent):
    server, models = serve(endpoint={"kind": kind, "thinking": False})
    assert await texts(models, n=2, seed=1, logprobs=True) == ["ok", "ok"]
    assert set(server.requests[0]) == {"model", "messages", "stream", "max_tokens", *sent}


async def test_an_unfinished_message_gets_a_higher_cap_and_changes_no_later_one(serve):
    server, models = serve(UNFINISHED, "ok", endpoint={"kind": "openai"})
    assert await texts(models) + await texts(models) == ["ok", "ok"]
    rooms = [body["max_completion_tokens"] - 50 for body in server.requests]
    assert rooms == [THINKING_TOKENS, LONG_THINKING_TOKENS, THINKING_TOKENS]


async def test_an_unfinished_message_shows_that_the_model_is_there(serve):
    _, models = serve(UNFINISHED, endpoint={"kind": "azure"})
    assert await models.ready()


@pytest.mark.parametrize("endpoint", [{"model": "typo"}, {"kind": "azure"}, {"kind": "openrouter"}])
async def test_a_list_of_models_that_proves_nothing_makes_nothing_ready(serve, caplog, endpoint):
    server, models = serve(Status(404, "no such deployment"), "OK", endpoint=endpoint)
    assert not await models.ready()
    assert "no such deployment" in caplog.text
    assert await models.ready() and await models.ready()
    assert len(server.requests) == 2


async def test_a_delay_in_the_body_reaches_the_retries(serve):
    server, _ = serve(gemini_quota("PerMinute"))
    async with HttpClient({}, use_proxies=False) as client:
        reply = await client.post(f"{server.base_url}/chat/completions", json={})
    assert float(reply.headers["retry-after"]) == 41
    assert "x-should-retry" not in reply.headers


@pytest.mark.parametrize(
    ("fault", "error", "words"),
    [
        (gemini_quota("PerDay"), Throttled, "Quota exceeded"),
        (gemini_quota("PerMinute", limit=0), OutOfCredit, "no credit"),
        (Status(429, {"error": {"code": "insufficient_quota", "message": "Pay"}}), OutOfCredit, "Pay"),
        (Status(402, "Add credits"), OutOfCredit, "Add credits"),
        (Status(403, "Project p has no access to it"), ModelUnavailable, "denies.*no access"),
        (Status(200, {"error": {"code": 403, "message": "Flagged"}}), ModelUnavailable, r"403\): Flagged"),
        (
            Status(400, {"error": {"message": "Provider returned error", "metadata": {"raw": "No vision"}}}),
            ModelUnavailable,
            "No vision",
        ),
        (Choice("df.su", "content_filter"), ModelUnavailable, "content filter"),
        (Status(200, {"choices": [{"finish_reason": "content_filter: OTHER"}]}), ModelUnavailable, "filter"),
    ],
)
async def test_a_fault_that_will_not_pass_is_named_at_once(serve, fault, error, words):
    server, models = serve(fault)
    with pytest.raises(error, check=telling(words)):
        await ask(models)
    assert len(server.requests) == 1


@pytest.mark.parametrize(
    "body",
    [
        {"error": {"code": 429, "message": "Busy upstream"}},
        {"choices": [{"message": {"content": "df.su"}, "error": {"code": 502, "message": "Busy upstream"}}]},
    ],
)
async def test_an_error_under_status_200_is_retried_and_named(serve, body):
    server, models = serve(Status(200, body))
    with pytest.raises(ModelUnavailable, check=telling("Busy upstream")):
        await ask(models, Budget(max_llm_calls=1))
    assert len(server.requests) == 3


async def test_a_denial_shows_no_part_of_the_key(serve):
    key = "sk-proj-0123456789abcdefWXYZ"
    _, models = serve(Status(403, "Key sk-proj-****WXYZ (...WXYZ) is suspended"), endpoint={"api_key": key})
    with pytest.raises(ModelUnavailable, check=telling(r"Key \[key] \[key] is suspended")):
        await ask(models)


async def test_a_request_beyond_the_minutes_quota_is_made_smaller(serve):
    server, models = serve(TOO_LARGE, "ok", TOO_LARGE)
    assert await texts(models) == ["ok"]
    assert server.requests[1]["max_tokens"] < server.requests[0]["max_tokens"] / 2
    with pytest.raises(ContextOverflow):
        await ask(models)
    assert len(server.requests) == 3


@pytest.mark.parametrize(
    "fault",
    [
        gemini_error(
            400, "The input token count (9000) exceeds the maximum number of tokens allowed (2048)."
        ),
        Status(400, {"error": "However, the model is loaded with context length of only 2048 tokens."}),
        Status(400, "prompt is too long: 9000 tokens > 2048 maximum"),
    ],
)
async def test_each_providers_overflow_is_recognised(serve, fault):
    _, models = serve(fault)
    with pytest.raises(ContextOverflow):
        await ask(models)
    assert (await models.info("coder")).context_tokens == 2048
