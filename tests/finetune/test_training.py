"""The whole pipeline, on a tiny model with random weights and Llama 3.2's configuration."""

import json
import math
import shutil
from dataclasses import replace

import httpx2
import pytest
from huggingface_hub.errors import GatedRepoError

torch = pytest.importorskip("torch")
pytest.importorskip("peft")

import peft  # noqa: E402
from safetensors.torch import load_file  # noqa: E402

from app.validator_card import BASE_FILE, GGUF_FILE, ValidatorCard  # noqa: E402
from finetune import training  # noqa: E402
from finetune.cli import DEFAULT_BASE  # noqa: E402
from finetune.errors import FinetuneError  # noqa: E402
from finetune.evaluation import evaluate_adapter  # noqa: E402
from finetune.examples import write_examples  # noqa: E402
from finetune.exporting import export_adapter  # noqa: E402
from finetune.network import Network, base_config, explain_load_failure  # noqa: E402
from finetune.packing import packs_of  # noqa: E402
from finetune.recipe import Recipe, Run  # noqa: E402
from llms.budget import Budget  # noqa: E402
from llms.embedded import EmbeddedModel  # noqa: E402
from llms.records import Request  # noqa: E402
from tests.finetune.tiny_llama import write_tiny_llama  # noqa: E402
from tests.support.pupils import by_stage  # noqa: E402
from tests.support.running_service import running_service  # noqa: E402
from tests.support.scripted_server import ScriptedServer  # noqa: E402
from tests.support.validator_examples import example, pairs  # noqa: E402

pytestmark = pytest.mark.anyio


@pytest.fixture(scope="module")
def recipe(tmp_path_factory):
    base = str(write_tiny_llama(tmp_path_factory.mktemp("llama")))
    return Recipe(
        base=base, epochs=10, learning_rate=5e-3, rank=4, top_layers=None, batch=2, start_from=None, seed=0
    )


@pytest.fixture(scope="module")
def folder(tmp_path_factory, recipe):
    folder = tmp_path_factory.mktemp("validator")
    write_examples(folder / "data", "train", pairs("pay", "age", "size"))
    write_examples(folder / "data", "validation", pairs("cost"))
    write_examples(folder / "data", "test", pairs("score"))
    training.train_adapter(recipe, folder / "data", folder / "trained")
    evaluate_adapter(folder / "data", folder / "trained", 0.02, with_untuned=True)
    export_adapter(folder / "trained", folder / "exported", None)
    return folder


def test_a_packed_example_gives_what_it_gives_alone(recipe):
    network = Network(recipe.base)
    prompts = [network.prompt_tokens(each.case) for each in pairs("pay", "age")]
    [pack] = packs_of(prompts)
    assert len(pack.tokens) < sum(map(len, prompts))
    with torch.inference_mode():
        packed = network.logits(pack, [path[-1] for path in pack.paths])
        for prompt, logits in zip(prompts, packed, strict=True):
            alone = network.model(torch.tensor([prompt], device=network.device)).logits[0, -1]
            assert torch.allclose(logits, alone.float(), atol=1e-3 if network.dtype == torch.float32 else 1)


def test_the_loss_falls(folder):
    losses = json.loads(Run(folder / "trained").losses.read_text())
    assert len(losses) == 30
    assert sum(losses[-3:]) < 0.6 * sum(losses[:3])


def test_an_interrupted_run_resumes_to_the_same_adapter(folder, recipe, tmp_path, monkeypatch):
    recipe = recipe.model_copy(update={"epochs": 1, "top_layers": 1})
    training.train_adapter(recipe, folder / "data", tmp_path / "whole")
    backward, calls = training._backward, []

    def interrupted_once(*arguments):
        calls.append(None)
        if len(calls) == 3:
            raise KeyboardInterrupt
        return backward(*arguments)

    monkeypatch.setattr(training, "CHECKPOINT_SECONDS", 0)
    monkeypatch.setattr(training, "_backward", interrupted_once)
    with pytest.raises(KeyboardInterrupt):
        training.train_adapter(recipe, folder / "data", tmp_path / "cut")
    with pytest.raises(FinetuneError, match="another seed"):
        training.train_adapter(recipe.model_copy(update={"seed": 1}), folder / "data", tmp_path / "cut")
    training.train_adapter(recipe, folder / "data", tmp_path / "cut")
    assert len(calls) == 4
    whole, cut = (
        load_file(tmp_path / name / "adapter/adapter_model.safetensors") for name in ("whole", "cut")
    )
    assert all(torch.allclose(whole[name], cut[name], atol=1e-5) for name in whole)


