"""Finds the rows and columns that add others up."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import numpy.typing as npt

from tabular.layout.block import Place
from tabular.layout.phrases import TotalKind, total_kind

Numbers = npt.NDArray[np.float64]
"""A row for each row of the table and a column for each column of numbers; NaN where there is none."""

_MOST_ROUNDING = 0.03
_FINEST_DECIMALS = 6
_MOST_ROWS_TRIED = 2_000_000
_COST_OF_A_TRY = 200


class Row(NamedTuple):
    source_row: int
    ancestors: tuple[Place, ...]
    """The sections and parents that the row stands under."""
    groups: tuple[str, ...]
    """The labels to the left of its last one, or of the one that calls it a total."""
    kind: TotalKind | None
    label: str
    has_other_text: bool
    """It names something else among its numbers, as when two lists stand side by side."""


@dataclass(slots=True)
class Totals:
    certain: list[int] = field(default_factory=list)
    """Labelled as totals, and they add up."""
    doubtful: list[int] = field(default_factory=list)
    parents: list[int] = field(default_factory=list)
    parts: dict[int, tuple[int, int]] = field(default_factory=dict)
    """The first and last positions among which each of those rows has its parts."""


def is_total_label(label: str) -> bool:
    """Whether a label calls its row a total in so many words."""
    return total_kind(label) in ("plain", "qualified")


def rounding_steps(numbers: Numbers) -> Numbers:
    """The size of each column's last printed digit."""
    steps = np.full(numbers.shape[1], 10.0**-_FINEST_DECIMALS)
    sample = np.nan_to_num(numbers[:1000], posinf=0, neginf=0).clip(-1e15, 1e15)
    for decimals in range(_FINEST_DECIMALS - 1, -1, -1):
        steps[(np.abs(sample - sample.round(decimals)) < 1e-9).all(axis=0)] = 10.0**-decimals
    return steps


def _compare(total: Numbers, parts: Numbers, steps: Numbers) -> tuple[int, int]:
    """In how many columns the total is the sum of the parts, within rounding, and in how many it is not.

    A column in which it lies among its parts, as a rate or an average does, counts neither way.
    """
    if not len(parts):
        return 0, 0
    counts = np.isfinite(parts).sum(axis=0)
    known = np.isfinite(total) & (counts > 0)
    with np.errstate(all="ignore"):
        slack = np.minimum(steps * (counts + 1) / 2, _MOST_ROUNDING * np.abs(total)) + 1e-9 * np.abs(total)
        equal = known & (np.abs(np.nansum(parts, axis=0) - total) <= slack)
    among = (np.fmin.reduce(parts) <= total) & (total <= np.fmax.reduce(parts))
    return int((equal & (total != 0)).sum()), int((known & ~equal & ~among).sum())


def find_totals(rows: Sequence[Row], numbers: Numbers) -> Totals:
    search = _Search(rows, numbers)
    labelled = [index for index, row in enumerate(rows) if row.kind]
    # A total that comes first can only be checked once the subtotals below it are known.
    pending = [index for index in labelled if not search.settle(index)]
    pending = [index for index in reversed(pending) if not search.settle(index)]
    found = search.found
    proven = {rows[index].label for index in found.certain}
    for index in pending:
        is_like_others = rows[index].kind == "loose" and rows[index].label in proven
        if index not in search.children and (is_like_others or search.is_doubtful(index)):
            found.doubtful.append(index)
            found.parts[index] = search.scope(index)
    for index in {0, len(rows) - 1} if len(rows) > 2 else ():
        if index not in found.parts and index not in search.children and search.is_unnamed_total(index):
            found.doubtful.append(index)
            found.parts[index] = (1, len(rows) - 1) if index == 0 else (0, index - 1)
    for index, span in search.children.items():
        if index not in found.parts:
            found.parents.append(index)
            found.parts[index] = span
    found.certain.sort()
    return found


