"""Writes a trained adapter for both kinds of server, with its threshold and its model card."""

import shutil
import tempfile
from pathlib import Path

from pydantic import ValidationError
from safetensors import SafetensorError

from app.validator_card import CARD_FILE, GGUF_FILE, ValidatorCard
from finetune.errors import FinetuneError
from finetune.figures import Evaluation
from finetune.gguf_adapter import CONFIG_FILE, WEIGHTS_FILE, write_gguf_adapter
from finetune.network import base_config
from finetune.recipe import Recipe, Run
from llms.embedded.conversion import check_convertible
from llms.errors import ModelUnavailable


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
    card = ValidatorCard(
        prompt_version=recipe.prompt_version,
        base=recipe.base,
        embedded_base=embedded_base or recipe.base,
        threshold=evaluation.threshold,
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
        (draft / "README.md").write_text(model_card(recipe, evaluation), "utf-8")
        (draft / CARD_FILE).write_text(card.model_dump_json(indent=2) + "\n", "utf-8")
        if out.exists():
            for file in draft.iterdir():
                file.replace(out / file.name)
        else:
            draft.rename(out)
    if fault := _why_not_embedded(recipe.base, config, embedded_base):
        print(f"This export is for vLLM, and not for the embedded server, as {fault}.")


def _why_not_embedded(base: str, config: dict[str, object], embedded_base: str | None) -> str | None:
    if config["model_type"] != "llama":
        return "only adapters for the Llama architecture are written as GGUF"
    try:
        check_convertible(config)
    except ModelUnavailable:
        return None if embedded_base else f"it can't convert {base}: name a GGUF of it in --embedded-base"
    if Path(base).is_dir() and not embedded_base:
        return "it can't load a folder: name a GGUF of the base in --embedded-base"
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

A LoRA adapter for `{recipe.base}`, under whose licence it falls. It is shown a question, a table's columns,
a program and its result, and says whether the program answers the question.
It is of no use with any other prompt.

## Training

Rank {recipe.rank} on {layers}; epochs: {recipe.epochs:g};
learning rate {recipe.learning_rate:g}; seed {recipe.seed}.
{"That run went on from an earlier one, whose examples are listed too." if recipe.start_from else ""}
A program was labelled by whether it gave the gold answer, so one that did so by luck counts as right.

| Source | Examples |
|---|---|
{sources}

## On tables not trained on

{evaluation.as_markdown()}
"""
