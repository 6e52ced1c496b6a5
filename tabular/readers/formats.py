"""Tells a file's format from its content, with its name as a tie-breaker, and unpacks it."""

import bz2
import gzip
import io
import lzma
import re
import zipfile
from collections.abc import Callable, Iterator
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
_PICTURE = "a picture. Convert it with Docling and send Docling's JSON"
# Each gives a format, or says what the file is and what to do.
_SIGNATURES = {
    rb"PAR1(?:\x15|.*PAR1\Z)": "parquet",
    rb"ARROW1\0|\xff{4}": "arrow",
    rb"\xd0\xcf\x11\xe0": "xls",
    rb"(?:\xef\xbb\xbf)?\s{0,1000}%PDF-": "pdf",
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|II\*\0|MM\0\*|RIFF....WEBP|\0...ftyphei": _PICTURE,
    rb"SQLite format 3": "a SQLite database. Export the table as CSV or Parquet",
    rb"\{\\rtf": "an RTF document. Save it as docx",
    rb"7z\xbc\xaf|Rar!\x1a|\x28\xb5\x2f\xfd|.{257}ustar(?:  )?\0": "a 7z, RAR, zstd or tar archive. Use zip",
}
# These are sought in a zip's list of parts, and in the types that it declares for them.
_PACKAGES = {
    rb"\nxl/workbook\.bin\n|binary\.macroEnabled\.main": "xlsb",
    rb"\nxl/workbook\.xml\n|(?:spreadsheetml|ms-excel)[\w.]*\.main": "xlsx",
    rb"\nword/document\.xml\n|(?:wordprocessingml|ms-word)[\w.]*\.main": "docx",
    rb"(?:presentationml|powerpoint)[\w.]*\.main|document\.presentation": "a presentation. Save it as PDF",
    rb"opendocument\.text": "an OpenDocument text. Save it as docx",
    rb"\ncontent\.xml\n": "ods",
    rb"Index/Document\.iwa\n|/Index\.zip\n": "from Numbers, Pages or Keynote. Export it as xlsx or PDF",
}
_OF_THE_SYSTEM = re.compile(r"/$|__MACOSX|(?:^|/)(?:\.DS_Store|Thumbs\.db)$")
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
    for _ in ("a stream", "the archive", "a workbook inside it"):
        if blocks := unpacked_blocks(io.BytesIO(content), limits):
            (unpacked := io.BytesIO()).writelines(blocks)
            content = unpacked.getvalue()
    return content


def unpacked_blocks(file: IO[bytes], limits: ReadLimits) -> Iterator[bytes] | None:
    """Opens gzip, bzip2, xz, or a zip of one file. Other zips stay packed, but their size is checked."""
    head, size = file.read(16), file.seek(0, io.SEEK_END)
    file.seek(0)
    if opener := next((opener for signature, opener in _PACKINGS if re.match(signature, head)), None):
        return _blocks(opener(file), limits, limits.stream_bytes(size))
    if not is_zip(head):
        return None
    archive = zipfile.ZipFile(file)
    # zipfile never gives more of a member than its declared size.
    limits.check("unzipped_bytes", sum(member.file_size for member in archive.infolist()))
    if any(member.flag_bits & 1 for member in archive.infolist()):
        raise ReadError("unreadable_file", "The zip has a password. Send its files without it.")
    names = files_in(archive)
    return _blocks(archive.open(names[0]), limits) if len(names) == 1 and names != ["content.xml"] else None


def is_zip(content: bytes) -> bool:
    return content.startswith(_ZIP)


def files_in(archive: zipfile.ZipFile) -> list[str]:
    return [name for name in archive.namelist() if not _OF_THE_SYSTEM.search(name)]


def _blocks(stream: IO[bytes], limits: ReadLimits, most: int | None = None) -> Iterator[bytes]:
    with stream:
        while block := stream.read(2**18):
            limits.check("unzipped_bytes", stream.tell(), most)
            yield block


def binary_format(content: bytes) -> str | None:
    """None for what may be text, and "zip" for several files."""
    found = next((name for sign, name in _SIGNATURES.items() if re.match(sign, content, re.DOTALL)), None)
    if is_zip(content):
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            signs = "\n".join(["", *(names := archive.namelist()), ""]).encode()
            signs += b"".join(
                archive.open(name).read(_HEAD_BYTES)
                for name in {"mimetype", "[Content_Types].xml"} & {*names}
            )
        found = next((name for sign, name in _PACKAGES.items() if re.search(sign, signs)), "zip")
    if found not in (None, "zip", *BINARY_FORMATS):
        raise ReadError("unsupported_format", f"The file is {found}.")
    return found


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
    if separator:
        return "csv"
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
