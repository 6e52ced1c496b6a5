"""Rows and columns of the tables as text, for a model to read. An excerpt is never cut short to fit."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from graphs.known_table import MAX_ROWS_BY_EYE, KnownTable
from graphs.tokens import clip
from llms.tokens import estimate_tokens
from tabular.table import Frame

MAX_SEARCHED_COLUMNS = 20
MOST_CHARACTERS_PER_TOKEN = 8
_FRAMES: tuple[Frame, ...] = ("df", "totals")


@dataclass(frozen=True)
class Selection:
    columns: tuple[str, ...] = ()
    """Empty keeps all."""
    rows_containing: tuple[str, ...] = ()
    """Empty keeps all."""


@dataclass(frozen=True)
class Excerpt:
    text: str
    cells: str
    """The rows alone, without the lines around them."""
    has_all_rows: bool


def excerpt_of(tables: Sequence[KnownTable], selection: Selection, tokens: int) -> Excerpt | None:
    """None when nothing is selected, or more than fits. Slow on a large table: use it off the loop."""
    wanted = set(selection.columns)
    sources = [known for known in tables if not wanted or wanted & known.contents.columns.keys()]
    parts = []
    for known in sources:
        part = _excerpt(known, selection, tokens, named=len(sources) > 1)
        if part is None:
            return None
        parts.append(part)
        tokens -= estimate_tokens(part.text)
    cells = "\n".join(part.cells for part in parts)
    if not cells.strip():
        return None
    return Excerpt("\n\n".join(part.text for part in parts), cells, all(part.has_all_rows for part in parts))


def _excerpt(known: KnownTable, selection: Selection, tokens: int, *, named: bool) -> Excerpt | None:
    table, wanted = known.table, set(selection.columns)
    columns = [c for c in table.description.columns if not wanted or c.name in wanted or c.role == "label"]
    names = [column.name for column in columns]
    kept = {frame: _matching(table.frame(frame).select(names), selection) for frame in _FRAMES}
    count, whole = sum(map(len, kept.values())), table.data.num_rows + table.totals.num_rows
    if count > MAX_ROWS_BY_EYE or max(count, 1) * len(names) > tokens:
        return None

    head = [f"Table: {clip(known.name, 30)}"] if named else []
    head += [f"Caption: {clip(known.caption, tokens // 8)}"] if known.caption else []
    head += [f"Notes: {clip(' '.join(notes), tokens // 8)}"] if (notes := table.description.notes) else []
    head += ["These rows are a fragment of a larger table: the others are left out."] if known.partial else []
    head += [f"Only {count} of {whole} rows are shown: the others are left out."] if count < whole else []
    head.append(_line([f"{c.name} ({c.scale})" if c.scale else c.name for c in columns]))
    places = sorted((table.source_row(row, frame), row, frame) for frame in _FRAMES for row in kept[frame])
    rows = (_line([table.cell(row, name, frame).text for name in names]) for _, row, frame in places)
    lines = []
    for line in chain(head, rows):
        tokens -= estimate_tokens(line[: (tokens + 1) * MOST_CHARACTERS_PER_TOKEN]) + 1
        if tokens < 0:
            return None
        lines.append(line)
    return Excerpt("\n".join(lines), "\n".join(lines[len(head) :]), count == whole and not known.partial)


def _line(cells: list[str]) -> str:
    return " | ".join(" ".join(cell.replace("|", "/").split()) for cell in cells)


def _matching(frame: pa.Table, selection: Selection) -> Sequence[int]:
    if not selection.rows_containing:
        return range(frame.num_rows)
    pattern = rf"(^|\W)({'|'.join(map(re.escape, selection.rows_containing))})(\W|$)"
    found = np.zeros(frame.num_rows, dtype=bool)
    for column in frame.columns[:MAX_SEARCHED_COLUMNS]:
        try:
            matches = pc.match_substring_regex(column.cast(pa.large_string()), pattern, ignore_case=True)
        except pa.ArrowException:  # Lists and bytes have no text to search.
            continue
        found |= matches.fill_null(False).to_numpy()
    return list(np.flatnonzero(found).tolist())
