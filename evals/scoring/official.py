"""The benchmarks' own rules, quirks included. Each takes a value and the item that holds the gold."""

import math
import re
from dataclasses import dataclass, field
from typing import Any

from rapidfuzz.distance import Levenshtein

from evals.questions import Item
from evals.scoring.text import any_date, as_boolean, as_text, items_of, normalised, plain_number

_DATABENCH_ENDS = "[]'\" "
_DATABENCH_EMPTY = {"", "nan", "np.nan", "None"}
_DATABENCH_BOOLEANS = {"true": True, "yes": True, "y": True, "false": False, "no": False, "n": False}
_WTQ_DATE = re.compile(r"(\d+|xx|xxxx)-(\d+|xx)-(\d+|xx)")


def databench(value: Any, item: Item) -> bool:
    gold_text = str(item.answer) if item.answer_text is None else item.answer_text
    given, gold = str(value).strip(_DATABENCH_ENDS), gold_text.strip(_DATABENCH_ENDS)
    if given in _DATABENCH_EMPTY or gold in _DATABENCH_EMPTY:
        return given in _DATABENCH_EMPTY and gold in _DATABENCH_EMPTY
    if item.type == "boolean":
        truth = _DATABENCH_BOOLEANS.get(given.lower())
        return truth is not None and truth == _DATABENCH_BOOLEANS.get(gold.lower())
    is_list = (item.type or "").startswith("list")
    givens, golds = (_databench_items(text) if is_list else [text] for text in (given, gold))
    if "number" in (item.type or ""):
        numbers, gold_numbers = ([_truncated(text) for text in side if text] for side in (givens, golds))
        return None not in numbers and _same_set(numbers, gold_numbers)
    if _same_set(givens, golds):
        return True
    gold_dates = [any_date(text) for text in golds]
    return None not in gold_dates and _same_set([any_date(text) for text in givens], gold_dates)


def _databench_items(text: str) -> list[str]:
    parts = [part.strip(_DATABENCH_ENDS) for part in text.split(",")]
    return ["" if part in _DATABENCH_EMPTY else part for part in parts]


def _truncated(text: str) -> int | None:
    number = plain_number(re.sub(r"[^\d.-]", "", text))
    return math.trunc(number * 100) if number is not None and math.isfinite(number * 100) else None


def _same_set(first: list[Any], second: list[Any]) -> bool:
    return len(first) == len(second) and set(first) == set(second)


def hitab(value: Any, item: Item) -> bool:
    givens, golds = ([_hitab_item(part) for part in items_of(side)] for side in (value, item.answer))
    return len(givens) == len(golds) and all(
        abs(given - gold) < 1e-5 if isinstance(given, float) and isinstance(gold, float) else given == gold
        for given, gold in zip(givens, golds, strict=True)
    )


def _hitab_item(value: Any) -> float | str:
    text = as_text(value).strip()
    number = plain_number(re.sub(r"^\(|[%)]$|,", "", text))
    return normalised(text) if number is None else number


@dataclass(frozen=True)
class _WtqValue:
    """Two values are one item of a set when their meanings are equal."""

    meaning: float | tuple[int, ...] | str
    text: str = field(compare=False)

    def matches(self, other: "_WtqValue") -> bool:
        if self.text == other.text or self.meaning == other.meaning:
            return True
        first, second = self.meaning, other.meaning
        return isinstance(first, float) and isinstance(second, float) and abs(first - second) < 1e-6


def wtq(value: Any, item: Item) -> bool:
    texts = [as_text(part) for part in items_of(item.answer)]
    golds = {_wtq_value(*pair) for pair in zip(texts, item.answer_canon or texts, strict=False)}
    givens = {_wtq_value(text, text) for text in map(as_text, items_of(value))}
    return len(givens) == len(golds) and all(any(map(gold.matches, givens)) for gold in golds)


def _wtq_value(text: str, canonical: str) -> _WtqValue:
    text = normalised(text)
    if (number := plain_number(canonical)) is not None:
        return _WtqValue(number, text)
    if match := _WTQ_DATE.fullmatch(canonical.lower()):
        year, month, day = (int(part) if part.isdigit() else -1 for part in match.groups())
        if max(year, month, day) >= 0 and month <= 12 and day <= 31:
            return _WtqValue(float(year) if month == day == -1 else (year, month, day), text)
    return _WtqValue(text, text)


def label(value: Any, item: Item) -> bool:
    truth = as_boolean(value)
    return truth is not None and truth == as_boolean(item.answer)


def finqa(value: Any, item: Item) -> bool:
    """Execution accuracy."""
    gold = plain_number(as_text(item.answer))
    if gold is None:
        return as_text(value).lower() == as_text(item.answer)
    number = plain_number(as_text(value))
    return number is not None and round(number, 5) == gold


def dabench(value: Any, item: Item) -> bool:
    """Every named value of the gold must be given, under its name unless it is the only one asked for."""
    given, golds = named_values(value), item.answer if isinstance(item.answer, dict) else {"": item.answer}
    if len(golds) == 1 and not given.keys() & golds.keys():
        given = dict.fromkeys(golds, value)
    return all(name in given and _same_named_value(given[name], str(gold)) for name, gold in golds.items())


def named_values(value: Any) -> dict[str, Any]:
    """From the benchmark's own `@name[value]`, or a table: one row under the names, or a row for each."""
    if not isinstance(value, dict):
        return dict(re.findall(r"@(\w+)\[(.*?)\]", as_text(value)))
    named = dict(zip(value["columns"], value["rows"][0], strict=True)) if len(value["rows"]) == 1 else {}
    named |= {str(row[0]): row[1] for row in value["rows"] if len(row) == 2}
    return {name.removeprefix("@"): part for name, part in named.items()}


def _same_named_value(given: Any, gold: str) -> bool:
    number, gold_number = plain_number(as_text(given)), plain_number(gold)
    if number is not None and gold_number is not None:
        return abs(number - gold_number) < 1e-6
    return gold in (as_text(given), str(given))


def tabmwp(value: Any, item: Item) -> bool:
    text = as_text(value)
    if item.choices and text:
        text = max(
            item.choices, key=lambda choice: Levenshtein.normalized_similarity(choice.lower(), text.lower())
        )
    return _tabmwp_form(text, item.unit) == _tabmwp_form(as_text(item.answer), item.unit)


def _tabmwp_form(text: str, unit: str | None) -> float | str:
    text = re.sub(r"^\$|[,./]$", "", text.strip())
    if re.fullmatch(r"[-+]?[\d,./]+", text):
        top, slash, bottom = text.replace(",", "").partition("/")
        numerator, denominator = plain_number(top), plain_number(bottom) if slash else 1
        if numerator is not None and denominator:
            return round(numerator / denominator, 3)
    if unit and unit in text:
        return _tabmwp_form(text.replace(unit, ""), None)
    return text.lower()
