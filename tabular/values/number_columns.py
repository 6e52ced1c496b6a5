"""Decides whether a column holds numbers, from what all its pieces show together."""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tabular.values.affixes import Affixes, is_currency
from tabular.values.cells import SAMPLE_CELLS, Cells, Piece, TypedColumn
from tabular.values.leftovers import Leftovers
from tabular.values.masks import matches
from tabular.values.numbers import CODE, Numbers, best_mark, read_numbers

_RUPEES = ("₹", "Rs", "Rs.", "INR")
_CONTINENTAL_LETTER = re.compile("[à-öø-žа-я€]")


@dataclass(slots=True)
class _Findings:
    last: Numbers
    counts: Counter[Affixes] = field(default_factory=Counter)
    leftovers: Leftovers = field(default_factory=Leftovers)
    marks: set[str] = field(default_factory=set)
    open_examples: list[str | None] = field(default_factory=list)
    """One for each piece that has a mark."""
    first_values: list[float] = field(default_factory=list)
    has_fractions: bool = False
    support: Counter[str] = field(default_factory=Counter)
    fits_no_type: bool = False


def as_numbers(column: Cells) -> TypedColumn | Literal["text", "mixed"]:
    if any(map(CODE.fullmatch, column.first(SAMPLE_CELLS))):
        return "text"
    reading = column.reading
    preferred = reading.decimal_mark or ("," if reading.separator == ";" else ".")
    found = _examine(column, lambda texts: read_numbers(texts, preferred))
    if len(found.marks) > 1 and not found.last.has_codes:
        best = best_mark(found.support, preferred)
        found = _examine(column, lambda texts: read_numbers(texts, best, is_settled=True))
    if found.last.has_codes or _are_labels(found):
        return "text"
    has_one_measure = len({affix.measure for affix in found.counts}) <= 1
    if found.fits_no_type or not has_one_measure or not found.leftovers.may_be_given_up:
        return "mixed"
    mark = next(iter(found.marks), None)
    kind = pa.float64() if found.has_fractions else found.last.values.type
    # Where only credits are marked, as on a card's statement, they are what is taken off.
    negates_credits = {affix.side for affix in found.counts} == {"cr", None}
    credits = {affix: count for affix, count in found.counts.items() if affix.side}
    is_mostly_marked = 2 * sum(credits.values()) > found.counts.total()
    if negates_credits and (is_mostly_marked or any(affix.unit in _RUPEES for affix in credits)):
        return "mixed"  # There, Cr may be a crore.

    def finished(numbers: Numbers) -> pa.Array:
        values = numbers.values.cast(kind)
        if not negates_credits:
            return values
        is_credit = np.array([bool(affix and affix.side) for affix in numbers.affixes])
        return pc.if_else(is_credit[numbers.affix_of_cell], pc.subtract(0, values), values)

    typed = TypedColumn(
        finished(found.last),
        "number",
        warnings=found.leftovers.warnings(column),
        decimal_mark=mark,
        convert=lambda texts: finished(read_numbers(texts, mark or preferred, is_settled=True)),
    )
    _record_units(column, typed, found.counts, found.last)
    if found.open_examples and all(found.open_examples):
        typed.is_guess, example = True, str(found.open_examples[0])
        if reading.decimal_mark is None and _mark_is_in_doubt(column, typed):
            role = "the decimal mark" if str(mark) in example else "grouping thousands"
            message = (
                f'In "{column.name}", the mark in "{example}" was taken as {role}, '
                "but nothing in the table settles it. Set decimal_mark to be sure."
            )
            typed.warnings.append(column.warning("ambiguous_number", message))
    return typed


