"""Fits the weights of a choice among outcomes, where only each outcome's credit is known."""

import json
import zlib
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import Self

import numpy as np
import numpy.typing as npt

from evals.questions import Item
from graphs.small.search.scoring import Features

# A feature counts only if it shows on this many tables, so that no weight is about one table or question.
MIN_TABLES = 8
HELD_OUT_ONE_IN = 6
SMALL_SET, SMALL_SET_VISITS = 500, 2
EPOCHS, RATE, PENALTY, SMALLEST_WEIGHT = 5, 0.09, 0.6, 0.08

Floats = npt.NDArray[np.float64]
Numbers = npt.NDArray[np.int32]
TableQuestions = tuple[Path, Path, list[Item]]
"""A file of questions, a folder for tables as they were read, and the file's questions about one table."""


@dataclass
class Example:
    """Two sparse matrices: the features of each piece, and the pieces of each outcome."""

    benchmark: str
    table: str
    names: list[str]
    features: Numbers
    feature_owners: Numbers
    pieces: Numbers
    piece_owners: Numbers
    credit: Floats
    """For each outcome, the chance that it gives the gold answer."""
    values: Numbers
    """Outcomes with the same value share a number."""

    @classmethod
    def of(
        cls,
        benchmark: str,
        table: str,
        outcomes: Sequence[tuple[Features, ...]],
        credit: list[float],
        values: list[int],
    ) -> Self:
        pieces: dict[Features, int] = {}
        used = [pieces.setdefault(piece, len(pieces)) for outcome in outcomes for piece in outcome]
        names: dict[str, int] = {}
        features = [names.setdefault(name, len(names)) for piece in pieces for name in piece.names]
        return cls(
            benchmark,
            table,
            list(names),
            np.array(features, np.int32),
            np.repeat(np.arange(len(pieces), dtype=np.int32), [len(piece.names) for piece in pieces]),
            np.array(used, np.int32),
            np.repeat(np.arange(len(outcomes), dtype=np.int32), [len(outcome) for outcome in outcomes]),
            np.array(credit),
            np.array(values, np.int32),
        )

    @property
    def held_out(self) -> bool:
        return zlib.crc32(Path(self.table).stem.encode()) % HELD_OUT_ONE_IN == 0

    def shares(self, weights: Floats) -> Floats:
        pieces = np.bincount(self.feature_owners, weights[self.features], int(self.pieces.max()) + 1)
        scores = np.bincount(self.piece_owners, pieces[self.pieces], len(self.credit))
        odds = np.exp(scores - scores.max())
        return np.asarray(odds / odds.sum())

    def gradient(self, weights: Floats) -> Floats:
        """Of the log likelihood, for each entry of `features`."""
        shares = self.shares(weights)
        right = shares * self.credit + 1e-300 * self.credit
        pull = right / right.sum() - shares
        return np.asarray(np.bincount(self.pieces, pull[self.piece_owners])[self.feature_owners])


def examples_from(
    questions: Mapping[Path, list[Item]], store: Path, make: Callable[[TableQuestions], list[Example]]
) -> list[Example]:
    groups = [
        (file, store, list(items))
        for file, own in questions.items()
        for _, items in groupby(sorted(own, key=lambda i: i.table), lambda item: item.table)
    ]
    with ProcessPoolExecutor() as pool:
        return [one for found in pool.map(make, groups, chunksize=8) for one in found]


def fit_and_save(
    examples: list[Example], fitted: list[Example], allows: Callable[[str], bool], file: Path
) -> Floats:
    """`fitted` are those of the examples to learn from. `allows` says which features may have a weight."""
    names = number_features(examples, fitted, allows)
    weights = fit(fitted, len(names) + 1)
    weights[abs(weights) < SMALLEST_WEIGHT] = 0
    kept = {name: round(float(weight), 2) for name, weight in zip(names, weights, strict=False) if weight}
    file.write_text(json.dumps(dict(sorted(kept.items())), indent=0, ensure_ascii=False) + "\n", "utf-8")
    print(f"{len(kept)} weights from {len(fitted)} questions.")
    return weights


def fit(examples: list[Example], size: int) -> Floats:
    """By Adagrad, with a pull towards 0 spread over a feature's appearances. The last weight stays 0."""
    weights, squares = np.zeros(size), np.full(size, 0.1)
    seen = np.bincount(np.concatenate([np.unique(example.features) for example in examples]), minlength=size)
    random = np.random.default_rng(0)
    sizes = Counter(example.benchmark for example in examples)
    visits = [
        (example, *np.unique(example.features, return_inverse=True))
        for example in examples
        for _ in range(SMALL_SET_VISITS if sizes[example.benchmark] < SMALL_SET else 1)
    ]
    for _ in range(EPOCHS):
        for position in random.permutation(len(visits)):
            example, features, inverse = visits[position]
            gradient = np.bincount(inverse, example.gradient(weights))
            gradient -= PENALTY * weights[features] / seen[features]
            squares[features] += gradient**2
            weights[features] += RATE * gradient / np.sqrt(squares[features])
            weights[-1] = 0
    return weights


def number_features(
    examples: list[Example], fitted: list[Example], allows: Callable[[str], bool]
) -> list[str]:
    """Gives every example the same numbers for its features, and the rare ones the number after the last."""
    tables: dict[str, set[str]] = {}
    for example in fitted:
        for name in example.names:
            if len(found := tables.setdefault(name, set())) < MIN_TABLES:
                found.add(example.table)
    common = (name for name, found in tables.items() if len(found) >= MIN_TABLES)
    numbers = {name: at for at, name in enumerate(filter(allows, common))}
    for example in examples:
        example.features = np.array([numbers.get(name, len(numbers)) for name in example.names], np.int32)[
            example.features
        ]
    return list(numbers)
