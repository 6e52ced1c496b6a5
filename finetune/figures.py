"""False alarms and catches, the threshold that trades one for the other, and whether it earns a say."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from pydantic import BaseModel

from evals.summary import Rate
from finetune.examples import Example
from graphs.validator.say import Say

CHECKS, EVERY_WRITER, NO_WRITER = "Checks in code", "All", "No model"
LOWEST_THRESHOLD, HIGHEST_THRESHOLD = 0.5, 0.9999
# A validator that catches less would add its false alarms, and little else.
LEAST_CATCH, FEWEST_MISTAKES = 0.25, 10


class Scored(NamedTuple):
    example: Example
    doubt: float


@dataclass(frozen=True)
class Thresholds:
    general: float
    earned: dict[str, Say]

    @classmethod
    def measured_on(cls, validation: Sequence[Scored], false_alarms: float) -> Self:
        right = [doubt for example, doubt in validation if not example.wrong]
        general = min(threshold_for(right, false_alarms) or max(right), HIGHEST_THRESHOLD)
        writers = sorted({example.writer for example, _ in validation if example.writer})
        own = {
            writer: _earned([each for each in validation if each.example.writer == writer], false_alarms)
            for writer in writers
        }
        return cls(max(general, LOWEST_THRESHOLD), {writer: say for writer, say in own.items() if say})

    def is_exceeded_by(self, scored: Scored) -> bool:
        example, doubt = scored
        say = self.earned.get(example.writer or "")
        return doubt > (say.threshold if say and say.covers(example.case) else self.general)


def threshold_for(doubts_about_right: Sequence[float], false_alarms: float) -> float | None:
    """The lowest that a new right program exceeds with at most this chance; None if they are too few.

    Its doubt is as likely to take any place among these, so 2% needs 49. Under one half the model approves.
    """
    places = int(false_alarms * (len(doubts_about_right) + 1) + 1e-9)
    highest = sorted(doubts_about_right, reverse=True)[:places]
    return max(highest[-1], LOWEST_THRESHOLD) if highest else None


def _earned(one_writers: Sequence[Scored], false_alarms: float) -> Say | None:
    threshold = threshold_for([doubt for example, doubt in one_writers if not example.wrong], false_alarms)
    wrong = [doubt for example, doubt in one_writers if example.wrong]
    if threshold is None or threshold > HIGHEST_THRESHOLD or len(wrong) < FEWEST_MISTAKES:
        return None
    if sum(doubt > threshold for doubt in wrong) < LEAST_CATCH * len(wrong):
        return None
    return Say(threshold, max(len(example.case.code) for example, _ in one_writers if not example.wrong))


class Figures(BaseModel):
    writer: str
    judge: str
    false_alarms: Rate | None
    caught: Rate | None
    """Of the mistakes that a model made."""
    caught_changes: Rate | None
    """Of those that were made on purpose."""
    auc: float | None
    """The chance that a model's mistake gets more doubt than a right program."""


class Evaluation(BaseModel):
    threshold: float
    earned: dict[str, Say]
    figures: list[Figures]

    def as_markdown(self) -> str:
        says = [
            f"It may reject programs of {writer} of up to {say.longest_program} characters, "
            f"above a doubt of {say.threshold:.3f}."
            for writer, say in self.earned.items()
        ]
        cells = (
            (f.writer, f.judge, f.false_alarms, f.caught, f.caught_changes, f.auc and f"{f.auc:.2f}")
            for f in self.figures
        )
        rows = ["| " + " | ".join("" if cell is None else str(cell) for cell in row) + " |" for row in cells]
        return "\n".join(
            [
                *(says or ["It has earned no say over any model's programs."]),
                f"Otherwise, a doubt above {self.threshold:.3f} only calls the main model to judge.",
                "",
                "| Writer | Judge | False alarms | Real mistakes caught | Changes caught | AUC |",
                "|---|---|---|---|---|---|",
                *rows,
            ]
        )


def figures_of(judge: str, test: Sequence[Scored], thresholds: Thresholds) -> list[Figures]:
    """For each writer, and for all together."""
    groups: dict[str, list[Scored]] = {}
    for scored in test:
        groups.setdefault(scored.example.writer or NO_WRITER, []).append(scored)
    if len(groups) > 1:
        groups[EVERY_WRITER] = list(test)
    return [_figures(writer, judge, group, thresholds) for writer, group in groups.items()]


def figures_of_checks(test: Sequence[Example]) -> list[Figures]:
    scored = [Scored(example, float(example.fails_checks)) for example in test]
    return figures_of(CHECKS, scored, Thresholds(LOWEST_THRESHOLD, {}))


def _figures(writer: str, judge: str, group: Sequence[Scored], thresholds: Thresholds) -> Figures:
    right = [each for each in group if not each.example.wrong]
    real = [each for each in group if each.example.wrong and each.example.origin == "model"]
    made = [each for each in group if each.example.wrong and each.example.origin != "model"]

    def alarms(part: list[Scored]) -> Rate | None:
        return Rate.of(map(thresholds.is_exceeded_by, part)) if part else None

    return Figures(
        writer=writer,
        judge=judge,
        false_alarms=alarms(right),
        caught=alarms(real),
        caught_changes=alarms(made),
        auc=_auc(right, real) if right and real else None,
    )


def _auc(right: Sequence[Scored], wrong: Sequence[Scored]) -> float:
    lower, higher = (np.sort([doubt for _, doubt in side]) for side in (right, wrong))
    below = np.searchsorted(lower, higher, "left") + np.searchsorted(lower, higher, "right")
    return float(below.mean() / (2 * len(lower)))
