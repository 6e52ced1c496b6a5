"""A column's cells before and after typing. One too long for memory comes in several pieces."""

import datetime
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tabular.description import ColumnType, Reading, TableWarning
from tabular.grid import Cell
from tabular.values import marks
from tabular.values.kinds import text_kind
from tabular.values.masks import Mask, is_among

SAMPLE_CELLS, _HEAD_CELLS = 200, 12


@dataclass(slots=True)
class Piece:
    texts: pa.Array
    """Null where a cell is empty."""
    stored: Sequence[Cell] = ()
    """All the cells, if any has a typed value or an error."""

    def unstored_texts(self) -> pa.Array:
        is_text = [cell.value is None and not cell.is_error for cell in self.stored]
        return pc.if_else(is_text, self.texts, None) if is_text else self.texts

    def errors(self) -> Mask:
        return np.asarray([cell.is_error for cell in self.stored] or np.zeros(len(self.texts), np.bool_))


@dataclass(slots=True)
class Cells:
    pieces: Callable[[], Iterable[Piece]]
    """At least one, and the same at each call."""
    name: str
    reading: Reading
    head: list[str] = field(init=False)
    """The first few texts, which rule most readings out at little cost."""
    words: str = field(init=False)

    def __post_init__(self) -> None:
        self.head, self.words = self.first(_HEAD_CELLS), words_of(self.name)

    def first(self, count: int) -> list[str]:
        found: list[str] = []
        for piece in self.pieces():
            texts = piece.texts.drop_null() if piece.texts.null_count else piece.texts
            if len(found := found + texts[: count - len(found)].to_pylist()) == count:
                break
        return found

    def warning(self, code: str, message: str) -> TableWarning:
        return TableWarning(code=code, message=message, columns=[self.name])


@dataclass(slots=True)
class TypedColumn:
    array: pa.Array
    """int64, float64, bool, date32, timestamp or string. A mixed column holds its cells' text.

    Of a column in several pieces, this and `cell_units` cover only the last.
    """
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
    convert: Callable[[pa.Array], pa.Array] | None = None
    """Gives the values of any piece's texts. None where the texts are the values."""

    def without_cells(self) -> Self:
        units = None if self.cell_units is None else self.cell_units[:0]
        return replace(self, array=pa.nulls(0, self.array.type), cell_units=units)


def words_of(name: str) -> str:
    """In lower case, with InvoiceDate and invoice_date as two words."""
    return re.sub("(?<=[a-z])(?=[A-Z][a-z]|ID)|_", " ", name).lower()


def sample_kinds(column: Cells) -> Counter[str]:
    """The same cells are drawn however the column is cut into pieces."""
    kinds: Counter[str] = Counter()
    count = 0
    for piece in column.pieces():
        for cell in piece.stored:
            if isinstance(cell.value, bool):
                kinds["text"] += 1
            elif cell.value is not None:
                kinds["date" if isinstance(cell.value, datetime.date) else "number"] += 1
        texts = piece.unstored_texts()
        count += len(texts) - texts.null_count

    def filled() -> Iterator[pa.Array]:
        return (piece.unstored_texts().drop_null() for piece in column.pieces())

    def meaningful() -> Iterator[pa.Array]:
        return (t.filter(~is_among(pc.utf8_lower(t), marks.NO_VALUE | marks.WITHHELD)) for t in filled())

    sampled = _kinds_in_sample(filled(), count)
    if not sampled and count > SAMPLE_CELLS:
        count = sum(map(len, meaningful()))
        sampled = _kinds_in_sample(meaningful(), count)
    weight = max(1, count // SAMPLE_CELLS)
    return kinds + Counter({kind: found * weight for kind, found in sampled.items()})


def _kinds_in_sample(pieces: Iterable[pa.Array], count: int) -> Counter[str]:
    if count <= SAMPLE_CELLS:
        sample = [text for texts in pieces for text in texts.to_pylist()]
    else:
        # Evenly spaced cells could fall in step with a pattern in the rows.
        places, sample = np.random.default_rng(0).choice(count, SAMPLE_CELLS, replace=False), []
        for texts in pieces:
            sample += texts.take(places[(places >= 0) & (places < len(texts))]).to_pylist()
            places -= len(texts)
    kinds = (text_kind(text) for text in sample if text.lower() not in marks.WITHHELD)
    return Counter(kind for kind in kinds if kind not in ("missing", "empty"))
