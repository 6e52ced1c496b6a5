"""The part of a sheet that fits in a prompt, and the way back from a model's labels to rows and columns."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import Generic, TypeVar

from rapidfuzz import fuzz, process

from graphs.links import LinkedQuestion
from graphs.smart.flattening import Labels
from graphs.smart.sheet import Cell, Row, Sheet, named_groups
from graphs.tokens import clip
from graphs.words import FILLER
from llms.tokens import estimate_tokens
from tabular.words import fold, stem

CELL_CHARACTERS = 200
NEAR_LABEL_SCORE = 92
# Columns are dropped only until this many rows would fit.
FEWEST_ROWS = 12

Item = TypeVar("Item", bound=Hashable)


class Finder(Generic[Item]):
    """Finds items by their label, or failing that by another name, or by a near miss."""

    def __init__(self, labels: Mapping[Item, str], other_names: Iterable[tuple[Item, str]]) -> None:
        self.labels = labels
        self._exact = {label: item for item, label in labels.items()}
        self._tiers: list[dict[str, list[Item]]] = []
        for pairs in (list(labels.items()), list(other_names)):
            tier = defaultdict(list)
            for item, name in pairs:
                tier[fold(name)].append(item)
            self._tiers.append({name: list(dict.fromkeys(items)) for name, items in tier.items() if name})

    def find(self, written: str) -> list[Item]:
        if written in self._exact:
            return [self._exact[written]]
        folded = fold(written)
        for tier in self._tiers:
            if folded in tier:
                return tier[folded]
        near = process.extract(
            folded, list(self._tiers[0]), scorer=fuzz.token_sort_ratio, score_cutoff=NEAR_LABEL_SCORE
        )
        # "sales 2025" is no slip for "sales 2024", nor "plant a" for "plant b".
        alike = [name for name, _, _ in near if _marks(name) == _marks(folded)]
        return self._tiers[0][alike[0]] if len(alike) == 1 else []

    def nearest(self, written: str) -> list[str]:
        return [label for label, _, _ in process.extract(written, list(self._exact), limit=3)]


def _marks(folded: str) -> list[str]:
    return sorted(re.findall(r"\d+|\b\w\b", folded))


@dataclass(frozen=True, eq=False)
class View:
    sheet: Sheet
    labels: Labels
    rows: tuple[Row, ...]
    columns: tuple[str, ...]
    complete_rows: frozenset[Row] = frozenset()
    """Where rows are hidden: those that hold a named value whose every row is shown."""

    @property
    def hides_rows(self) -> bool:
        return len(self.rows) < self.sheet.row_count

    @property
    def hides_columns(self) -> bool:
        return len(self.columns) < len(self.sheet.columns)

    @property
    def has_plain_labels(self) -> bool:
        """Whether each row's own label cells are enough to name it."""
        paths = {row.path for row in self.rows}
        return not self.labels.worded and () not in paths and len(paths) == len(self.rows)

    @cached_property
    def row_finder(self) -> Finder[Row]:
        described = self.sheet.known.contents.columns
        worded = [name for name in self.columns if described[name].type in ("text", "date")]
        # Any run of a row's labels may name it.
        runs = ((row, combinations(range(len(row.path) + 1), 2)) for row in self.rows)
        names = [(row, " ".join(row.path[start:end])) for row, ends in runs for start, end in ends]
        names += [(row, self.sheet.text(Cell(row, name))) for row in self.rows for name in worded]
        return Finder({row: self.labels.rows[row] for row in self.rows}, names)

    @cached_property
    def column_finder(self) -> Finder[str]:
        labels = {name: name for name in self.sheet.label_columns}
        labels |= {name: self.labels.columns[name] for name in self.columns}
        names = [(name, other) for name in self.columns for other in (name, *self.sheet.columns[name])]
        names += [(name, self._corner) for name in self.sheet.label_columns]
        return Finder(labels, names)

    @property
    def _corner(self) -> str:
        return clip(" > ".join(self.sheet.label_columns), 60) or "row"

    @property
    def header(self) -> str:
        return _line([self._corner, *(self.labels.columns[name] for name in self.columns)])

    def line(self, row: Row) -> str:
        return _line([self.labels.rows[row], *(self._shown(Cell(row, name)) for name in self.columns)])

    def _shown(self, cell: Cell) -> str:
        # A number is shown as it was read, so that `(1.200,5)` can't be taken for anything else.
        number = self.sheet.number(cell)
        if number is None:
            return " ".join(self.sheet.text(cell)[:CELL_CHARACTERS].replace("|", "/").split())
        return figure(number) + ("%" if "%" in self.sheet.text(cell) else "")

    @property
    def markdown(self) -> str:
        return "\n".join([self.header, _line(["-"] * (len(self.columns) + 1)), *map(self.line, self.rows)])

    def size(self) -> int:
        return estimate_tokens(self.markdown)


