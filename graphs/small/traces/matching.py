"""The cells, pairs of cells and groups of cells that fit a question best."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from itertools import combinations
from typing import NamedTuple

from graphs.question import Question
from graphs.small.language import english
from graphs.small.language.words import words_of
from graphs.small.traces.ranking import Asked, Axis, Fit, Heading, Key, axes_of, score_of
from graphs.smart.sheet import Cell, Path, Row, Sheet

LIKELY_ROWS = 10
LIKELY_COLUMNS = 7
LIKELY_GROUPS = 5
MAX_GROUP = 200
# A group named by the kind of thing asked for is weaker evidence than a column named by it.
KIND_SHARE = 0.7


class Match(NamedTuple):
    cells: tuple[Cell, ...]
    score: float


class Matcher:
    def __init__(self, sheet: Sheet, question: Question, *, is_claim: bool) -> None:
        self.sheet, self._is_claim = sheet, is_claim
        caption = sheet.known.caption or ""
        self.query = Asked(question.text, caption)
        self._before = [Asked(turn.question, caption) for turn in question.earlier[-3:]]
        self.rows, self.columns = axes_of(sheet)
        self.row_fits, self.column_fits = self._fits(self.rows), self._fits(self.columns)

    def _fits(self, axis: Axis[Key]) -> dict[Key, Fit]:
        """A follow-up such as "and in 2020?" keeps the earlier choice on the axis that it says nothing of."""
        own = self.query.fits(axis)
        for fits in (own, *(query.fits(axis) for query in self._before[::-1])):
            if any(fit.matched for fit in fits.values()):
                return fits
        return own

    def matched(self, cell: Cell) -> dict[str, float]:
        return self.row_fits[cell.row].matched | self.column_fits[cell.column].matched

    def is_percent(self, cell: Cell) -> bool:
        fits = self.row_fits[cell.row], self.column_fits[cell.column]
        return any(fit.is_percent for fit in fits) or "%" in self.sheet.text(cell)

    def has(self, cell: Cell, feature: str) -> bool:
        return (
            feature in self.row_fits[cell.row].features or feature in self.column_fits[cell.column].features
        )

    @cached_property
    def _likely_rows(self) -> list[Row]:
        return sorted(self.row_fits, key=lambda row: -self.row_fits[row].score)[:LIKELY_ROWS]

    @cached_property
    def _likely_columns(self) -> list[str]:
        return sorted(self.column_fits, key=lambda name: -self.column_fits[name].score)[:LIKELY_COLUMNS]

    def _score(self, cell: Cell, row: Fit, column: Fit, *ignored: str) -> float:
        together = self.query.cell_features(self.sheet, cell, row, column)
        # A figure that a question gives is not the one that it asks for, but a claim does give its own.
        for name in (*ignored, *(("given",) if self._is_claim else ())):
            together.pop(name, None)
        return row.score + column.score + score_of(together)

    def _scored_cells(self, *ignored: str) -> dict[Cell, float]:
        cells = [Cell(row, column) for row in self._likely_rows for column in self._likely_columns]
        return {c: self._score(c, self.row_fits[c.row], self.column_fits[c.column], *ignored) for c in cells}

    @cached_property
    def cells(self) -> list[Match]:
        return _best_first([Match((cell,), score) for cell, score in self._scored_cells().items()])

    def own_words(self, cell: Cell, other: Cell) -> dict[str, float]:
        """The question's words that point at this cell and not at the other."""
        theirs = self.matched(other)
        return {word: w for word, w in self.matched(cell).items() if w > theirs.get(word, 0.0) * 1.5}

    def pairs(self, sides: tuple[str, str] | None = None) -> list[Match]:
        """Figures in one row or column that the question names apart, in the order that it names them.

        `sides` holds the two stretches of the question that name them, where those are known.
        """
        scores = self._scored_cells("figure for a name", "fall", "large for a percent")
        figures = [cell for cell in scores if self._is_figure(cell)]
        left, right = (set(words_of(side)) for side in sides) if sides else (set(), set())
        found = []
        for one, other in combinations(figures, 2):
            if (one.row == other.row) == (one.column == other.column):
                continue
            owns = self.own_words(one, other), self.own_words(other, one)
            weights = [sum(own.values()) for own in owns]
            score = (scores[one] + scores[other]) / 2 + 3 * min(weights) - self._distance(one, other)
            if sides:
                parts = [
                    [sum(w for word, w in own.items() if word in s) for s in (left, right)] for own in owns
                ]
                straight, crossed = (parts[0][0], parts[1][1]), (parts[0][1], parts[1][0])
                named = max(straight, crossed, key=sum)
                score += 2 * sum(map(bool, named)) + sum(named)
                if not any(named):
                    continue
            elif not all(weights):
                continue
            first = min((one, other), key=lambda cell: self._first_mention(owns[cell != one]))
            found.append(Match((one, other) if first == one else (other, one), score))
        return _best_first(found)

    def _is_figure(self, cell: Cell) -> bool:
        return cell.column in self.sheet.columns and self.sheet.number(cell) is not None

    def _first_mention(self, words: dict[str, float]) -> int:
        asked = self.query.words
        return min((asked.index(word) for word in words if word in asked), default=len(asked))

    def _distance(self, one: Cell, other: Cell) -> float:
        """Figures that are set against each other mostly differ in one level of their headers."""
        paths = [c.row.path if one.row != other.row else self.sheet.columns[c.column] for c in (one, other)]
        apart = len(set(paths[0]) ^ set(paths[1]))
        return 0.6 * abs(apart - 2) + 3 * (self.is_percent(one) != self.is_percent(other))

    def groups(self) -> list[Match]:
        """Figures whose headers differ in one level that the question leaves open."""
        found: list[Match] = []
        for rows, fit in self._open_levels(self.rows):
            for column in self._likely_columns:
                found += self._group([Cell(row, column) for row in rows], fit, self.column_fits[column])
        for columns, fit in self._open_levels(self.columns):
            for row in self._likely_rows:
                found += self._group([Cell(row, column) for column in columns], self.row_fits[row], fit)
        return _best_first(found)

    def _group(self, cells: list[Cell], row: Fit, column: Fit) -> Iterator[Match]:
        figures = tuple(filter(self._is_figure, cells))
        if len(figures) > 1 and len(set(map(self.is_percent, figures))) == 1:
            score = self._score(figures[0], row, column, "figure for a name", "fall", "given", "hundred")
            yield Match(figures, score + 0.7 * math.log(min(len(figures), 10)))

    def _open_levels(self, axis: Axis[Key]) -> list[tuple[list[Key], Fit]]:
        groups: dict[tuple[Path, int], list[Key]] = defaultdict(list)
        for key, heading in axis.headings.items():
            path = heading.path
            for depth, level in enumerate(path if heading.role != "label" else ()):
                is_total = heading.role == "total" and depth == len(path) - 1
                if not is_total and not re.search(f"{english.TOTAL}|{english.ASIDE}", level.lower()):
                    groups[path[:depth] + path[depth + 1 :], depth].append(key)
            if axis.name == "row" and heading.role == "data" and len(path) != 1:
                groups[(), -1].append(key)
        fitted = [
            (keys, self._group_fit(axis, keys, rest, depth))
            for (rest, depth), keys in groups.items()
            if 1 < len(keys) <= MAX_GROUP
        ]
        return sorted(fitted, key=lambda group: -group[1].score)[:LIKELY_GROUPS]

    def _group_fit(self, axis: Axis[Key], keys: list[Key], rest: Path, depth: int) -> Fit:
        fit = self.query.fit(axis, Heading(rest, "data", axis.headings[keys[0]].unit))
        members = [
            word for key in keys for level in axis.headings[key].path[depth:][:1] for word in words_of(level)
        ]
        over = [
            *rest[: max(depth, 0)][-1:],
            *(self.sheet.label_columns if axis.name == "row" else axis.shared),
        ]
        kinds = {word for text in over for word in words_of(text)} | set(members)
        kinds |= {"year"} if all(word.isdecimal() for word in members) else set()
        features = {name: value for name, value in fit.features.items() if not name.startswith("data ")}
        asked_as = {asked for strength, asked in map(self.query.match, kinds) if strength}
        features["kind"] = KIND_SHARE * bool(asked_as & self.query.kind)
        # All the rows together are the last resort, after any one level of them.
        features["missing"] = features.get("missing", 0) + (depth < 0)
        return Fit(features, fit.matched, fit.is_percent)


def _best_first(matches: list[Match]) -> list[Match]:
    return sorted(matches, key=lambda match: -match.score)
