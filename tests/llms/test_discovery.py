import pytest

from llms.discovery import parameters_in_name
from llms.errors import ContextOverflow, ModelUnavailable
from llms.models import Endpoint, Models
from llms.records import ModelInfo
from tests.llms.asking import ask, telling, texts
from tests.support.scripted_server import Hang, ScriptedServer, Status

pytestmark = pytest.mark.anyio


@pytest.mark.parametrize(
    ("kind", "context", "grammar", "small"),
    [
        ("llamacpp", 6000, True, True),
        ("ollama", 6000, False, True),
        ("vllm", 6000, False, False),
        ("lmstudio", 6000, False, False),
        ("openai", 32768, False, False),
    ],
)
async def test_a_server_tells_what_it_serves_once(serve, kind, context, grammar, small):
    server, models = serve(kind=kind, context_tokens=6000, parameters=1_700_000_000, endpoint={"model": None})
    info = ModelInfo("scripted", context, grammar, small, parameters=1.7e9 if small else None)
    assert await models.info("coder") == info
    probes = len(server.paths)
    await models.info("validator")
    assert len(server.paths) == probes


async def test_a_server_with_nothing_but_chat_works(serve):
    _, models = serve(kind="bare", endpoint={"context_tokens": 200_000, "small": True})
    assert await models.info("coder") == ModelInfo("scripted", 200_000, False, True)
    assert await models.ready()
    assert await texts(models) == ["ok"]


async def test_one_of_several_models_is_never_picked_for_the_user(serve):
    _, models = serve(other_models=["second"], endpoint={"model": None})
    with pytest.raises(ModelUnavailable, check=telling("scripted, second")):
        await models.info("coder")


@pytest.mark.parametrize("kind", ["vllm", "ollama"])
async def test_an_unknown_model_is_named_with_those_on_offer(serve, caplog, kind):
    _, models = serve(kind=kind, endpoint={"model": "typo"})
    assert not await models.ready()
    assert "no model 'typo': it has scripted" in caplog.text


@pytest.mark.parametrize("slow", [None, False])
async def test_ollama_loads_its_model_to_tell_its_context(serve, slow):
    server, models = serve(kind="ollama", context_tokens=65536, endpoint={"slow": slow})
    server.loaded = False
    assert (await models.info("coder")).context_tokens == 65536


async def test_ollama_is_asked_again_if_its_model_loads_late(serve):
    server, models = serve(kind="ollama", context_tokens=65536, speeds=[Status(500)])
    server.loaded = False
    assert (await models.info("coder")).context_tokens == 4096
    await ask(models)
    assert (await models.info("coder")).context_tokens == 65536


async def test_ollama_is_asked_for_the_context_that_our_calls_get(serve):
    server, models = serve(kind="ollama", context_tokens=65536, endpoint={"slow": False})
    await models.name("coder")
    server.context_tokens = 2048  # Another client had loaded it with more.
    assert (await models.info("coder")).context_tokens == 2048


async def test_ollama_never_gets_a_prompt_that_it_would_cut(serve):
    server, models = serve(kind="ollama", context_tokens=1000)
    with pytest.raises(ContextOverflow):
        await ask(models, prompt="1 " * 600)
    assert not server.requests


async def test_readiness_follows_the_server():
    with ScriptedServer() as server:
        models = Models({"coder": Endpoint(server.base_url)})
        await models.start()
        assert await models.ready()
        assert not server.requests
    assert not await models.ready()
    assert "can't be reached" in models.state
    await models.close()


@pytest.mark.parametrize("reply", [Hang(), Status(404, "no such model")])
async def test_a_server_that_lists_nothing_is_not_ready_until_it_answers(serve, monkeypatch, reply):
    monkeypatch.setattr("llms.models.READY_SECONDS", 0.2)
    _, models = serve(reply, kind="bare")
    assert not await models.ready()


async def test_each_role_reaches_its_own_model():
    with ScriptedServer("vllm", other_models=["adapter"]) as server:
        server.script(lambda body: body["model"])
        url = server.base_url
        models = Models({"coder": Endpoint(url, "scripted"), "validator": Endpoint(url, "adapter")})
        assert await texts(models, role="validator") == ["adapter"]
        assert await texts(models, role="reasoner") == ["scripted"]
        await models.close()


@pytest.mark.parametrize(
    ("name", "size"),
    [
        ("SmolLM2-135M-Instruct", 135e6),
        ("qwen3:1.7b", 1.7e9),
        ("Qwen3-30B-A3B", 30e9),
        ("Mixtral-8x7B", 56e9),
        ("stablelm-2-1_6b", 1.6e9),
        ("glm-4-long-1m", None),
        ("gpt-4o-mini", None),
        ("model-4bit", None),
    ],
)
def test_sizes_in_names(name, size):
    assert parameters_in_name(name) == pytest.approx(size)


@pytest.mark.parametrize(
    "bad",
    [
        {"base_url": "localhost:8000"},
        {"base_url": "http://a:b"},
        {"kind": "x"},
        {"max_parallel": 0},
        {"api_key": "a\nb"},
    ],
)
def test_a_bad_endpoint_is_refused_at_once(bad):
    with pytest.raises(ValueError):
        Endpoint(**{"base_url": "http://127.0.0.1:1/v1", **bad})
