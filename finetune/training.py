"""The training loop: our own, since the stock trainers cannot take examples that are packed as trees."""

import hashlib
import json
import math
import os
import time
from collections import Counter
from pathlib import Path
from pickle import UnpicklingError
from random import Random
from typing import Any

import peft
import torch
import transformers
from filelock import FileLock, Timeout
from torch.nn.functional import cross_entropy

from finetune.errors import FinetuneError
from finetune.examples import Example, read_examples
from finetune.network import Network
from finetune.packing import packs_of
from finetune.progress import progress
from finetune.recipe import Recipe, Run
from graphs.validator.case import reply_for

TUNED_MODULES = ["q_proj", "k_proj", "v_proj", "o_proj", "gate_proj", "up_proj", "down_proj"]
CHECKPOINT_SECONDS = 120
WARM_UP_SHARE = 0.05
MAX_GRADIENT_NORM = 1.0
REASON_WEIGHT = 0.3
"""Of all the reason's tokens together, where the verdict's one token weighs 1."""
SHOWN_STEPS = 20


def train_adapter(recipe: Recipe, data: Path, out: Path) -> None:
    examples = read_examples(data, "train")
    sources = Counter(f"{e.source}, by {e.writer}" if e.writer else e.source for e in examples)
    digest = hashlib.sha256((data / "train.jsonl").read_bytes()).hexdigest()
    recipe = recipe.model_copy(update={"examples": dict(sources), "data_sha256": digest})
    if recipe.start_from:
        earlier = Run(recipe.start_from).finished_recipe()
        inherited = {name: getattr(earlier, name) for name in ("base", "rank", "top_layers")}
        recipe = recipe.model_copy(
            update={**inherited, "examples": dict(sources + Counter(earlier.examples))}
        )
    out.mkdir(parents=True, exist_ok=True)
    try:
        held = FileLock(out / ".lock").acquire(timeout=0)
    except Timeout:
        raise FinetuneError(f"Another run is writing to {out}.") from None
    with held:
        run = Run(out)
        run.begin(recipe)
        if run.adapter.exists():
            print(f"{out} is trained already.")
            return
        try:
            _train(recipe, examples, run)
        except torch.OutOfMemoryError:
            raise FinetuneError(
                "The GPU is out of memory. Stop what else uses it, and run this again."
            ) from None


def _train(recipe: Recipe, examples: list[Example], run: Run) -> None:
    transformers.set_seed(recipe.seed)
    network = Network(recipe.base)
    if network.device.type == "cuda":  # Slower, but it leaves room for the main model's server.
        network.model.activation_checkpointing_enable()
    model = network.model = _with_adapter(network.model, recipe)
    model.train()
    batches = batches_of(examples, recipe)
    tuned = [parameter for parameter in model.parameters() if parameter.requires_grad]
    optimizer = torch.optim.AdamW(tuned, recipe.learning_rate, betas=(0.9, 0.98), weight_decay=0)
    schedule = transformers.get_linear_schedule_with_warmup(  # type: ignore[no-untyped-call]
        optimizer, round(WARM_UP_SHARE * len(batches)), len(batches)
    )
    losses: list[float] = []
    if run.checkpoint.exists():
        try:
            saved = torch.load(run.checkpoint, map_location=network.device, weights_only=True)
        except (EOFError, RuntimeError, UnpicklingError):
            raise FinetuneError(f"{run.checkpoint} is damaged. Delete it to train from the start.") from None
        peft.set_peft_model_state_dict(model, saved["adapter"])
        optimizer.load_state_dict(saved["optimizer"])
        schedule.load_state_dict(saved["schedule"])
        losses = saved["losses"]

    # Both verdicts weigh the same in all, however many wrong programs were made.
    counts = Counter(example.wrong for example in examples)
    weights = {wrong: len(examples) / (2 * count) for wrong, count in counts.items()}
    saved_at = time.monotonic()
    with progress(f"Training on {network.device}", len(batches), len(losses)) as advance:
        for batch in batches[len(losses) :]:
            losses.append(_backward(network, batch, weights))
            if not math.isfinite(losses[-1]):
                raise FinetuneError("The loss is no longer finite. Start again with a lower --learning-rate.")
            torch.nn.utils.clip_grad_norm_(tuned, MAX_GRADIENT_NORM)
            optimizer.step()
            schedule.step()
            optimizer.zero_grad()
            if time.monotonic() - saved_at >= CHECKPOINT_SECONDS:
                state = {"optimizer": optimizer.state_dict(), "schedule": schedule.state_dict()}
                draft = run.checkpoint.with_suffix(".draft")
                torch.save(
                    {**state, "adapter": peft.get_peft_model_state_dict(model), "losses": losses}, draft
                )
                with draft.open("rb") as written:
                    os.fsync(written.fileno())
                draft.replace(run.checkpoint)
                saved_at = time.monotonic()
            recent = losses[-SHOWN_STEPS:]
            advance(f"loss {sum(recent) / len(recent):.3f}")

    run.losses.write_text(json.dumps(losses), "utf-8")
    draft = run.adapter.with_suffix(".draft")
    model.save_pretrained(draft, save_embedding_layers=False)
    draft.rename(run.adapter)
    run.checkpoint.unlink(missing_ok=True)


