"""How large a file may be, and what reading it may cost."""

from dataclasses import dataclass

from tabular.errors import ReadError

_GIB = 2**30


@dataclass(frozen=True, slots=True)
class ReadLimits:
    file_bytes: int = 4 * _GIB
    unzipped_bytes: int = 4 * _GIB
    cells: int = 500_000_000
    """In a table that is read column by column: flat CSV, Parquet, Arrow and JSON records."""
    grid_cells: int = 25_000_000
    """In a file that is read cell by cell: workbooks, HTML, Markdown and Docling."""
    columns: int = 20_000
    span_cells: int = 1_000_000
    """Covered by one merged cell."""
    json_depth: int = 64
    tables: int = 1_000
    seconds: float = 600
    memory_mib: int = 16_384

    def check(self, limit: str, amount: int) -> None:
        """`limit` names a field."""
        most = getattr(self, limit)
        if amount > most:
            raise ReadError("too_large", f"{_COMPLAINTS[limit].format(f'more than {most:,}')}.")

    def check_shape(self, rows: int, columns: int, limit: str = "cells") -> None:
        self.check("columns", columns)
        self.check(limit, rows * columns)


_COMPLAINTS = {
    "file_bytes": "The file has {} bytes",
    "unzipped_bytes": "The file unpacks to {} bytes",
    "cells": "The table has {} cells",
    "grid_cells": "The file has {} cells, counting empty ones between them. CSV may have more",
    "columns": "The table has {} columns",
    "span_cells": "A merged cell covers {} cells",
    "json_depth": "The JSON is nested {} levels deep",
    "tables": "The file holds {} tables. Name one sheet, or split the file",
}