async def test_the_embedded_server_reads_the_same_prompt_and_says_what_the_trained_model_says(folder, recipe):
    exported, short = folder / "exported", example(True, "score").case
    network = Network(recipe.base)
    network.model = peft.PeftModel.from_pretrained(network.model, exported)
    model = EmbeddedModel(str(exported / BASE_FILE), threads=1, slow=False, adapter=exported / GGUF_FILE)
    try:
        await model.wait_until_loaded()
        # Scaled rotary positions differ from plain ones only at a distance.
        for case in (short, replace(short, context="pay age size " * 1000)):
            budget, prompt = Budget(), network.prompt_tokens(case)
            [reply] = await model.complete("validator", Request(case.messages(), 1, logprobs=True), budget)
            with torch.inference_mode():
                logits = network.model(torch.tensor([prompt], device=network.device)).logits[0, -1]
            expected = logits.log_softmax(0).topk(3).values.tolist()
            said = sorted(map(math.log, reply.first_token_probabilities.values()), reverse=True)[:3]
            assert budget.input_tokens == len(prompt)
            assert said == pytest.approx(expected, abs=0.15)
    finally:
        await model.close()


def test_llama_3_2_is_served_from_a_ready_made_file_or_by_vllm(folder, recipe, tmp_path, monkeypatch, capsys):
    shutil.copytree(folder / "trained", tmp_path / "trained")
    (tmp_path / "trained/recipe.json").write_text(
        recipe.model_copy(update={"base": DEFAULT_BASE}).model_dump_json()
    )
    monkeypatch.setattr("finetune.exporting.base_config", lambda name: base_config(recipe.base))
    export_adapter(tmp_path / "trained", tmp_path / "out", None)
    assert ValidatorCard.read(tmp_path / "out").embedded_base.endswith("Llama-3.2-3B-Instruct-GGUF:Q8_0")
    assert capsys.readouterr().out == (
        f"To serve it with vLLM: vllm serve {DEFAULT_BASE} --enable-lora --max-lora-rank=8 "
        f"--lora-modules=validator={tmp_path / 'out'} "
        """'--default-chat-template-kwargs={"date_string": "26 Jul 2024"}'\n"""
    )


def test_the_service_runs_the_export_beside_a_remote_model(folder, tmp_path):
    with ScriptedServer(kind="vllm") as main:
        main.script(by_stage(pandas="df['pay'].max()"))
        settings = {"llm_base_url": main.base_url, "validator_adapter": folder / "exported"}
        with running_service(tmp_path, embedded_threads=1, **settings) as service:
            answer = service.post(
                "/v1/ask",
                files={"file": ("t.csv", "name,pay\nAda,7\nBo,5\n")},
                data={"question": "What is the highest pay?", "strategy": "agent"},
            ).json()
            ready = service.get("/readyz").json()
    [check] = [check for check in answer["checks"] if check["name"] == "validator"]
    assert answer["value"] == 7
    assert ready["validator_tuned"]
    assert ready["validator"].startswith("base+lora-")
    assert f"{ready['validator']}, tuned" in check["detail"]


def test_export_needs_a_threshold_and_spares_other_files(folder, tmp_path):
    with pytest.raises(FinetuneError, match="no finished run"):
        export_adapter(tmp_path, tmp_path / "out", None)
    (tmp_path / "adapter_config.json").write_text("mine")
    with pytest.raises(FinetuneError, match="other files"):
        export_adapter(folder / "trained", tmp_path, None)


@pytest.mark.parametrize(("token", "advice"), [(None, "none is set"), ("secret", "may read gated models")])
def test_a_gated_base_gets_a_message_that_says_what_to_do(monkeypatch, token, advice):
    monkeypatch.setattr("finetune.network.get_token", lambda: token)
    response = httpx2.Response(403, request=httpx2.Request("GET", "http://127.0.0.1/model"))
    error = OSError("can't load")
    error.__cause__ = GatedRepoError("gated", response=response)
    message = explain_load_failure("owner/gated", error)
    assert "accept its licence" in message
    assert advice in message
    assert "secret" not in message
