"""How large a file may be, and what reading it may cost."""

from dataclasses import dataclass

from tabular.errors import ReadError

_MIB, _GIB = 2**20, 2**30
_WORKING_COPIES = 4
_PACKED_ANY_WAY, _MOST_PACKING, _UNPACKED_FILES = 256 * _MIB, 100, 5


@dataclass(frozen=True, slots=True)
class ReadLimits:
    file_bytes: int = 4 * _GIB
    unzipped_bytes: int = 4 * _GIB
    cells: int = 500_000_000
    """In a table that is read column by column: flat CSV, Parquet, Arrow and JSON records."""
    large_cells: int = 5_000_000_000
    """In a large table, which is read piece by piece."""
    grid_cells: int = 25_000_000
    """In a file that is read cell by cell: workbooks, HTML, Markdown and Docling."""
    columns: int = 20_000
    span_cells: int = 1_000_000
    """Covered by one merged cell."""
    json_depth: int = 64
    tables: int = 1_000
    seconds: float = 600
    memory_mib: int = 16_384
    run_memory_mib: float = 4096
    """What a program may use. It decides which tables are large."""

    @property
    def large_bytes(self) -> int:
        """Reading a table at once, or computing on it with pandas, takes several times what its cells do."""
        return int(min(self.memory_mib, self.run_memory_mib) * _MIB / _WORKING_COPIES)

    @property
    def memory_complaint(self) -> str:
        return f"Reading the file needs more than {self.memory_mib:,} MiB."

    def piece_bytes(self, columns: int) -> int:
        """Of a large table. A wide one needs larger pieces, since each column of each has a fixed cost."""
        return min(max(16 * _MIB, columns * 2**15), 128 * _MIB, self.large_bytes // 8)

    def stream_bytes(self, packed: int) -> int:
        """Gzip, bzip2 and xz declare no size, so a refusal takes as long as unpacking this much."""
        plausible = max(_PACKED_ANY_WAY, _MOST_PACKING * packed)
        return min(self.unzipped_bytes, _UNPACKED_FILES * self.file_bytes, plausible)

    def check(self, limit: str, amount: int, most: int | None = None) -> None:
        """`limit` names a field, which `most` overrides."""
        most = most or getattr(self, limit)
        if amount > most:
            raise ReadError("too_large", f"{_COMPLAINTS[limit].format(f'more than {most:,}')}.")

    def check_shape(self, rows: int, columns: int, limit: str = "cells") -> None:
        self.check("columns", columns)
        self.check(limit, rows * columns)


_COMPLAINTS = {
    "file_bytes": "The file has {} bytes",
    "unzipped_bytes": "The file unpacks to {} bytes",
    "cells": "The table has {} cells",
    "large_cells": "The table has {} cells",
    "grid_cells": "The file has {} cells, counting empty ones between them. CSV may have more",
    "columns": "The table has {} columns",
    "span_cells": "A merged cell covers {} cells",
    "json_depth": "The JSON is nested {} levels deep",
    "tables": "The file holds {} tables or sheets. Name one sheet, or split the file",
}
