"""Fits graphs/smart/guided/weights.py: `python -m evals.smart_weights HITAB/train.jsonl` prints the weights.

A lookup's candidates are the cells that today's weights rank highest, so a second fit may differ a little.
"""

import json
import re
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import numpy as np
import numpy.typing as npt

from evals.questions import Item, load_items
from graphs.known_table import KnownTable, TableContents
from graphs.question import Question
from graphs.small.parsing import parse_question
from graphs.small.traces.ranking import Asked, axes_of
from graphs.smart.sheet import Cell, Sheet, figure_in, sheet_for
from tabular.profile import profile_table
from tabular.read import read_tables
from tabular.words import fold

LIKELY_ROWS, LIKELY_COLUMNS, MISSED_CELLS = 10, 7, 3
STEPS, RATE, PENALTY = 250, 0.06, 1.0

Floats = npt.NDArray[np.float64]
Mask = npt.NDArray[np.bool_]


class Lookup(NamedTuple):
    candidates: list[Counter[str]]
    is_right: list[bool]
    held_out: bool


def main(questions: Path) -> None:
    lookups = list(_lookups(questions))
    names = sorted({name for lookup in lookups for features in lookup.candidates for name in features})
    shape = (len(lookups), max(len(lookup.candidates) for lookup in lookups))
    features, right, present = np.zeros((*shape, len(names))), np.zeros(shape, bool), np.zeros(shape, bool)
    for at, lookup in enumerate(lookups):
        count = len(lookup.candidates)
        features[at, :count] = [[candidate[name] for name in names] for candidate in lookup.candidates]
        right[at, :count], present[at, :count] = lookup.is_right, True
    held = np.array([lookup.held_out for lookup in lookups])
    weights = fit(features[~held], right[~held], present[~held])
    found = right[np.arange(len(right)), np.where(present, features @ weights, -np.inf).argmax(1)]
    print(
        f"The right cell is first in {found[held].sum()} of {held.sum()} held-out lookups.", file=sys.stderr
    )
    rounded = {name: round(float(weight), 1) for name, weight in zip(names, weights, strict=True)}
    print(json.dumps({name: weight for name, weight in rounded.items() if weight}, indent=4))


def fit(features: Floats, right: Mask, present: Mask) -> Floats:
    """Softmax regression over each lookup's candidates, by Adam. Any cell that holds the answer is right."""
    weights, mean, variance = np.zeros((3, features.shape[-1]))
    for step in range(1, STEPS + 1):
        scores = np.where(present, features @ weights, -np.inf)
        odds = np.exp(scores - scores.max(1, keepdims=True)) + 1e-30
        error = odds / odds.sum(1, keepdims=True) - odds * right / (odds * right).sum(1, keepdims=True)
        gradient = (np.tensordot(error, features) + PENALTY * weights) / len(features)
        mean, variance = 0.9 * mean + 0.1 * gradient, 0.99 * variance + 0.01 * gradient**2
        weights = weights - RATE * mean / (1 - 0.9**step) / (np.sqrt(variance / (1 - 0.99**step)) + 1e-8)
    return np.asarray(weights)


def _lookups(questions: Path) -> Iterator[Lookup]:
    items = [
        item for item in load_items(questions) if item.type in ("none", "opposite") and len(item.answer) == 1
    ]
    for name, group in groupby(sorted(items, key=lambda item: item.table), lambda item: item.table):
        with tempfile.TemporaryDirectory() as scratch:
            table = read_tables(questions.parent / name)[0]
            table.save(Path(scratch))
            Path(scratch, "profile.json").write_text(profile_table(table).model_dump_json())
            known = KnownTable("", "table", TableContents(Path(scratch)))
            sheet = sheet_for(known, parse_question(Question(""), [known]))
            held_out = int("0" + re.sub(r"\D", "", str(name))) % 4 == 0
            yield from filter(None, (_lookup(item, sheet, held_out) for item in group))


def _lookup(item: Item, sheet: Sheet, held_out: bool) -> Lookup | None:
    rows, columns = axes_of(sheet)
    answer = str(item.answer[0])
    figure = figure_in(answer)
    # HiTab gives a fall as a positive number.
    figure = -figure if figure and item.type == "opposite" else figure
    right = [
        cell
        for cell in (Cell(row, column) for row in sheet.rows for column in columns.headings)
        if (fold(sheet.text(cell)) == fold(answer) if figure is None else sheet.number(cell) == figure)
    ]
    if not right:
        return None
    query = Asked(item.question, item.caption or "")
    row_fits, column_fits = query.fits(rows), query.fits(columns)
    cells = [
        Cell(row, column)
        for row in sorted(row_fits, key=lambda row: -row_fits[row].score)[:LIKELY_ROWS]
        for column in sorted(column_fits, key=lambda column: -column_fits[column].score)[:LIKELY_COLUMNS]
    ]
    cells += [] if set(right) & set(cells) else right[:MISSED_CELLS]
    candidates = []
    for cell in cells:
        row, column = row_fits[cell.row], column_fits[cell.column]
        features: Counter[str] = Counter()
        for part in (row.features, column.features, query.cell_features(sheet, cell, row, column)):
            features.update(part)
        candidates.append(features)
    return Lookup(candidates, [cell in right for cell in cells], held_out)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
