"""llama.cpp and Ollama themselves. The model is too small to be right, so only the exchange is checked."""

from contextlib import asynccontextmanager

import pytest

from app.doctor.trial_question import QUESTION, TABLE
from app.schemas.answers import QuestionFields
from app.schemas.tables import TableInput
from app.service import Service
from app.settings import Settings
from llms.budget import Budget
from llms.embedded.model import EmbeddedModel, default_models_dir
from llms.errors import ContextOverflow
from llms.models import Endpoint, Models
from tests.llms.asking import ask
from tests.support.model_servers import CONTEXT_TOKENS, llamacpp, ollama

pytestmark = [
    pytest.mark.anyio,
    pytest.mark.real_model,
    pytest.mark.parametrize("serving", [llamacpp, ollama]),
]

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
FRANCE = "What is the capital of France?"


@pytest.fixture(scope="module")
async def model_file():
    file = default_models_dir() / f"{MODEL.replace('/', '--')}.gguf"
    if not file.exists():
        embedded = EmbeddedModel(MODEL, threads=1)
        await embedded.wait_until_loaded()
        await embedded.close()
    return file


@asynccontextmanager
async def client_of(url, **endpoint):
    models = Models({"coder": Endpoint(url, **endpoint)})
    try:
        yield models
    finally:
        await models.close()


async def test_a_model_that_does_not_think_is_described_and_serves_a_question(serving, model_file, tmp_path):
    with serving(model_file, tmp_path, thinks=False) as url:
        async with client_of(url, small=False) as models:
            info = await models.info("coder")
            assert (info.context_tokens, round(info.parameters / 1e6)) == (CONTEXT_TOKENS, 135)
            assert info.speed.reading > 0 and info.speed.writing > 0
            [reply] = await ask(models, prompt=FRANCE, max_tokens=10, logprobs=True)
            assert "Paris" in reply.text and reply.first_token_probabilities
            with pytest.raises(ContextOverflow):
                await ask(models, prompt="1" * 2 * CONTEXT_TOKENS)

        async with Service(Settings(data_dir=tmp_path / "data", llm_base_url=url)).running() as service:
            fields = QuestionFields(question=QUESTION, strategy="agent", max_llm_calls=1, store=False)
            answer = await service.answer(None, fields, [TableInput(content=TABLE)])
    assert answer.usage.llm_calls == 1 and answer.usage.output_tokens > 0
    assert answer.usage.model.startswith("tiny")


async def test_a_model_that_never_ends_its_thoughts_is_switched_off(
    serving, model_file, tmp_path, monkeypatch
):
    monkeypatch.setattr("llms.served_model.THINKING_TOKENS", 1)
    monkeypatch.setattr("llms.served_model.LONG_THINKING_TOKENS", 2)
    with serving(model_file, tmp_path, thinks=True) as url:
        for thinking, calls in ((True, 3), (None, 1)):
            async with client_of(url, thinking=thinking) as models:
                budget = Budget()
                [reply] = await ask(models, budget, FRANCE, max_tokens=3)
            assert (bool(reply.text.strip()), budget.llm_calls) == (True, calls)
