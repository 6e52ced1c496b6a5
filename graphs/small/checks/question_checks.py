"""Does the program take up everything that the question says?"""

import math
import re
from collections.abc import Iterator

from graphs.candidate import Check, Severity
from graphs.small.checks import names
from graphs.small.checks.guesses import guesses_in
from graphs.small.checks.outcome import ParsedOutcome
from graphs.small.language.cues import read_numbers
from graphs.words import YEARS
from tabular.words import fold, stem

_EXCLUDED_YEAR = re.compile(r"\b(?:before|after|prior to|excluding|except|other than) (\d{4})\b")
_OPPOSITE = {"largest": "smallest", "smallest": "largest"}
# What a cue asks for, and the operations that can provide it.
_PROVIDERS = {
    "mean": {"mean", "scale"},
    "median": {"median"},
    "frequency": {"count", "sum", "largest", "smallest"},
    "difference": {"subtract"},
}


def question_checks(outcome: ParsedOutcome) -> Iterator[Check]:
    severity: Severity
    for name, find, severity in (
        ("filters_match", names.stray_filters, "fault"),
        ("named_values", names.unused_values, "fault"),
        ("named_numbers", _unused_numbers, "fault"),
        ("named_columns", _unused_columns, "fault"),
        ("operation", _wrong_operations, "fault"),
        ("units", _unconverted_units, "fault"),
        ("all_words", guesses_in, "limit"),
        ("exact_names", names.guessed_names, "limit"),
        ("no_rival", names.rivals, "limit"),
    ):
        yield Check.of(name, severity, *find(outcome))
    yield from _shape_checks(outcome)


def _shape_checks(outcome: ParsedOutcome) -> Iterator[Check]:
    cues, value, kind = outcome.question.cues, outcome.result.value, outcome.result.type
    wrong = (
        [f"The answer should be a {cues.types[0]}, not a {kind}."]
        if kind not in (cues.types or [kind])
        else []
    )
    yield Check.of("answer_type", "fault", *wrong)
    count = len(value["rows"]) if kind == "table" else len(value) if kind == "list" else 1
    # A program that takes the top 10 of 6 has done all that it can.
    took_all = (
        kind == "list" and cues.item_count in outcome.facts.numbers and 1 < count < (cues.item_count or 0)
    )
    if cues.item_count and not took_all:
        wrong = [f"The question asks for {cues.item_count} items, and the answer has {count}."]
        yield Check.of("item_count", "fault", *wrong * (count != cues.item_count))


def _unused_numbers(outcome: ParsedOutcome) -> Iterator[str]:
    facts, cues = outcome.facts, outcome.question.cues
    titles = " ".join(f"{known.name} {known.caption or ''}" for known in outcome.tables)
    tags = " ".join(str(value) for known in outcome.tables for value in known.metadata.values())
    # "Sales in 2024" accounts for the year of "in 2024", but not of "before 2024".
    excluded = {
        float(m[1]) for m in _EXCLUDED_YEAR.finditer(fold(outcome.question.text)) if m[0] not in fold(titles)
    }
    given = {*read_numbers(fold(titles)), *(n for n in read_numbers(tags) if n in YEARS)} - excluded
    given |= set(read_numbers(outcome.question.context or ""))
    own = {abs(number) for number in facts.numbers}
    own |= {float(digits) for text in facts.strings for digits in re.findall(r"\d{1,15}", text)}
    for number in map(abs, cues.numbers):
        in_code = any(math.isclose(number, used) for used in own)
        is_forecast = number in YEARS and number not in cues.years and "scale" in facts.operations
        known = number in given or is_forecast or _is_constant(outcome, number)
        if not (in_code or known or outcome.uses(fold(f"{number:.15g}"))):
            yield f"The question gives the number {number:.15g}, but the program doesn't use it."


def _is_constant(outcome: ParsedOutcome, number: float) -> bool:
    """Whether a whole column holds this number, so that filtering on it changes nothing."""
    return any(
        profile.minimum == profile.maximum == number
        for links in outcome.links
        for profile in outcome.table(links.table).contents.profile.columns
    )


def _unused_columns(outcome: ParsedOutcome) -> Iterator[str]:
    if outcome.compiled:
        return
    for links in outcome.links:
        used = outcome.columns_by_table[links.table]
        for fitting in links.needed:
            if not fitting & used:
                yield f"The question names the column {min(fitting)!r}, but the program doesn't use it."
    if len(outcome.links) == 1 and (focus := outcome.links[0].focus):
        sources = {name for cells in outcome.result.used for name in cells.value_columns or cells.columns}
        if sources and not focus & sources and "count" not in outcome.facts.operations:
            yield f"The question asks for {min(focus)!r}, but the value comes from another column."


def _wrong_operations(outcome: ParsedOutcome) -> Iterator[str]:
    if outcome.compiled:
        return
    cues, done = outcome.question.cues, outcome.facts.operations
    # "The average wage" may be a column, and "the largest city" another.
    unexplained = {stem(word) for word in fold(outcome.question.text).split()} - outcome.words_used
    if cues.direction and outcome.question.task == "answer":
        if _OPPOSITE[cues.direction] in done and cues.direction not in done and "subtract" not in done:
            yield f"The question asks for the {cues.direction}, but the program takes the other end."
        elif not done & {"largest", "smallest", "sort"} and cues.words["rank"] & unexplained:
            yield f"The question asks for the {cues.direction}, but the program ranks nothing."
    if cues.exclusive and outcome.result.type == "boolean" and "distinct" not in done:
        yield 'The question says "only", but the program doesn\'t rule out other rows.'
    for operation, providers in _PROVIDERS.items():
        asked = cues.words.get(operation, frozenset()) & unexplained
        if asked and not done & providers:
            yield f"The question asks for the {operation}, which the program doesn't compute."


def _unconverted_units(outcome: ParsedOutcome) -> Iterator[str]:
    converts = "scale" in outcome.facts.operations or outcome.facts.numbers - set(
        outcome.question.cues.numbers
    ) - {0, 1}
    for links in outcome.links:
        for gap in links.unit_gaps:
            matters = outcome.question.cues.numbers or outcome.result.type in ("number", "list")
            if gap.column in outcome.columns_by_table[links.table] and matters and not converts:
                yield str(gap)
