"""Makes a candidate of a run, with its checks and its unit, or says why the run gives none."""

import re
from typing import Literal

from graphs.candidate import Candidate, Check, Feedback
from graphs.checks.keywords import keyword_checks
from graphs.checks.outcome import Outcome
from graphs.checks.run_checks import run_checks
from graphs.checks.table_checks import table_checks
from graphs.checks.units import column_units, parts_of, unit_of
from graphs.coding.declarations import asks_for_prose, forecast_in
from graphs.coding.forms import essence
from graphs.coding.prompts import ERROR_HINTS
from graphs.question import Question
from graphs.replies import MODEL_FOUND_NOTHING, NOT_IN_TABLE
from graphs.showing import describe_failure, findings_text, run_text
from graphs.values import parts_of_row
from graphs.words import figures_in
from sandbox.records import ValueType
from tabular.words import contains_phrase, fold

PLAIN_CONSTANTS = {*range(13), 100, 365, 1000, 1e6, 1e9}
_TIMES_100 = re.compile(r"(?:\*|mul\() ?100(?:\.0*)?(?![\d.])|(?<![\d.])100(?:\.0*)? ?\*")


def appraise(outcome: Outcome) -> Candidate | Feedback:
    result, private = outcome.result, outcome.schema_only
    if result.failure:
        hints = [hint for sign, hint in ERROR_HINTS.items() if sign in describe_failure(result.failure)]
        strays = [
            Check.of("filters_match", "doubt", outcome.describe_stray(s)) for s in outcome.stray_literals
        ]
        said = [
            run_text(result, schema_only=private),
            *hints[:1],
            findings_text(strays[:2], schema_only=private),
        ]
        return Feedback(outcome.written, " ".join(filter(None, said)))
    if result.value == NOT_IN_TABLE:
        return Candidate(outcome.method, outcome.route, work=outcome.written, lacking=MODEL_FOUND_NOTHING)
    source = Check("uses_table", True) if outcome.reads_table else _from_context(outcome)
    if source is None:
        return Feedback(outcome.written, "The value doesn't come from the table. Compute it from `df`.")

    checks = (
        source,
        *type_checks(outcome.question, result.type),
        *run_checks(outcome),
        *table_checks(outcome),
        *keyword_checks(outcome),
        *outcome.further_checks,
    )
    if result.value is None:
        doubts = findings_text(
            (c for c in checks if not c.passed and c.severity == "doubt"), schema_only=private
        )
        said = [
            run_text(result, schema_only=private),
            "The value is missing: no row matched, or the cell is empty.",
        ]
        return Feedback(outcome.written, " ".join(filter(None, [*said, doubts])))
    return _candidate(outcome, checks)


def _candidate(outcome: Outcome, checks: tuple[Check, ...]) -> Candidate:
    result, unit, parts = outcome.result, unit_of(outcome), parts_of(outcome)
    units = column_units(outcome, result.value) if result.type == "table" else []
    if len(parts) > 1 and all(part.type not in ("list", "table") for part in parts):
        units = [part.unit for part in parts]
    wants_prose = asks_for_prose(outcome.written)
    return Candidate(
        outcome.method,
        outcome.route,
        result.value,
        result.type,
        outcome.program,
        outcome.written,
        used=tuple(result.used),
        checks=checks,
        truncated=result.truncated,
        unit=unit,
        column_units=tuple(units),
        parts=tuple(parts or parts_of_row(result, units)),
        run=result,
        adds_up=bool(outcome.facts.operations & {"sum", "mean", "median"}),
        has_one_way="statistic" in outcome.facts.operations or bool(result.raw_used),
        wants_prose=wants_prose,
        is_open=(wants_prose and result.type in ("list", "table"))
        or forecast_in(outcome.written) is not None,
        clarify=outcome.unsure,
        other_reading=_candidate(outcome.other_reading, ()) if outcome.other_reading else None,
        proportion=_proportion(outcome, unit),
        ordered=bool(outcome.facts.operations & {"sort", "largest", "smallest"}),
    )


def type_checks(question: Question, kind: ValueType | None) -> list[Check]:
    wanted = question.required_type
    wrong = [f"The answer must be a {wanted}, not a {kind}."] * (kind != wanted)
    return [Check.of("answer_type", "fault", *wrong)] if wanted else []


def _from_context(outcome: Outcome) -> Check | None:
    """For a program that reads no table. None unless the context gives what it works on, as a filing may."""
    context, value = outcome.question.context or "", outcome.result.value
    figures = {abs(number) for number in outcome.facts.numbers}
    given = set(map(_digits, figures_in(context)))
    known = given | set(map(_digits, figures_in(outcome.question.text)))
    is_anchored = any(_digits(figure) in given for figure in figures - {0, 1, 100})
    if is_anchored and len(figures) > 1:
        is_grounded = all(figure in PLAIN_CONSTANTS or _digits(figure) in known for figure in figures)
        return Check("uses_table", True, "The figures come from the context.") if is_grounded else None
    if is_anchored or (context and isinstance(value, str) and contains_phrase(fold(context), fold(value))):
        return Check.of("uses_table", "limit", "The value was copied from the context, and not computed.")
    return None


def _proportion(outcome: Outcome, unit: str | None) -> Literal["fraction", "percent"] | None:
    """A quotient, or the mean of a condition."""
    code, operations = essence(outcome.program), outcome.facts.operations
    is_share = (
        "/" in code or "pct_change" in code or (operations & {"mean", "count"} and not outcome.reads_figures)
    )
    if outcome.result.type != "number" or not (is_share or unit == "%"):
        return None
    return "percent" if unit == "%" or _TIMES_100.search(code) else "fraction"


def _digits(figure: float) -> str:
    """The same for 1.2 billion and 1,200 million."""
    return f"{figure:.10e}".partition("e")[0]
