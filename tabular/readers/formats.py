"""Tells a file's format from its content, with its name as a tie-breaker, and unpacks it."""

import bz2
import gzip
import io
import lzma
import re
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import PurePosixPath
from typing import IO, Any

from tabular.errors import ReadError
from tabular.limits import ReadLimits

BINARY_FORMATS = ("xlsx", "xlsb", "xls", "ods", "parquet", "arrow", "pdf", "docx")
TEXT_FORMATS = ("csv", "tsv", "html", "markdown", "json", "jsonl", "docling")
_ALIASES = {
    "htm": "html",
    "xhtml": "html",
    "md": "markdown",
    "ndjson": "jsonl",
    "tab": "tsv",
    "txt": "csv",
    "xlsm": "xlsx",
    "feather": "arrow",
    "ipc": "arrow",
    "pq": "parquet",
}
_PACKINGS: tuple[tuple[bytes, Callable[[Any], Any]], ...] = (
    (rb"\x1f\x8b", gzip.open),
    (rb"BZh[1-9]1AY&SY", bz2.open),
    (rb"\xfd7zXZ", lzma.open),
)
_ZIP = b"PK\x03\x04"
_SIGNATURES = {
    b"PAR1\x15": "parquet",
    b"ARROW1\0": "arrow",
    b"\xff\xff\xff\xff": "arrow",
    b"\xd0\xcf\x11\xe0": "xls",
    b"%PDF-": "pdf",
}
_WORKBOOK_PARTS = {"xl/workbook.xml": "xlsx", "xl/workbook.bin": "xlsb", "content.xml": "ods"}
_WORKBOOK_PARTS["word/document.xml"] = "docx"
_FOREIGN = {
    b"\x89PNG": "a picture. Convert it with Docling and send Docling's JSON",
    b"\xff\xd8\xff": "a picture. Convert it with Docling and send Docling's JSON",
    b"SQLite format 3": "a SQLite database. Export the table as CSV or Parquet",
    b"{\\rtf": "an RTF document. Save it as HTML",
}
_HEAD_BYTES = 2**20
_MARKDOWN_RULE = re.compile(rb"^[ >\t]*(?=[^\n]*\|)\|? *:?-+:? *(?:\| *:?-+:? *)*\|?[ \r]*$", re.MULTILINE)
_HTML_TABLE = re.compile(rb"^[ \t]*<table[\s>]", re.IGNORECASE | re.MULTILINE)
_MARKUP = re.compile(
    rb"\s*<(?:[!?]|(?:html|head|body|meta|table|tbody|thead|tr|div|p|h\d|style)[\s>])", re.IGNORECASE
)
_JSON = re.compile(rb"""\s*(?:\{\s*(?:"(?:[^"\\\n]|\\.)*"\s*:|\})|\[\s*(?:[\[{"]|\]\s*$))""")

_FENCE = re.compile(rb"\s*```\w*[ \r]*\n")
_COMMENTS = re.compile(rb"(?:\s*+(?://|#)[^\n]*\n|\s*+/\*[^*]*+\*/)++")


def named_format(format: str) -> str:
    name = format.lower().lstrip(".")
    name = _ALIASES.get(name, name)
    if name not in BINARY_FORMATS + TEXT_FORMATS:
        known = ", ".join(TEXT_FORMATS + BINARY_FORMATS)
        raise ReadError("unsupported_format", f"{format!r} is not a known format. Use one of {known}.")
    return name


def format_of_name(filename: str) -> str | None:
    suffix = PurePosixPath(filename).suffix.lower().lstrip(".")
    name = None if suffix == "txt" else _ALIASES.get(suffix, suffix)
    return name if name in BINARY_FORMATS + TEXT_FORMATS else None


def without_packing_suffix(filename: str) -> str:
    return re.sub(r"\.(?:gz|gzip|bz2|xz|zip)$", "", filename, flags=re.IGNORECASE)


