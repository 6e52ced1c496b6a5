"""What a caller may pass as a table, and the two ways of sending it: as a file, or inside JSON."""

import base64
import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePath
from typing import IO, Any, Protocol, Self, TypeAlias, TypedDict, Unpack

from tablewright_client._frames import frame_as_file, is_frame
from tablewright_client._models.tables import Table, TableReference

MAX_INLINE_BYTES = 2**28

_TABLE_ID = re.compile(r"(?:tbl|stk)_[0-9a-f]{20,}")
_PLAIN_NAME = re.compile(r"\w[\w -]{0,100}")


class TableFields(TypedDict, total=False):
    name: str | None
    """What programs call the table."""
    caption: str | None
    metadata: Mapping[str, Any] | None
    """Yours: it is kept, and repeated in evidence."""
    reading: Mapping[str, Any] | None
    """Overrides for how a file is read, such as `{"sheet": "2025"}`."""
    partial: bool | None
    format: str | None


class Frame(Protocol):
    """A DataFrame or a Series of pandas or polars, or a pyarrow Table."""

    @property
    def shape(self) -> tuple[int, ...]: ...


Data: TypeAlias = "str | os.PathLike[str] | bytes | IO[bytes] | IO[str] | Frame | Table | TableReference"
Tables: TypeAlias = "Data | Source | Sequence[Data | Source] | Mapping[str, Data | Source] | None"


@dataclass(frozen=True)
class File:
    filename: str
    content: Path | bytes
    fields: dict[str, Any]

    def inline(self) -> dict[str, Any]:
        """As an item of `tables`."""
        content = self.content
        check_inline_size(len(content) if isinstance(content, bytes) else content.stat().st_size)
        encoded = base64.b64encode(content if isinstance(content, bytes) else content.read_bytes())
        return {**self.fields, "filename": self.filename, "content_base64": encoded.decode()}


class Source:
    """A table with fields of its own: `Source("report.xlsx", reading={"sheet": "2025"})`.

    A str is a table's id or a path, and never content: for that, there is `Source.text`.
    An open file is read here, from its start. A path or a frame is read whenever it is sent.
    """

    def __init__(self, data: "Data | Source", /, **fields: Unpack[TableFields]) -> None:
        self.id: str | None = None
        self.fields = given(fields, TableFields)
        self._filename = "table"
        self._content: Path | bytes | Frame = b""
        if isinstance(data, Source):
            self.id, self._filename, self._content = data.id, data._filename, data._content
            reading = data.fields.get("reading", {}) | self.fields.get("reading", {})
            self.fields = data.fields | self.fields | ({"reading": reading} if reading else {})
        elif isinstance(data, Table | TableReference):
            self.id = data.id
        elif isinstance(data, str) and _is_table_id(data):
            self.id = data
        elif isinstance(data, str | os.PathLike):
            path = _existing(data)
            # A pipe can be read only once, and a retry needs it again.
            self._filename, self._content = path.name, path if path.is_file() else path.read_bytes()
        elif isinstance(data, bytes | bytearray):
            self._content = bytes(data)
        elif is_frame(data):
            self._content = data
        elif hasattr(data, "read"):
            self._read(data)
        else:
            raise TypeError(
                "A table is a path, a table's id, a Table, a DataFrame, bytes, an open file or a Source, "
                f"not {type(data).__name__}."
            )

    @classmethod
    def text(cls, content: str, /, **fields: Unpack[TableFields]) -> Self:
        """A file's text, such as CSV, Markdown or HTML."""
        source = cls(b"", **fields)
        source._take_text(content)
        return source

    def _identity(self) -> list[Any]:
        """What tells it from another source, short of its content."""
        return [self.id, self._content if isinstance(self._content, Path) else self._filename, self.fields]

    def _take_text(self, content: str) -> None:
        self._content = content.encode()
        self.fields["reading"] = {**self.fields.get("reading", {}), "encoding": "utf-8"}

    def _read(self, file: Any) -> None:
        if hasattr(file, "seekable") and file.seekable():
            file.seek(0)
        if isinstance(name := getattr(file, "name", None), str | os.PathLike):
            self._filename = PurePath(name).name or self._filename
        content = file.read()
        if isinstance(content, str):
            self._take_text(content)
        elif isinstance(content, bytes):
            self._content = content
        else:
            raise TypeError(f"The file's read() gave {type(content).__name__}, not bytes or text.")

    def _file(self) -> File:
        if isinstance(self._content, Path | bytes):
            return File(self._filename, self._content, self.fields)
        suffix, content = frame_as_file(self._content)
        fields = dict(self.fields)
        # As a file's name it needs no field, so frames with different names can share one form.
        stem = fields.pop("name") if _PLAIN_NAME.fullmatch(fields.get("name", "")) else self._filename
        return File(stem + suffix, content, fields)


def file_of(source: Source) -> File:
    return source._file()


def item_of(source: Source) -> dict[str, Any]:
    return {"id": source.id, **source.fields} if source.id else file_of(source).inline()


def sources_of(tables: Tables) -> list[Source]:
    if tables is None:
        return []
    if isinstance(tables, Mapping):
        return [Source(data, name=str(name)) for name, data in tables.items()]
    if isinstance(tables, Sequence) and not isinstance(tables, str | bytes | bytearray):
        return [Source(data) for data in tables]
    return [Source(tables)]


def given(keywords: Mapping[str, Any], known: type) -> dict[str, Any]:
    """Without those left at None. `known` is the TypedDict of the names that are allowed."""
    names = known.__annotations__
    if unknown := sorted(keywords.keys() - names.keys()):
        advice = " Put it in a Source." if unknown[0] in TableFields.__annotations__ else ""
        raise TypeError(f"{unknown[0]!r} is not one of {', '.join(names)}.{advice}")
    return {
        name: dict(value) if isinstance(value, Mapping) else value
        for name, value in keywords.items()
        if value is not None
    }


def check_inline_size(size: int) -> None:
    if size > MAX_INLINE_BYTES:
        raise ValueError(
            f"The tables take {size / 2**20:,.0f} MiB, which is too much to send inside JSON. "
            "upload() them, and pass the result."
        )


def _is_table_id(text: str) -> bool:
    if not _TABLE_ID.fullmatch(text):
        return False
    if os.path.lexists(text):
        raise ValueError(f"{text!r} is both a table's id and a file here. Pass a Table or a Path.")
    return True


def _existing(data: "str | os.PathLike[str]") -> Path:
    # Path.exists raises on text that is too long to be a path.
    if isinstance(data, str) and not os.path.exists(data):  # noqa: PTH110
        raise FileNotFoundError(
            f"{data[:100]!r} is neither a file nor a table's id. The tables come second; "
            "to send text as a table, use Source.text(...)."
        )
    return Path(data).absolute()
