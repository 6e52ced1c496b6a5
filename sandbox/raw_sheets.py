"""`sheet` and `sheets`: a program's way to the cells of a sheet as they stand, by their addresses."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any

import pandas as pd

from sandbox.failures import Unusable
from sandbox.protocol import MAX_RAW_RANGES
from sandbox.records import RawRange

_RANGE = re.compile(r"([A-Z]{1,3})([1-9]\d{0,6})?(?::([A-Z]{1,3})([1-9]\d{0,6})?)?")


def _place(letters: str) -> int:
    return sum((ord(letter) - 64) * 26**power for power, letter in enumerate(reversed(letters))) - 1


def _letters(place: int) -> str:
    return (_letters(place // 26 - 1) if place >= 26 else "") + chr(65 + place % 26)


class RawSheet:
    def __init__(self, name: str, stored: str | None, read: dict[RawRange, None]) -> None:
        self._name, self._stored, self._read = name, stored, read

    @cached_property
    def _cells(self) -> dict[tuple[int, int], tuple[Any, int, int]]:
        """Each one's value, and the row and column that it is written in."""
        if self._stored is None:
            raise Unusable("This table's raw sheet isn't kept. Read its `df`.")
        stored = json.loads(self._stored)
        cells = {
            (row, column): (text if number is None else number, row, column)
            for row, column, text, number in stored["cells"]
        }
        for top, left, bottom, right in stored["merged"]:
            if merged := cells.get((top, left)):
                places = (
                    (row, column) for row in range(top, bottom + 1) for column in range(left, right + 1)
                )
                cells.update(dict.fromkeys(places, merged))
        return cells

    def __getitem__(self, address: str) -> Any:
        """One cell's value, or a frame whose labels are the sheet's own numbers and letters."""
        found = _RANGE.fullmatch(str(address).replace("$", "").upper())
        if not found or not (found[2] or found[3]):
            raise Unusable('Name raw cells by their addresses, as in sheet["C5"] or sheet["A5:F20"].')
        top, left = int(found[2] or 1) - 1, _place(found[1])
        if not found[3]:
            value, top, left = self._cells.get((top, left), (None, top, left))
            self._read[RawRange(self._name, top, left, top, left)] = None
            return value
        last_row, last_column = map(max, zip((0, 0), *self._cells, strict=True))
        rows = range(top, min(int(found[4] or last_row + 1), last_row + 1))
        columns = range(left, min(_place(found[3]), last_column) + 1)
        if rows and columns:
            self._read[RawRange(self._name, top, left, rows[-1], columns[-1])] = None
        values = [[self._in_block(row, column, top, left) for column in columns] for row in rows]
        return pd.DataFrame(values, [row + 1 for row in rows], list(map(_letters, columns))).infer_objects()

    def _in_block(self, row: int, column: int, top: int, left: int) -> Any:
        """A merged label stands in each of its cells, but a merged number must be added only once."""
        value, own_row, own_column = self._cells.get((row, column), (None, row, column))
        is_first = (max(own_row, top), max(own_column, left)) == (row, column)
        return value if is_first or isinstance(value, str) else None


class RawSheets(Mapping[str, RawSheet]):
    def __init__(self, names: Sequence[str], stored: Mapping[str, str]) -> None:
        self._read: dict[RawRange, None] = {}
        self._sheets = {name: RawSheet(name, stored.get(name), self._read) for name in names}

    def __getitem__(self, name: str) -> RawSheet:
        return self._sheets[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._sheets)

    def __len__(self) -> int:
        return len(self._sheets)

    def ranges_read(self) -> list[RawRange]:
        """Where they are too many, the block that holds each sheet's."""
        if len(self._read) <= MAX_RAW_RANGES:
            return list(self._read)
        blocks = []
        for name in dict.fromkeys(each.table for each in self._read):
            _, tops, lefts, bottoms, rights = zip(*(e for e in self._read if e.table == name), strict=True)
            blocks.append(RawRange(name, min(tops), min(lefts), max(bottoms), max(rights)))
        return blocks[:MAX_RAW_RANGES]