def unpack(content: bytes, limits: ReadLimits) -> bytes:
    """Opens gzip, bzip2, xz, or a zip of one file. Workbooks stay zipped, but their size is checked."""
    for signature, open_packed in _PACKINGS:
        if re.match(signature, content):
            with open_packed(io.BytesIO(content)) as stream:
                content = _read_within(stream, limits)
            break
    for _ in ("the archive", "a workbook inside it"):
        if not content.startswith(_ZIP):
            break
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            # zipfile never gives more of a member than its declared size.
            limits.check("unzipped_bytes", sum(member.file_size for member in archive.infolist()))
            if (name := _only_member(archive)) is None:
                break
            content = archive.read(name)
    return content


@contextmanager
def unpacking(file: IO[bytes]) -> Iterator[IO[bytes] | None]:
    """The outermost layer of `unpack`, as a stream. None for a file that is not packed."""
    head = file.read(16)
    file.seek(0)
    if opener := next((opener for signature, opener in _PACKINGS if re.match(signature, head)), None):
        with opener(file) as stream:
            yield stream
    elif is_zip(head) and (name := _only_member(archive := zipfile.ZipFile(file))):
        with archive.open(name) as stream:
            yield stream
    else:
        yield None


def is_zip(content: bytes) -> bool:
    return content.startswith(_ZIP)


def _only_member(archive: zipfile.ZipFile) -> str | None:
    names = [name for name in archive.namelist() if not name.endswith("/") and "__MACOSX" not in name]
    return names[0] if len(names) == 1 and names[0] not in _WORKBOOK_PARTS else None


def _read_within(stream: Any, limits: ReadLimits) -> bytes:
    unpacked = io.BytesIO()
    while block := stream.read(2**22):
        limits.check("unzipped_bytes", unpacked.tell() + len(block))
        unpacked.write(block)
    return unpacked.getvalue()


def binary_format(content: bytes) -> str | None:
    """None for what may be text."""
    for signature, name in _SIGNATURES.items():
        if content.startswith(signature):
            return name
    if content.startswith(b"PAR1") and content.endswith(b"PAR1"):
        return "parquet"
    for signature, advice in _FOREIGN.items():
        if content.startswith(signature):
            raise ReadError("unsupported_format", f"The file is {advice}.")
    if not content.startswith(_ZIP):
        return None
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        parts = set(archive.namelist())
    for part, name in _WORKBOOK_PARTS.items():
        if part in parts:
            return name
    raise ReadError("unsupported_format", "The zip archive is neither a workbook nor a single table file.")


def is_fenced(content: bytes) -> bool:
    return _FENCE.match(content) is not None


def without_wrapping(content: bytes) -> bytes:
    """Blanks out a code fence around the whole text, and comments above JSON. Lines keep their numbers."""
    if fence := _FENCE.match(content):
        inner = content[fence.end() :].rstrip()
        if inner.endswith(b"\n```") and inner.count(b"\n```") == 1:
            content = b"\n" * fence[0].count(b"\n") + inner[:-3]
    if (comments := _COMMENTS.match(content)) and _JSON.match(content, comments.end()):
        content = b"\n" * comments[0].count(b"\n") + content[comments.end() :]
    return content


def choose_text_format(content: bytes, stated: str | None, hint: str | None, separator: str | None) -> str:
    if stated in TEXT_FORMATS:
        return stated
    return "csv" if separator else text_format(content, hint)


def text_format(content: bytes, hint: str | None) -> str:
    head = content[:_HEAD_BYTES]
    if _JSON.match(head) or (hint in ("json", "jsonl") and head.lstrip()[:1] in (b"[", b"{")):
        return "json"
    if _MARKUP.match(head) and hint != "markdown":
        return "html"
    rule = _MARKDOWN_RULE.search(head) if b"|" in head else None
    # In a CSV, a table like that would be the text of a quoted cell.
    is_quoted = hint in ("csv", "tsv") and b'"' in head[: rule.start() if rule else None]
    if rule and not is_quoted and hint != "html":
        return "markdown"
    if hint == "html":
        return "html" if b"<" in head else "csv"
    if _HTML_TABLE.search(head) and not is_quoted:
        return "markdown" if hint == "markdown" else "html"
    return hint if hint in ("markdown", "tsv") else "csv"
