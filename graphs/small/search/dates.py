"""The conditions that the dates in a question could state."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from graphs.small.language import lexicon
from graphs.small.search.conditions import Condition, bounds_at, compared, condition
from graphs.small.search.fields import Field
from graphs.small.search.matching import Matching
from graphs.small.search.terms import COMPARISONS, Test, all_of
from graphs.small.search.tokens import Token
from graphs.small.search.wording import span, start_of
from graphs.words import YEARS

# A date compares as one number, such as 20240210, or 210 where the question gives no year.
_PLACE_VALUES = {"year": 10_000, "month": 100, "day": 1}
MAX_DATES = 4


class Date(NamedTuple):
    parts: dict[str, int]
    words: int


def date_conditions(matching: Matching) -> Iterator[Condition]:
    dates = list(_dates_in(matching.wording.tokens))[:MAX_DATES]
    for field in matching.fields:
        if field.column.type == "date":
            for date in dates:
                yield from _at_or_beyond(matching, field, date)
            for first, second in pairwise(dates):
                yield from _between(matching, field, first, second)


def _dates_in(tokens: list[Token]) -> Iterator[Date]:
    numbers = [int(token.number or 0) if token.text.isdecimal() else 0 for token in tokens]
    for at, token in enumerate(tokens):
        is_iso = [len(other.text) for other in tokens[at + 1 : at + 3]] == [2, 2] and all(
            numbers[at : at + 3]
        )
        if numbers[at] in YEARS and is_iso:
            yield Date(dict(zip(_PLACE_VALUES, numbers[at : at + 3], strict=True)), 7 << at)
        elif token.text in lexicon.MONTH_NUMBERS:
            parts, words = {"month": lexicon.MONTH_NUMBERS[token.text]}, 1 << at
            near = [at + 1, at - 1, *[at - 2] * (at > 1 and tokens[at - 1].idle)]
            for day in [place for place in near if 0 <= place < len(tokens) and 0 < numbers[place] < 32][:1]:
                parts["day"], words = numbers[day], words | 1 << day
            following = range(at + 1, min(words.bit_length() + 2, len(tokens)))
            for year in [place for place in following if numbers[place] in YEARS][:1]:
                parts["year"], words = numbers[year], words | 1 << year
            yield Date(parts, words)


def _bound(matching: Matching, field: Field, sign: str, parts: dict[str, int]) -> Test | None:
    """None where the column has several years and the date has none."""
    measures = {measure.kind: measure for measure in field.measures}
    if "year" not in parts and len(set(measures["year"].bounds)) > 1:
        return None
    scales = {part: scale for part, scale in _PLACE_VALUES.items() if part in parts}
    days = sum(measures[part].numbers * scale for part, scale in scales.items())
    addends = (f"{measures[part].code(matching.source.frame)} * {scale}" for part, scale in scales.items())
    day = sum(parts[part] * scale for part, scale in scales.items())
    return Test(COMPARISONS[sign](days, day), f"{' + '.join(addends).removesuffix(' * 1')} {sign} {day}")


def _at_or_beyond(matching: Matching, field: Field, date: Date) -> Iterator[Condition]:
    equal = [
        compared(m, "==", date.parts[m.kind], matching.source.frame)
        for m in field.measures
        if m.kind in date.parts
    ]
    yield condition(matching, field, all_of(equal), "equal", date.words, "date", f"date of {len(date.parts)}")
    for sign, cue in bounds_at(matching, date.words):
        if test := _bound(matching, field, sign, date.parts):
            said = matching.wording.tokens[start_of(cue)].label
            yield condition(
                matching, field, test, "bound", date.words | cue, "date bound", f"{sign} {said}|date"
            )


def _between(matching: Matching, field: Field, first: Date, second: Date) -> Iterator[Condition]:
    start = start_of(first.words)
    if opens := matching.wording.cued("between") & span(start - 2, start):
        # In "from 1 May to 9 June 2024", the year is of both.
        year = {"year": second.parts["year"]} if "year" in second.parts else {}
        low, high = (
            _bound(matching, field, ">=", year | first.parts),
            _bound(matching, field, "<=", second.parts),
        )
        if low and high:
            own = opens | span(start, second.words.bit_length())
            yield condition(matching, field, all_of([low, high]), "bound", own, "range", "date bound")
