"""The real child process and the real llama.cpp, with a tiny model from a stand-in hub."""

import asyncio
import os
import random
import select
import signal
import subprocess
import sys

import httpx2
import pytest

from llms.budget import Budget
from llms.embedded import EmbeddedModel
from llms.embedded.conversion import convert
from llms.embedded.hub import DEFAULT_MODEL, FALLBACK_MODEL
from llms.errors import ContextOverflow, ModelUnavailable
from tests.llms.asking import ask, texts
from tests.llms.stand_in_hub import StandInHub, tiny_checkpoint

pytestmark = pytest.mark.anyio

SAY_OK = 'root ::= "ok"'


@pytest.fixture(scope="module")
def tiny_gguf(tmp_path_factory):
    folder = tmp_path_factory.mktemp("checkpoint")
    for name, content in tiny_checkpoint().items():
        (folder / name).write_bytes(content)
    convert(folder, folder / "tiny.gguf", "tiny", lambda done, total: None)
    return folder / "tiny.gguf"


@pytest.fixture
def hub(monkeypatch, tmp_path):
    stand_in = StandInHub()
    for name in [name for name in os.environ if name.startswith("HF_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("HF_ENDPOINT", stand_in.url)
    monkeypatch.setenv("HF_HOME", str(tmp_path / "hub-home"))
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    yield stand_in
    stand_in.stop()


@pytest.fixture
async def embed(hub, tmp_path):
    made = []

    def make(model=None):
        reports = []
        made.append(EmbeddedModel(model, tmp_path / "models", 512, threads=1, report=reports.append))
        return made[-1], reports

    yield make
    for model in made:
        await model.close()


async def test_the_default_is_downloaded_once_with_its_progress(hub, embed, tiny_gguf):
    hub.repos[DEFAULT_MODEL] = {
        "Q-Q8_0.gguf": b"no",
        "mmproj-F16.gguf": b"no",
        "Q-Q4_K_M.gguf": tiny_gguf.read_bytes(),
    }
    (first, reports), (rival, rivals_reports) = embed(), embed()
    await first.start()
    assert not await first.ready()
    with pytest.raises(ModelUnavailable, match="starting"):
        await first.info("coder")
    await asyncio.gather(first.wait_until_loaded(), rival.wait_until_loaded())
    budget = Budget()
    assert await texts(first, budget, grammar=SAY_OK) == ["ok"]
    assert budget.models == [DEFAULT_MODEL]
    assert hub.downloads() == ["Q-Q4_K_M.gguf"]
    assert f"Downloading {DEFAULT_MODEL}: 100% of 1 MB." in reports + rivals_reports

    hub.seen.clear()
    await embed()[0].wait_until_loaded()
    assert not hub.seen


async def test_the_fallback_is_announced_and_later_needs_no_hub(hub, embed, tmp_path, monkeypatch):
    hub.repos[FALLBACK_MODEL] = tiny_checkpoint()
    model, reports = embed()
    await model.wait_until_loaded()
    assert (await model.info("coder")).name == FALLBACK_MODEL
    assert DEFAULT_MODEL in reports[0] and f"Using {FALLBACK_MODEL} instead" in reports[0]
    assert not list((tmp_path / "models").rglob("*.safetensors"))

    hub.hang_on = "GET"
    monkeypatch.setattr("llms.embedded.model.HUB_SECONDS", 0.2)
    model, reports = embed()
    await model.wait_until_loaded()
    assert model.name == FALLBACK_MODEL
    assert "did not answer" in reports[0]


async def test_a_named_model_is_never_swapped(hub, embed):
    hub.repos[FALLBACK_MODEL] = tiny_checkpoint()
    model, _ = embed(DEFAULT_MODEL)
    with pytest.raises(ModelUnavailable, match=f"{DEFAULT_MODEL}: the hub has no such model"):
        await model.wait_until_loaded()
    assert not hub.downloads()


async def test_closing_interrupts_a_download_and_the_next_start_finishes_it(hub, embed, tiny_gguf):
    hub.repos["a/b"] = {"b.gguf": tiny_gguf.read_bytes()}
    hub.hang_on = "GET /a/b/resolve/main/b.gguf"
    model, _ = embed("a/b")
    await model.start()
    assert await asyncio.to_thread(hub.hanging.wait, 60)
    pid = model.pid
    await model.close()
    with pytest.raises(ProcessLookupError):
        os.kill(pid, 0)
    hub.hang_on = None
    model, _ = embed("a/b")
    await model.wait_until_loaded()
    assert await model.ready()


async def test_a_damaged_file_is_named(embed, tiny_gguf, tmp_path):
    (tmp_path / "cut.gguf").write_bytes(tiny_gguf.read_bytes()[:20_000])
    with pytest.raises(ModelUnavailable, match=r"could not load .*cut\.gguf"):
        await embed(str(tmp_path / "cut.gguf"))[0].wait_until_loaded()


async def test_a_local_file_is_served_behind_a_key_and_restarted(embed, tiny_gguf):
    model, reports = embed(str(tiny_gguf))
    await model.wait_until_loaded()
    with pytest.raises(ContextOverflow):
        await ask(model, prompt="x" * 600)
    async with httpx2.AsyncClient(trust_env=False) as stranger:
        response = await stranger.post(f"{model._client._default.base_url}/chat/completions", json={})
    assert response.status_code == 401

    os.kill(model.pid, signal.SIGKILL)
    async with asyncio.timeout(60):
        while not any("restarted" in report for report in reports):  # noqa: ASYNC110
            await asyncio.sleep(0.01)
    await model.wait_until_loaded()
    assert await texts(model, grammar=SAY_OK) == ["ok"]


async def test_other_weights_under_the_same_name_are_told_apart(embed, tiny_gguf, tmp_path):
    path, loaded = tmp_path / "tiny.gguf", []
    for ending in (b"", b"\0" * 32):
        path.write_bytes(tiny_gguf.read_bytes() + ending)
        model, _ = embed(str(path))
        await model.wait_until_loaded()
        loaded.append((model.name, model.weights))
        await model.close()
    assert loaded[0][0] == loaded[1][0] and loaded[0][1] != loaded[1][1]


async def test_six_prefixes_in_turn_are_each_read_once(embed, tiny_gguf):
    model, _ = embed(str(tiny_gguf))
    await model.wait_until_loaded()
    prefixes = ["".join(random.Random(seed).choices("cdefgh", k=300)) for seed in range(6)]
    for question in ("first question", "second question", "third question"):
        budget = Budget()
        for prefix in prefixes:
            await ask(model, budget, prompt=prefix + question, grammar=SAY_OK)
    assert budget.cached_tokens >= 6 * 300


@pytest.mark.skipif(not hasattr(os, "pidfd_open"), reason="waits for a grandchild, which needs Linux")
def test_the_child_does_not_outlive_a_killed_service(tiny_gguf):
    program = f"""
import asyncio
import llms.embedded.model
from llms.embedded import EmbeddedModel

llms.embedded.model._build_client = lambda *arguments: "a client, which is slow to import"

async def main():
    model = EmbeddedModel({str(tiny_gguf)!r}, threads=1)
    await model.wait_until_loaded()
    print(model.pid, flush=True)
    await asyncio.sleep(60)

asyncio.run(main())
"""
    with subprocess.Popen([sys.executable, "-P", "-c", program], stdout=subprocess.PIPE) as service:
        child = os.pidfd_open(int(service.stdout.readline()))
        service.kill()
    assert select.select([child], [], [], 30)[0]
    os.close(child)
