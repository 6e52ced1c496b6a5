"""Splits a delimited file into pieces of rows, and spools them."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from tabular.addresses import Area
from tabular.large.spool import Spool
from tabular.limits import ReadLimits
from tabular.readers.dialect import Dialect
from tabular.readers.flat import filled_rows
from tabular.readers.splitting import Columns, Splitter


class NotForArrow(Exception):
    """The file must be split again, the slow way."""


@dataclass(frozen=True, slots=True)
class Text:
    """The rows of a UTF-8 file, which lie between two of its bytes."""

    path: Path
    start: int
    stop: int
    dialect: Dialect
    width: int


@dataclass(slots=True)
class Overlong:
    """The rows that have more fields than most."""

    first: int = 0
    count: int = 0


def spool_rows(
    pieces: Iterator[Columns], width: int, area: Area, spool: Spool, limits: ReadLimits
) -> Overlong:
    """Only the rows of `area` that hold something are kept."""
    start, overlong = 0, Overlong()
    for columns in pieces:
        height = len(columns[0])
        limits.check_shape(start + height, len(columns), "large_cells")
        wanted = np.arange(max(area.top - start, 0), height)
        wanted = wanted if area.bottom is None else wanted[wanted <= area.bottom - start]
        if len(longer := np.flatnonzero(filled_rows(columns[width:], wanted, height))):
            overlong.first = overlong.first if overlong.count else start + int(longer[0])
            overlong.count += len(longer)
        columns = columns[: None if area.right is None else area.right + 1]
        filled = filled_rows(columns[area.left :], wanted, height)
        spool.add(
            start + np.flatnonzero(filled), columns if filled.all() else [c.filter(filled) for c in columns]
        )
        start += height
        if area.bottom is not None and start > area.bottom:
            break
    return overlong


def split(text: Text, limits: ReadLimits) -> Iterator[Columns]:
    with text.path.open("rb") as file:
        splitter = Splitter(text.dialect, text.width, limits, lambda a, b: os.pread(file.fileno(), b - a, a))
        yield from splitter.pieces(text.start, text.stop, limits.piece_bytes(text.width))


split_with_arrow = split_slowly = split
