"""Fits graphs/small/search/weights.json on questions with gold answers, and measures it on tables held out.

Nobody labels the queries. Each question counts for all of the queries that give its gold answer, and two
more outcomes stand beside them: that no query does, and that the table lacks the answer. The queries that
are tried depend on the weights that there are, so a second fit may differ a little.
"""

import argparse
import json
import math
import re
import tempfile
import zlib
from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np
import numpy.typing as npt

from evals.local_tables import known_table
from evals.questions import Item, load_items
from evals.scoring.text import full_date, items_of, shown_number
from graphs.question import Question
from graphs.small.parsing import parse_question
from graphs.small.search.ranking import Ranking, rank
from graphs.small.search.scoring import WEIGHTS_FILE, Features, fitted_weights
from tabular.words import fold

# A feature counts only if it shows on this many tables, so that no weight is about one table or question.
MIN_TABLES = 8
# And only if each of its words shows in this many sources, so that none is about one benchmark's subjects.
MIN_SOURCES = 4
HELD_OUT_ONE_IN = 6
WORKED = 100
SMALL_SET, SMALL_SET_VISITS = 500, 2
EPOCHS, RATE, PENALTY, SMALLEST_WEIGHT = 5, 0.09, 0.6, 0.08
# How well a guess would do, where no query is right.
GUESS, COIN = 0.02, 0.5
SURE = 0.8
_WORD = re.compile(r"[^\W_]+")

Floats = npt.NDArray[np.float64]
Numbers = npt.NDArray[np.int32]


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


def main(files: Sequence[Path], *, hold_out: bool, tables: Path | None = None) -> None:
    """`tables` is a folder in which to keep the tables as they were read, for the next fit."""
    with tempfile.TemporaryDirectory() as scratch, ProcessPoolExecutor() as pool:
        groups = [
            (file, tables or Path(scratch), list(items))
            for file in files
            for _, items in groupby(sorted(load_items(file), key=lambda i: i.table), lambda item: item.table)
        ]
        examples = [one for found in pool.map(_examples, groups, chunksize=8) for one in found]
    _fit_and_report(examples, hold_out=hold_out)


def _fit_and_report(examples: list[Example], *, hold_out: bool) -> None:
    fitted = [example for example in examples if not (hold_out and example.held_out)]
    names = _number_signs(examples, fitted)
    weights = fit(fitted, len(names) + 1)
    weights[abs(weights) < SMALLEST_WEIGHT] = 0
    kept = {name: round(float(weight), 2) for name, weight in zip(names, weights, strict=False) if weight}
    WEIGHTS_FILE.write_text(
        json.dumps(dict(sorted(kept.items())), indent=0, ensure_ascii=False) + "\n", "utf-8"
    )
    print(f"{len(kept)} weights from {len(fitted)} questions.")
    measured = sorted(
        (e for e in examples if e.held_out or not hold_out), key=lambda example: example.benchmark
    )
    for benchmark, group in groupby(measured, lambda example: example.benchmark):
        print(benchmark, "held out:" if hold_out else "as fitted:", _figures(list(group), weights))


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


def _number_signs(examples: list[Example], fitted: list[Example]) -> list[str]:
    """Gives every example the same numbers for its features, and the rare ones the number after the last."""
    tables: dict[str, set[str]] = {}
    for example in fitted:
        for name in example.names:
            if len(found := tables.setdefault(name, set())) < MIN_TABLES:
                found.add(example.table)
    general = _general_words(fitted)
    common = (name for name, found in tables.items() if len(found) >= MIN_TABLES)
    numbers = {name: at for at, name in enumerate(n for n in common if set(_WORD.findall(n)) <= general)}
    for example in examples:
        example.features = np.array([numbers.get(name, len(numbers)) for name in example.names], np.int32)[
            example.features
        ]
    return list(numbers)


def _general_words(examples: list[Example]) -> set[str]:
    """Folders such as databench and databench-lite are one source."""
    names: dict[str, set[str]] = {}
    for example in examples:
        names.setdefault(example.benchmark.partition("-")[0], set()).update(example.names)
    sources = Counter(word for own in names.values() for word in set(_WORD.findall(" ".join(own))))
    return {word for word, count in sources.items() if count >= min(MIN_SOURCES, len(names))}


