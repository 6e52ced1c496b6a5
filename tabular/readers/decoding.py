"""Turns a text file's bytes into UTF-8."""

import codecs
import re
from collections import deque
from collections.abc import Iterator
from itertools import chain, islice

import chardet

from tabular.errors import ReadError

# What spreadsheets and databases write. A short file would fit many a rarer encoding just as well.
_ENCODINGS = (
    "ascii utf-8 utf-8-sig utf-16 utf-16-le utf-16-be utf-32 cp1250 cp1251 cp1252 cp1253 cp1254 cp1255 "
    "cp1256 cp1257 cp874 cp932 cp949 big5 gb18030 euc-jp koi8-r koi8-u cp850 cp852 cp857 cp866 iso8859-1 "
    "iso8859-2 mac-roman mac-cyrillic"
).split()
# Names and prices fit several encodings about equally well, and most such files are Western.
_HEAD_START = {"Windows-1252": 0.01}
_BLOCK_BYTES, _HEAD_BYTES, _SAMPLE_BYTES, _SAMPLE_LINES = 2**20, 2**11, 2**16, 500
_CONTROL_BYTE = re.compile(rb"[\x00-\x08\x0e-\x19\x1c]")
_TAKEN_FOR_BINARY = b"\x1a\x1b\x1f"
_NOT_TEXT = "The file is neither text in a usual encoding nor a known table format."


def to_utf8(content: bytes, encoding: str | None) -> tuple[bytes, str]:
    """The content without a byte-order mark, and the encoding that it had."""
    is_plain = content.isascii()
    encoding = encoding_of_blocks(_blocks(content[:_BLOCK_BYTES] if is_plain else content), encoding)
    if encoding != "utf-8":
        content = b"".join(utf8_blocks(_blocks(content), encoding))
    elif not is_plain:
        deque(utf8_blocks(_blocks(content), encoding), 0)
    require_text(content)
    return content.removeprefix(codecs.BOM_UTF8), encoding


def encoding_of_blocks(blocks: Iterator[bytes], stated: str | None) -> str:
    name: str | None = stated or "utf-8"
    if not stated and _tells(sample := _sample(blocks)):
        sample = sample.translate(bytes.maketrans(_TAKEN_FOR_BINARY, b"   "))
        unfit = ["iso8859-2"] if re.search(rb"[\x80-\x9f]", sample) else None  # It has no letters there.
        fits = chardet.detect_all(
            sample,
            ignore_threshold=True,
            include_encodings=_ENCODINGS,
            exclude_encodings=unfit,
            prefer_superset=True,
        )
        name = max(fits, key=lambda fit: fit["confidence"] + _HEAD_START.get(fit["encoding"] or "", 0))[
            "encoding"
        ]
    if name is None:
        raise ReadError("unsupported_format", _NOT_TEXT)
    try:
        "".encode(name)  # Refuses the codecs that are not for text, such as zlib.
        return codecs.lookup(name).name.removesuffix("-sig")
    except (LookupError, ValueError) as error:
        raise ReadError("invalid_request", f"{name!r} is not a known text encoding.") from error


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
        raise ReadError("unsupported_format", _NOT_TEXT)


def _blocks(content: bytes) -> Iterator[bytes]:
    return (content[start : start + _BLOCK_BYTES] for start in range(0, len(content), _BLOCK_BYTES))


def _sample(blocks: Iterator[bytes]) -> bytes:
    """The file's start, and then the lines that are not plain ASCII, which may lie far down."""
    first = next(blocks, b"")
    end = first.find(b"\n", _HEAD_BYTES) + 1 or len(first)
    rest = filter(_tells, chain([first[end:]], blocks))
    lines = filter(_tells, (line for block in rest for line in block.splitlines(keepends=True)))
    return b"".join([first[:end], *islice(lines, _SAMPLE_LINES)])[:_BLOCK_BYTES]


def _tells(data: bytes) -> bool:
    return not data.isascii() or b"\0" in data
