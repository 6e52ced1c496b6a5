"""Decides whether a column holds numbers, from what all its pieces show together."""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal

import numpy as np
import numpy.typing as npt
import pyarrow as pa

from tabular.values.affixes import Affixes, is_currency
from tabular.values.cells import SAMPLE_CELLS, Cells, Piece, TypedColumn
from tabular.values.leftovers import Leftovers
from tabular.values.masks import matches
from tabular.values.numbers import Numbers, best_mark, read_numbers, read_with_mark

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
    is_verbatim: bool = True
    fits_no_type: bool = False


def as_numbers(column: Cells) -> TypedColumn | Literal["text", "mixed"]:
    reading = column.reading
    preferred = reading.decimal_mark or ("," if reading.separator == ";" else ".")
    found = _examine(column, lambda texts: read_numbers(texts, preferred))
    if len(found.marks) > 1 and not found.last.has_codes:
        best = best_mark((piece.texts for piece in column.pieces()), preferred)
        found = _examine(column, lambda texts: read_with_mark(texts, best))
    if found.last.has_codes or _are_labels(found):
        return "text"
    has_one_measure = len({affix.measure for affix in found.counts}) <= 1
    if found.fits_no_type or not has_one_measure or not found.leftovers.may_be_given_up:
        return "mixed"
    mark, values = next(iter(found.marks), None), found.last.values
    kind = pa.float64() if found.has_fractions else values.type
    typed = TypedColumn(
        values.cast(kind),
        "number",
        warnings=found.leftovers.warnings(column),
        decimal_mark=mark,
        is_verbatim=found.is_verbatim,
        convert=lambda texts: read_with_mark(texts, mark or preferred).values.cast(kind),
    )
    _record_units(column, typed, found.counts, found.last.affixes, found.last.affix_of_cell)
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
        tally = _tally(numbers.affix_of_cell, len(numbers.affixes))
        for affix, count in zip(numbers.affixes, tally, strict=True):
            if affix is not None and count:
                found.counts[affix] += int(count)
        if numbers.mark:
            found.marks.add(numbers.mark)
            found.open_examples.append(numbers.open_example)
        if all(affix.bracketed for affix in found.counts):
            found.first_values += numbers.values.drop_null()[
                : SAMPLE_CELLS - len(found.first_values)
            ].to_pylist()
        values = _with_stored_numbers(piece, numbers.values)
        if values is None or numbers.is_prose:
            found.fits_no_type = True
            continue
        numbers.values = values
        found.leftovers.add(piece, values)
        found.has_fractions |= pa.types.is_floating(values.type)
        found.is_verbatim &= numbers.is_verbatim and not piece.stored
    assert found is not None
    return found


def _tally(positions: npt.NDArray[np.int32], size: int) -> list[int]:
    """`bincount` first copies its input to wider integers, which plain columns needn't pay for."""
    if size != 2:
        return list(np.bincount(positions, minlength=size).tolist())
    ones = int(np.count_nonzero(positions))
    return [len(positions) - ones, ones]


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
    return len(values) > 1 and (
        values == list(range(1, len(values) + 1)) or all(1800 <= value <= 2100 for value in values)
    )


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


def _record_units(
    column: Cells,
    typed: TypedColumn,
    counts: Counter[Affixes],
    affixes: list[Affixes | None],
    affix_of_cell: npt.NDArray[np.int32],
) -> None:
    def unit_of(affix: Affixes | None) -> str | None:
        return " ".join(filter(None, (affix.unit, affix.measure))) or None if affix else None

    units = Counter[str | None]()
    for affix, count in counts.items():
        units[unit_of(affix)] += count
    named = sorted(unit for unit in units if unit)
    # Statements print the currency sign on their first and last rows only.
    if len(named) == 1 and (is_currency(named[0]) or units[named[0]] > units[None]):
        typed.unit = named[0]
    if len(units) > 1:
        typed.cell_units = np.array([unit_of(affix) for affix in affixes], object)[affix_of_cell].tolist()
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
