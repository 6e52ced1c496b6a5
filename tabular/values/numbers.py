"""Reads a column of text as numbers, with one decimal mark for all of it.

A column has few shapes: "$1,234.50" and "$7,080.25" are both "$1,111.11". Each shape is parsed once, in
Python, and what it says is applied to the bytes of all the cells at once.
"""

import re
from collections import Counter
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import numpy.typing as npt
import pyarrow as pa
import pyarrow.compute as pc

from tabular.values.affixes import Affixes, read_affixes
from tabular.values.buffers import Bytes, bytes_of, strings_of
from tabular.values.masks import matches

LARGEST_EXACT_INTEGER = 2**53
OPEN_YEAR_RANGE = "^(?:1[89]|20)[0-9]{2} ?[-–]$"
_OTHER_DIGITS = ("０１２３４５６７８９．，", "٠١٢٣٤٥٦٧٨٩٫٬", "۰۱۲۳۴۵۶۷۸۹٫٬", "०१२३४५६७८९．，")
_TO_ASCII = {ord(old): new for row in _OTHER_DIGITS for old, new in zip(row, "0123456789.,", strict=True)}

# Past this many shapes, the column holds prose or codes.
_MOST_SHAPES = 20_000
_LONGEST_NUMBER = 64
_GAPS = " \u00a0\u202f\u2009'’"
_EXPONENT = "(?:[eE][-+][0-9]{1,3}|e[0-9]{1,2})?"
_PARTS = re.compile(rf"([^0-9.,]*(?:[a-z]\. ?)?)([.,]?[0-9]+(?:[.,{_GAPS}][0-9]+)*{_EXPONENT})(.*)")
# Text taken from filings gives a figure twice: -188 ( 188 ), 5.2% ( 5.2 % ).
_ECHO = re.compile(r"^([^0-9]*-|(?=[0-9.,]+%))([0-9.,]+)(%?) \( \2 (?:% )?\)")
_UNUSUAL = re.compile(r"[０-９٠-٩۰-۹०-९]|[01%] \( [01.]")
CODE = re.compile(r"0[0-9]+|\+[0-9]{8,}|\+[0-9]{1,3}(?: [0-9]{3}){3,}")
_DROP, _KEEP = b"\0", b"\1"


def _written_with(mark: str, group: str) -> re.Pattern[str]:
    whole = (
        f"[0-9]*|[1-9][0-9]{{0,2}}(?:(?:[{group}][0-9]{{3}})+|(?:[{_GAPS}][0-9]{{3}})+)"
        f"|[1-9][0-9]?(?:[{group}][0-9]{{2}})+[{group}][0-9]{{3}}"
    )
    return re.compile(f"(?:{whole})(?:[{mark}][0-9]+)?{_EXPONENT}")


_DIGITS = {".": _written_with(".", ","), ",": _written_with(",", ".")}


class Written(NamedTuple):
    prefix: str
    digits: str
    suffix: str
    affixes: Affixes
    marks: tuple[str, ...]
    """The decimal marks under which the digits are a number."""


@dataclass(slots=True)
class Numbers:
    values: pa.Array
    """Null where a cell is not a number."""
    affixes: list[Affixes | None]
    affix_of_cell: npt.NDArray[np.int32]
    """Positions in `affixes`, where None stands for no number."""
    mark: str | None = None
    """None where no cell has a point or a comma."""
    open_example: str | None = None
    """A cell that the other mark would read too, where no cell of the column rules that out."""
    has_codes: bool = False
    is_prose: bool = False
    """The cells have too many shapes to be read."""
    support: Counter[str] = field(default_factory=Counter)
    """How many cells are numbers under each mark."""


@lru_cache(maxsize=8192)
def parse_number(text: str) -> Written | None:
    parts = _PARTS.fullmatch(text) if len(text) <= _LONGEST_NUMBER else None
    if parts is None:
        return None
    prefix, digits, suffix = parts.groups()
    marks = tuple(mark for mark, pattern in _DIGITS.items() if pattern.fullmatch(digits))
    affixes = read_affixes(prefix, suffix)
    return Written(prefix, digits, suffix, affixes, marks) if marks and affixes else None


def normalized(text: str) -> str:
    return _ECHO.sub(r"\1\2\3", text.translate(_TO_ASCII))


def best_mark(support: Counter[str], preferred_mark: str) -> str:
    return max((preferred_mark, ".", ","), key=support.__getitem__)


