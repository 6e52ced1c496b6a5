"""Fits graphs/small/search/weights.json on questions with gold answers, and measures it on tables held out.

Nobody labels the queries. Each question counts for all of the queries that give its gold answer, and two
more outcomes stand beside them: that no query does, and that the table lacks the answer. The queries that
are tried depend on the weights that there are, so a second fit may differ a little.
"""

import argparse
import math
import re
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np

from evals.local_tables import known_table
from evals.log_linear import Example, Floats, TableQuestions, examples_from, fit_and_save
from evals.questions import Item, load_items
from evals.scoring.text import full_date, items_of, shown_number
from graphs.question import Question
from graphs.small.parsing import parse_question
from graphs.small.search.ranking import Ranking, rank
from graphs.small.search.scoring import WEIGHTS_FILE, fitted_weights
from tabular.words import fold

# A feature counts only if each of its words shows in this many sources: none is about one subject.
MIN_SOURCES = 4
WORKED = 100
# How well a guess would do, where no query is right.
GUESS, COIN = 0.02, 0.5
SURE = 0.8
_WORD = re.compile(r"[^\W_]+")


def main(files: Sequence[Path], *, hold_out: bool, tables: Path | None = None) -> None:
    """`tables` is a folder in which to keep the tables as they were read, for the next fit."""
    with tempfile.TemporaryDirectory() as scratch:
        examples = examples_from(
            {file: load_items(file) for file in files}, tables or Path(scratch), _examples
        )
    fitted = [example for example in examples if not (hold_out and example.held_out)]
    general = _general_words(fitted)
    weights = fit_and_save(examples, fitted, lambda name: set(_WORD.findall(name)) <= general, WEIGHTS_FILE)
    measured = sorted(
        (e for e in examples if e.held_out or not hold_out), key=lambda example: example.benchmark
    )
    for benchmark, group in groupby(measured, lambda example: example.benchmark):
        print(benchmark, "held out:" if hold_out else "as fitted:", _figures(list(group), weights))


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


def _examples(group: TableQuestions) -> list[Example]:
    file, store, items = group
    known, found = known_table(file, store, items[0]), []
    for item in items:
        parsed = parse_question(Question(item.question, item.task), [known])
        if ranking := rank(parsed, known, fitted_weights(), with_totals=True, most=WORKED):
            found.append(_example(file.parent.name, item, ranking))
    return found


def _example(benchmark: str, item: Item, ranking: Ranking) -> Example:
    outcomes = [*(worked.features for worked in ranking.worked), (ranking.beyond,), (ranking.lacking,)]
    values: dict[Any, int] = {}
    keys = [answer_key(worked.value) for worked in ranking.worked]
    golds = set(gold_keys(item))
    guess = COIN if ranking.wording.is_claim else GUESS
    credit = [float(key in golds) for key in keys] + ([GUESS, 1.0] if item.unanswerable else [guess, 0.0])
    numbers = [values.setdefault(key, len(values)) for key in keys]
    return Example.of(benchmark, item.table, outcomes, credit, numbers)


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
