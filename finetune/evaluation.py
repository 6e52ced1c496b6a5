"""Measures a trained adapter on tables that it was not trained on."""

import json
from collections.abc import Sequence
from pathlib import Path

import peft
import torch

from finetune.examples import Example, read_examples
from finetune.figures import Evaluation, Scored, Thresholds, figures_of, figures_of_checks
from finetune.network import Network
from finetune.packing import packs_of
from finetune.progress import progress
from finetune.recipe import Run

TUNED, UNTUNED = "Tuned", "Untuned"


def evaluate_adapter(data: Path, trained: Path, false_alarms: float, *, with_untuned: bool) -> Evaluation:
    run = Run(trained)
    recipe = run.finished_recipe()
    validation, test = read_examples(data, "validation"), read_examples(data, "test")
    network, figures = Network(recipe.base), figures_of_checks(test)

    def measure(judge: str) -> tuple[list[Scored], Thresholds]:
        examples = [*validation, *test]
        scored = list(map(Scored, examples, doubts_about(network, examples, judge)))
        thresholds = Thresholds.measured_on(scored[: len(validation)], false_alarms)
        figures.extend(figures_of(judge, scored[len(validation) :], thresholds))
        return scored, thresholds

    if with_untuned:
        measure(UNTUNED)
    network.model = peft.PeftModel.from_pretrained(network.model, run.adapter)
    if network.dtype == torch.float32:  # In bf16, merging would round much of the adapter away.
        network.model = network.model.merge_and_unload()
    scored, thresholds = measure(TUNED)

    figures.sort(key=lambda each: each.writer)
    evaluation = Evaluation(threshold=thresholds.general, earned=thresholds.earned, figures=figures)
    lines = (
        {"split": "validation" if at < len(validation) else "test", "doubt": doubt, **example.model_dump()}
        for at, (example, doubt) in enumerate(scored)
    )
    run.scores.write_text("".join(json.dumps(line) + "\n" for line in lines), "utf-8")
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
