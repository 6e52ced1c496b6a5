"""A few lines on a table, for a text embedding or a reader."""

import re
from collections.abc import Iterable
from itertools import zip_longest

from app.finding.gist import ColumnGist, Gist
from app.schemas.tables import Table
from tabular.description import Column, Description
from tabular.words import clipped, counted

MAX_SUMMARY_CHARACTERS = 1500
_TITLE_CHARACTERS = 300
_COLUMNS_CHARACTERS = 550
_ITEM_CHARACTERS = 80
_LEAST_LINE_CHARACTERS = 120


def summary_of(table: Description, gist: Gist) -> str:
    """What matters most comes first, since an embedding model may read only the start."""
    named = list(zip(table.columns, gist.columns, strict=False))
    shape = f"{counted(table.row_count, 'row')}, {counted(len(table.columns), 'column')}"
    shape += ", which are a fragment" * (isinstance(table, Table) and table.partial)
    lines = (
        [_on_one_line(table.caption, _TITLE_CHARACTERS)] if table.caption and table.caption.strip() else []
    )
    lines.append(f"Table {_on_one_line(table.name, _TITLE_CHARACTERS)}: {shape}.")
    headers = (_header(*pair) for pair in zip_longest(table.columns, gist.columns))
    lines.append(f"Columns: {_listed(headers, len(table.columns), _COLUMNS_CHARACTERS)}.")

    worded = [(column, own) for column, own in named if own.typical and column.type != "boolean"]
    worded.sort(key=lambda pair: pair[0].role != "label")
    for place, (column, own) in enumerate(worded):
        left = MAX_SUMMARY_CHARACTERS - sum(len(line) + 1 for line in lines)
        if left < _LEAST_LINE_CHARACTERS:
            break
        name = "Rows" if column.role == "label" and not any(column.path) else _on_one_line(column.name, 40)
        room = max(left // (len(worded) - place), _LEAST_LINE_CHARACTERS) - len(name) - 3
        lines.append(f"{name}: {_listed(own.typical, own.distinct, room)}.")
    return "\n".join(lines)[:MAX_SUMMARY_CHARACTERS]


def spans_in(summary: str) -> list[str]:
    """Its columns of dates and years, each with its range."""
    columns = next((line for line in summary.split("\n") if line.startswith("Columns: ")), "")
    return [header for header in columns[9:-1].split("; ") if re.search(r"[( ]\d{4}[-\d]*\)$", header)]


def _header(column: Column, own: ColumnGist | None) -> str:
    """Dates and years show their range. Other numbers would only blur an embedding."""
    facts = [" ".join(filter(None, (column.unit, column.scale)))]
    if own and own.span:
        facts.append(" to ".join(dict.fromkeys(own.span)))
    said = ", ".join(filter(None, facts))
    return _on_one_line(column.name, _ITEM_CHARACTERS) + (
        f" ({_on_one_line(said, _ITEM_CHARACTERS)})" if said else ""
    )


def _listed(items: Iterable[str], count: int, characters: int) -> str:
    shown: list[str] = []
    characters -= len(f"; and {count:,} more")
    for item in items:
        item = " ".join(item.split())
        characters -= len(item) + 2
        if characters < 0 and shown:
            break
        shown.append(item)
    return "; ".join([*shown, f"and {count - len(shown):,} more"] if count > len(shown) else shown)


def _on_one_line(text: str, characters: int) -> str:
    return clipped(" ".join(text[: 4 * characters].split()), characters)
