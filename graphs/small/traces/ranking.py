"""Scores rows, columns and cells by how well their headers fit a question."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Generic, TypeVar

from graphs.small.language import english
from graphs.small.language.words import is_year, likeness, words_of
from graphs.small.traces.weights import WEIGHTS
from graphs.smart.sheet import Cell, Path, Row, Sheet, shared_levels

FULLEST_FITS = 8
MAX_TEXT_COLUMNS = 6
MAX_CELL_CHARACTERS = 80

Key = TypeVar("Key", bound=Hashable)
Features = dict[str, float]


def score_of(features: Features) -> float:
    return sum(WEIGHTS.get(name, 0.0) * value for name, value in features.items())


@dataclass(frozen=True)
class Heading:
    path: Path
    role: str
    unit: str = ""
    texts: tuple[str, ...] = ()
    """A row's other cells of text, by which a question may also point at it."""


class Axis(Generic[Key]):
    """The rows or the columns of a sheet, with what is known of them before any question."""

    def __init__(self, name: str, headings: dict[Key, Heading]) -> None:
        self.name, self.headings = name, headings
        self.shared = shared_levels([heading.path for heading in headings.values()])
        own = [{word for text in (*h.path, *h.texts) for word in words_of(text)} for h in headings.values()]
        counts = Counter(word for words in own for word in words)
        most = math.log(len(own) + 1)
        self.rarity = {word: math.log((len(own) + 1) / count) / most for word, count in counts.items()}
        self.latest_year = max(filter(is_year, counts), default=None)
        keys = list(headings)
        self.ends = {keys[-1]: "last", keys[0]: "first"} if keys else {}


def axes_of(sheet: Sheet) -> tuple[Axis[Row], Axis[str]]:
    memo, described, table = sheet.known.contents.memo, sheet.known.contents.columns, sheet.known.table
    if "smart axes" in memo:
        return memo["smart axes"]  # type: ignore[no-any-return]
    worded = [name for name in sheet.columns if described[name].type in ("text", "date")][:MAX_TEXT_COLUMNS]
    rows = {
        row: Heading(
            row.path,
            row.role,
            table.row_unit(row.position, row.frame).unit or "",
            tuple(sheet.text(Cell(row, name))[:MAX_CELL_CHARACTERS] for name in worded),
        )
        for row in sheet.rows
    }
    columns = {
        name: Heading(path, described[name].role, described[name].unit or "")
        for name, path in sheet.columns.items()
    }
    columns |= {name: Heading(tuple(described[name].path), "label") for name in sheet.label_columns}
    axes = Axis("row", rows), Axis("column", columns)
    if len(sheet.rows) == sheet.row_count:
        memo["smart axes"] = axes
    return axes


@dataclass(frozen=True)
class Fit:
    features: Features
    matched: dict[str, float]
    """The question's words that the heading holds, each with how much that tells."""
    is_percent: bool

    @property
    def score(self) -> float:
        return score_of(self.features)


