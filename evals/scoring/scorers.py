"""Each benchmark's rule with the conventions that apply to it, and the verdict that they give."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path
from typing import Any, Literal

from evals.errors import EvalError
from evals.questions import Item
from evals.results import GivenAnswer, Judgement, Verdict
from evals.scoring import official, own_rules
from evals.scoring.conventions import as_printed, as_shown, percent_as_fraction, size_of_fall, table_cells


@dataclass(frozen=True)
class Scorer:
    rule: Callable[[Any, Item], bool]
    conventions: tuple[Callable[[Any, Item], Any], ...] = (table_cells,)
    official: Literal["rule", "judge", "none"] = "rule"
    """What gives the benchmark's own score."""


SCORERS = {
    "default": Scorer(own_rules.general, official="none"),
    "aitqa": Scorer(own_rules.cell_text, official="none"),
    "dabench": Scorer(official.dabench, (as_printed,)),
    "databench": Scorer(official.databench, (table_cells, as_shown)),
    "finqa": Scorer(official.finqa, (table_cells, percent_as_fraction, size_of_fall)),
    "hitab": Scorer(official.hitab, (table_cells, as_shown, percent_as_fraction, size_of_fall)),
    "pubhealthtab": Scorer(official.label),
    "scitab": Scorer(official.label),
    "sstqa": Scorer(own_rules.general, official="judge"),
    "tabfact": Scorer(official.label),
    "tabmwp": Scorer(official.tabmwp),
    "wtq": Scorer(official.wtq, (table_cells, as_shown)),
}


def scorer_name(questions: Path, chosen: str | None) -> str:
    """Unless one is chosen, the folder tells: hitab-xlsx/dev.jsonl is scored as hitab."""
    if chosen is None:
        benchmark = questions.parent.name.lower().partition("-")[0]
        return benchmark if benchmark in SCORERS else "default"
    if chosen not in SCORERS:
        raise EvalError(f"No scorer is called {chosen!r}; there are {', '.join(SCORERS)}.")
    return chosen


def score(name: str, item: Item, answer: GivenAnswer | None, judgement: Judgement | None = None) -> Verdict:
    """`answer` is None for a failed request, which is wrong."""
    scorer = SCORERS[name]
    needed: list[str] | None = None
    if answer and item.unanswerable:
        needed = [] if answer.status == "unanswerable" else None
    elif answer:
        named = {"columns": [p["name"] for p in answer.parts], "rows": [[p["value"] for p in answer.parts]]}
        wants_parts = answer.parts and isinstance(item.answer, dict) and scorer.rule is official.dabench
        needed = _conventions_needed(scorer, named if wants_parts else answer.value, item)
    verdict = Verdict(right=needed is not None, official=None, conventions=needed or [])
    if scorer.official == "rule":
        verdict.official = needed == []
    elif scorer.official == "judge":
        verdict.rouge_l = own_rules.rouge_l(answer and answer.value, item)
        if judgement:
            verdict.right = verdict.official = bool(judgement.agrees)
            verdict.conventions = []
    return verdict


def is_right(name: str, item: Item, value: Any) -> bool:
    return not item.unanswerable and _conventions_needed(SCORERS[name], value, item) is not None


def _conventions_needed(scorer: Scorer, value: Any, item: Item) -> list[str] | None:
    """The fewest that make the value right, or None if it is wrong under them all."""
    for count in range(len(scorer.conventions) + 1):
        for conventions in combinations(scorer.conventions, count):
            written = value
            for convention in conventions:
                written = convention(written, item)
            # Few rules take a table, and under the others its text could match by accident.
            comparable = not isinstance(written, dict) or scorer.rule in (own_rules.general, official.dabench)
            if comparable and scorer.rule(written, item):
                return [convention.__name__ for convention in conventions]
    return None
