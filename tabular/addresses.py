"""A1 notation. Rows and columns are counted from 0 everywhere else."""

import re
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import numpy.typing as npt
from xlrd.book import colname

from tabular.errors import ReadError

Positions = npt.NDArray[np.int64]

_CORNER = r"\$?([A-Z]{1,4})?\$?([1-9][0-9]{0,9})?"
_RANGE = re.compile(f"{_CORNER}(?::{_CORNER})?")
# openpyxl's stops at ZZZ, which is short of the limit on columns.
column_letters: Callable[[int], str] = colname


class Area(NamedTuple):
    """A block of cells with both ends included. An end that is None is open."""

    top: int
    left: int
    bottom: int | None
    right: int | None

    def __str__(self) -> str:
        start = address(self.top, self.left)
        if (self.bottom, self.right) == (self.top, self.left):
            return start
        letters = "" if self.right is None else column_letters(self.right)
        return f"{start}:{letters}{'' if self.bottom is None else self.bottom + 1}"


def address(row: int, column: int) -> str:
    return f"{column_letters(column)}{row + 1}"


def parse_range(text: str) -> Area:
    """Reads `F8`, `A3:F11`, or a range with open ends: `A3:F`, `A3:11`, `A3:`, `A:F`, `3:11`."""
    compact = text.replace(" ", "").upper()
    found = _RANGE.fullmatch(compact)
    if found and (found[1] or found[2]):
        left, top = _column_index(found[1] or "A"), int(found[2] or 1) - 1
        last_column, last_row = (found[3], found[4]) if ":" in compact else (found[1], found[2])
        right = _column_index(last_column) if last_column else None
        bottom = int(last_row) - 1 if last_row else None
        if (right is None or right >= left) and (bottom is None or bottom >= top):
            return Area(top, left, bottom, right)
    raise ReadError(
        "invalid_request",
        f"The range {text!r} is not in A1 notation. Give its top-left and bottom-right cells, "
        "such as A3:F11, or A3:F to read to the end of the table.",
    )


def _column_index(letters: str) -> int:
    index = 0
    for letter in letters:
        index = index * 26 + ord(letter) - ord("A") + 1
    return index - 1


def runs(positions: Positions) -> list[tuple[int, int]]:
    """The distinct positions, as inclusive runs in ascending order."""
    if not len(positions):
        return []
    steps = np.diff(positions)
    if (steps < 0).any():
        positions = np.sort(positions)
        steps = np.diff(positions)
    breaks = np.flatnonzero(steps > 1)
    firsts = positions[np.concatenate(([0], breaks + 1))]
    lasts = positions[np.concatenate((breaks, [len(positions) - 1]))]
    return list(zip(firsts.tolist(), lasts.tolist(), strict=True))
