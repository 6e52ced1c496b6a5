"""The tables of a Docling document, with their spans, captions and footnotes."""

from collections.abc import Iterator
from typing import Any

from tabular.description import PageStart
from tabular.grid import Grid
from tabular.limits import ReadLimits
from tabular.readers.sheets import GridBuilder, text_cell


def is_docling(document: Any) -> bool:
    return isinstance(document, dict) and (
        _document_of(document).get("schema_name") == "DoclingDocument" or bool(_tables_of(document))
    )


def _document_of(value: dict[str, Any]) -> dict[str, Any]:
    """docling-serve wraps the document in its reply."""
    reply = value.get("document")
    inner = reply.get("json_content") if isinstance(reply, dict) else None
    return inner if isinstance(inner, dict) else value


def _tables_of(value: dict[str, Any]) -> list[dict[str, Any]]:
    """A whole document has many; one table, or just its data, may be sent alone."""
    tables = _document_of(value).get("tables")
    return [
        table
        for table in (tables if isinstance(tables, list) else [value, {"data": value}])
        if isinstance(table, dict) and isinstance(table.get("data"), dict) and "table_cells" in table["data"]
    ]


def read_docling(value: dict[str, Any], limits: ReadLimits) -> Iterator[Grid]:
    texts = {
        f"#/texts/{number}": str(item.get("text", ""))
        for number, item in enumerate(_document_of(value).get("texts", []))
    }

    def referred_to(references: list[dict[str, str]]) -> list[str]:
        found = (texts.get(reference.get("$ref") or reference.get("cref", "")) for reference in references)
        return [text for text in found if text]

    builder = GridBuilder(limits)
    for table in _tables_of(value):
        for cell in table["data"]["table_cells"]:
            top, left = cell["start_row_offset_idx"], cell["start_col_offset_idx"]
            if top < 0 or left < 0:
                raise ValueError("a cell has a negative position")
            bottom = cell.get("end_row_offset_idx", top + cell.get("row_span", 1)) - 1
            right = cell.get("end_col_offset_idx", left + cell.get("col_span", 1)) - 1
            builder.put(
                top, left, text_cell(cell.get("text") or "", is_header=bool(cell.get("column_header")))
            )
            builder.merge(top, left, bottom, right)
        grid = builder.finish(single_table=True)
        grid.caption = " ".join(referred_to(table.get("captions", []))) or None
        grid.notes = referred_to(table.get("footnotes", []))
        page = next((place.get("page_no") for place in table.get("prov") or () if isinstance(place, dict)), 0)
        grid.pages = [PageStart(page=page, row=1)] if isinstance(page, int) and page > 0 else []
        yield grid
