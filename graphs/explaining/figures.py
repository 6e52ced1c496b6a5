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
# A figure is checked as it stands, so a word of scale after it must come from the results too.
_SCALES = [
    re.compile(rf"(?:{words})\b", re.IGNORECASE)
    for words in (
        r"k|thousands?|tausend|tsd",
        r"m|mn|mio|mill?[ih]?[oó]\w*",
        r"bn|mrd|bill[io]\w*|mill?iard\w*",
    )
]


class Figures:
    def __init__(
        self,
        results: Iterable[Any],
        texts: Iterable[str],
        *,
        may_be_shares: Iterable[Any] = (),
        constants: Iterable[float] = (),
    ) -> None:
        """`results` were computed, and may be rounded. Figures in `texts` and `constants` may be repeated.

        `may_be_shares` are the results that have no unit other than percent.
        """
        cells = list(_cells(list(results)))
        self._computed, self._shares = _numbers(cells), _numbers(_cells(list(may_be_shares)))
        self._words = _plain("\n".join([*texts, *(cell for cell in cells if isinstance(cell, str))]))
        found = list(_FIGURE.finditer(self._words))
        self._written = {number for figure in found for number in _readings(figure)} | _numbers(constants)
        self._written |= {Decimal(digits) for digits in re.findall(r"(?<![\d.,])\d+(?![.,]?\d)", self._words)}
        self._shares |= {number for figure in found if figure[3] for number in _readings(figure)}
        self._shares |= {number * 100 for number in self._shares | _numbers(constants) if number < 1}

    def unfounded(self, prose: str) -> list[str]:
        found = _FIGURE.finditer(_plain(_LIST_NUMBER.sub("", prose)))
        return list(dict.fromkeys(figure[0] for figure in found if not self._holds(figure)))

    def _holds(self, figure: re.Match[str]) -> bool:
        after = figure.string[figure.end() :][:20].lstrip(" ")
        for scale in _SCALES:
            if scale.match(after) and not re.search(
                rf"(?<![^\W\d]){scale.pattern}", self._words, re.IGNORECASE
            ):
                return False
        exact, rounded = (set(), self._shares) if figure[3] else (self._written, self._computed)
        if any(number in exact or _is_among(number, rounded) for number in _readings(figure)):
            return True
        # In "in 2025 120 orders came", the space separates no thousands.
        return " " in figure[1] and not self.unfounded(figure[0].replace(" ", " ; "))


def _numbers(cells: Iterable[Any]) -> set[Decimal]:
    return {abs(Decimal(repr(cell))) for cell in cells if type(cell) in (int, float)}


def _is_among(number: Decimal, computed: set[Decimal]) -> bool:
    """Or rounded from one of them, to no fewer than two digits."""
    _, digits, exponent = number.as_tuple()
    # Under a thousand a whole number is a count, and "about 120" isn't worth the risk of a wrong one.
    zeros = len(digits) - len("".join(map(str, digits)).rstrip("0")) if exponent == 0 and number > 999 else 0
    place = int(exponent) + min(zeros, max(len(digits) - 2, 0))
    slack = Decimal("0.5").scaleb(place) if len(digits) > 1 else number.scaleb(-9)
    return any(abs(number - each) <= slack for each in computed)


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
