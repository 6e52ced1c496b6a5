"""How today's tables differ from a program's own, in ways that could make its value wrong in silence."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from app.finding.periods import may_name_a_period
from app.finding.words import terms_in
from app.rerunning.footing import ColumnFooting, Footing, TableFooting, category_of, table_footing, texts_of
from graphs.assumptions.choice import listed
from graphs.candidate import Check
from graphs.checks.outcome import Outcome
from graphs.known_table import KnownTable
from graphs.words import YEARS
from tabular.words import clipped

# Percents that turn into fractions, and units into cents or thousands, pass this. A good month doesn't.
MAX_GROWTH = 40
_DATE = re.compile(r"\b(?:19|20)\d\d-\d\d")
_PART_OF_A_DATE = re.compile(
    r"(?:month|quarter|week)(?:[^\n=<>#]{0,40}(?:[=<>]=?|\b(?:isin|in|between|eq)\b))[ (\[]*\d", re.IGNORECASE
)
_NAMES_A_YEAR = re.compile(r"(?:19|20)\d\d|\bFY ?\d\d", re.IGNORECASE)
_FITS = ("in part", "loosely", "exactly")


@dataclass(frozen=True)
class _Pair:
    outcome: Outcome
    known: KnownTable
    before: TableFooting
    now: TableFooting

    @property
    def columns(self) -> list[tuple[str, ColumnFooting, ColumnFooting]]:
        return [(name, self.before.columns[name], now) for name, now in self.now.columns.items()]


def drift_checks(footing: Footing, outcome: Outcome) -> list[Check]:
    pairs = [
        _Pair(outcome, known, before, table_footing(outcome, known, set(before.columns)))
        for known in outcome.tables
        if (before := footing.tables.get(known.name))
    ]
    return [
        Check.of(name, "limit", *(finding for pair in pairs for finding in findings(pair)))
        for name, findings in DRIFT_CHECKS.items()
    ]


def _changed_columns(pair: _Pair) -> Iterator[str]:
    if missing := sorted(pair.before.columns.keys() - pair.now.columns.keys()):
        yield f"{pair.known.name!r} has no column {listed(missing, 'or')} any more."
    for name, before, now in pair.columns:
        if now.kind != before.kind:
            yield f"{name!r} was {before.kind}, and is now {now.kind}."
        elif before.magnitudes and now.magnitudes and (size := _far_apart(before.magnitudes, now.magnitudes)):
            yield f"The figures in {name!r} are far {size} than before, so their unit may have changed."
    if pair.now.row_units != pair.before.row_units:
        yield f"The units of the rows of {pair.known.name!r} have changed."
    if pair.before.order and pair.now.order != pair.before.order:
        yield f"The program takes cells by their place, and {pair.known.name!r} is laid out differently now."


def _far_apart(before: list[float], now: list[float]) -> str | None:
    if now[-1] >= before[-1] * MAX_GROWTH:
        return "larger"
    return "smaller" if now[0] * MAX_GROWTH <= before[0] else None


def _lost_literals(pair: _Pair) -> Iterator[str]:
    for name, before, now in pair.columns:
        for literal, fit in before.literals.items():
            if literal not in now.literals or _FITS.index(now.literals[literal]) < _FITS.index(fit):
                held = [clipped(text, 40) for text in pair.known.contents.column_profiles[name].frequent]
                yield (
                    f"{literal!r} no longer matches a cell of {name!r}"
                    + f", which holds {listed(held or [''])}." * bool(held)
                )
    if pair.before.finds_rows and not pair.now.finds_rows:
        yield f"No row of {pair.known.name!r} meets the program's conditions any more."


def _new_categories(pair: _Pair) -> Iterator[str]:
    for name, before, _ in pair.columns:
        if before.categories is not None:
            texts = texts_of(pair.known, name).to_pylist()
            if new := [
                clipped(text, 40) for text in texts if category_of(text, before) not in before.categories
            ]:
                yield f"The program filters by {name!r}, which now also holds {listed(new)}."


def _new_flaws(pair: _Pair) -> Iterator[str]:
    if pair.now.has_repeats and not pair.before.has_repeats:
        yield f"{pair.known.name!r} now has rows that repeat another in every column."
    if gaps := [name for name, before, now in pair.columns if now.has_gaps and not before.has_gaps]:
        yield f"There are now empty cells in {listed(gaps)}."


def _other_scope(pair: _Pair) -> Iterator[str]:
    question, facts = pair.outcome.question.text, pair.outcome.facts
    lost = set(pair.before.words) - set(pair.now.words)
    if words := [word for word in re.findall(r"\w+", question) if terms_in(word) & lost] or sorted(lost):
        yield f"The question names {listed(words)}, which {pair.known.name!r} no longer does."
    if pair.now.spans == pair.before.spans:
        return
    has_dates = any(map(_DATE.search, facts.strings)) or any(number in YEARS for number in facts.numbers)
    has_dates = has_dates or _PART_OF_A_DATE.search(pair.outcome.written) is not None
    if has_dates and not _NAMES_A_YEAR.search(question):
        yield "The program has a date that the question doesn't give, and the table now covers another time."
    elif (
        may_name_a_period(question)
        and not has_dates
        and not any(column.span for column in pair.before.columns.values())
    ):
        yield "The program doesn't filter by the question's period, and the table now covers another."


DRIFT_CHECKS = {
    "same_columns": _changed_columns,
    "literals_match": _lost_literals,
    "known_categories": _new_categories,
    "as_clean": _new_flaws,
    "same_scope": _other_scope,
}
