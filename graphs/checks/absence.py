"""Tells when a question is about something that the table doesn't hold."""

import re

from graphs.checks.outcome import Outcome
from graphs.study import YEARS
from tabular.words import fold


def what_is_lacking(outcome: Outcome) -> str | None:
    """Says what is missing, where the program's value would be a 0, a blank or a neighbour's in its place."""
    study, result = outcome.study, outcome.result
    if (year := _unused_year(outcome)) and not result.failure and _stands_in_for_a_year(outcome):
        return f"The table holds nothing for {year}."
    if study.cues.counting and result.value is not None and not outcome.reads_figures:
        return None
    linked = {link.phrase for links in study.tables for link in links.values}
    for stray in outcome.stray_literals:
        if (
            stray.operator == "=="
            and outcome.asks_for(stray.literal)
            and fold(str(stray.literal)) not in linked
        ):
            return f"No row has {stray.literal!r} in {stray.column!r}."
    if outcome.small_model and (name := replaced_name(outcome)):
        return f"The table doesn't mention {name!r}."
    if outcome.stray_literals or not outcome.found_nothing:
        return None
    if study.absent_years:
        return f"The table holds nothing for {study.absent_years[0]}."
    if result.failure:
        empty = re.search(r"out.of.bounds|empty|size 0|size 1", result.failure.message)
        return "No row matches the question's conditions." if empty and outcome.facts.comparisons else None
    if result.value is None:
        return "The cells that the question asks about are empty or missing."
    asks_for_a_thing = any(
        comparison.operator in ("==", "contains") for comparison in outcome.facts.comparisons
    )
    if result.value == 0 or (asks_for_a_thing and study.absent_names):
        return "No row matches the question's conditions."
    return None


def replaced_name(outcome: Outcome) -> str | None:
    """A name that the table lacks, where the program looks up one that the question never gave."""
    linked = {link.value for links in outcome.study.tables for link in links.values}
    invents = any(
        isinstance(comparison.literal, str)
        and comparison.literal not in linked
        and not outcome.asks_for(comparison.literal)
        for comparison in outcome.facts.comparisons
    )
    unused = (name for name in outcome.study.absent_names if not outcome.uses(fold(name)))
    return next(unused, None) if invents and not outcome.question.earlier else None


def _unused_year(outcome: Outcome) -> int | None:
    years = outcome.study.absent_years
    return next((y for y in years if y not in outcome.facts.numbers and not outcome.uses(str(y))), None)


def _stands_in_for_a_year(outcome: Outcome) -> bool:
    years = {number for number in outcome.facts.numbers if number in YEARS}
    years |= {float(word) for word in outcome.words_used if word.isdecimal() and int(word) in YEARS}
    return bool(years - set(outcome.study.cues.numbers))
