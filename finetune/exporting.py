"""Writes a trained adapter for both kinds of server, with its threshold and its model card."""

import json
import shlex
import shutil
import tempfile
from pathlib import Path

from pydantic import ValidationError
from safetensors import SafetensorError

from app.validator_card import BASE_FILE, CARD_FILE, GGUF_FILE, ValidatorCard
from finetune.errors import FinetuneError
from finetune.figures import Evaluation
from finetune.gguf_adapter import CONFIG_FILE, WEIGHTS_FILE, write_gguf_adapter
from finetune.network import base_config
from finetune.recipe import Recipe, Run
from llms.embedded.conversion import check_convertible, convert
from llms.embedded.server import ADAPTER_DATE
from llms.errors import ModelUnavailable

# Made by llama.cpp's converter, and not gated. At 8 bits, the doubts stay near those that set the threshold.
READY_MADE = {
    f"meta-llama/Llama-3.2-{size}-Instruct": f"bartowski/Llama-3.2-{size}-Instruct-GGUF:Q8_0"
    for size in ("1B", "3B")
}
VLLM_RANKS = (8, 16, 32, 64, 128, 256)


def export_adapter(trained: Path, out: Path, embedded_base: str | None) -> None:
    run = Run(trained)
    recipe = run.finished_recipe()
    try:
        evaluation = Evaluation.model_validate_json(run.figures.read_bytes())
    except (FileNotFoundError, ValidationError):
        raise FinetuneError(f"{trained} has no threshold yet. Run `tablewright-finetune evaluate`.") from None
    if out.is_dir() and any(out.iterdir()) and not (out / CARD_FILE).exists():
        raise FinetuneError(f"{out} holds other files than an export. Choose another --out.")
    config = base_config(recipe.base)
    embedded_base = embedded_base or READY_MADE.get(recipe.base)
    fault = _why_not_embedded(config, embedded_base)
    holds_its_base = not (fault or embedded_base) and Path(recipe.base).is_dir()
    card = ValidatorCard(
        prompt_version=recipe.prompt_version,
        base=recipe.base,
        embedded_base=BASE_FILE if holds_its_base else embedded_base or recipe.base,
        threshold=evaluation.threshold,
        earned=evaluation.earned,
    )

    out.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=out.parent) as scratch:
        draft = Path(scratch) / "draft"
        draft.mkdir()
        for name in (CONFIG_FILE, WEIGHTS_FILE):
            shutil.copyfile(run.adapter / name, draft / name)
        try:
            if config["model_type"] == "llama":
                write_gguf_adapter(draft, config, draft / GGUF_FILE)
        except SafetensorError as error:
            raise FinetuneError(f"{run.adapter / WEIGHTS_FILE} is damaged: {error}") from None
        try:
            if holds_its_base:
                convert(Path(recipe.base), draft / BASE_FILE, recipe.base, lambda *_: None, eight_bit=True)
        except (ModelUnavailable, FileNotFoundError) as error:
            raise FinetuneError(f"{recipe.base} can't be converted ({error}). See --embedded-base.") from None
        (draft / "README.md").write_text(model_card(recipe, evaluation), "utf-8")
        (draft / CARD_FILE).write_text(card.model_dump_json(indent=2) + "\n", "utf-8")
        if out.exists():
            for file in draft.iterdir():
                file.replace(out / file.name)
        else:
            draft.rename(out)
    print(f"To serve it with vLLM: {shlex.join(vllm_command(recipe, out.resolve()))}")
    if fault:
        print(f"The embedded server can't run it: {fault}.")


def vllm_command(recipe: Recipe, folder: Path) -> list[str]:
    return [
        *("vllm", "serve", recipe.base, "--enable-lora"),
        f"--max-lora-rank={next(rank for rank in VLLM_RANKS if rank >= recipe.rank)}",
        f"--lora-modules=validator={folder}",
        f"--default-chat-template-kwargs={json.dumps({'date_string': ADAPTER_DATE})}",
    ]


def _why_not_embedded(config: dict[str, object], embedded_base: str | None) -> str | None:
    if config["model_type"] != "llama":
        return "only adapters for the Llama architecture are written as GGUF"
    try:
        check_convertible(config)
    except ModelUnavailable as error:
        return None if embedded_base else f"{error}, in --embedded-base"
    return None


def model_card(recipe: Recipe, evaluation: Evaluation) -> str:
    sources = "\n".join(f"| {source} | {count} |" for source, count in sorted(recipe.examples.items()))
    layers = f"the last {recipe.top_layers} layers" if recipe.top_layers else "all layers"
    return f"""\
---
base_model: {recipe.base}
library_name: peft
---

# A Tablewright validator

A LoRA adapter for `{recipe.base}`, under whose licence it falls. It is shown a question, the relevant schema,
a program and its result, and says whether the program answers the question.
It is of no use with any other prompt.

## Training

Rank {recipe.rank} on {layers}; epochs: {recipe.epochs:g};
learning rate {recipe.learning_rate:g}; seed {recipe.seed}.
{"That run went on from an earlier one, whose examples are listed too." if recipe.start_from else ""}
A program was labelled by the gold answer or by a user's verdict, so a lucky one may count as right.

| Source | Examples |
|---|---|
{sources}

## On tables not trained on

{evaluation.as_markdown()}
"""