def _with_adapter(model: Any, recipe: Recipe) -> Any:
    if recipe.start_from:
        return peft.PeftModel.from_pretrained(model, Run(recipe.start_from).adapter, is_trainable=True)
    layers = range(model.config.num_hidden_layers)
    config = peft.LoraConfig(
        task_type="CAUSAL_LM",
        r=recipe.rank,
        lora_alpha=4 * recipe.rank,
        target_modules=TUNED_MODULES,
        layers_to_transform=list(layers[-recipe.top_layers :]) if recipe.top_layers else None,
    )
    return peft.get_peft_model(model, config)


def batches_of(examples: list[Example], recipe: Recipe) -> list[list[Example]]:
    """A question's examples stay together: they share most tokens, and differ in what is to be learnt."""
    groups: dict[tuple[str, str], list[Example]] = {}
    for example in examples:
        groups.setdefault((example.table, example.case.question), []).append(example)
    rng, questions = Random(recipe.seed), list(groups.values())
    order = [
        group for _ in range(math.ceil(recipe.epochs)) for group in rng.sample(questions, len(questions))
    ]
    batches: list[list[Example]] = [[]]
    for group in order[: math.ceil(recipe.epochs * len(questions))]:
        if len(batches[-1]) >= recipe.batch:
            batches.append([])
        batches[-1] += group
    return batches


def _backward(network: Network, batch: list[Example], weights: dict[bool, float]) -> float:
    """Adds up the gradient of the batch's loss, which is on the replies alone, and returns that loss."""
    replies = [network.reply_tokens(example.case, reply_for(example.reason)) for example in batch]
    texts = [network.prompt_tokens(e.case) + reply[:-1] for e, reply in zip(batch, replies, strict=True)]
    waiting, total = iter(zip(batch, replies, strict=True)), 0.0
    for pack in packs_of(texts):
        places: list[int] = []
        targets: list[int] = []
        shares: list[float] = []
        for path, (example, reply) in zip(pack.paths, waiting, strict=False):
            places += path[-len(reply) :]
            targets += reply
            shares += [weights[example.wrong], *[REASON_WEIGHT / (len(reply) - 1)] * (len(reply) - 1)]
        logits = network.logits(pack, places)
        losses = cross_entropy(logits, torch.tensor(targets, device=logits.device), reduction="none")
        loss = losses @ torch.tensor(shares, device=logits.device) / len(batch)
        loss.backward()  # type: ignore[no-untyped-call]
        total += loss.item()
    return total
