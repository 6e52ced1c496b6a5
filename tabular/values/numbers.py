"""Reads a column of text as numbers, with one decimal mark for all of it."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tabular.values.affixes import Affixes, read_affixes
from tabular.values.masks import Mask, as_mask, matches

LARGEST_EXACT_INTEGER = 2**53
# Past this many different things around the digits, the column holds prose or codes.
_MOST_AFFIXES = 5000

# These patterns are in the syntax that Python and Arrow share.
_GAPS = " \u00a0\u202f\u2009'’"
_EXPONENT = "(?:[eE][-+][0-9]{1,3}|e[0-9]{1,2})?"
PARTS = (
    f"^(?P<prefix>[^0-9.,]*(?:[a-z]\\. ?)?)(?P<digits>[.,]?[0-9]+(?:[.,{_GAPS}][0-9]+)*{_EXPONENT})"
    "(?P<suffix>.*)$"
)


def _written_with(mark: str, group: str) -> str:
    whole = (
        f"[0-9]*|[1-9][0-9]{{0,2}}(?:(?:[{group}][0-9]{{3}})+|(?:[{_GAPS}][0-9]{{3}})+)"
        f"|[1-9][0-9]?(?:[{group}][0-9]{{2}})+[{group}][0-9]{{3}}"
    )
    return f"^(?:{whole})(?:[{mark}][0-9]+)?{_EXPONENT}$"


DIGITS = {".": _written_with(".", ","), ",": _written_with(",", ".")}
CODE = r"^(?:0[0-9]+|\+[0-9]{8,}|\+[0-9]{1,3}(?: [0-9]{3}){3,})$"
OPEN_YEAR_RANGE = "^(?:1[89]|20)[0-9]{2} ?[-–]$"
_PLAIN = r"^-?(?:0|[1-9][0-9]{0,14})(?:\.[0-9]+)?(?:[eE][-+][0-9]{1,2})?$"
_POINT_MAY_GROUP = r"^-?(?:[0-9]+|[1-9][0-9]{0,2}\.[0-9]{3})$"
_OTHER_DIGITS = ("０１２３４５６７８９．，", "٠١٢٣٤٥٦٧٨٩٫٬", "۰۱۲۳۴۵۶۷۸۹٫٬", "०१२३४५६७८९．，")
TO_ASCII = {ord(old): new for row in _OTHER_DIGITS for old, new in zip(row, "0123456789.,", strict=True)}


@dataclass(slots=True)
class Numbers:
    values: pa.Array
    """Null where a cell is not a number."""
    affixes: list[Affixes]
    affix_of_cell: pa.Array | None = None
    """Positions in `affixes`; None where every number is bare."""
    mark: str | None = None
    """None where no cell has a point or a comma."""
    open_example: str | None = None
    """A cell that the other mark would read too, where no cell of the column rules that out."""
    has_codes: bool = False


def read_plain_numbers(texts: pa.Array) -> Numbers | None:
    """The quick way, for numbers as programs write them. None if any cell needs more thought."""
    if pc.all(pc.ascii_is_decimal(texts)).as_py():
        lengths = pc.binary_length(texts)
        padded = pc.and_(pc.starts_with(texts, "0"), pc.greater(lengths, 1))
        if pc.max(lengths).as_py() > 15 or pc.any(padded).as_py():
            return None
        return Numbers(texts.cast(pa.int64()), [Affixes()])
    if not pc.all(pc.match_substring_regex(texts, _PLAIN)).as_py():
        return None
    if _all_match(texts, "^-?[0-9]+$"):
        return Numbers(texts.cast(pa.int64()), [Affixes()])
    if _all_match(texts, _POINT_MAY_GROUP):
        return None
    return Numbers(texts.cast(pa.float64()), [Affixes()], mark=".")


def _all_match(texts: pa.Array, pattern: str) -> bool:
    # The first few cells usually say no, which spares a pass over the rest.
    return all(
        pc.all(pc.match_substring_regex(part, pattern), min_count=0).as_py() for part in (texts[:100], texts)
    )


def read_numbers(texts: pa.Array, preferred_mark: str) -> Numbers:
    """`preferred_mark` decides only where the cells fit both marks equally well."""
    texts = _with_ascii_digits(texts)
    prefixes, digits, suffixes = pc.extract_regex(texts, PARTS).flatten()
    surroundings = pc.binary_join_element_wise(prefixes, suffixes, pa.scalar("0", texts.type))
    surroundings = surroundings.dictionary_encode()
    if not 0 < len(surroundings.dictionary) <= _MOST_AFFIXES:
        return Numbers(pa.nulls(len(texts), pa.int64()), [])
    found = [read_affixes(*text.split("0", 1)) for text in surroundings.dictionary.to_pylist()]
    affixes = [entry or Affixes() for entry in found]
    possible = as_mask(pa.array([entry is not None for entry in found]).take(surroundings.indices))
    possible &= ~matches(texts, OPEN_YEAR_RANGE)

    fits = {mark: possible & matches(digits, pattern) for mark, pattern in DIGITS.items()}
    other_mark = "," if preferred_mark == "." else "."
    mark = other_mark if fits[other_mark].sum() > fits[preferred_mark].sum() else preferred_mark
    readable = fits[mark]
    digits = pc.if_else(readable, digits, None)
    marked = matches(digits, "[.,]")
    is_open = marked.any() and np.array_equal(fits["."], fits[","])
    negative = as_mask(pa.array([entry.negative for entry in affixes]).take(surroundings.indices))
    values, too_long = _to_values(digits, mark, negative)
    return Numbers(
        values,
        affixes,
        pc.if_else(readable, surroundings.indices, None),
        mark=mark if marked.any() else None,
        open_example=texts[int(marked.argmax())].as_py() if is_open else None,
        has_codes=too_long or bool(matches(texts, CODE).any()),
    )


def _to_values(digits: pa.Array, mark: str, negative: Mask) -> tuple[pa.Array, bool]:
    """The values, and whether one is an integer too long to be a quantity."""
    digits = pc.replace_substring(digits, "," if mark == "." else ".", "")
    if matches(digits, f"[{_GAPS}]").any():
        digits = pc.replace_substring_regex(digits, f"[{_GAPS}]", "")
    if mark == ",":
        digits = pc.replace_substring(digits, ",", ".")
    whole = pc.ascii_is_decimal(digits)
    values = digits.cast(pa.float64())
    too_long = bool(pc.any(pc.and_(whole, pc.greater_equal(values, float(LARGEST_EXACT_INTEGER)))).as_py())
    values = pc.if_else(pc.is_finite(values), values, None)
    if not too_long and pc.all(whole, min_count=0).as_py():
        values = values.cast(pa.int64())
    # Subtracting from zero, unlike negating, never gives -0.0.
    return pc.if_else(negative, pc.subtract(0, values), values), too_long


def _with_ascii_digits(texts: pa.Array) -> pa.Array:
    if pc.all(pc.string_is_ascii(texts)).as_py() or not matches(texts, "[０-９٠-٩۰-۹०-९]").any():
        return texts
    for old, new in TO_ASCII.items():
        texts = pc.replace_substring(texts, chr(old), new)
    return texts
