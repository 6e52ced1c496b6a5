"""The row conditions that a question's words allow."""

import re
from dataclasses import dataclass

from graphs.small.guided.gbnf import verbatim
from graphs.small.guided.view import View, ViewColumn
from graphs.small.language.cues import Cues, read_numbers
from graphs.small.parsing import ParsedQuestion
from graphs.words import YEARS, is_calendar_name
from sandbox.records import Language
from tabular.words import fold

MAX_REQUIRED = 4


@dataclass(frozen=True)
class Test:
    """A comparison of one column. With a tuple, of membership."""

    column: ViewColumn
    operator: str
    literal: str | float | bool | tuple[str, ...] | ViewColumn | None
    date_part: str | None = None

    def subject(self, language: Language, frame: str = "df") -> str:
        if language == "sql":
            return f"{self.date_part.upper()}({self.column.alias})" if self.date_part else self.column.alias
        return f"{frame}['{self.column.alias}']" + (f".dt.{self.date_part}" if self.date_part else "")

    def predicate(self, language: Language) -> str:
        sql, literal = language == "sql", self.literal
        if literal is None:
            return " IS NULL" if sql else ".isna()"
        if self.operator == "contains":
            pattern = write_literal(
                f"%{literal}%" if sql else re.escape(str(literal)).replace("\\ ", " "), language
            )
            return f" ILIKE {pattern}" if sql else f".str.contains({pattern}, case=False)"
        if isinstance(literal, tuple):
            items = ", ".join(write_literal(item, language) for item in literal)
            return f" IN ({items})" if sql else f".isin([{items}])"
        operator = "=" if sql and self.operator == "==" else self.operator
        if isinstance(literal, ViewColumn):
            return f" {operator} {Test(literal, '', None).subject(language)}"
        return f" {operator} {write_literal(literal, language)}"

    def write(self, language: Language) -> str:
        return self.subject(language) + self.predicate(language)


def write_literal(literal: str | float | bool, language: Language) -> str:
    if isinstance(literal, bool):
        return str(literal).upper() if language == "sql" else str(literal)
    if isinstance(literal, str):
        return verbatim("'" + literal.replace("'", "''") + "'" if language == "sql" else repr(literal))
    return f"{literal:.15g}"


@dataclass(frozen=True)
class Conditions:
    required: list[list[Test]]
    """For each value or number that the question gives, the tests that it could mean."""
    optional: list[Test]
    numbers: list[float]
    pair: tuple[Test, Test] | None
    """Two values of one column, which the question may set against each other. Also in `required`."""


def conditions_for(view: View, parsed: ParsedQuestion, question: str) -> Conditions:
    cues = parsed.cues
    equalities = ("==", "!=") if cues.negated else ("==",)
    by_phrase = {link.phrase: _value_tests(view, link.phrase, equalities) for link in view.values}
    required = [by_phrase.pop(phrase) for phrase in view.required]
    required, pair = _merge_same_column(required)

    spoken_for = " ".join([*view.required, *(fold(c.name) for c in view.columns if c.linked)]).split()
    numbers = [number for number in cues.numbers if fold(f"{number:.15g}") not in spoken_for]
    in_values = {
        abs(n) for link in view.values if link.phrase in view.required for n in read_numbers(link.value)
    }
    numbers = [number for number in numbers if abs(number) not in in_values]
    dates = re.findall(r"\b\d{4}-\d\d-\d\d\b", question)
    if dates and (date_tests := _date_tests(view, cues, dates)):
        required += date_tests
        numbers = [n for n in numbers if not any(abs(n) in map(float, date.split("-")) for date in dates)]
    in_month = [
        Test(c, "==", float(cues.month), "month") for c in view.columns if cues.month and c.type == "date"
    ]
    if in_month and not any(is_calendar_name(phrase) for phrase in view.required):
        required.append(in_month)
    for number in numbers:
        text = fold(f"{number:.15g}")
        if tests := _number_tests(view, cues, number, "between" in question) + by_phrase.pop(text, []):
            required.append(tests)

    optional = [test for tests in by_phrase.values() for test in tests]
    optional += [test for number in cues.spelt_numbers for test in _number_tests(view, cues, number, False)]
    texts = [column for column in view.columns if column.type in ("text", "mixed")]
    optional += [Test(column, "==", name) for name in parsed.absent_names for column in texts]
    decided = {test.column.name for tests in required if len(tests) == 1 for test in tests}
    for column in view.columns:
        if column.linked and column.name not in decided:
            optional += _unspoken_tests(column, cues)
    if not numbers:
        linked = [column for column in view.columns if column.linked and column.type in ("number", "date")]
        optional += [
            Test(left, operator, right)
            for left in linked
            for right in linked
            for operator in sorted(cues.comparisons)
            if left is not right and left.type == right.type
        ]
    return Conditions(required[:MAX_REQUIRED], optional, numbers + list(cues.spelt_numbers), pair)


