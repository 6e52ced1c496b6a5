"""Completes a piece that was cut from its program's second run, if that gave the same value."""

import itertools
from collections.abc import Iterator
from typing import Any

from app.downloads.pieces import Piece
from app.downloads.sheets import Rows, Sheet, sheet_of
from app.problems import ServiceError
from sandbox.spool import Spool

_MIDNIGHT = "T00:00:00"


def completed(piece: Piece, spool: Spool, number: int) -> Sheet:
    def batches() -> Iterator[Rows]:
        return (batch.rows for batch in spool.batches(number))

    names = next(spool.batches(number)).names
    first_rows = list(itertools.islice(itertools.chain.from_iterable(batches()), len(piece.rows)))
    if not _agrees(piece, names, first_rows):
        raise _changed("its first rows differ")
    sheet = sheet_of(piece, [*piece.names, *names[len(piece.names) :]], batches)
    if piece.row_count not in (None, sheet.row_count):
        raise _changed(f"it has {sheet.row_count:,} rows, and the answer had {piece.row_count:,}")
    return sheet


def _agrees(piece: Piece, names: list[str], rows: Rows) -> bool:
    # Only the columns of a very wide table are cut, and then there is no room for a row.
    if len(rows) < len(piece.rows) or (rows and len(names) != len(piece.names)):
        return False
    if piece.type == "text":
        return isinstance(rows[0][0], str) and rows[0][0].startswith(piece.rows[0][0])
    return all(
        given == again or all(map(_is_same, given, again))
        for given, again in zip(piece.rows, rows, strict=True)
    )


def _is_same(given: Any, again: Any) -> bool:
    """The answer may have cut a list or text within a cell, and may write midnight out."""
    if isinstance(given, list) and isinstance(again, list):
        return len(given) <= len(again) and all(map(_is_same, given, again))
    if isinstance(given, dict) and isinstance(again, dict):
        return all(key in again and _is_same(cell, again[key]) for key, cell in given.items())
    if isinstance(given, str) and isinstance(again, str):
        return given in (again, again + _MIDNIGHT) or (len(given) > 100_000 and again.startswith(given))
    return bool(given == again)


def _changed(how: str) -> ServiceError:
    return ServiceError(
        "conflict",
        f"The answer's program now gives another result: {how}. It may read the clock, or draw a sample "
        "in SQL. Ask the question again, naming any date that it depends on.",
    )
