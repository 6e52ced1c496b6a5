"""A zip of several files, read as the tables of each."""

import io
import re
import zipfile
from collections.abc import Callable
from pathlib import PurePosixPath

from tabular.description import Reading
from tabular.errors import ReadError, blaming_the_file
from tabular.limits import ReadLimits
from tabular.readers import formats
from tabular.readers.sheets import described
from tabular.table import Table
from tabular.words import clipped

ReadFile = Callable[[bytes, str, Reading], list[Table]]

_LONGEST_SHEET_NAME = 255
_LONGEST_NOTICE = 300
_MOST_NOTICES = 100
_MOST_NAMED = 20
_ABOUT_THE_OTHERS = re.compile(r"read.?me|licen[cs]e|copying|notice|changelog", re.IGNORECASE)


def read_archive(
    content: bytes, filename: str, reading: Reading, limits: ReadLimits, read: ReadFile
) -> list[Table]:
    """`reading.sheet` is a file's path in the zip, that and a sheet after a slash, or a sheet alone."""
    tables: list[Table] = []
    skipped: list[str] = []
    size = cells = 0
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        paths = formats.files_in(archive)
        chosen = _chosen(paths, reading.sheet)
        limits.check("tables", len(chosen))
        for path, sheet in chosen.items():
            try:
                member = _unpacked(archive, path, limits)
                limits.check("unzipped_bytes", size := size + len(member))
                found = _tables_of(member, path, reading.model_copy(update={"sheet": sheet}), read)
            except ReadError as error:
                lacks_sheet = sheet is not None and sheet == reading.sheet and "no sheet" in error.detail
                if not lacks_sheet and error.code not in ("no_table_found", "unsupported_format"):
                    raise ReadError(error.code, f"{path}: {error.detail}") from error
                if reading.sheet is None:
                    skipped.append(clipped(f"{path}: {error.detail}", _LONGEST_NOTICE))
                continue
            cells += sum(table.data.num_rows * table.data.num_columns for table in found)
            limits.check("cells", cells)
            tables += [_as_member(table, filename, path, len(found) > 1) for table in found]
            limits.check("tables", len(tables))
    if not tables and reading.sheet is not None:
        known = ", ".join(f'"{path}"' for path in paths[:_MOST_NAMED])
        raise ReadError(
            "invalid_request", f'The zip has no table in "{reading.sheet}". Its files are {known}.'
        )
    if not tables:
        raise ReadError("no_table_found", " ".join(["The zip holds no table.", *skipped[:_MOST_NAMED]]))
    if len(skipped) > _MOST_NOTICES:
        skipped[_MOST_NOTICES:] = [f"{len(skipped) - _MOST_NOTICES:,} more files."]
    return [
        described(table, source=table.description.source.model_copy(update={"skipped_files": skipped}))
        for table in tables
    ]


def _chosen(paths: list[str], wanted: str | None) -> dict[str, str | None]:
    """The files to read, each with the sheet to read of it."""
    for path in paths if wanted else ():
        if f"{wanted}/".startswith(f"{path}/"):
            return {path: str(wanted)[len(path) + 1 :] or None}
    return dict.fromkeys(paths, wanted)


def _unpacked(archive: zipfile.ZipFile, path: str, limits: ReadLimits) -> bytes:
    if archive.getinfo(path).file_size <= limits.large_bytes:
        with blaming_the_file("archive"):
            member = formats.unpack(archive.read(path), limits)
        if len(member) <= limits.large_bytes:
            return member
    raise ReadError("too_large", "The file is too large to be read among others. Send it alone.")


def _tables_of(member: bytes, path: str, reading: Reading, read: ReadFile) -> list[Table]:
    with blaming_the_file("archive"):
        if formats.binary_format(member) == "zip":
            raise ReadError("unsupported_format", "It is another zip of several files. Send it alone.")
    tables = read(member, path, reading)
    if not tables or any(_is_prose(table, path) for table in tables):
        raise ReadError("no_table_found", "The file holds no table.")
    return tables


def _is_prose(table: Table, path: str) -> bool:
    """Any text can be read as CSV, so a file that is not named as one must look like one."""
    about = table.description
    if about.source.format not in ("csv", "tsv") or formats.format_of_name(
        formats.without_packing_suffix(path)
    ):
        return False
    is_ragged = any(warning.code == "ragged_rows" for warning in about.warnings)
    is_known = _ABOUT_THE_OTHERS.match(PurePosixPath(path).name)
    return bool(is_known) or is_ragged or len(about.columns) < 2 or not about.row_count


def _as_member(table: Table, filename: str, path: str, has_siblings: bool) -> Table:
    about, stem = table.description, PurePosixPath(formats.without_packing_suffix(path)).stem
    name = about.name if about.name.startswith(stem) else f"{stem} {about.name}" if has_siblings else stem
    sheet = "/".join(filter(None, (path, about.source.sheet)))[:_LONGEST_SHEET_NAME]
    return described(
        table,
        name=name,
        source=about.source.model_copy(update={"file": f"{filename}/{path}"}),
        reading=about.reading.model_copy(update={"sheet": sheet}),
    )
