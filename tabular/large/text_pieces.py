"""Spools the pieces of a delimited file."""

from collections.abc import Iterator

import numpy as np

from tabular.addresses import Area
from tabular.description import TableWarning
from tabular.large.spool import Spool
from tabular.limits import ReadLimits
from tabular.readers.delimited import overlong_warning
from tabular.readers.flat import filled_rows
from tabular.readers.splitting import Columns


def spool_rows(
    pieces: Iterator[Columns], width: int, area: Area, spool: Spool, limits: ReadLimits
) -> list[TableWarning]:
    """Only the rows of `area` that hold something are kept. Warns of those with more fields than `width`."""
    start = first_overlong = overlong = 0
    for columns in pieces:
        height = len(columns[0])
        limits.check_shape(start + height, len(columns), "large_cells")
        wanted = np.arange(max(area.top - start, 0), height)
        wanted = wanted if area.bottom is None else wanted[wanted <= area.bottom - start]
        if len(longer := np.flatnonzero(filled_rows(columns[width:], wanted, height))):
            first_overlong = first_overlong if overlong else start + int(longer[0])
            overlong += len(longer)
        columns = columns[: None if area.right is None else area.right + 1]
        filled = filled_rows(columns[area.left :], wanted, height)
        spool.add(
            start + np.flatnonzero(filled), columns if filled.all() else [c.filter(filled) for c in columns]
        )
        start += height
        if area.bottom is not None and start > area.bottom:
            break
    return overlong_warning(first_overlong, overlong)