class _Search:
    def __init__(self, rows: Sequence[Row], numbers: Numbers) -> None:
        self.rows, self.numbers = rows, numbers
        self.steps = rounding_steps(numbers)
        self.found = Totals()
        self.is_total = np.zeros(len(rows), np.bool_)
        self.is_labelled = np.array([row.kind in ("plain", "qualified") for row in rows], np.bool_)
        self.has_kind = np.array([row.kind is not None for row in rows], np.bool_)
        self.rows_tried = 0
        self._scopes: dict[tuple[tuple[Place, ...], tuple[str, ...]], tuple[int, int]] = {}
        position = {row.source_row: index for index, row in enumerate(rows)}
        self.parent = np.full(len(rows), -1)
        self.children: dict[int, tuple[int, int]] = {}
        for index, row in enumerate(rows):
            for ancestor in (position[at] for at, _ in row.ancestors if at in position):
                self.parent[index] = ancestor
                self.children[ancestor] = (ancestor + 1, index)

    def settle(self, index: int) -> bool:
        if self.rows[index].kind == "average":
            return False
        for first, last in self._stretches(index):
            for parts in self._parts(index, first, last):
                if self._adds_up(index, parts):
                    self.is_total[index] = True
                    self.found.certain.append(index)
                    self.found.parts[index] = (first, last)
                    return True
        return False

    def _adds_up(self, index: int, parts: npt.NDArray[np.int64]) -> bool:
        """The vaguer the label, the more the numbers must prove: "All Saints" may score 3 after 1 and 2."""
        row, own = self.rows[index], self.numbers[index]
        agrees, differs = _compare(own, self.numbers[parts], self.steps)
        if not agrees or (differs and (len(parts) == 1 or row.kind == "loose")):
            return False
        if row.has_other_text:
            return bool(agrees == np.count_nonzero(np.nan_to_num(own)))
        if row.kind == "loose":
            is_beyond_chance = agrees > 2 or self._agrees_in_large_numbers(index, parts) > 0
            return len(parts) > 1 and is_beyond_chance
        if row.kind == "qualified" and 3 * agrees < np.isfinite(own).sum():
            return not differs and self._agrees_in_large_numbers(index, parts) > 0
        return agrees > differs or agrees > 1

    def _agrees_in_large_numbers(self, index: int, parts: npt.NDArray[np.int64]) -> int:
        own = self.numbers[index]
        large = np.where(np.abs(own) >= 100 * self.steps, own, np.nan)
        return _compare(large, self.numbers[parts], self.steps)[0]

    def _stretches(self, index: int) -> Iterator[tuple[int, int]]:
        """The runs of rows that a total may stand for, the likeliest first."""
        if index in self.children:
            yield self.children[index]
        ends = self.is_labelled if self.is_labelled[index] else self.has_kind
        before, after = index, index
        while before > 0 and not ends[before - 1] and not self.is_total[before - 1]:
            before -= 1
        while after + 1 < len(self.rows) and not ends[after + 1]:
            after += 1
        yield before, index - 1
        yield index + 1, after
        # Wider searches cost a pass over the table each, so a table full of totals gets a bounded number.
        if self.rows_tried > _MOST_ROWS_TRIED:
            return
        first, last = self.scope(index)
        starts = [first, self._section_edge(index, -1), 0]
        starts += [at + 1 for at in range(before - 2, max(before - 60, -1), -1) if self.is_labelled[at]][:4]
        starts += range(index - 2, max(before, index - 12), -1) if self._has_many_digits(index) else ()
        for start in dict.fromkeys(starts):
            self.rows_tried += index - start + _COST_OF_A_TRY
            yield start, index - 1
        if before:
            # A running total: the last one, and what came since.
            yield before - 1, index - 1
        for stop in dict.fromkeys([self._section_edge(index, 1), last, len(self.rows) - 1]):
            self.rows_tried += stop - index
            yield index + 1, stop

    def _has_many_digits(self, index: int) -> bool:
        """Whether the row is unlikely to match one of many runs by chance."""
        sizes = np.nan_to_num(np.abs(self.numbers[index]) / self.steps)
        return bool(np.log10(sizes.clip(1)).sum() >= 4)

    def _parts(self, index: int, first: int, last: int) -> Iterator[npt.NDArray[np.int64]]:
        stretch = np.arange(first, last + 1)
        outermost = (self.parent[stretch] < first) | self.is_total[self.parent[stretch]]
        plain = stretch[outermost & ~self.is_total[stretch]]
        yield plain
        if self.is_labelled[stretch].any():
            yield plain[~self.is_labelled[plain]]
            yield stretch[self.is_labelled[stretch]]
            yield stretch[outermost]

    def scope(self, index: int) -> tuple[int, int]:
        """The rows around this one that share its sections and groups."""
        row = self.rows[index]

        def is_inside(other: Row) -> bool:
            same_sections = other.ancestors[: len(row.ancestors)] == row.ancestors
            return same_sections and other.groups[: len(row.groups)] == row.groups

        if not row.ancestors and not row.groups:
            return 0, len(self.rows) - 1
        known = self._scopes.get((row.ancestors, row.groups))
        first, last = known if known and known[0] <= index <= known[1] else (index, index)
        while first > 0 and is_inside(self.rows[first - 1]):
            first -= 1
        while last + 1 < len(self.rows) and is_inside(self.rows[last + 1]):
            last += 1
        self._scopes[row.ancestors, row.groups] = first, last
        return (first, last) if first < last else (0, len(self.rows) - 1)

    def _section_edge(self, index: int, step: int) -> int:
        """Where the section above begins, or the one below ends; a total is often printed outside it."""
        edge = min(max(index + step, 0), len(self.rows) - 1)
        depth = len(self.rows[index].ancestors) + 1
        section = self.rows[edge].ancestors[:depth]
        while len(section) == depth and 0 <= edge + step < len(self.rows):
            if self.rows[edge + step].ancestors[:depth] != section:
                break
            edge += step
        return edge

    def is_doubtful(self, index: int) -> bool:
        """Whether a row that does not add up may yet be a total, unlike the film "Total Recall"."""
        kind, own = self.rows[index].kind, self.numbers[index]
        is_at_end = index in (0, len(self.rows) - 1) or self.is_labelled[index - 1]
        if kind == "plain":
            return True
        if kind == "average":
            return bool(is_at_end)
        neighbours = [at for at in range(max(index - 10, 0), min(index + 10, len(self.rows))) if at != index]
        others = self.numbers[[at for at in neighbours if not self.is_labelled[at]]]
        if not len(others) or not np.isfinite(own).any():
            return False
        largest = np.abs(own) >= np.fmax.reduce(np.abs(others))
        if kind == "loose":
            return bool(is_at_end and largest.any())
        return bool(largest.any() or self.found.certain or is_at_end)

    def is_unnamed_total(self, index: int) -> bool:
        """A first or last row that is the sum of the rest, under a name such as "Canada" or under none."""
        rest = np.flatnonzero((self.parent < 0) & ~self.is_total)
        rest = rest[rest != index]
        own = self.numbers[index]
        agrees, differs = _compare(own, self.numbers[rest], self.steps)
        if len(rest) < 2 or not agrees or differs:
            return False
        if not self.rows[index].label and any(row.label for row in self.rows):
            return True
        # Small numbers add up by chance: 1, 2, 3.
        exact = self._agrees_in_large_numbers(index, rest)
        return exact > 1 or (exact == 1 and len(rest) > 2)


def total_columns(paths: Sequence[Sequence[str]], numbers: Numbers) -> list[int]:
    """The positions, among the columns of numbers, of those that stand for others."""
    kinds = [{total_kind(level) for level in path} for path in paths]
    plain = [index for index, found in enumerate(kinds) if not found & {"plain", "qualified"}]
    if len(plain) < 2:
        return []
    sample = numbers[:200].T
    return [
        index
        for index, found in enumerate(kinds)
        if "plain" in found or (found - {None, "average"} and _sums_neighbours(sample, index))
    ]


def _sums_neighbours(columns: Numbers, index: int) -> bool:
    steps = np.full(columns.shape[1], rounding_steps(columns[index : index + 1].T)[0])
    sides = [columns[start:index] for start in range(max(index - 31, 0), index - 1)]
    sides += [columns[index + 1 : stop] for stop in range(index + 3, min(index + 32, len(columns) + 1))]
    needed = max(1, 0.8 * np.count_nonzero(np.nan_to_num(columns[index])))
    return any(_compare(columns[index], parts, steps)[0] >= needed for parts in sides)
