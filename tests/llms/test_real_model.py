import asyncio

import pytest

from llms.budget import Budget
from llms.embedded import EmbeddedModel
from llms.errors import BudgetSpent
from llms.records import Message, Request
from llms.tokens import estimate_prompt_tokens

pytestmark = [pytest.mark.anyio, pytest.mark.real_model]

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"


@pytest.fixture(scope="module")
async def model():
    # One thread: on a busy machine, two spend their time waiting for each other.
    embedded = EmbeddedModel(MODEL, threads=1)
    await embedded.wait_until_loaded()
    yield embedded
    await embedded.close()


def asking(question, **options):
    return Request([Message("user", question)], **options)


async def test_the_converted_model_makes_sense(model):
    budget = Budget()
    (reply,) = await model.complete("coder", asking("What is the capital of France?", max_tokens=12), budget)
    assert "Paris" in reply.text
    assert budget.models == [MODEL]


async def test_a_grammar_binds_and_probabilities_come_back(model):
    request = asking("Is Paris in France?", max_tokens=4, grammar='root ::= "Yes" | "No"', logprobs=True)
    (reply,) = await model.complete("validator", request, Budget())
    assert reply.text in ("Yes", "No")
    assert 0 < sum(reply.first_token_probabilities.values()) <= 1


async def test_a_call_that_is_cut_frees_the_only_slot(model):
    endless = asking("Count.", grammar='root ::= "1 " root')
    with pytest.raises(BudgetSpent):
        await model.complete("coder", endless, Budget(max_seconds=0.5))
    # Left running, the endless reply would hold the slot for minutes.
    assert await asyncio.wait_for(model.complete("coder", asking("Hi", max_tokens=1), Budget()), 60)


@pytest.mark.parametrize(
    "text",
    [
        "Which of the regions had the highest average revenue per customer last year?",
        "df.groupby('region')['unit_price'].agg(['mean', 'max']).sort_values('mean')",
        "2024-03-17 | 1,204,551.07 | -0.00391 | 88%\n" * 2,
        "哪个地区的销售额最高？売上はいくらですか 매출",
        "9f86d081-884c-7d65 qxzvkj XKQZPW aGVsbG8gd29ybGQ=",
        "Καλημέρα Привет مرحبا नमस्ते 🙂 Größe",
    ],
)
async def test_the_estimate_is_not_below_the_real_count(model, text):
    messages = [Message("system", "Be brief."), Message("user", text)]
    budget = Budget()
    await model.complete("coder", Request(messages, max_tokens=1), budget)
    assert budget.input_tokens <= estimate_prompt_tokens(messages) <= 2 * budget.input_tokens
