"""Tells codes and periods from the numbers that they look like: as a number, 3.10 would become 3.1."""

import re

import pyarrow.compute as pc

from tabular.values.buffers import bytes_of
from tabular.values.cells import Cells
from tabular.values.masks import matches

# Months and weeks such as 10.2019, and months such as 2019.10.
_PERIODS = (r"(?:0?[1-9]|[1-4][0-9]|5[0-3])\.(?:19|20)[0-9]{2}", r"(?:19|20)[0-9]{2}\.(?:0[1-9]|1[0-2]?)")
# Months such as 01.20 and days such as 07.03, which only a leading zero tells from prices.
_SHORT_PERIODS = (r"(?:0[1-9]|1[0-2])\.[0-9]{2}", r"(?:0[1-9]|[12][0-9]|3[01])\.(?:0[1-9]|1[0-2])")
_NAMES_CODES = re.compile(
    r"(?:\b(?:versi[oó]ne?|release|item|section|clause|chapter|article|paragraph|question|task|code|id|ref|"
    r"wbs|nr|kapitel|abschnitt|версия|пункт|mm\.(?:yy|jj|aa)+|(?:yy)+\.mm)(?: number| no)?|"
    r"\b(?:no|pos)\.|[#№§])\W*$"
)
_LOSES_A_ZERO = r"^(?:0[0-9]+\.[0-9]+|[0-9]+\.[0-9]*[1-9]0+)$"
_NAMES_AMOUNTS = re.compile(
    r"price|cost|amount|rate|fee|total|value|weight|score|preis|betrag|prix|precio|[$€£%]"
)
_DIGIT, _DOTTED = re.compile("[0-9]"), re.compile("[0-9.]+")
_NUMBERED = r"[0-9]+(?:\.(?:[0-9]|[1-9][0-9]))?"


def holds_codes(column: Cells) -> bool:
    head = [text for text in column.head if _DIGIT.search(text)]
    if not head or not all(map(_DOTTED.fullmatch, head)):
        return False
    if "." not in head[0] and not any(
        (bytes_of(piece.texts)[1] == ord(".")).any() for piece in column.pieces()
    ):
        return False

    def all_fit(pattern: str) -> bool:
        return all(re.fullmatch(pattern, text) for text in head) and not any(
            (matches(piece.texts, _DIGIT.pattern) & ~matches(piece.texts, f"^(?:{pattern})$")).any()
            for piece in column.pieces()
        )

    is_padded = any(re.match("0[0-9]", text) for text in head)
    if (is_padded or len(head) > 1) and any(map(all_fit, _PERIODS + _SHORT_PERIODS * is_padded)):
        return True
    if _NAMES_CODES.search(column.words):
        return any(matches(piece.unstored_texts(), _LOSES_A_ZERO).any() for piece in column.pieces())
    if not all(re.fullmatch(_NUMBERED, text) for text in head) or _NAMES_AMOUNTS.search(column.words):
        return False
    has_tenths = any(pc.any(pc.ends_with(piece.texts, ".10")).as_py() for piece in column.pieces())
    return has_tenths and all_fit(_NUMBERED) and _counts_past_nine(column)


def _counts_past_nine(column: Cells) -> bool:
    """Whether 3.10 stands beside 3.1 or 3.9, and what follows the points is a count rather than cents."""
    texts = {text for piece in column.pieces() for text in piece.texts.unique().drop_null().to_pylist()}
    counts = {int(found[1]) for text in texts if (found := re.fullmatch(r"[0-9]+\.([0-9]+)", text))}
    has_sibling = any(text[:-2] + digit in texts for text in texts if text.endswith(".10") for digit in "19")
    return has_sibling and max(counts) < 20 + len(counts)
