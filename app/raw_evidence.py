"""Evidence for the cells that a program read from a raw sheet. They belong to no column of the table."""

from collections.abc import Sequence
from itertools import groupby

from app.cited_rows import page_of
from app.quoted_cells import MAX_CELL_CHARACTERS, MAX_QUOTED_CELLS
from app.schemas.evidence import CitedCell, Evidence, EvidenceCell, EvidenceRow
from graphs.known_table import KnownTable
from sandbox.records import RawRange
from tabular.addresses import Area, address, column_letters, parse_range


def raw_evidence(ranges: Sequence[RawRange], tables: Sequence[KnownTable]) -> list[Evidence]:
    by_name = {table.name: table for table in tables}
    found, quotes_left = [], MAX_QUOTED_CELLS
    for name, *corners in ranges:
        known, area = by_name[name], Area(*corners)
        cells = _filled(known, [area])
        quoted = cells if len(cells) <= quotes_left else []
        quotes_left -= len(quoted)
        item = Evidence(
            table=known.id,
            table_name=name,
            sheet=known.table.description.source.sheet,
            page=page_of(known.table, area.top),
            range=str(area),
            columns=[],
            precision="cell",
            role="value",
            metadata=known.metadata,
            cells=[cell for _, cell in quoted],
            cell_count=len(cells),
            row_count=len({row for row, _ in cells}),
        )
        found.append(item)
    return found


def raw_rows(evidence: Sequence[Evidence], tables: Sequence[KnownTable]) -> list[EvidenceRow]:
    """The rows that an answer's raw evidence cites. A raw sheet is small, so they are made all at once."""
    rows = []
    for known in tables:
        areas = [
            parse_range(item.range) for item in evidence if item.table_name == known.name and not item.columns
        ]
        for row, own in groupby(_filled(known, areas) if areas else (), key=lambda pair: pair[0]):
            cells = [EvidenceCell(**dict(cell), role="value") for _, cell in own]
            sheet, page = known.table.description.source.sheet, page_of(known.table, row)
            rows.append(
                EvidenceRow(
                    table=known.id, table_name=known.name, sheet=sheet, page=page, row=row + 1, cells=cells
                )
            )
    return rows


def _filled(known: KnownTable, areas: list[Area]) -> list[tuple[int, CitedCell]]:
    return [
        (
            row,
            CitedCell(
                address=address(row, at),
                column=column_letters(at),
                text=text[:MAX_CELL_CHARACTERS],
                labels=[],
            ),
        )
        for row, at, text, _ in (known.contents.raw or {}).get("cells", ())
        if any(a.top <= row <= (a.bottom or 0) and a.left <= at <= (a.right or 0) for a in areas)
    ]
