"""False alarms and catches, and the threshold that trades one for the other."""

from collections.abc import Callable, Mapping, Sequence
from typing import Self

import numpy as np
from pydantic import BaseModel

from evals.summary import Rate
from finetune.examples import Example

CHECKS_ALONE = "Checks in code alone"
MADE, REAL, REAL_VALUES = "Changed programs", "A model's own", "A model's own, without yes or no"
_GROUPS: dict[str, Callable[[Example], bool]] = {
    MADE: lambda example: example.origin != "model",
    REAL: lambda example: example.origin == "model",
    REAL_VALUES: lambda example: example.origin == "model" and not example.is_yes_or_no,
}
# With fewer right programs of a model's own than this, one false alarm would move the threshold far.
ENOUGH_REAL = 40
LOWEST_THRESHOLD, HIGHEST_THRESHOLD = 0.5, 0.999


class Figures(BaseModel):
    judge: str
    programs: str
    false_alarms: Rate
    caught: Rate
    auc: float | None = None
    """The chance that a wrong program gets more doubt than a right one."""

    @classmethod
    def of(cls, judge: str, programs: str, examples: Sequence[Example], alarms: Sequence[bool]) -> Self:
        pairs = list(zip(examples, alarms, strict=True))
        return cls(
            judge=judge,
            programs=programs,
            false_alarms=Rate.of(alarm for example, alarm in pairs if not example.wrong),
            caught=Rate.of(alarm for example, alarm in pairs if example.wrong),
        )


class Evaluation(BaseModel):
    threshold: float
    figures: list[Figures]

    def as_markdown(self) -> str:
        rows = [
            f"| {each.programs} | {each.judge} | {each.false_alarms} | {each.caught} | "
            f"{'' if each.auc is None else f'{each.auc:.2f}'} |"
            for each in self.figures
        ]
        heading = ["| Programs | Judge | False alarms | Mistakes caught | AUC |", "|---|---|---|---|---|"]
        return "\n".join([f"Threshold: {self.threshold:.3f}", "", *heading, *rows])


def right_programs_for_threshold(examples: Sequence[Example]) -> list[Example]:
    """A model's own where there are enough, since those are what the validator will meet."""
    right = [example for example in examples if not example.wrong]
    real = [example for example in right if example.origin == "model"]
    return real if len(real) >= ENOUGH_REAL else right


def threshold_for(right: Sequence[Example], doubts: Sequence[float], false_alarms: float) -> float:
    """The lowest at which the model and the checks together reject no more than this share.

    Under one half the model itself approves.
    """
    pairs = zip(right, doubts, strict=True)
    ranked = sorted(
        (1 if e.fails_checks and not e.is_yes_or_no else doubt for e, doubt in pairs), reverse=True
    )
    threshold = ranked[min(int(false_alarms * len(ranked)), len(ranked) - 1)]
    return min(max(threshold, LOWEST_THRESHOLD), HIGHEST_THRESHOLD)


def compare(
    examples: Sequence[Example], judges: Mapping[str, tuple[Sequence[float], float]]
) -> list[Figures]:
    """`judges` gives each model's doubt about every example, and its threshold."""
    figures = []
    for programs, belongs in _GROUPS.items():
        places = [at for at, example in enumerate(examples) if belongs(example)]
        chosen = [examples[at] for at in places]
        if len({example.wrong for example in chosen}) < 2:
            continue
        figures.append(Figures.of(CHECKS_ALONE, programs, chosen, [e.fails_checks for e in chosen]))
        for judge, (all_doubts, threshold) in judges.items():
            doubts = [all_doubts[at] for at in places]
            alone = Figures.of(f"{judge} alone", programs, chosen, [doubt > threshold for doubt in doubts])
            alone.auc = _auc(chosen, doubts)
            either = [e.fails_checks or doubt > threshold for e, doubt in zip(chosen, doubts, strict=True)]
            figures += [alone, Figures.of(f"{judge} and checks", programs, chosen, either)]
    return figures


def _auc(examples: Sequence[Example], doubts: Sequence[float]) -> float:
    right, wrong = (
        np.sort([doubt for e, doubt in zip(examples, doubts, strict=True) if e.wrong == side])
        for side in (False, True)
    )
    below = np.searchsorted(right, wrong, "left") + np.searchsorted(right, wrong, "right")
    return float(below.mean() / (2 * len(right)))