def _examine(column: Cells, read: Callable[[pa.Array], Numbers]) -> _Findings:
    found = None
    for piece in column.pieces():
        numbers = read(piece.unstored_texts())
        found = found or _Findings(numbers)
        found.last = numbers
        if numbers.has_codes:
            break
        _add_stored_units(piece, numbers)
        tally = np.bincount(numbers.affix_of_cell, minlength=len(numbers.affixes))
        for affix, count in zip(numbers.affixes, tally, strict=True):
            if affix is not None and count:
                found.counts[affix] += int(count)
        found.support += numbers.support
        if numbers.mark:
            found.marks.add(numbers.mark)
            found.open_examples.append(numbers.open_example)
        if all(affix.bracketed for affix in found.counts):
            room = SAMPLE_CELLS - len(found.first_values)
            found.first_values += numbers.values.drop_null()[:room].to_pylist()
        values = _with_stored_numbers(piece, numbers.values)
        if values is None or numbers.is_prose:
            found.fits_no_type = True
            continue
        numbers.values = values
        found.leftovers.add(piece, values)
        found.has_fractions |= pa.types.is_floating(values.type)
    assert found is not None
    return found


def _add_stored_units(piece: Piece, numbers: Numbers) -> None:
    position_of_unit: dict[str | None, int] = {}
    for index, cell in enumerate(piece.stored):
        if _is_number(cell.value):
            if cell.unit not in position_of_unit:
                position_of_unit[cell.unit] = len(numbers.affixes)
                numbers.affixes.append(Affixes(unit=cell.unit))
            numbers.affix_of_cell[index] = position_of_unit[cell.unit]


def _is_number(value: object) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def _are_labels(found: _Findings) -> bool:
    """(1), (2), (3) number the rows, and 12E, 14E are seats: neither are quantities."""
    counts = found.counts
    if not counts or found.marks:
        return False
    if all(affix.flagged for affix in counts):
        return True
    if not all(affix.bracketed and affix.unit is None for affix in counts):
        return False
    values = [-value for value in found.first_values]
    counts_up = values == list(range(1, len(values) + 1))
    return len(values) > 1 and (counts_up or all(1800 <= value <= 2100 for value in values))


def _with_stored_numbers(piece: Piece, values: pa.Array) -> pa.Array | None:
    if not piece.stored:
        return values
    merged = [
        cell.value if _is_number(cell.value) else value
        for cell, value in zip(piece.stored, values.to_pylist(), strict=True)
    ]
    try:
        return pa.array(merged)
    except (pa.ArrowInvalid, OverflowError):
        # An integer that no number type holds exactly.
        return None


def _record_units(column: Cells, typed: TypedColumn, counts: Counter[Affixes], last: Numbers) -> None:
    # With no debit and no bare amount beside it, Cr may as well be a crore, so it is kept.
    side = "Cr" if all(affix.side == "cr" for affix in counts) else None

    def unit_of(affix: Affixes | None) -> str | None:
        return " ".join(filter(None, (affix.unit, affix.measure, side))) or None if affix else None

    units = Counter[str | None]()
    for affix, count in counts.items():
        units[unit_of(affix)] += count
    named = sorted(unit for unit in units if unit)
    # Statements print the currency sign on their first and last rows only.
    if len(named) == 1 and (is_currency(named[0]) or units[named[0]] > units[None]):
        typed.unit = named[0]
    if len(units) > 1:
        typed.cell_units = np.array(list(map(unit_of, last.affixes)), object)[last.affix_of_cell].tolist()
    currencies = [unit for unit in named if is_currency(unit)]
    if len(currencies) > 1:
        message = f'"{column.name}" holds amounts in {", ".join(currencies)}, which were not converted.'
        typed.warnings.append(column.warning("mixed_units", message))


def _mark_is_in_doubt(column: Cells, typed: TypedColumn) -> bool:
    """Whether anything suggests a writer who does not follow the English convention."""
    separator = column.reading.separator

    def has(pattern: str) -> bool:
        return any(matches(piece.texts, pattern).any() for piece in column.pieces())

    if separator == ";" or (separator != "," and _CONTINENTAL_LETTER.search(column.name.lower())):
        return True
    if not pa.types.is_floating(typed.array.type):
        return has(",[0-9]{3}.?(?:[€%]|kr|zł)")
    # Money seldom has three decimals, and 987 beside 1.234 looks like a count that passed a thousand.
    is_money = typed.unit is not None and is_currency(typed.unit)
    return is_money or (separator != "," and has("^[0-9]{3}$"))
