"""Notices when a question asks in one unit and a column holds another."""

import re
from dataclasses import dataclass

from tabular.description import Column
from tabular.words import fold, header_words, stem


@dataclass(frozen=True)
class Unit:
    name: str
    dimension: str
    size: float
    """In the dimension's base unit."""
    spellings: str
    offset: float = 0.0


_UNITS = (
    Unit("millimetres", "length", 0.001, "mm millimetre millimeter"),
    Unit("centimetres", "length", 0.01, "cm centimetre centimeter centimetro"),
    Unit("metres", "length", 1, "metre meter metro"),
    Unit("kilometres", "length", 1000, "km kilometre kilometer kilometro"),
    Unit("inches", "length", 0.0254, "inch pulgada"),
    Unit("feet", "length", 0.3048, "ft foot feet"),
    Unit("yards", "length", 0.9144, "yd yds yard"),
    Unit("miles", "length", 1609.344, "mi mile milla"),
    Unit("grams", "mass", 0.001, "gram gramo"),
    Unit("kilograms", "mass", 1, "kg kilo kilogram kilogramo"),
    Unit("tonnes", "mass", 1000, "tonne"),
    Unit("ounces", "mass", 0.028349523125, "oz ounce"),
    Unit("pounds", "mass", 0.45359237, "lb lbs pound libra"),
    Unit("millilitres", "volume", 0.001, "ml millilitre milliliter"),
    Unit("litres", "volume", 1, "litre liter litro"),
    Unit("US gallons", "volume", 3.785411784, "gal gallon"),
    Unit("km/h", "speed", 1, "kmh kph"),
    Unit("mph", "speed", 1.609344, "mph"),
    Unit("milliseconds", "time", 0.001, "ms millisecond"),
    Unit("seconds", "time", 1, "sec seconds"),
    Unit("minutes", "time", 60, "mins minutes"),
    Unit("hours", "time", 3600, "hrs hours"),
    Unit("degrees Celsius", "temperature", 1, "celsius"),
    Unit("degrees Fahrenheit", "temperature", 5 / 9, "fahrenheit", offset=-32 * 5 / 9),
)
_BY_SPELLING = {spelling: unit for unit in _UNITS for spelling in unit.spellings.split()}
# Too short to trust anywhere but at the end of a header or as a column's recorded unit.
_BY_SYMBOL = {
    symbol: _BY_SPELLING[spelling]
    for symbol, spelling in {"in": "inch", "m": "metre", "g": "gram", "l": "litre", "s": "sec"}.items()
}
_COMPOUNDS = (
    (re.compile(r"\b(km h|kilomet(er|re)s per hour)\b"), "kmh"),
    (re.compile(r"\bmiles per hour\b"), "mph"),
)


@dataclass(frozen=True)
class UnitGap:
    column: str
    held: Unit
    asked: Unit

    @property
    def factor(self) -> float:
        return float(f"{self.held.size / self.asked.size:.10g}")

    @property
    def offset(self) -> float:
        return float(f"{(self.held.offset - self.asked.offset) / self.asked.size:.10g}")

    def __str__(self) -> str:
        addition = f" and add {self.offset}" if self.offset else ""
        return (
            f"{self.column!r} is in {self.held.name}, but the question speaks of {self.asked.name}: "
            f"multiply by {self.factor}{addition}."
        )


def unit_gaps(question: str, columns: list[Column]) -> list[UnitGap]:
    asked = _units_in(fold(re.sub(r"(?<=\d)(?=[^\W\d])", " ", question)))
    if not asked:
        return []
    gaps = []
    numeric = [column for column in columns if column.type == "number"]
    labels = [
        f"{c.name} {c.unit or ''}".replace("°C", " celsius").replace("°F", " fahrenheit") for c in numeric
    ]
    for column, words in zip(numeric, header_words(labels), strict=True):
        held = _units_in(" ".join(words))
        if not held and len(words) > 1 and words[-1] in _BY_SYMBOL:
            held = [_BY_SYMBOL[words[-1]]]
        if len(held) == 1 and held[0] not in asked:
            gaps += [UnitGap(column.name, held[0], u) for u in asked if u.dimension == held[0].dimension][:1]
    return gaps


def _units_in(folded: str) -> list[Unit]:
    for pattern, replacement in _COMPOUNDS:
        folded = pattern.sub(replacement, folded)
    found = (_BY_SPELLING.get(word) or _BY_SPELLING.get(stem(word)) for word in folded.split())
    return list(dict.fromkeys(unit for unit in found if unit))