def read_numbers(texts: pa.Array, preferred_mark: str, *, is_settled: bool = False) -> Numbers:
    """Unless it is settled, `preferred_mark` decides only where the cells fit both marks equally well."""
    texts = texts.fill_null("") if texts.null_count else texts
    data, encoded = _shapes(texts)
    nothing = Numbers(pa.nulls(len(texts), pa.int64()), [None], np.zeros(len(texts), np.int32))
    if len(encoded.dictionary) > _MOST_SHAPES:
        return replace(nothing, is_prose=True)
    if any(map(_UNUSUAL.search, encoded.dictionary.to_pylist())):
        distinct = texts.dictionary_encode()
        texts = pa.array(map(normalized, distinct.dictionary.to_pylist()), texts.type).take(distinct.indices)
        data, encoded = _shapes(texts)
    shapes: list[str] = encoded.dictionary.to_pylist()
    if any(CODE.fullmatch(shape) for shape in shapes):
        return replace(nothing, has_codes=True)
    shape_of_cell = encoded.indices.to_numpy(zero_copy_only=False, writable=True)
    parsed = list(map(parse_number, shapes))
    support = Counter[str]()
    for written, count in zip(parsed, np.bincount(shape_of_cell).tolist(), strict=True):
        support.update(dict.fromkeys(written.marks if written else (), count))
    mark = preferred_mark if is_settled else best_mark(support, preferred_mark)
    is_open = not is_settled and all(len(written.marks) == 2 for written in parsed if written)
    found = [written if written and mark in written.marks else None for written in parsed]
    is_marked = np.array([bool(written and re.search("[.,]", written.digits)) for written in found])

    numbers = Numbers(nothing.values, [written and written.affixes for written in found], shape_of_cell)
    numbers.support = support
    numbers.values, numbers.has_codes = _values(texts, data, encoded, found, mark)
    if any(re.fullmatch("1111 ?[-–]", shape) for shape in shapes):
        numbers.values = pc.if_else(matches(texts, OPEN_YEAR_RANGE), None, numbers.values)
    if is_marked.any():
        numbers.mark = mark
        numbers.open_example = texts[int(is_marked[shape_of_cell].argmax())].as_py() if is_open else None
    return numbers


def _shapes(texts: pa.Array) -> tuple[Bytes, pa.DictionaryArray]:
    """Every digit becomes 1, but for a zero that begins a run of digits."""
    offsets, data = bytes_of(texts)
    is_digit = (data - ord("0")) < 10
    follows_digit = np.zeros(len(data) + 1, np.bool_)
    follows_digit[1:] = is_digit
    follows_digit[offsets] = False
    becomes_one = is_digit & (follows_digit[:-1] | (data != ord("0")))
    shaped = data - (data - ord("1")) * becomes_one.view(np.uint8)
    return data, strings_of(offsets, shaped).dictionary_encode()


def _template(shape: str, written: Written | None, mark: str) -> bytes:
    """For each byte of a cell: drop it, keep it, or put this byte in its place."""
    if written is None:
        return _DROP * len(shape.encode())
    digits = b"".join(
        b"." if letter == mark else _KEEP if letter in "01eE+-" else _DROP * len(letter.encode())
        for letter in written.digits
    )
    return _DROP * len(written.prefix.encode()) + digits + _DROP * len(written.suffix.encode())


def _is_plain(written: Written, mark: str) -> bool:
    """Whether Arrow can read the cell as it stands."""
    others = set(written.digits) - set("01eE+-." if mark == "." else "01eE+-")
    return written.prefix in ("", "-") and not written.suffix and not others


def _values(
    texts: pa.Array, data: Bytes, encoded: pa.DictionaryArray, found: list[Written | None], mark: str
) -> tuple[pa.Array, bool]:
    """The values, and whether one is an integer too long to be a quantity."""
    shapes, shape_of_cell = encoded.dictionary.to_pylist(), encoded.indices.to_numpy()
    templates = [_template(shape, written, mark) for shape, written in zip(shapes, found, strict=True)]
    lengths = np.array([len(template) - template.count(_DROP) for template in templates])
    is_whole = np.array([not (written and re.search(f"[{mark}eE]", written.digits)) for written in found])
    negative = np.zeros(len(shapes), np.bool_)
    if not all(_is_plain(written, mark) for written in found if written):
        _, template = bytes_of(pa.array(templates, pa.binary()).cast(texts.type).take(encoded.indices))
        cleaned = np.where(template == _KEEP[0], data, template)[template != _DROP[0]]
        texts = strings_of(np.concatenate(([0], lengths[shape_of_cell].cumsum())), cleaned)
        negative[:] = [bool(written and written.affixes.negative) for written in found]
    if None in found:
        texts = pc.if_else((lengths > 0)[shape_of_cell], texts, None)

    too_long = False
    is_long = is_whole & (lengths >= len(str(LARGEST_EXACT_INTEGER)))
    if is_long.any():
        largest = pc.max(pc.abs(texts.filter(is_long[shape_of_cell]).cast(pa.float64()))).as_py()
        too_long = largest >= LARGEST_EXACT_INTEGER
    values = texts.cast(pa.int64() if is_whole.all() and not too_long else pa.float64())
    if any("e" in shape.lower() for shape in shapes):
        values = pc.if_else(pc.is_finite(values), values, None)
    if negative.any():
        # Subtracting from zero, unlike negating, never gives -0.0.
        values = pc.if_else(negative[shape_of_cell], pc.subtract(0, values), values)
    return values, too_long