def _value_tests(view: View, phrase: str, equalities: tuple[str, ...]) -> list[Test]:
    links = [link for link in view.values if link.phrase == phrase]
    tests = []
    for link in links:
        column = view.column(link.column)
        if link.match == "part" and sum(other.column == link.column for other in links) > 1:
            tests.append(Test(column, "contains", phrase))
        else:
            tests += [Test(column, sign, phrase if view.schema_only else link.value) for sign in equalities]
    return tests


def _merge_same_column(groups: list[list[Test]]) -> tuple[list[list[Test]], tuple[Test, Test] | None]:
    """No row is in both Kenya and Peru: values that share one column become one test of membership."""
    for first, tests in enumerate(groups):
        for test in tests:
            same = {
                position: other
                for position, others in enumerate(groups[first:], first)
                for other in others
                if other.column is test.column and other.operator == "=="
            }
            if len(same) > 1 and first in same:
                members = Test(test.column, "in", tuple(str(other.literal) for other in same.values()))
                rest = [group for position, group in enumerate(groups) if position not in same]
                one, two, *_ = same.values()
                return [*rest, [members]], (one, two)
    return groups, None


def _operators(cues: Cues, ranged: bool) -> list[str]:
    if ranged:
        return [">=", "<="]
    if cues.comparisons:
        return sorted(cues.comparisons | ({"=="} if len(cues.numbers) > 1 else set()))
    return ["==", ">", "<", ">=", "<="] if not cues.types else ["=="]


def _number_tests(view: View, cues: Cues, number: float, ranged: bool) -> list[Test]:
    tests = []
    for column in view.columns:
        low, high = column.profile.minimum, column.profile.maximum
        if column.type == "date" and number in YEARS:
            tests += [Test(column, sign, number, date_part="year") for sign in _operators(cues, ranged)]
        elif column.type == "number" and isinstance(low, int | float) and isinstance(high, int | float):
            gap = next((gap for gap in view.unit_gaps if gap.column == column.name), None)
            value = (number - gap.offset) / gap.factor if gap else number
            is_years = low in YEARS and high in YEARS
            if view.schema_only or column.linked or low <= value <= high or (is_years and number in YEARS):
                tests += [Test(column, sign, value) for sign in _operators(cues, ranged)]
    return tests


def _date_tests(view: View, cues: Cues, dates: list[str]) -> list[list[Test]]:
    columns = [column for column in view.columns if column.type == "date"]
    signs = _operators(cues, len(dates) > 1)
    return [[Test(c, sign, date) for c in columns for sign in signs] for date in dates if columns]


def _unspoken_tests(column: ViewColumn, cues: Cues) -> list[Test]:
    """What a word such as "survivors" or "women" can mean, without giving a value."""
    tests = [Test(column, "==", None)] if cues.about_gaps else []
    if column.type == "boolean":
        return [*tests, Test(column, "==", True), Test(column, "==", False)]
    if column.is_flag:
        return [*tests, Test(column, "==", 1), Test(column, "==", 0)]
    if column.type == "number" and column.named and cues.counting and not cues.numbers:
        return [*tests, Test(column, ">", 0), Test(column, "==", 0)]
    return tests + [Test(column, "==", choice) for choice in column.choices]
