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
NAMES_CODES = re.compile(
    r"(?:\b(?:versi[oó]ne?|release|item|section|clause|chapter|article|paragraph|question|task|code|id|ref|"
    r"wbs|nr|kapitel|abschnitt|версия|пункт|mm\.(?:yy|jj|aa)+|(?:yy)+\.mm)(?: number| no)?|"
    r"\b(?:no|pos)\.|[#№§])\W*$"
)
_PER_THING = re.compile(r"(?:\b(?:per|pro|par|por|je) |/ ?)\w+\W*$")
_LOSES_A_ZERO = r"^(?:0[0-9]+\.[0-9]+|[0-9]+\.[0-9]*[1-9]0+)$"
_NAMES_AMOUNTS = re.compile(
    r"price|cost|amount|rate|fee|total|value|weight|score|preis|betrag|prix|precio|[$€£%]|\bhours|\beach\b"
)
_DIGIT, _DOTTED = re.compile("[0-9]"), re.compile("[0-9.\n]+")
_NUMBERED = r"[0-9]+(?:\.(?:[0-9]|[1-9][0-9]))?"
# Lines of unpadded numbers that are not like these hold no codes, unless their name says so.
MAY_BE_CODES = re.compile(rf"(?:(?:{'|'.join(_PERIODS)}|)\n)++|(?=(?s:.*)\.10\n)(?:{_NUMBERED}\n|\n)++")


def holds_codes(column: Cells) -> bool:
    head = "\n".join(filter(_DIGIT.search, column.head))

    def all_fit(pattern: str) -> bool:
        return bool(re.fullmatch(rf"{pattern}(?:\n{pattern})*", head)) and not any(
            (matches(p.texts, "[0-9]") & ~matches(p.texts, f"^{pattern}$")).any() for p in column.pieces()
        )

    if not _DOTTED.fullmatch(head):
        return False
    if "." not in head and not any(ord(".") in bytes_of(piece.texts)[1] for piece in column.pieces()):
        return False
    is_padded = bool(re.search("(?m)^0[0-9]", head))
    is_amount = _NAMES_AMOUNTS.search(column.words)
    # Exchange rates such as 1.2044 and 1.1964 look like the Januaries of years that lie far apart.
    years = [int(year) for year in re.findall(r"(?m)^[0-9]\.([0-9]{4})$", head)]
    is_rate = (
        len(set(re.findall(r"(?m)^[0-9]+", head))) == 1 and years and max(years) - min(years) >= len(years)
    )
    may_be_periods = (is_padded or "\n" in head) and not is_rate
    if may_be_periods and not is_amount and any(map(all_fit, _PERIODS + _SHORT_PERIODS * is_padded)):
        return True
    if NAMES_CODES.search(column.words) and not _PER_THING.search(column.words):
        return any(matches(p.unstored_texts(), _LOSES_A_ZERO).any() for p in column.pieces())
    if not re.fullmatch(rf"(?:{_NUMBERED}(?:\n|$))+", head) or is_amount:
        return False
    if not any(pc.ends_with(p.texts, ".10").true_count for p in column.pieces()) or not all_fit(_NUMBERED):
        return False
    # 3.10 must stand beside 3.1 or 3.9, and what follows the points must be a count rather than cents.
    texts = {text for piece in column.pieces() for text in piece.texts.unique().drop_null().to_pylist()}
    counts = {int(found[1]) for text in texts if (found := re.fullmatch(r"[0-9]+\.([0-9]+)", text))}
    has_sibling = any(text[:-2] + digit in texts for text in texts if text.endswith(".10") for digit in "19")
    return has_sibling and max(counts) < 20 + len(counts)
