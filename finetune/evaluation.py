"""Measures a trained adapter on tables that it was not trained on."""

import json
from collections.abc import Sequence
from pathlib import Path

import peft
import torch

from finetune.examples import Example, read_examples
from finetune.figures import Evaluation, compare, right_programs_for_threshold, threshold_for
from finetune.network import Network
from finetune.packing import packs_of
from finetune.progress import progress
from finetune.recipe import Run

TUNED, UNTUNED = "Tuned", "Untuned"


def evaluate_adapter(data: Path, trained: Path, false_alarms: float, *, with_untuned: bool) -> Evaluation:
    run = Run(trained)
    recipe = run.finished_recipe()
    calibration = right_programs_for_threshold(read_examples(data, "validation"))
    test = read_examples(data, "test")
    network = Network(recipe.base)

    def measure(judge: str) -> tuple[list[float], float]:
        doubts = doubts_about(network, [*calibration, *test], judge)
        return doubts[len(calibration) :], threshold_for(
            calibration, doubts[: len(calibration)], false_alarms
        )

    judges = {UNTUNED: measure(UNTUNED)} if with_untuned else {}
    network.model = peft.PeftModel.from_pretrained(network.model, run.adapter)
    if network.dtype == torch.float32:  # In bf16, merging would round much of the adapter away.
        network.model = network.model.merge_and_unload()
    doubts, threshold = judges[TUNED] = measure(TUNED)

    evaluation = Evaluation(threshold=threshold, figures=compare(test, judges))
    scored = ({"doubt": doubt, **example.model_dump()} for example, doubt in zip(test, doubts, strict=True))
    run.scores.write_text("".join(json.dumps(line) + "\n" for line in scored), "utf-8")
    run.figures.write_text(evaluation.model_dump_json(indent=2) + "\n", "utf-8")
    return evaluation


@torch.inference_mode()
def doubts_about(network: Network, examples: Sequence[Example], title: str) -> list[float]:
    """The probability of a rejection, between the two verdicts, as the service reads it."""
    network.model.eval()
    prompts = [tuple(network.prompt_tokens(example.case)) for example in examples]
    packs = list(packs_of(sorted(set(prompts))))
    doubts: list[float] = []
    with progress(title, len(packs)) as advance:
        for pack in packs:
            logits = network.logits(pack, [path[-1] for path in pack.paths])
            doubts += (logits[:, network.rejection] - logits[:, network.approval]).sigmoid().tolist()
            advance()
    by_prompt = dict(zip(sorted(set(prompts)), doubts, strict=True))
    return [by_prompt[prompt] for prompt in prompts]
