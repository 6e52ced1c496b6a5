from contextlib import suppress

import pytest

from llms.budget import Budget
from llms.completions import split_thinking
from llms.errors import ModelUnavailable
from llms.records import Reply
from llms.served_model import DEFAULT_REPLY_TOKENS, LONG_THINKING_TOKENS, THINKING_TOKENS
from tests.llms.asking import ask, texts
from tests.support.scripted_server import Choice, Status

pytestmark = pytest.mark.anyio

STARVED = Choice(None, "length", reasoning="Let me see")
TEMPLATE_OFF = {"chat_template_kwargs": {"enable_thinking": False}}


@pytest.mark.parametrize(
    ("kind", "expected"),
    [
        ("openai", {"max_completion_tokens": 50, "reasoning_effort": "none"}),
        ("vllm", {"max_tokens": 50, "structured_outputs": {"grammar": "g"}, **TEMPLATE_OFF}),
        ("llamacpp", {"max_tokens": 50, "grammar": "g", **TEMPLATE_OFF}),
        ("ollama", {"max_tokens": 50, "reasoning_effort": "none"}),
    ],
)
async def test_each_kind_gets_its_own_wording(serve, kind, expected):
    server, models = serve(kind=kind, endpoint={"kind": kind, "thinking": False})
    await ask(models, grammar="g", stop=("\n",), seed=3)
    (body,) = server.requests
    del body["messages"]
    assert body == {
        "model": "scripted",
        "stream": False,
        "temperature": 0,
        "seed": 3,
        "stop": ["\n"],
        **expected,
    }


async def test_choices_come_in_one_call_where_they_can(serve):
    server, models = serve(["a", "b", "c", "surplus"])
    assert await texts(models, n=3) == ["a", "b", "c"]
    assert len(server.requests) == 1


@pytest.mark.parametrize("kind", ["openai", "ollama"])
async def test_missing_choices_are_made_up_with_other_seeds(serve, kind):
    _, models = serve(lambda body: str(body["seed"]), kind=kind)
    assert sorted(await texts(models, n=3, seed=5, temperature=0.7)) == ["5", "6", "7"]


async def test_probabilities_and_cut_offs_are_reported(serve):
    _, models = serve(Choice("Yes", "length", probabilities={"Yes": 0.75, "No": 0.25}))
    (reply,) = await ask(models, logprobs=True)
    assert reply.cut_off
    assert reply.first_token_probabilities == pytest.approx({"Yes": 0.75, "No": 0.25})


async def test_refused_parameters_are_dropped_and_remembered(serve):
    def reply(body):
        for name in ("stop", "n", "logprobs", "temperature", "seed", "reasoning_effort", "max_tokens"):
            if name in body:
                return Status(400, f"Unsupported parameter: '{name}' is not supported with this model.")
        return "one\ntwo"

    server, models = serve(reply, endpoint={"thinking": False})
    options = {"stop": ("\n",), "n": 2, "logprobs": True, "seed": 1}
    assert await texts(models, **options) == ["one", "one"]
    server.requests.clear()
    await ask(models, **options)
    assert [body["max_completion_tokens"] for body in server.requests] == [50, 50]


async def test_the_parameter_named_first_is_the_one_dropped(serve):
    server, models = serve(
        Status(400, "n must be 1 when temperature is 0"), "ok", endpoint={"thinking": False}
    )
    assert await texts(models, n=2) == ["ok", "ok"]
    assert "temperature" in server.requests[1]


async def test_a_cap_above_the_models_limit_is_lowered(serve):
    server, models = serve(
        Status(400, "max_tokens is too large: 8242. It supports at most 4096 tokens"), "ok"
    )
    assert await texts(models) == ["ok"]
    assert server.requests[-1]["max_tokens"] == 4096


async def test_thinking_gets_room_and_meets_no_stop_or_grammar(serve):
    server, models = serve("<think>a\nb</think>\n\ncode\nchatter", kind="llamacpp", thinks=True)
    assert await ask(models, stop=("\n",), grammar="g") == [Reply("code")]
    (body,) = server.requests
    assert body["max_tokens"] == 50 + THINKING_TOKENS
    assert not {"stop", "grammar"} & set(body)


async def test_a_model_seen_not_to_think_gets_grammars(serve):
    server, models = serve(kind="vllm")
    await ask(models, grammar="g")
    await ask(models, grammar="g")
    assert ["structured_outputs" in body for body in server.requests] == [False, True]


async def test_a_starved_model_gets_more_room_and_then_stops_thinking(serve):
    server, models = serve(STARVED, STARVED, "ok", kind="vllm", context_tokens=100_000)
    budget = Budget()
    assert await texts(models, budget) == ["ok"]
    assert [body["max_tokens"] - 50 for body in server.requests[:2]] == [
        THINKING_TOKENS,
        LONG_THINKING_TOKENS,
    ]
    assert server.requests[2].items() >= TEMPLATE_OFF.items()
    assert budget.llm_calls == 3


