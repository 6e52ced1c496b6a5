"""Several stored tables read as one, and the way from its cells back to theirs."""

import os
import string
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

from graphs.known_table import KnownTable, TableContents
from sandbox.records import CellsUsed
from tabular.profile import profile_table
from tabular.stacking import stacked, starts_of

MAX_STACKED = 400


def stack_name(names: Sequence[str]) -> str:
    """`orders_2025-04` and `orders_2025-05` make `orders`."""
    shared = os.path.commonprefix(list(names))  # noqa: RUF071  (they are no paths)
    is_whole_word = all(not name[len(shared) :][:1].isalpha() for name in names)
    start = shared if is_whole_word else shared.rstrip(string.ascii_letters)
    return names[0] if len(names) == 1 else start.rstrip("0123456789 _-.") or "combined"


def stack_of(stack_id: str, name: str, members: Mapping[str, KnownTable], folder: Path) -> KnownTable:
    """`members` are by what the column of sources calls them. Raises Unstackable."""
    notes = [
        f"{source!r} is captioned {known.caption!r}." for source, known in members.items() if known.caption
    ]
    table = stacked({source: known.table for source, known in members.items()}, name, notes)
    table.save(folder)
    (folder / "profile.json").write_text(profile_table(table).model_dump_json(), encoding="utf-8")
    is_partial = any(member.partial for member in members.values())
    return KnownTable(
        stack_id, name, TableContents(folder), partial=is_partial, members=tuple(members.values())
    )


def stored_tables(tables: Sequence[KnownTable]) -> list[KnownTable]:
    """With each stack's members in its place."""
    return [member for known in tables for member in known.members or [known]]


def in_stored_tables(used: Sequence[CellsUsed], tables: Sequence[KnownTable]) -> list[CellsUsed]:
    stacks = {known.name: known for known in tables if known.members}
    return [
        part
        for cells in used
        for part in (_split(cells, stacks[cells.table]) if cells.table in stacks else [cells])
    ]


def stored_row(known: KnownTable, row: int) -> tuple[KnownTable, int]:
    starts = starts_of([member.table for member in known.members], "df")
    spans = zip(known.members, pairwise(starts), strict=True)
    return next(((member, row - start) for member, (start, stop) in spans if row < stop), (known, row))


def _split(cells: CellsUsed, stack: KnownTable) -> list[CellsUsed]:
    starts = starts_of([member.table for member in stack.members], cells.frame)
    parts = []
    for member, (start, stop) in zip(stack.members, pairwise(starts), strict=True):
        within = (run for run in cells.rows or () if run[0] < stop and run[1] >= start)
        rows = [(max(first, start) - start, min(last, stop - 1) - start) for first, last in within]
        # Where no row matched, every member's column shows it.
        if stop > start and (rows or not cells.rows):
            own = member.contents.columns
            part = replace(
                cells,
                table=member.name,
                rows=None if cells.rows is None else rows,
                columns=[name for name in cells.columns if name in own],
                value_columns=[name for name in cells.value_columns if name in own],
            )
            parts.append(part)
    return parts
