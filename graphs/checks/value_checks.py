"""Does the value have the shape that the question asks for?"""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from graphs.candidate import Check
from graphs.checks.outcome import Outcome
from graphs.language.cues import Cues
from graphs.values import value_text
from sandbox.records import ValueType


def shape_checks(cues: Cues, value: Any, kind: ValueType | None) -> Iterator[Check]:
    """Needs no program, so it serves stated values too."""
    fits = not cues.types or kind in cues.types
    yield Check(
        "answer_type", fits, None if fits else f"The answer should be a {cues.types[0]}, not a {kind}."
    )
    items = value["rows"] if kind == "table" else value if kind == "list" else [value]
    if cues.item_count:
        right = len(items) == cues.item_count
        detail = f"The question asks for {cues.item_count} items, and the answer has {len(items)}."
        yield Check("item_count", right, None if right else detail)
    if kind == "list" and None in items:
        yield Check("no_gaps", False, "The answer holds missing values.")


def value_checks(outcome: Outcome) -> Iterator[Check]:
    result = outcome.result
    cues = outcome.study.cues
    # A program that takes the top 10 of 6 has done all that it can.
    if (
        result.type == "list"
        and cues.item_count in outcome.facts.numbers
        and 1 < len(result.value) < (cues.item_count or 0)
    ):
        cues = replace(cues, item_count=None)
    yield from shape_checks(cues, result.value, result.type)
    if result.truncated:
        yield Check("complete", False, "The value was cut to the size limit.", repairable=False)
    if result.tied:
        others = "; ".join(value_text(value) for value in result.tied[:3])
        yield Check(
            "no_tie", False, f"There is a tie: the answer could as well be {others}.", repairable=False
        )
    if outcome.other_match is not None and "first" not in outcome.study.cues.words["rank"]:
        detail = f"Several rows match, and they differ: {value_text(outcome.other_match)[:200]} fits too."
        yield Check("single_match", False, detail)
