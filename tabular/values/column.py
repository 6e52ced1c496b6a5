"""Gives a column one type, and says what was guessed or could not be read."""

import datetime
import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np
import numpy.typing as npt
import pyarrow as pa
import pyarrow.compute as pc

from tabular.description import ColumnType, Reading, TableWarning
from tabular.grid import Cell
from tabular.values import marks
from tabular.values.affixes import Affixes, is_currency
from tabular.values.buffers import Bytes, bytes_of
from tabular.values.dates import Dates, read_dates, read_iso_dates
from tabular.values.kinds import text_kind
from tabular.values.masks import Mask, as_mask, is_among, matches
from tabular.values.numbers import Numbers, read_numbers
from tabular.values.threads import for_each_column

_SAMPLE_CELLS = 200
_LEAST_MIXED_SHARE = 0.3
# How much of a column may be emptied, with a warning, so that the rest can be computed with. A stray
# that holds digits ("12-15", "<5") says more than a word does, so fewer of them are given up.
_MOST_STRAY_WORDS = 0.05
_MOST_STRAY_FIGURES = 0.01
_LETTERED_CODE = r"^(?:[A-Za-z]+[-_]?[0-9]+|[0-9]+[A-Z])$"
_CONTINENTAL_LETTER = re.compile("[à-öø-žа-я€]")


@dataclass(slots=True)
class TypedColumn:
    array: pa.Array
    """int64, float64, bool, date32, timestamp or string. A mixed column holds its cells' text."""
    type: ColumnType
    unit: str | None = None
    cell_units: list[str | None] | None = None
    """Set only where cells differ."""
    warnings: list[TableWarning] = field(default_factory=list)
    decimal_mark: str | None = None
    """None where no cell's reading depends on it; so is `day_first`."""
    day_first: bool | None = None
    is_guess: bool = False
    """The column's own cells do not prove its `decimal_mark` or `day_first`."""
    is_verbatim: bool = False
    """Known to be so: each value, written out, is its cell's text."""


@dataclass(slots=True)
class _Column:
    texts: pa.Array
    """Null where a cell is empty."""
    name: str
    reading: Reading
    stored: Sequence[Cell] = ()
    """All the cells, if any has a typed value or an error."""


def read_column(cells: Sequence[Cell], name: str, reading: Reading) -> TypedColumn:
    """`reading`'s decimal mark and day order apply wherever the cells themselves leave them open."""
    texts = pa.array([cell.text.strip() or None for cell in cells], pa.string())
    is_typed = any(cell.value is not None or cell.is_error for cell in cells)
    return _read(_Column(texts, name, reading, cells if is_typed else ()))


def read_text_column(texts: pa.Array, name: str, reading: Reading) -> TypedColumn:
    if isinstance(texts, pa.ChunkedArray):
        texts = texts.combine_chunks()
    offsets, data = bytes_of(texts)
    if _may_be_space(data) and any(
        _may_be_space(data.take(ends, mode="clip")) for ends in (offsets, offsets - 1)
    ):
        texts = pc.utf8_trim_whitespace(texts)
    offsets, trimmed = bytes_of(texts)
    was_trim, empty = len(trimmed) == len(data), offsets[1:] == offsets[:-1]
    typed = _read(_Column(pc.if_else(empty, None, texts) if empty.any() else texts, name, reading))
    typed.is_verbatim = was_trim and (typed.is_verbatim or typed.type in ("text", "mixed"))
    return typed


def _may_be_space(data: Bytes) -> bool:
    return bool(len(data) and (data.min() <= ord(" ") or data.max() > ord("~")))


def read_columns(
    columns: Sequence[Sequence[Cell]], names: Sequence[str], reading: Reading
) -> tuple[list[TypedColumn], Reading]:
    """Reads a table's columns so that they settle each other's doubts. Also gives the choices made."""
    return read_together(len(columns), lambda i, agreed: read_column(columns[i], names[i], agreed), reading)


