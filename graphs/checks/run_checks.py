"""Facts of a run that put its value in doubt. None of them reads the question."""

import re
from collections.abc import Iterator

from graphs.candidate import ONE_READING, Check
from graphs.checks.figures_as_text import figures_as_text
from graphs.checks.outcome import Outcome
from graphs.values import value_text

_UNSURE = re.compile(r"(?:^|#|--)[ \t]*unsure:(.*)", re.IGNORECASE | re.MULTILINE)


def run_checks(outcome: Outcome) -> Iterator[Check]:
    result = outcome.result
    yield Check.of("filters_match", "doubt", *map(outcome.describe_stray, outcome.stray_literals))
    yield Check.of("has_figures", "doubt", *_missing_figures(outcome))
    yield Check.of("figures", "doubt", *figures_as_text(outcome))
    yield from own_doubt(outcome.written)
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
        yield Check.of("complete", "limit", "The value was cut to the size limit.")


def own_doubt(written: str) -> list[Check]:
    said = _UNSURE.findall(written)[:1]
    return [Check.of(ONE_READING, "doubt", f"Its writer was unsure: {text.strip()[:300]}") for text in said]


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