@pytest.mark.parametrize(
    "first", [STARVED, Choice("", reasoning="Hmm"), "<think>Hmm", Choice("df[", "length", hidden_tokens=48)]
)
async def test_a_model_that_thinks_although_told_not_to_is_fed(serve, first):
    server, models = serve(first, "ok", endpoint={"thinking": False})
    assert await texts(models, stop=("\n",)) == ["ok"]
    assert server.requests[1]["max_tokens"] > THINKING_TOKENS
    assert "stop" not in server.requests[1]


async def test_thinking_counts_even_where_the_server_knows_of_none(serve):
    server, models = serve(Choice("<think>Hmm", "length"), "ok", kind="ollama", thinks=False)
    assert await texts(models) == ["ok"]
    assert server.requests[1]["max_tokens"] > THINKING_TOKENS


async def test_endless_thinking_ends_as_a_reply_that_was_cut_off(serve):
    server, models = serve(STARVED)
    assert await ask(models) == [Reply("", cut_off=True)]
    assert len(server.requests) == 3


async def test_room_for_thinking_stays_inside_the_context(serve):
    server, models = serve(kind="vllm", context_tokens=2000)
    await ask(models)
    assert 1900 < server.requests[0]["max_tokens"] < 2000


@pytest.mark.parametrize(("thinking", "room"), [(False, 0), (True, THINKING_TOKENS)])
async def test_every_call_has_a_cap(serve, thinking, room):
    server, models = serve(endpoint={"thinking": thinking})
    await ask(models, max_tokens=None)
    assert server.requests[0]["max_tokens"] == DEFAULT_REPLY_TOKENS + room


async def test_a_model_that_thinks_gets_no_low_temperature(serve):
    server, models = serve(Choice("ok", reasoning="Hmm"), kind="vllm")
    for temperature in (0, 0, 0.5, 1):
        await ask(models, temperature=temperature)
    assert [body.get("temperature") for body in server.requests] == [None, None, None, 1]


async def test_thoughts_with_no_reply_are_tried_again_and_then_switched_off(serve):
    server, models = serve(Choice("", reasoning="Hmm"), Choice("", reasoning="Hmm"), "ok", kind="vllm")
    assert await texts(models, seed=1) == ["ok"]
    assert ["chat_template_kwargs" in body for body in server.requests] == [False, False, True]
    assert "seed" not in server.requests[1]


@pytest.mark.parametrize("reply", [Choice("", reasoning="Hmm"), "", Choice(None)])
async def test_an_empty_reply_never_passes_for_a_whole_one(serve, reply):
    _, models = serve(reply)
    assert await ask(models) == [Reply("", cut_off=True)]


@pytest.mark.parametrize(("hidden_tokens", "room"), [(0, 0), (300, THINKING_TOKENS)])
async def test_a_hosted_model_keeps_its_room_for_thinking_only_if_it_uses_it(serve, hidden_tokens, room):
    server, models = serve(Choice("ok", hidden_tokens=hidden_tokens), endpoint={"kind": "azure"})
    await ask(models)
    await ask(models)
    assert server.requests[1]["max_completion_tokens"] == 50 + room


async def test_what_a_refusal_taught_is_forgotten_in_time(serve, monkeypatch):
    monkeypatch.setattr("llms.dialect.MEMORY_SECONDS", 0)
    server, models = serve(Status(400, "seed is not supported"), "ok")
    await ask(models, seed=1)
    await ask(models, seed=1)
    assert ["seed" in body for body in server.requests] == [True, False, True]


@pytest.mark.parametrize(
    "replies",
    [
        [Status(400, "Something is amiss"), "ok"],
        [Status(400, "bad grammar"), "ok"],
        [Status(400, "This seed is no good"), Status(404), "ok"],
    ],
)
async def test_an_unclear_or_unconfirmed_refusal_changes_no_later_call(serve, replies):
    server, models = serve(*replies, kind="llamacpp")
    for _ in range(2):
        with suppress(ModelUnavailable):
            await ask(models, seed=1, grammar="g")
    assert server.requests[0] == server.requests[2] != server.requests[1]


@pytest.mark.parametrize(
    ("content", "visible"),
    [
        ("<think>\n\n</think>\n\nx", "x"),
        ("opened by the template\n</think>\n\nx", "x"),
        ("[THINK]a[/THINK]x", "x"),
        ("<think>never closed", ""),
        ("df[df.tag == '</think>']", "df[df.tag == '</think>']"),
        ("  indented", "  indented"),
    ],
)
def test_thinking_is_taken_out(content, visible):
    assert split_thinking(content)[1] == visible


@pytest.mark.parametrize("thinks", [False, True])
async def test_one_stray_think_tag_does_not_cost_a_model_its_grammars(serve, thinks):
    _, models = serve("<think>x</think>y", "ok", kind="llamacpp", thinks=thinks, endpoint={"thinking": False})
    await ask(models)
    await ask(models)
    assert (await models.info("coder")).supports_grammar
