"""A table on disk: one JSON file and uncompressed Arrow IPC files, which can be memory-mapped.

Format 2 is for large tables only: their rows and origins are Parquet. Any other is still written in format 1.

Stores outlive releases. Fields and Arrow columns may be added; whatever changes the meaning of an
existing one needs a new FORMAT_VERSION and a reader for the old.
"""

import json
import shutil
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import pyarrow as pa

from tabular.errors import ReadError
from tabular.large.frames import ParquetFrame

FORMAT_VERSION = 2
MANIFEST, RAW_SHEET = "table.json", "sheet.json"
LARGE_DATA, LARGE_ORIGINS = "data.parquet", "data.origins.parquet"


def write_folder(folder: Path, manifest: Mapping[str, Any], files: Mapping[str, pa.Table]) -> None:
    """The manifest is written last, so a folder that has one is whole."""
    folder.mkdir(parents=True, exist_ok=True)
    for name, table in files.items():
        if isinstance(table, ParquetFrame):
            with suppress(shutil.SameFileError):
                shutil.copyfile(table.file.path, folder / name)
            continue
        # A new file takes the old one's place, since the old one may be mapped.
        draft = folder / f"{name}.part"
        with pa.OSFile(str(draft), "wb") as sink, pa.ipc.new_file(sink, table.schema) as writer:
            writer.write_table(table.unify_dictionaries())
        draft.replace(folder / name)
    draft = folder / f"{MANIFEST}.part"
    version = FORMAT_VERSION if LARGE_DATA in files else 1
    draft.write_text(json.dumps({"format_version": version, **manifest}), encoding="utf-8")
    draft.replace(folder / MANIFEST)


def read_manifest(folder: Path) -> dict[str, Any]:
    manifest: dict[str, Any] = json.loads((folder / MANIFEST).read_text(encoding="utf-8"))
    if manifest["format_version"] > FORMAT_VERSION:
        raise ReadError(
            "unsupported_format",
            f"The table was stored in format {manifest['format_version']} by a later release; "
            f"this release reads formats up to {FORMAT_VERSION}.",
        )
    return manifest


def open_frame(path: Path) -> pa.Table | ParquetFrame:
    if path.suffix == ".parquet":
        return ParquetFrame.open(path)
    with pa.memory_map(str(path)) as mapped:
        return pa.ipc.open_file(mapped).read_all()