def _figures(examples: list[Example], weights: Floats) -> str:
    right, likelihoods, lacks = [], [], []
    for example in examples:
        shares = example.shares(weights)
        lacks.append((shares[-1] > SURE, example.credit[-1] == 1))
        by_value = np.bincount(example.values, shares[:-2], 1)
        right.append(bool((example.credit[:-2][example.values == by_value.argmax()] == 1).any()))
        likelihoods.append(by_value.max())
    reachable = np.mean([(example.credit[:-2] == 1).any() for example in examples])
    sure = [np.array(right)[np.array(likelihoods) >= limit] for limit in (0.6, SURE, 0.9)]
    trust = ", ".join(f"{part.sum()} of {len(part)}" for part in sure)
    called = [is_lacking for is_called, is_lacking in lacks if is_called]
    return (
        f"{np.mean(right):.1%} of {len(right)} right, {reachable:.0%} in reach; "
        f"at 0.6, 0.8 and 0.9: {trust}; lacking: {sum(called)} of {len(called)}"
    )


def _examples(group: tuple[Path, Path, list[Item]]) -> list[Example]:
    file, store, items = group
    known, found = known_table(file, store, items[0]), []
    for item in items:
        parsed = parse_question(Question(item.question, item.task), [known])
        if ranking := rank(parsed, known, fitted_weights(), with_totals=True, most=WORKED):
            found.append(_example(file.parent.name, item, ranking))
    return found


def _example(benchmark: str, item: Item, ranking: Ranking) -> Example:
    outcomes = [*(worked.features for worked in ranking.worked), (ranking.beyond,), (ranking.lacking,)]
    pieces: dict[Features, int] = {}
    used = [pieces.setdefault(piece, len(pieces)) for outcome in outcomes for piece in outcome]
    names: dict[str, int] = {}
    features = [names.setdefault(name, len(names)) for piece in pieces for name in piece.names]
    values: dict[Any, int] = {}
    keys = [answer_key(worked.value) for worked in ranking.worked]
    golds = set(gold_keys(item))
    guess = COIN if ranking.wording.is_claim else GUESS
    credit = [float(key in golds) for key in keys] + ([GUESS, 1.0] if item.unanswerable else [guess, 0.0])
    return Example(
        benchmark,
        item.table,
        list(names),
        np.array(features, np.int32),
        np.repeat(np.arange(len(pieces), dtype=np.int32), [len(piece.names) for piece in pieces]),
        np.array(used, np.int32),
        np.repeat(np.arange(len(outcomes), dtype=np.int32), [len(outcome) for outcome in outcomes]),
        np.array(credit),
        np.array([values.setdefault(key, len(values)) for key in keys], np.int32),
    )


def gold_keys(item: Item) -> Iterator[tuple[str, ...]]:
    """Quicker and looser than the scorers, and like them it allows for the benchmarks' conventions."""
    if item.answer is not None:
        yield answer_key(item.answer)
        yield from [answer_key(item.answer_canon)] if item.answer_canon else ()
        figure = items_of(item.answer)[0] if len(items_of(item.answer)) == 1 else None
        if isinstance(figure, float | int) and not isinstance(figure, bool):
            yield from [answer_key(figure * 100)] * (item.type is None or "div" in item.type)
            yield from [answer_key(-figure)] * (item.type == "opposite")


def answer_key(value: Any) -> tuple[str, ...]:
    value = value["rows"] if isinstance(value, dict) else value
    return tuple(sorted(map(_item_key, value if isinstance(value, list) else [value])))


def _item_key(item: Any) -> str:
    if isinstance(item, list):
        return "|".join(map(_item_key, item))
    if isinstance(item, bool):
        return "yes" if item else "no"
    number = shown_number(item) if isinstance(item, str) else item
    if number is not None and math.isfinite(number):
        return f"{number:.4g}" if number % 1 else f"{number:.0f}"
    text = re.sub(r"[T ]00:00:00.*|(?<=.)\s\([^()]*\)$", "", str(item))
    return fold(str(full_date(text) or text))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "questions", type=Path, nargs="+", help="Files of questions, each in a folder of its own."
    )
    parser.add_argument("--hold-out", action="store_true", help="Keep a sixth of the tables out of the fit.")
    arguments = parser.parse_args()
    main(arguments.questions, hold_out=arguments.hold_out)
