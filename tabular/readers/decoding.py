"""Turns a text file's bytes into UTF-8."""

import codecs
import re
from collections.abc import Iterator
from itertools import chain

import charset_normalizer
import pyarrow as pa

from tabular.errors import ReadError

_SAMPLE_BYTES = 2**18
_MARKS = (
    (codecs.BOM_UTF8, "utf-8"),
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
# Most common first. A short file fits many encodings equally well, and then the first is taken.
_USUAL_ENCODINGS = (
    *("cp1252", "utf_16_le", "utf_16_be", "cp1250", "cp1251", "cp932", "gb18030", "cp949", "cp950"),
    *("cp1254", "cp1253", "cp1255", "cp1256", "cp1257", "cp874", "euc_jp", "koi8_r", "mac_roman", "cp850"),
)
_CONTROL_BYTE = re.compile(rb"[\x00-\x08\x0e-\x19\x1c]")
_HIGH_BYTE = re.compile(rb"[\x80-\xff]")
_DECLARED = re.compile(
    rb"""<(?:meta[^>]{0,200}charset|\?xml[^>]{0,100}encoding)=["']?([\w-]+)""", re.IGNORECASE
)


def to_utf8(content: bytes, encoding: str | None) -> tuple[bytes, str]:
    """The content without a byte-order mark, and the encoding that it had."""
    is_utf8 = _is_utf8(content)
    encoding = _known_name(encoding or _detect(content, is_utf8))
    if encoding != "utf-8" or not is_utf8:
        content = b"".join(utf8_blocks(iter([content]), encoding))
    require_text(content)
    return content.removeprefix(codecs.BOM_UTF8), encoding


def encoding_of_blocks(blocks: Iterator[bytes], stated: str | None) -> str:
    """What `to_utf8` would find for the blocks joined."""
    if stated:
        return _known_name(stated)
    head, telling, is_utf8 = next(blocks), b"", True
    decoder = codecs.getincrementaldecoder("utf-8")()
    for block in chain([head], blocks, [b""]):
        if block.isascii() and not decoder.getstate()[0]:
            continue
        if len(telling) < _SAMPLE_BYTES:
            telling += _telling_lines(block)
        elif not is_utf8:
            break
        try:
            decoder.decode(block, final=not block)
        except UnicodeDecodeError:
            is_utf8 = False
    return _known_name(_detect(head, is_utf8, telling))


def utf8_blocks(blocks: Iterator[bytes], encoding: str, *, is_whole: bool = True) -> Iterator[bytes]:
    decoder, done = codecs.getincrementaldecoder(encoding)(), 0
    for block in chain(blocks, [b""] if is_whole else []):
        done += len(block)
        try:
            yield decoder.decode(block, final=not block).encode()
        except UnicodeError as error:
            place = ""
            if isinstance(error, UnicodeDecodeError):
                place = f" at byte {done - len(error.object) + error.start:,}"
            raise ReadError(
                "unreadable_file", f"The file is not valid {encoding}{place}. Set encoding to the right one."
            ) from error


def require_text(content: bytes) -> None:
    head = content[:_SAMPLE_BYTES]
    if len(_CONTROL_BYTE.findall(head)) > 1 + len(head) // 100:
        raise _not_text()


def _known_name(encoding: str) -> str:
    try:
        "".encode(encoding)  # Refuses the codecs that are not for text, such as zlib.
        return codecs.lookup(encoding).name
    except (LookupError, ValueError) as error:
        raise ReadError("invalid_request", f"{encoding!r} is not a known text encoding.") from error


def _is_utf8(content: bytes) -> bool:
    # Arrow checks the bytes where they lie; decoding would copy a file of gigabytes.
    offsets = pa.array([0, len(content)], pa.int64()).buffers()[1]
    try:
        pa.LargeStringArray.from_buffers(1, offsets, pa.py_buffer(content)).validate(full=True)
    except pa.ArrowInvalid:
        return False
    return True


def _detect(content: bytes, is_utf8: bool, telling: bytes | None = None) -> str:
    for mark, encoding in _MARKS:
        if content.startswith(mark):
            return encoding
    head = content[:_SAMPLE_BYTES]
    is_wide = head.count(0) > len(head) // 8
    if not is_wide and is_utf8:
        return "utf-8"
    candidates = [name for name in _USUAL_ENCODINGS if name.startswith("utf_16") == is_wide]
    if (declared := _DECLARED.search(head)) and (name := _codec_name(declared[1].decode())):
        return name
    sample = head if is_wide else telling or _telling_lines(content)
    # In cp1252 these would be signs such as ³ and ¿ in the middle of a word.
    if not is_wide and re.search(rb"[a-z][\xb3\xb9\xbf\x9f][a-z]", sample):
        candidates.remove("cp1252")
    found = charset_normalizer.from_bytes(
        sample, cp_isolation=candidates, threshold=1.0, enable_fallback=False
    )
    best = found.best()
    if best is None:
        raise _not_text()
    # Western text has accents here and there; other scripts fill whole words with high bytes.
    is_western = not re.search(rb"[\x80-\xff]{3}", sample)
    for name in candidates:
        for match in found:
            is_as_good = match.chaos <= best.chaos and match.coherence >= best.coherence
            if name in match.could_be_from_charset and (is_as_good or (is_western and name == "cp1252")):
                return name
    return best.encoding


def _codec_name(declared: str) -> str | None:
    try:
        name = codecs.lookup(declared).name
    except LookupError:
        return None
    # Browsers read these labels as their Windows supersets, and so pages rely on it.
    supersets = {"iso8859-1": "cp1252", "ascii": "cp1252", "gb2312": "gb18030", "shift_jis": "cp932"}
    return None if name.startswith("utf") else supersets.get(name, name)


def _telling_lines(content: bytes) -> bytes:
    """The lines that are not plain ASCII, which may lie far down the file."""
    lines: list[bytes] = []
    position = 0
    while len(lines) < 500 and (found := _HIGH_BYTE.search(content, position)):
        start = content.rfind(b"\n", position, found.start()) + 1 or position
        position = content.find(b"\n", found.start()) + 1 or len(content)
        lines.append(content[start:position])
    return b"".join(lines)


def _not_text() -> ReadError:
    return ReadError(
        "unsupported_format", "The file is neither text in a usual encoding nor a known table format."
    )