def read_together(
    count: int, read: Callable[[int, Reading], TypedColumn], reading: Reading, rows: int = 0
) -> tuple[list[TypedColumn], Reading]:
    typed = for_each_column(lambda index: read(index, reading), count, rows)
    agreed = settle_reading([column for column in typed if not column.is_guess], reading)
    if agreed != reading:
        typed = [read(index, agreed) if column.is_guess else column for index, column in enumerate(typed)]
    return typed, settle_reading([column for column in typed if column.is_guess], agreed)


def settle_reading(columns: Sequence[TypedColumn], reading: Reading) -> Reading:
    """Fills in the decimal mark and the day order where all of these columns agree on them."""
    choices = {}
    for option in ("decimal_mark", "day_first"):
        found = {getattr(column, option) for column in columns} - {None}
        if getattr(reading, option) is None and len(found) == 1:
            choices[option] = found.pop()
    return reading.model_copy(update=choices)


def _read(column: _Column) -> TypedColumn:
    kinds = _sample_kinds(column)
    numeric, dated = kinds["number"] + kinds["year"], kinds["date"]
    if max(numeric, dated) < _LEAST_MIXED_SHARE * kinds.total() or not kinds:
        return _as_booleans(column) or _as_text(column, "text")
    typed = _as_numbers(column) if numeric >= dated else _as_dates(column)
    return typed or _as_text(column, "mixed")


