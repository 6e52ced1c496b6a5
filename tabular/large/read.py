"""Tells whether a file is too large for memory, and if so reads it piece by piece."""

import codecs
import os
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, closing
from pathlib import Path

from tabular.addresses import parse_range
from tabular.description import Reading, Source
from tabular.errors import blaming_the_file
from tabular.large import columnar
from tabular.large.spool import Spool
from tabular.large.text_table import spool_rows, tables_from_text
from tabular.limits import ReadLimits
from tabular.readers import decoding, delimited, formats
from tabular.readers.dialect import NO_SEPARATOR
from tabular.readers.flat import with_warnings
from tabular.readers.sheets import chosen_sheets
from tabular.readers.splitting import Splitter
from tabular.table import Table

_BLOCK_BYTES = 2**22
_HEAD_BYTES = 2**20
_BYTES_A_CELL = 8
_END_OF_FILE_MARK = b"\x1a"
_COLUMNAR = {"parquet": columnar.parquet_batches, "arrow": columnar.arrow_batches}


class LargeReader(ExitStack):
    """Holds the working files of one reading, which go when it is closed."""

    def __init__(self, folder: Path, limits: ReadLimits) -> None:
        super().__init__()
        self._folder, self._limits = folder, limits

    def unpacked(self, path: Path) -> Path:
        """The file itself, unless it is packed."""
        with blaming_the_file("archive"), path.open("rb") as file:
            blocks = formats.unpacked_blocks(file, self._limits)
            return self._write(blocks) if blocks else path

    def tables(
        self, path: Path, stated: str | None, hint: str | None, name: str, source: Source, reading: Reading
    ) -> list[Table] | None:
        """None for a file that fits in memory, or whose format can't be read in pieces."""
        with path.open("rb") as file:
            head = file.read(_HEAD_BYTES)
        if formats.is_zip(head):
            return None
        if format := formats.binary_format(head):
            source = source.model_copy(update={"format": format})
            return self._columnar(path, format, name, source, reading) if format in _COLUMNAR else None
        size, limits = path.stat().st_size, self._limits
        # No cell takes less than a byte, and most files are small enough to be told by that alone.
        if size * (1 + _BYTES_A_CELL) <= limits.large_bytes:
            return None
        encoding = decoding.encoding_of_blocks(_blocks(path), reading.encoding)
        sample = next(decoding.utf8_blocks(iter([head]), encoding, is_whole=False))
        decoding.require_text(sample)
        start = len(codecs.BOM_UTF8) if sample.startswith(codecs.BOM_UTF8) else 0
        sample = sample[start:]
        format = formats.choose_text_format(formats.without_wrapping(sample), stated, hint, reading.separator)
        if format not in ("csv", "tsv") or formats.is_fenced(sample):
            return None
        hint_bytes, dialect = delimited.opening_of(sample, reading.separator, is_tsv=format == "tsv")
        width = delimited.usual_width(sample[hint_bytes:], dialect, limits)
        lines = max(sample.count(b"\n"), sample.count(b"\r"))
        if size + _BYTES_A_CELL * width * lines * size // len(head) <= limits.large_bytes:
            return None

        chosen_sheets([], reading.sheet)
        blocks = decoding.utf8_blocks(_blocks(path), encoding)
        if encoding != "utf-8":
            path = self._write(blocks)
        else:
            for _ in blocks:
                pass
        spool = self.enter_context(closing(Spool(self._folder)))
        with blaming_the_file(f"{format} file"), path.open("rb") as file:
            last = file.seek(-1, os.SEEK_END)
            stop = last if file.read(1) == _END_OF_FILE_MARK else last + 1
            splitter = Splitter(dialect, width, limits, lambda a, b: os.pread(file.fileno(), b - a, a))
            pieces = splitter.pieces(start + hint_bytes, stop, limits.piece_bytes(width))
            ragged = spool_rows(pieces, width, parse_range(reading.range or "A1:"), spool, limits)

        separator = None if dialect.separator == NO_SEPARATOR else dialect.separator
        reading = reading.model_copy(update={"encoding": encoding, "separator": separator})
        source = source.model_copy(update={"format": "tsv" if separator == "\t" else "csv"})
        tables = tables_from_text(spool, name, source, reading, limits)
        return tables if len(tables) > 1 else [with_warnings(table, ragged) for table in tables]

    def _columnar(
        self, path: Path, format: str, name: str, source: Source, reading: Reading
    ) -> list[Table] | None:
        with blaming_the_file(f"{format} file"):
            batches = _COLUMNAR[format](path, self._limits)
            if batches.size <= self._limits.large_bytes:
                return None
            chosen_sheets([], reading.sheet)
            with closing(Spool(self._folder)) as spool:
                return [columnar.table_from_batches(batches, spool, name, source, reading, self._limits)]

    def _write(self, blocks: Iterator[bytes]) -> Path:
        self._folder.mkdir(parents=True, exist_ok=True)
        file = self.enter_context(tempfile.NamedTemporaryFile(dir=self._folder))  # noqa: SIM115
        file.writelines(blocks)
        file.flush()
        return Path(file.name)


def _blocks(path: Path) -> Iterator[bytes]:
    with path.open("rb") as file:
        while block := file.read(_BLOCK_BYTES):
            yield block
