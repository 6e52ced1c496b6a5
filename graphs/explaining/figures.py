"""Finds the figures in a model's prose that no result bears out."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from decimal import Decimal
from typing import Any

_GROUPED = r"\d{1,3}(?:[,.'’ ]\d{2,3})*[,.'’ ]\d{3}(?!\d)(?:[.,]\d+)?"
_FIGURE = re.compile(rf"({_GROUPED}|\d+(?:[.,]\d+)?)([eE][-+−]?\d{{1,3}}(?!\d))?( ?%)?")
_DATE = re.compile(r"(?<![\d.])(\d{1,2})\.(\d{1,2})\.(\d{4})")
_LIST_NUMBER = re.compile(r"^\s*\d{1,2}[.)]\s", re.MULTILINE)
_DIGIT = re.compile(r"\d")


class Figures:
    """`results` were computed, and may be rounded. Figures in `texts` may only be repeated."""

    def __init__(self, results: Iterable[Any], texts: Iterable[str]) -> None:
        cells = [cell for result in results for cell in _cells(result)]
        self._computed = {abs(Decimal(repr(cell))) for cell in cells if type(cell) in (int, float)}
        words = _plain("\n".join([*texts, *(cell for cell in cells if isinstance(cell, str))]))
        self._written = {number for found in _FIGURE.finditer(words) for number in _readings(found)}
        self._written |= {Decimal(digits) for digits in re.findall(r"(?<![\d.,])\d+(?![.,]?\d)", words)}

    def unfounded(self, prose: str) -> list[str]:
        found = _FIGURE.finditer(_plain(_LIST_NUMBER.sub("", prose)))
        return list(dict.fromkeys(figure[0] for figure in found if not self._holds(figure)))

    def _holds(self, figure: re.Match[str]) -> bool:
        numbers = list(_readings(figure))
        numbers += [number.scaleb(-2) for number in numbers if figure[3]]
        if any(number in self._written or self._is_computed(number) for number in numbers):
            return True
        # In "in 2025 120 orders came", the space separates no thousands.
        return " " in figure[1] and not self.unfounded(figure[0].replace(" ", " ; "))

    def _is_computed(self, number: Decimal) -> bool:
        """Or rounded from what was, to no fewer than two digits."""
        _, digits, exponent = number.as_tuple()
        zeros = len(digits) - len("".join(map(str, digits)).rstrip("0")) if exponent == 0 else 0
        place = int(exponent) + min(zeros, max(len(digits) - 2, 0))
        slack = Decimal("0.5").scaleb(place) if len(digits) > 1 else number.scaleb(-9)
        # A whole number under a thousand is a count, and "about 120" is not worth the risk of a wrong one.
        if exponent == 0 and number < 1000:
            slack = min(slack, Decimal("0.5"))
        return any(abs(number - computed) <= slack for computed in self._computed)


def _plain(text: str) -> str:
    """ASCII digits and spaces, and dates in pieces."""
    text = _DIGIT.sub(lambda digit: str(unicodedata.decimal(digit[0])), unicodedata.normalize("NFKC", text))
    return _DATE.sub(r"\1-\2-\3", text)


def _readings(figure: re.Match[str]) -> Iterator[Decimal]:
    """With a decimal point, and with a decimal comma."""
    for mark, others in ((".", ",'’ "), (",", ".'’ ")):
        whole, _, fraction = figure[1].partition(mark)
        groups = re.split(f"[{others}]", whole)
        is_grouped_well = len(groups) == 1 or (len(groups[-1]) == 3 and not groups[0].startswith("0"))
        if is_grouped_well and (fraction.isdigit() or not fraction):
            power = (figure[2] or "").replace("−", "-")
            yield Decimal(f"{''.join(groups)}.{fraction}{power}")


def _cells(value: Any) -> Iterator[Any]:
    if isinstance(value, dict):
        yield from _cells([*value.keys(), *value.values()])
    elif isinstance(value, list):
        for item in value:
            yield from _cells(item)
    else:
        yield value