class Asked:
    def __init__(self, text: str, caption: str) -> None:
        self.text = text = text.lower()
        self.words = words_of(text)
        self._pairs = set(pairwise(self.words))
        self._caption = set(words_of(caption))
        self._years = set(filter(is_year, self.words))
        self._best: dict[str, tuple[float, str]] = {}
        self.wants_percent = self.says(english.PERCENT)
        self.wants_rate = self.says(english.RATE)
        self.wants_amount = self.says(english.AMOUNT) and not (self.wants_percent or self.wants_rate)
        self.wants_figure = self.says(english.ASKS_FOR_A_FIGURE)
        self.wants_name = self.says(english.ASKS_FOR_A_NAME) and not self.wants_figure
        self.wants_change = self.says(english.CHANGE)
        self.wants_fall = self.says(english.FALL)
        kinds = re.findall(english.NAME_KIND, text)[:1]
        kinds += [words for cue, words in english.NAME_KINDS.items() if text.startswith(cue)]
        self.kind = set() if self.wants_figure else set(words_of(" ".join(kinds)))
        """The words that say what sort of thing is asked for, as "region" in "which region"."""

    def says(self, pattern: str) -> bool:
        return re.search(pattern, self.text) is not None

    def match(self, word: str) -> tuple[float, str]:
        if word not in self._best:
            self._best[word] = max(((likeness(word, own), own) for own in self.words), default=(0.0, ""))
        return self._best[word]

    def fits(self, axis: Axis[Key]) -> dict[Key, Fit]:
        fits = {key: self.fit(axis, heading, axis.ends.get(key)) for key, heading in axis.headings.items()}
        fullest = sorted(fits.values(), key=lambda fit: -sum(fit.matched.values()))[:FULLEST_FITS]
        for fit in fits.values():
            # Another heading holds all that this one does of the question, and more.
            passed_over = {*fit.matched, *self._caption}
            beyond = (
                sum(weight for word, weight in other.matched.items() if word not in passed_over)
                for other in fullest
                if fit.matched.keys() < other.matched.keys()
            )
            fit.features["outdone"] = min(max(beyond, default=0.0), 1.0)
        return fits

    def fit(self, axis: Axis[Key], heading: Heading, end: str | None = None) -> Fit:
        features: Features = defaultdict(float)
        levels = [level for level in heading.path if level not in axis.shared]
        matched = self._matched(axis, (*levels, *heading.texts))
        for word, weight in matched.items():
            kind = "year" if is_year(word) else "number" if word.isdecimal() else "word"
            features["caption word" if word in self._caption else kind] += weight
        found = dict(features) | self._level_features(axis, levels) | self._year_features(axis, levels)
        found["matches"] = bool(matched)
        found[f"{heading.role} {axis.name}"] = 1
        if end:
            found[f"{end} {axis.name}"] = 1
            found[f"unnamed {end} {axis.name}"] = not matched
        if axis.name == "column":
            found["kind"] = bool(levels and self.kind.intersection(words_of(levels[-1])))
        is_percent = re.search(english.PERCENT, " ".join((*heading.path, heading.unit)).lower()) is not None
        return Fit({name: float(value) for name, value in found.items() if value}, matched, is_percent)

    def _matched(self, axis: Axis[Key], texts: Iterable[str]) -> dict[str, float]:
        matched: dict[str, float] = {}
        for word in (word for text in texts for word in words_of(text)):
            strength, asked = self.match(word)
            if strength:
                weight = strength * (0.4 + 0.6 * axis.rarity.get(word, 0.0))
                matched[asked] = max(matched.get(asked, 0.0), weight)
        return matched

    def _share(self, axis: Axis[Key], words: Sequence[str]) -> float:
        """How much of a header the question holds."""
        weights = {word: 0.3 + axis.rarity.get(word, 0.0) for word in words}
        held = sum(weight * self.match(word)[0] for word, weight in weights.items())
        return held / sum(weights.values()) if weights else 0.0

    def _level_features(self, axis: Axis[Key], levels: list[str]) -> Features:
        found: Features = defaultdict(float)
        for depth, level in enumerate(levels):
            # "Total costs" under "Costs" adds only "total": a word counts once, at the level that brings it.
            above = {word for earlier in levels[:depth] for word in words_of(earlier)}
            words = [word for word in words_of(level) if word not in above] or list(words_of(level))
            text = level.lower()
            share, place = self._share(axis, words), "leaf" if depth == len(levels) - 1 else "branch"
            found[f"{place} share"] += share
            found["whole level"] += share > 0.9
            found["pairs"] += min(sum(pair in self._pairs for pair in pairwise(words)), 3)
            missing = [word for word in dict.fromkeys(words) if not self.match(word)[0]]
            found["stray negation"] += any(
                w == "not" or w.startswith(english.NEGATING_PREFIX) for w in missing
            )
            if re.search(english.TOTAL, text):
                found["total"] += share < 0.9
            elif words and set(words) <= self._caption:
                found["caption level"] += not share
            else:
                found[f"unnamed {place}"] += not share
                found["missing"] += math.sqrt(sum(axis.rarity.get(word, 0.0) for word in missing))
                found["stray number"] += any(word.isdecimal() and not is_year(word) for word in missing)
            if re.search(english.ASIDE, text) and share < 0.5:
                found["aside"] = 1
            if re.search(english.CHANGE, text):
                found["change asked" if self.wants_change else "change unasked"] = 1
        return {name: value for name, value in found.items() if value}

    def _year_features(self, axis: Axis[Key], levels: list[str]) -> Features:
        years = {word for level in levels for word in words_of(level) if is_year(word)}
        if not years:
            return {}
        if not self._years:
            return {"latest year": axis.latest_year in years}
        return {
            "other year": not years & self._years,
            "same years": years == self._years,
            "later year": max(self._years) == max(years),
        }

    def cell_features(self, sheet: Sheet, cell: Cell, row: Fit, column: Fit) -> Features:
        """What only the row and the column together can tell."""
        number, text = sheet.number(cell), sheet.text(cell)
        is_percent = row.is_percent or column.is_percent or "%" in text
        words = words_of(text[:MAX_CELL_CHARACTERS])
        found = {
            "twice": sum(
                min(w, column.matched[word]) for word, w in row.matched.items() if word in column.matched
            ),
            "empty": not words or (number is None and len(text) < 2),
            "text": number is None,
            "text for a figure": number is None and self.wants_figure,
            "figure for a name": number is not None and self.wants_name and not is_year(text),
            "given": bool(words) and set(words) <= set(self.words),
            "percent as asked": is_percent and self.wants_percent,
            "percent for a rate": is_percent and self.wants_rate,
            "percent for an amount": is_percent and self.wants_amount,
            "large for a percent": self.wants_percent and abs(number or 0) > 100,
            "hundred": self.wants_percent and number == 100,
            "fraction for an amount": self.wants_amount and number is not None and not number.is_integer(),
            "fall": self.wants_fall and (number or 0) < 0,
        }
        return {name: float(value) for name, value in found.items() if value}
