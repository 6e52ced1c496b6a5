"""Facts of a run that put its value in doubt. None of them reads the question."""

import re
from collections.abc import Iterator

from graphs.candidate import ONE_READING, Check
from graphs.checks.figures_as_text import figures_as_text
from graphs.checks.outcome import Outcome
from graphs.coding.declarations import forecast_in
from graphs.values import value_text
from graphs.words import figures_in
from sandbox.records import Part
from tabular.words import fold

_UNSURE = re.compile(r"(?:^|#|--)[ \t]*unsure:(.*)", re.IGNORECASE | re.MULTILINE)


def run_checks(outcome: Outcome) -> Iterator[Check]:
    result = outcome.result
    yield Check.of("filters_match", "doubt", *map(outcome.describe_stray, outcome.stray_literals))
    yield Check.of("has_figures", "doubt", *_missing_figures(outcome))
    yield Check.of("figures", "doubt", *figures_as_text(outcome))
    yield from _unsure(outcome.unsure)
    if missed := list(_missed_spellings(outcome)):
        yield Check.of("spellings", "doubt", *missed)
    yield from _forecast_checks(outcome)
    given = figures_in(f"{outcome.question.text} {outcome.question.context}")
    if any(abs(figure) not in given for figure in outcome.facts.typed_in):
        yield Check.of(
            "computed", "fault", "A result is typed into the program. Compute it, or leave it out."
        )
    if result.joins:
        yield Check.of("join", "doubt", *_multiplied_rows(outcome))
    if result.type == "list" and None in result.value:
        yield Check.of("no_gaps", "doubt", "The answer holds missing values.")
    if outcome.other_match is not None:
        other = value_text(outcome.other_match)[:200]
        yield Check.of("single_match", "doubt", f"Several rows match, and they differ: {other} fits too.")
    if result.tied:
        others = "; ".join(value_text(value) for value in result.tied[:3])
        yield Check.of("no_tie", "limit", f"There is a tie: the answer could as well be {others}.")
    if result.truncated:
        yield Check.of("complete", "limit", "The value was cut to the size limit. Its download is whole.")


def own_doubt(reply: str) -> list[Check]:
    """In a reply that is no program."""
    return _unsure(next(iter(_UNSURE.findall(reply)), None))


def _unsure(text: str | None) -> list[Check]:
    return [Check.of(ONE_READING, "doubt", f"Its writer was unsure: {text.strip()[:300]}")] if text else []


def _missed_spellings(outcome: Outcome) -> Iterator[str]:
    for test in outcome.facts.comparisons:
        if test.loose or test.operator not in ("==", "!=") or not isinstance(test.literal, str):
            continue
        for known in outcome.tables:
            if test.column in outcome.columns_by_table.get(known.name, ()) and not known.table.is_large:
                spellings = known.contents.value_index.spellings_of(test.column, fold(test.literal))
                others = [text for text in spellings if text not in outcome.facts.strings]
                if others and test.literal in spellings and any(map(str.isalpha, test.literal)):
                    yield f"The test for {test.literal!r} misses cells of {test.column!r} spelt {others[:4]}."


def _forecast_checks(outcome: Outcome) -> Iterator[Check]:
    method, result = forecast_in(outcome.written), outcome.result
    if method is None:
        return
    how = f" Its method: {method.rstrip('.')}." if method else ""
    yield Check.of("forecast", "limit", f"This is a forecast, and no recorded figure.{how}")
    rows = [[part.value for part in result.parts]]
    for each in [*result.parts, Part("", result.type, result.value)]:
        rows += each.value["rows"][:1] if each.type == "table" else []
    if result.type != "boolean" and all(sum(type(cell) in (int, float) for cell in row) < 3 for row in rows):
        yield Check.of(
            "interval", "fault", "Give the forecast with the two bounds of its interval, each named."
        )


def _missing_figures(outcome: Outcome) -> Iterator[str]:
    """A sum of nothing is 0, which may be the answer or may hide that there is none."""
    unmet = (used for used in outcome.result.used if used.rows == [])
    adds_up = outcome.reads_figures and "sum" in outcome.facts.operations
    if outcome.read_only_empty_cells:
        yield "The cells that the program reads are empty."
    elif adds_up and any(outcome.measures & set(used.value_columns) for used in unmet):
        yield "The program adds up figures from rows that meet its conditions, and no row does."


def _multiplied_rows(outcome: Outcome) -> Iterator[str]:
    """Joining orders to customers repeats the customers, which harms only a sum of their own figures."""
    operations, measures = outcome.facts.operations, outcome.measures
    for join in outcome.result.joins:
        repeated = measures & set(join.repeated)
        # A price is rightly repeated for each quantity that it multiplies.
        is_product = "scale" in operations and repeated != measures
        if join.many_to_many and operations & {"sum", "mean", "median", "count"}:
            yield "A join's key repeats on both sides, so it multiplied rows that are then added or counted."
        elif repeated and not is_product and operations & {"sum", "mean", "median"}:
            yield f"A join repeated the rows that hold {min(repeated)!r}, so they count more than once."