def _sample_kinds(column: _Column) -> Counter[str]:
    kinds: Counter[str] = Counter()
    texts = column.texts
    if column.stored:
        for cell in column.stored:
            if isinstance(cell.value, bool):
                kinds["text"] += 1
            elif cell.value is not None:
                kinds["date" if isinstance(cell.value, datetime.date) else "number"] += 1
        texts = _unstored_texts(column)
    texts = texts.drop_null()
    sampled = _kinds_in_sample(texts)
    if not sampled and len(texts) > _SAMPLE_CELLS:
        texts = texts.filter(~is_among(pc.utf8_lower(texts), marks.NO_VALUE | marks.WITHHELD))
        sampled = _kinds_in_sample(texts)
    weight = max(1, len(texts) // _SAMPLE_CELLS)
    return kinds + Counter({kind: count * weight for kind, count in sampled.items()})


def _kinds_in_sample(texts: pa.Array) -> Counter[str]:
    if len(texts) > _SAMPLE_CELLS:
        # Evenly spaced cells could fall in step with a pattern in the rows.
        texts = texts.take(np.random.default_rng(0).choice(len(texts), _SAMPLE_CELLS, replace=False))
    kinds = (text_kind(text) for text in texts.to_pylist() if text.lower() not in marks.WITHHELD)
    return Counter(kind for kind in kinds if kind not in ("missing", "empty"))


def _unstored_texts(column: _Column) -> pa.Array:
    if not column.stored:
        return column.texts
    return pc.if_else(
        [cell.value is None and not cell.is_error for cell in column.stored], column.texts, None
    )


def _errors(column: _Column) -> Mask:
    if not column.stored:
        return np.zeros(len(column.texts), np.bool_)
    return np.array([cell.is_error for cell in column.stored])


def _as_text(column: _Column, column_type: ColumnType) -> TypedColumn:
    errors = _errors(column)
    texts = pc.if_else(errors, None, column.texts) if errors.any() else column.texts
    return TypedColumn(texts, column_type, warnings=_unreadable_warning(column, errors))


def _as_booleans(column: _Column) -> TypedColumn | None:
    words = marks.TRUE | marks.FALSE
    if not any(text.lower() in words for text in column.texts.drop_null()[:_SAMPLE_CELLS].to_pylist()):
        return None
    encoded = column.texts.fill_null("").dictionary_encode()
    lower, word_of_cell = pc.utf8_lower(encoded.dictionary), encoded.indices.to_numpy()
    known, errors = is_among(lower, words)[word_of_cell], _errors(column)
    blank = is_among(lower, frozenset({"", "na", "n/a", "nan", "null", "-"}))[word_of_cell]
    if not (known | blank | errors).all():
        return None
    values = pa.array(is_among(lower, marks.TRUE)[word_of_cell], mask=~known)
    return TypedColumn(values, "boolean", warnings=_unreadable_warning(column, errors))


def _warnings_for_the_rest(column: _Column, values: pa.Array) -> list[TableWarning] | None:
    """Accounts for the cells that have no value. None if they are too many, or say too much, to give up."""
    if not column.stored and values.null_count == column.texts.null_count < len(values):
        return []
    lost = _errors(column)
    left = np.flatnonzero(as_mask(pc.and_(values.is_null(), column.texts.is_valid())) & ~lost)
    read_count = len(values) - values.null_count
    if len(left):
        texts = column.texts.take(left)
        lower = pc.replace_substring_regex(pc.utf8_lower(texts), "[\u00a0 ]+", " ")
        unread = ~is_among(lower, marks.NO_VALUE | marks.SUPPRESSED)
        strays = texts.filter(unread & ~is_among(lower, marks.WITHHELD))
        total = read_count + len(strays)
        if (
            len(strays) > _MOST_STRAY_WORDS * total
            or matches(strays, "[0-9]").sum() > _MOST_STRAY_FIGURES * total
            or matches(strays, _LETTERED_CODE).any()
        ):
            return None
        lost[left[unread]] = True
    return _unreadable_warning(column, lost) if read_count else None


def _unreadable_warning(column: _Column, lost: Mask) -> list[TableWarning]:
    positions = np.flatnonzero(lost)
    if not len(positions):
        return []
    texts = column.texts.take(positions[:100]).unique()[:3].to_pylist()
    examples = ", ".join(f'"{text[:40]}"' if text else "a formula with no saved result" for text in texts)
    count = "1 cell" if len(positions) == 1 else f"{len(positions):,} cells"
    message = f'In "{column.name}", {count} could not be read and became empty: {examples}.'
    return [_warning(column, "unreadable_cells", message)]


def _warning(column: _Column, code: str, message: str) -> TableWarning:
    return TableWarning(code=code, message=message, columns=[column.name])


def _as_numbers(column: _Column) -> TypedColumn | None:
    texts, reading = _unstored_texts(column), column.reading
    numbers = read_numbers(texts, reading.decimal_mark or ("," if reading.separator == ";" else "."))
    affixes, affix_of_cell = _affixes_of_cells(column, numbers)
    counts = Counter[Affixes]()
    for affix, count in zip(affixes, _tally(affix_of_cell, len(affixes)), strict=True):
        if affix is not None and count:
            counts[affix] += int(count)
    if numbers.has_codes or _are_labels(counts, numbers):
        return _as_text(column, "text")
    values = _with_stored_numbers(column, numbers.values)
    if values is None or len({affix.measure for affix in counts}) > 1:
        return None
    warnings = _warnings_for_the_rest(column, values)
    if warnings is None:
        return None
    typed = TypedColumn(values, "number", warnings=warnings, decimal_mark=numbers.mark)
    typed.is_verbatim = numbers.is_verbatim and not column.stored
    _record_units(column, typed, counts, affixes, affix_of_cell)
    if numbers.open_example is not None:
        typed.is_guess = True
        if reading.decimal_mark is None and _mark_is_in_doubt(column, typed):
            role = "the decimal mark" if str(numbers.mark) in numbers.open_example else "grouping thousands"
            message = (
                f'In "{column.name}", the mark in "{numbers.open_example}" was taken as {role}, '
                "but nothing in the table settles it. Set decimal_mark to be sure."
            )
            warnings.append(_warning(column, "ambiguous_number", message))
    return typed


def _tally(positions: npt.NDArray[np.int32], size: int) -> list[int]:
    """`bincount` first copies its input to wider integers, which plain columns needn't pay for."""
    if size != 2:
        return list(np.bincount(positions, minlength=size).tolist())
    ones = int(np.count_nonzero(positions))
    return [len(positions) - ones, ones]


def _affixes_of_cells(
    column: _Column, numbers: Numbers
) -> tuple[list[Affixes | None], npt.NDArray[np.int32]]:
    """Adds the units of stored numbers to those found in text."""
    affixes, positions = numbers.affixes, numbers.affix_of_cell
    position_of_unit: dict[str | None, int] = {}
    for index, cell in enumerate(column.stored):
        if _is_number(cell.value):
            if cell.unit not in position_of_unit:
                position_of_unit[cell.unit] = len(affixes)
                affixes.append(Affixes(unit=cell.unit))
            positions[index] = position_of_unit[cell.unit]
    return affixes, positions


def _is_number(value: object) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def _are_labels(counts: Counter[Affixes], numbers: Numbers) -> bool:
    """(1), (2), (3) number the rows, and 12E, 14E are seats: neither are quantities."""
    if not counts or numbers.mark is not None:
        return False
    if all(affix.flagged for affix in counts):
        return True
    if not all(affix.bracketed and affix.unit is None for affix in counts):
        return False
    values = [-value for value in numbers.values.drop_null()[:_SAMPLE_CELLS].to_pylist()]
    return len(values) > 1 and (
        values == list(range(1, len(values) + 1)) or all(1800 <= value <= 2100 for value in values)
    )


def _with_stored_numbers(column: _Column, values: pa.Array) -> pa.Array | None:
    if not column.stored:
        return values
    merged = [
        cell.value if _is_number(cell.value) else value
        for cell, value in zip(column.stored, values.to_pylist(), strict=True)
    ]
    try:
        return pa.array(merged)
    except (pa.ArrowInvalid, OverflowError):
        # An integer that no number type holds exactly.
        return None


def _record_units(
    column: _Column,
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
        typed.warnings.append(_warning(column, "mixed_units", message))


def _mark_is_in_doubt(column: _Column, typed: TypedColumn) -> bool:
    """Whether anything suggests a writer who does not follow the English convention."""
    separator = column.reading.separator
    if separator == ";" or (separator != "," and _CONTINENTAL_LETTER.search(column.name.lower())):
        return True
    if not pa.types.is_floating(typed.array.type):
        return bool(matches(column.texts, ",[0-9]{3}.?(?:[€%]|kr|zł)").any())
    # Money seldom has three decimals, and 987 beside 1.234 looks like a count that passed a thousand.
    is_money = typed.unit is not None and is_currency(typed.unit)
    return is_money or (bool(matches(column.texts, "^[0-9]{3}$").any()) and separator != ",")


def _as_dates(column: _Column) -> TypedColumn | None:
    texts, reading = _unstored_texts(column), column.reading
    if texts.null_count == len(texts):
        dates = Dates(pa.nulls(len(texts), pa.date32()))
    else:
        continental = reading.separator == ";" or reading.decimal_mark == ","
        preference = (continental or None) if reading.day_first is None else reading.day_first
        dates = read_iso_dates(texts) or read_dates(texts, preference)
    values = _with_stored_dates(column, dates.values)
    warnings = None if values is None else _warnings_for_the_rest(column, values)
    if warnings is None:
        return None
    if dates.open_example is not None and reading.day_first is None:
        first = "day" if dates.day_first else "month"
        message = (
            f'In "{column.name}", "{dates.open_example}" was read with the {first} '
            "first, but nothing in the table settles the order. Set day_first to be sure."
        )
        warnings.append(_warning(column, "ambiguous_date", message))
    if dates.open_century_example is not None:
        message = (
            f'In "{column.name}", "{dates.open_century_example}" has no century. '
            "Two-digit years were read as 1950 to 2049."
        )
        warnings.append(_warning(column, "ambiguous_century", message))
    is_guess = dates.open_example is not None
    return TypedColumn(values, "date", warnings=warnings, day_first=dates.day_first, is_guess=is_guess)


def _with_stored_dates(column: _Column, values: pa.Array) -> pa.Array | None:
    if not column.stored:
        return values
    merged = [
        cell.value if isinstance(cell.value, datetime.date) else value
        for cell, value in zip(column.stored, values.to_pylist(), strict=True)
    ]
    moments = [value for value in merged if isinstance(value, datetime.datetime)]
    if not moments:
        return pa.array(merged, pa.date32())
    if len({moment.tzinfo is None for moment in moments}) > 1:
        return None
    midnight = datetime.time(tzinfo=moments[0].tzinfo)
    return pa.array(
        [
            datetime.datetime.combine(value, midnight) if type(value) is datetime.date else value
            for value in merged
        ]
    )
