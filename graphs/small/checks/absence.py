"""Tells when a question is about something that the table doesn't hold."""

import re
from collections import Counter

from graphs.links import is_unexplained
from graphs.small.checks.outcome import ParsedOutcome
from graphs.words import YEARS
from tabular.words import fold

EMPTY_CELLS = "The cells that the question asks about are empty."
_NO_ROW = "No row matches the question's conditions."


def what_is_lacking(outcome: ParsedOutcome) -> str | None:
    """Says what is missing, where the program's value would be a 0, a blank or a neighbour's in its place."""
    parsed, result = outcome.question, outcome.result
    if (year := _unused_year(outcome)) and not result.failure and _stands_in_for_a_year(outcome):
        return f"The table holds nothing for {year}."
    if outcome.counts_rows:
        return None
    if name := _name_looked_up_in_vain(outcome) or replaced_name(outcome):
        return f"The table doesn't mention {name!r}."
    if outcome.read_only_empty_cells and not parsed.cues.about_gaps:
        return EMPTY_CELLS
    if outcome.stray_literals or not outcome.found_nothing:
        return None
    if parsed.absent_years:
        return f"The table holds nothing for {parsed.absent_years[0]}."
    if result.failure:
        empty = re.search(r"out.of.bounds|empty|size 0|size 1", result.failure.message)
        return _NO_ROW if empty and outcome.facts.comparisons else None
    if result.value is None:
        return _NO_ROW if any(used.rows == [] for used in result.used) else EMPTY_CELLS
    # A sum over the rows past some threshold is rightly 0 when there are none.
    asks_for_a_thing = any(test.operator in ("==", "contains") for test in outcome.facts.comparisons)
    asks_for_a_thing |= bool(parsed.cues.month) and not parsed.cues.comparisons
    is_made_of_nothing = result.type == "number" and (
        result.value == 0 or "subtract" in outcome.facts.operations
    )
    return _NO_ROW if asks_for_a_thing and (is_made_of_nothing or parsed.absent_names) else None


def _name_looked_up_in_vain(outcome: ParsedOutcome) -> str | None:
    linked = {link.phrase for links in outcome.question.links for link in links.values}
    for stray in outcome.stray_literals:
        if (
            stray.operator == "=="
            and outcome.asks_for(stray.literal)
            and fold(str(stray.literal)) not in linked
        ):
            return str(stray.literal)
    failure = outcome.result.failure
    labels = outcome.facts.defaulted_labels
    if failure and failure.exception == "KeyError":
        labels = {text for text in outcome.facts.strings if repr(text) in failure.message}
        if asked := [text for text in labels if _is_an_unlinked_phrase(text, outcome)]:
            return min(asked)
    return next((name for name in outcome.question.absent_names if fold(name) in map(fold, labels)), None)


def _is_an_unlinked_phrase(text: str, outcome: ParsedOutcome) -> bool:
    """Of the question: the model has made a column of the question's own words."""
    words, links = fold(text.replace("_", " ")), outcome.question.links[0]
    return outcome.asks_for(words) and is_unexplained(words, links.columns, links.values)


def replaced_name(outcome: ParsedOutcome) -> str | None:
    """A name that the table lacks, where the program looks up one that the question never gave.

    Several values of one column are taken to spell a group out, as countries do "Europe".
    """
    linked = {fold(link.value) for links in outcome.question.links for link in links.values}
    invented = Counter(
        test.column
        for test in outcome.facts.comparisons
        if isinstance(test.literal, str)
        and test.operator in ("==", "contains")
        and not test.literal[:4].isdigit()
        and fold(test.literal) not in linked
        and not outcome.asks_for(test.literal)
    )
    unused = (name for name in outcome.question.absent_names if not outcome.uses(fold(name)))
    may_invent = not (outcome.question.earlier or outcome.searched)
    return next(unused, None) if may_invent and 1 in invented.values() else None


def _unused_year(outcome: ParsedOutcome) -> int | None:
    years = outcome.question.absent_years
    return next((y for y in years if y not in outcome.facts.numbers and not outcome.uses(str(y))), None)


def _stands_in_for_a_year(outcome: ParsedOutcome) -> bool:
    years = {number for number in outcome.facts.numbers if number in YEARS}
    years |= {float(word) for word in outcome.words_used if word.isdecimal() and int(word) in YEARS}
    return bool(years - set(outcome.question.cues.numbers))
