"""The labels behind an answer, row by row. Its program carries them, so no model is called."""

from typing import Any

from app.problems import ServiceError
from app.schemas.labels import LabelledRow, LabelPage
from app.stacks import stored_row
from graphs.known_table import KnownTable
from sandbox.label_lines import labels_in, with_labels, without_labels
from sandbox.protocol import LABEL_TEXTS


def listing_program(code: str, label: str | None, start: int, limit: int) -> str:
    """The answer's program, made to give a page of the rows that it labelled in place of its value."""
    body = without_labels(code)
    ending = [
        f"_rows = {LABEL_TEXTS}.rows()",
        f"_rows = _rows[_rows['label'] == {label!r}]" * (label is not None),
        f"_page = _rows.iloc[{start}:{start + limit}].reset_index(drop=True)",
        "named_parts({'rows': _page, 'count': len(_rows)})",
    ]
    return with_labels("\n".join([body, *ending]), labels_in(code))


def start_at(cursor: str | None) -> int:
    if cursor is not None and not (cursor.isascii() and cursor.isdigit() and len(cursor) < 12):
        raise ServiceError("invalid_request", "cursor: is not one that this route gave")
    return int(cursor or 0)


def page_of(rows: list[list[Any]], count: int, start: int, tables: list[KnownTable]) -> LabelPage:
    """A page of long texts may have been cut to the size limit, and the next one then starts earlier."""
    end = start + len(rows)
    page = [_row(tables, *row) for row in rows]
    return LabelPage(rows=page, row_count=count, next=str(end) if rows and end < count else None)


def _row(
    tables: list[KnownTable], instruction: str, column: Any, row: Any, text: str, label: str
) -> LabelledRow:
    """A text has an address only if it is still a cell's own, in the row that the program had it in."""
    for known in tables if type(row) is int else ():
        data = known.table.data
        if (
            column in known.contents.columns
            and 0 <= row < data.num_rows
            and data[column][row].as_py() == text
        ):
            own, place = stored_row(known, row)
            address = own.table.cell(place, column).address if column in own.contents.columns else None
            return LabelledRow(instruction=instruction, table=own.id, address=address, text=text, label=label)
    return LabelledRow(instruction=instruction, table=None, address=None, text=text, label=label)