def figure(number: float) -> str:
    return f"{number:.15g}"


def _line(cells: list[str]) -> str:
    return "| " + " | ".join(cells) + " |"


def view_within(sheet: Sheet, labels: Labels, question: LinkedQuestion, tokens: int, most_rows: int) -> View:
    """The whole sheet if it fits; otherwise the columns, and then the rows, that the question points at."""
    whole = View(sheet, labels, sheet.rows, tuple(sheet.columns))
    is_short = sheet.row_count <= min(most_rows, len(sheet.rows))
    if is_short and len(_fitting(whole, sheet.rows, tokens)) == len(sheet.rows):
        return whole

    links = question.links_to(sheet.known.name)
    linked = [link.column for link in links.columns[:3]] + [link.column for link in links.values]
    linked += [link.column for link in links.columns]
    linked = [name for name in dict.fromkeys(linked) if name in sheet.columns]
    likeliest = list(dict.fromkeys([*linked, *sheet.columns]))[: max(tokens // 8, 1)]

    def with_columns(count: int) -> View:
        kept = set(likeliest[:count])
        return View(sheet, labels, sheet.rows, tuple(name for name in sheet.columns if name in kept))

    # Losing unrelated columns is harmless, while losing rows rules out counts and sums.
    lean = with_columns(len(linked) + 2)
    if linked and is_short and len(_fitting(lean, sheet.rows, tokens)) == len(sheet.rows):
        return lean

    groups = named_groups(sheet, question)
    ranked = _likeliest_rows(sheet, question.text, groups)[:most_rows]
    count = len(likeliest)
    while True:
        narrow = with_columns(count)
        rows = set(_fitting(narrow, ranked, tokens))
        if count == 1 or len(rows) >= min(FEWEST_ROWS, len(ranked)):
            break
        count = count * 2 // 3
    shown = {row.position for row in rows if row.frame == "df"}
    groups += [set.intersection(*groups)] if groups else []
    complete = {position for group in groups if group <= shown for position in group}
    return View(
        sheet,
        labels,
        tuple(row for row in sheet.rows if row in rows),
        narrow.columns,
        frozenset(row for row in rows if row.frame == "df" and row.position in complete),
    )


def _likeliest_rows(sheet: Sheet, question: str, groups: list[set[int]]) -> list[Row]:
    asked = {stem(word) for word in fold(question).split() if word not in FILLER}
    paths = [fold(" ".join(row.path)) for row in sheet.rows]

    def fit(row: Row, path: str) -> float:
        named = sum(1 + 1 / len(group) for group in groups if row.frame == "df" and row.position in group)
        return 2 * named + len(asked & set(map(stem, path.split()))) + 0.5 * (row.frame == "totals")

    fits = dict(zip(sheet.rows, map(fit, sheet.rows, paths), strict=True))
    return sorted(sheet.rows, key=lambda row: -fits[row])


def _fitting(view: View, rows: Iterable[Row], tokens: int) -> list[Row]:
    tokens -= estimate_tokens(view.header) + 2 * len(view.columns)
    kept = []
    for row in rows:
        if tokens < 0 or (tokens := tokens - estimate_tokens(view.line(row)) - 1) < 0:
            break
        kept.append(row)
    return kept
