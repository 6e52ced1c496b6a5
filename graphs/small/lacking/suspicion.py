"""Weighs the suspect words against the chance that the table holds all that the question needs."""

import json
import math
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from graphs.small.lacking.suspects import Suspects
from graphs.small.search.scoring import Features, Weights

WEIGHTS_FILE = Path(__file__).with_name("weights.json")
# See docs/small-models.md for how these were chosen.
NOTABLE_ODDS, STRONG_ODDS, COMPELLING_ODDS = 0.15, 0.8, 10.0
HOLDS_ALL = "holds all"
"""The one feature of the outcome that nothing is lacking."""


@dataclass(frozen=True)
class Suspicion:
    odds: float = 0.0
    """That the table lacks something."""
    phrase: str = ""
    """The likeliest words for it."""
    is_judged: bool = True

    @property
    def is_notable(self) -> bool:
        return self.odds >= NOTABLE_ODDS

    @property
    def is_strong(self) -> bool:
        return self.odds >= STRONG_ODDS

    @property
    def is_compelling(self) -> bool:
        return self.odds >= COMPELLING_ODDS

    @property
    def reason(self) -> str:
        return f"The table says nothing of {self.phrase!r}."

    @property
    def is_ruled_out(self) -> bool:
        return self.is_judged and not self.is_notable


@cache
def fitted_weights() -> Weights:
    """See evals/lacking_weights.py."""
    weights: Weights = json.loads(WEIGHTS_FILE.read_bytes())
    return weights


def suspicion_of(suspects: Suspects) -> Suspicion:
    weights = fitted_weights()
    holds_all = weights.get(HOLDS_ALL, 0.0)
    features = suspects.features_by_place()
    odds = {at: math.exp(Features(weights, names).score - holds_all) for at, names in features.items()}
    if not odds:
        return Suspicion(is_judged=suspects.can_be_judged)
    return Suspicion(sum(odds.values()), suspects.phrase_at(max(odds, key=odds.__getitem__)))
