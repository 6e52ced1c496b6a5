"""Finds how a delimited file separates and quotes its fields."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import islice

from tabular.values.kinds import text_kind

# On a tie the first wins: a comma is the likeliest of them to be part of the text.
_SEPARATORS = "\t;|,\x1f"
NO_SEPARATOR = "\x1e"
_SAMPLE_ROWS = 300
_LEAST_REGULAR_SHARE = 0.3
_COMMA_IN_ONE_VALUE = re.compile(
    r"[^,]*, [^,]*(?:, [^,]*)*|[^,\d]{0,3}\d[\d.]*(?:,\d+)+(?:\.\d+)? ?[%€]?|[^,]*"
)

csv.field_size_limit(2**31 - 1)


@dataclass(frozen=True, slots=True)
class Dialect:
    separator: str
    quote: str | None = '"'
    escape: str | None = None
    padded: bool = False
    """Spaces follow each separator."""

    def rows(self, lines: Iterable[str]) -> Iterator[list[str]]:
        return csv.reader(
            lines,
            delimiter=self.separator,
            quotechar=self.quote,
            quoting=csv.QUOTE_MINIMAL if self.quote else csv.QUOTE_NONE,
            escapechar=self.escape,
            skipinitialspace=self.padded,
        )


def detect_dialect(sample: str, separator: str | None) -> Dialect:
    if separator is not None:
        return _with_quoting(sample, separator)[0]
    scored = [_with_quoting(sample, candidate) for candidate in _SEPARATORS if candidate in sample]
    dialect, share = max(scored, key=lambda pair: pair[1], default=(Dialect(NO_SEPARATOR), 0.0))
    rows = sample_rows(sample, dialect)
    is_split = share >= _LEAST_REGULAR_SHARE or (share > 0 and len(rows[0]) > 1)
    if is_split and not _is_one_column(dialect, rows):
        return dialect
    spaced = Dialect(" ", padded=True)
    return spaced if _is_spaced(sample, sample_rows(sample, spaced)) else Dialect(NO_SEPARATOR)


def sample_rows(sample: str, dialect: Dialect) -> list[list[str]]:
    return list(islice(filter(None, dialect.rows(io.StringIO(sample, newline=""))), _SAMPLE_ROWS))


def _with_quoting(sample: str, separator: str) -> tuple[Dialect, float]:
    """The usual quoting, unless another gives more regular rows."""
    usual = Dialect(separator)
    candidates = [usual]
    edge = re.escape(separator)
    if f'{separator} "' in sample or separator == " ":
        candidates.insert(0, replace(usual, padded=True))
    if '\\"' in sample and separator != "\\":
        escapes_inside_text = re.search(rf'\\"[^"{edge}\r\n]', sample)
        candidates.insert(0 if escapes_inside_text else len(candidates), replace(usual, escape="\\"))
    if separator != "'" and re.search(rf"(?:^|{edge})'[^'\n]*'(?:{edge}|\r?$)", sample, re.MULTILINE):
        quotes_header = re.match(rf"'[^'\n]*'{edge}'", sample)
        candidates.insert(0 if quotes_header else len(candidates), replace(usual, quote="'"))
    if '"' in sample and separator in "\t|":
        # Databases write these without quoting, so a quotation mark may be plain text.
        is_text = re.search(rf'(?:^|{edge})"[^"{edge}\n]*(?:"[^"{edge}\r\n]|\Z)', sample, re.MULTILINE)
        candidates.insert(0 if is_text else len(candidates), replace(usual, quote=None))
    return max(
        ((dialect, _regular_share(sample, dialect)) for dialect in candidates), key=lambda pair: pair[1]
    )


def _regular_share(sample: str, dialect: Dialect) -> float:
    """The share of rows that have the commonest number of fields, where that is more than one."""
    widths = Counter(map(len, sample_rows(sample, dialect)))
    return max((count for width, count in widths.items() if width > 1), default=0) / max(widths.total(), 1)


def _is_one_column(dialect: Dialect, rows: list[list[str]]) -> bool:
    """A heading over values such as 1,5 or "Smith, Jo", which needed no quotes in a file of one column."""
    if dialect.separator != "," or len(rows[0]) > 1 or any("," in field for row in rows for field in row):
        return False
    if not all(_COMMA_IN_ONE_VALUE.fullmatch(",".join(row)) for row in rows[1:]):
        return False
    # "name, age" over "Jo, 31" is a table under a title.
    return not any(len(row) > 1 and row[-1].startswith(" ") and row[-1].strip().isdigit() for row in rows[2:])


def _is_spaced(sample: str, rows: list[list[str]]) -> bool:
    widths = {len(list(filter(None, row))) for row in rows}
    if len(rows) < 3 or len(widths) > 1 or widths.pop() < (2 if "  " in sample else 3):
        return False
    return all(any(text_kind(field) in ("number", "year") for field in row) for row in rows[1:])
