"""Tells whether a file is too large for memory, and if so reads it piece by piece."""

import codecs
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, closing
from pathlib import Path

from tabular.addresses import Area, parse_range
from tabular.description import Reading, Source
from tabular.errors import blaming_the_file
from tabular.large import columnar, text_pieces
from tabular.large.spool import Spool
from tabular.large.text_table import tables_from_text
from tabular.limits import ReadLimits
from tabular.readers import decoding, delimited, formats
from tabular.readers.dialect import NO_SEPARATOR
from tabular.readers.flat import with_warnings
from tabular.readers.sheets import chosen_sheets
from tabular.table import Table

_BLOCK_BYTES = 2**22
_HEAD_BYTES = 2**20
_BYTES_A_CELL = 8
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
        format = formats.binary_format(head)
        if format is None:
            return self._text(path, head, stated, hint, name, source, reading)
        if format not in _COLUMNAR:
            return None
        with blaming_the_file(f"{format} file"):
            batches = _COLUMNAR[format](path, self._limits)
            if batches.size <= self._limits.large_bytes:
                return None
            chosen_sheets([], reading.sheet)
            spool = self._spool()
            paths = columnar.spool_batches(batches, reading, spool, self._limits)
            source = source.model_copy(update={"format": format})
            table = columnar.table_from_batches(
                spool, paths, self._folder, name=name, source=source, reading=reading, limits=self._limits
            )
        return [table]

    def _text(
        self,
        path: Path,
        head: bytes,
        stated: str | None,
        hint: str | None,
        name: str,
        source: Source,
        reading: Reading,
    ) -> list[Table] | None:
        size, limits = path.stat().st_size, self._limits
        # No cell takes less than a byte, and most files are small enough to be told by that alone.
        if size * (1 + _BYTES_A_CELL) <= limits.large_bytes:
            return None
        encoding = decoding.encoding_of_blocks(_blocks(path), reading.encoding)
        sample = next(decoding.utf8_blocks(iter([head]), encoding, is_whole=False))
        decoding.require_text(sample)
        sample = sample.removeprefix(codecs.BOM_UTF8)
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
        elif reading.encoding or head.startswith(codecs.BOM_UTF8):
            # Only an encoding that was detected has been checked already.
            for _ in blocks:
                pass
        start, stop = _text_bounds(path)
        text = text_pieces.Text(path, start + hint_bytes, stop, dialect, width)
        with blaming_the_file(f"{format} file"):
            spool, overlong = self._spool_text(text, parse_range(reading.range or "A1:"))

        separator = None if dialect.separator == NO_SEPARATOR else dialect.separator
        reading = reading.model_copy(update={"encoding": encoding, "separator": separator})
        source = source.model_copy(update={"format": "tsv" if separator == "\t" else "csv"})
        tables = tables_from_text(
            spool, self._folder, name=name, source=source, reading=reading, limits=limits
        )
        if len(tables) > 1:
            return tables
        return [
            with_warnings(table, delimited.overlong_warning(overlong.first, overlong.count))
            for table in tables
        ]

    def _spool_text(self, text: text_pieces.Text, area: Area) -> tuple[Spool, text_pieces.Overlong]:
        spool, limits = self._spool(), self._limits
        try:
            pieces = text_pieces.split_with_arrow(text, limits)
            return spool, text_pieces.spool_rows(pieces, text.width, area, spool, limits)
        except text_pieces.NotForArrow:
            spool.close()
        spool, pieces = self._spool(), text_pieces.split_slowly(text, limits)
        return spool, text_pieces.spool_rows(pieces, text.width, area, spool, limits)

    def _spool(self) -> Spool:
        self._folder.mkdir(parents=True, exist_ok=True)
        return self.enter_context(closing(Spool(self._folder)))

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


def _text_bounds(path: Path) -> tuple[int, int]:
    """Without a byte-order mark, or the end-of-file mark of old programs."""
    with path.open("rb") as file:
        start = len(codecs.BOM_UTF8) if file.read(len(codecs.BOM_UTF8)) == codecs.BOM_UTF8 else 0
        last = file.seek(-1, 2)
        return start, last if file.read(1) == b"\x1a" else last + 1
