"""Features that a query fits a question, and the fitted weights that add them up, in log odds."""

import json
from collections.abc import Iterable, Mapping
from functools import cache
from pathlib import Path

WEIGHTS_FILE = Path(__file__).with_name("weights.json")

Weights = Mapping[str, float]


@cache
def fitted_weights() -> Weights:
    """See evals/search_weights.py."""
    weights: Weights = json.loads(WEIGHTS_FILE.read_bytes())
    return weights


class Features:
    """The features for one piece of a query. Many queries share a piece, so it is weighed once."""

    __slots__ = ("names", "score")

    def __init__(self, weights: Weights, names: Iterable[str]) -> None:
        self.names = tuple(names)
        self.score = sum([weights.get(name, 0.0) for name in self.names])


def band(amount: float, *limits: float) -> int:
    """How many of the limits the amount reaches."""
    return sum(amount >= limit for limit in limits)
