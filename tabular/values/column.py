"""Gives a column one type, and says what was guessed or could not be read."""

from collections.abc import Callable, Iterable, Iterator, Sequence

import pyarrow as pa
import pyarrow.compute as pc

from tabular.description import ColumnType, Reading
from tabular.grid import Cell
from tabular.values import marks
from tabular.values.buffers import Bytes, bytes_of
from tabular.values.cells import SAMPLE_CELLS, Cells, Piece, sample_kinds
from tabular.values.cells import TypedColumn as TypedColumn
from tabular.values.codes import holds_codes
from tabular.values.date_columns import as_dates, as_spelt_dates
from tabular.values.date_headers import numbers_as_dates
from tabular.values.leftovers import Leftovers
from tabular.values.masks import Mask, is_among
from tabular.values.number_columns import as_numbers
from tabular.values.plain_numbers import as_few_plain_numbers, as_plain_numbers
from tabular.values.threads import for_each_column

_LEAST_MIXED_SHARE, _FEW_CELLS = 0.3, 1000
_BLANK_BOOLEANS = frozenset({"", "na", "n/a", "nan", "null", "-"})


def read_column(cells: Sequence[Cell], name: str, reading: Reading) -> TypedColumn:
    """`reading`'s decimal mark and day order apply wherever the cells themselves leave them open."""
    stripped = [cell.text.strip() for cell in cells]
    is_typed = any(cell.value is not None or cell.is_error for cell in cells)
    if not is_typed and (typed := as_few_plain_numbers(stripped, name, reading)):
        return typed
    texts = pa.array([text or None for text in stripped], pa.string())
    return _read(Cells(lambda: [Piece(texts, cells if is_typed else ())], name, reading))


def read_text_column(texts: pa.Array, name: str, reading: Reading) -> TypedColumn:
    texts = texts.chunk(0) if isinstance(texts, pa.ChunkedArray) and texts.num_chunks == 1 else texts
    is_short = isinstance(texts, pa.Array) and len(texts) <= _FEW_CELLS and not texts.null_count
    if is_short and (typed := as_few_plain_numbers(texts, name, reading)):
        return typed
    texts, was_trim = _trimmed(texts)
    return _noting_trim(_read(Cells(lambda: [Piece(texts)], name, reading)), was_trim)


def read_text_pieces(pieces: Callable[[], Iterable[pa.Array]], name: str, reading: Reading) -> TypedColumn:
    """As `read_text_column` would read the pieces joined. `values_of` then gives each piece's values."""
    all_trim = True

    def trimmed() -> Iterator[Piece]:
        nonlocal all_trim
        for texts, was_trim in map(_trimmed, pieces()):
            all_trim &= was_trim
            yield Piece(texts)

    typed = _read(Cells(trimmed, name, reading))
    return _noting_trim(typed, all_trim).without_cells()


def values_of(texts: pa.Array, typed: TypedColumn) -> pa.Array:
    texts, _ = _trimmed(texts)
    return typed.convert(texts) if typed.convert else texts


def _trimmed(texts: pa.Array) -> tuple[pa.Array, bool]:
    """Without outer spaces, and null where empty. Also says whether there were none to take off."""
    texts = texts.combine_chunks() if isinstance(texts, pa.ChunkedArray) else texts
    offsets, data = bytes_of(texts)
    if _may_be_space(data) and any(_may_be_space(data.take(offsets - n, mode="clip")) for n in (0, 1)):
        texts = pc.utf8_trim_whitespace(texts)
    offsets, trimmed = bytes_of(texts)
    empty = offsets[1:] == offsets[:-1]
    return pc.if_else(empty, None, texts) if empty.any() else texts, len(trimmed) == len(data)


def _noting_trim(typed: TypedColumn, was_trim: bool) -> TypedColumn:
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


def _read(column: Cells) -> TypedColumn:
    if (spelt_out := numbers_as_dates(column)) and (typed := as_spelt_dates(column, spelt_out)):
        return typed
    if holds_codes(column):
        return _as_text(column, "text")
    if typed := as_plain_numbers(column):
        return typed
    kinds = sample_kinds(column)
    numeric, dated = kinds["number"] + kinds["year"], kinds["date"]
    if max(numeric, dated) < _LEAST_MIXED_SHARE * kinds.total() or not kinds:
        return _as_booleans(column) or _as_text(column, "text")
    found = as_numbers(column) if numeric >= dated else as_dates(column)
    return found if isinstance(found, TypedColumn) else _as_text(column, found or "mixed")


def _as_text(column: Cells, column_type: ColumnType) -> TypedColumn:
    leftovers = Leftovers()
    for piece in column.pieces():
        errors = piece.errors()
        leftovers.lose(piece, errors)
    texts = pc.if_else(errors, None, piece.texts) if errors.any() else piece.texts
    return TypedColumn(texts, column_type, warnings=leftovers.warnings(column))


def _as_booleans(column: Cells) -> TypedColumn | None:
    if (marks.TRUE | marks.FALSE).isdisjoint(map(str.lower, column.first(SAMPLE_CELLS))):
        return None
    for piece in column.pieces():
        values, fitting = _booleans(piece.texts)
        if not (fitting | piece.errors()).all():
            return None
    warnings = _as_text(column, "text").warnings
    return TypedColumn(values, "boolean", warnings=warnings, convert=lambda texts: _booleans(texts)[0])


def _booleans(texts: pa.Array) -> tuple[pa.Array, Mask]:
    """The values, and which cells are true, false or blank."""
    encoded = texts.fill_null("").dictionary_encode()
    lower, word_of_cell = pc.utf8_lower(encoded.dictionary), encoded.indices.to_numpy()
    known = is_among(lower, marks.TRUE | marks.FALSE)[word_of_cell]
    values = pa.array(is_among(lower, marks.TRUE)[word_of_cell], mask=~known)
    return values, known | is_among(lower, _BLANK_BOOLEANS)[word_of_cell]
