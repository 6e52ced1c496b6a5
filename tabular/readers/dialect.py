"""How a delimited file separates and quotes its fields."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice, pairwise

import clevercsv

from tabular.values.kinds import text_kind

NO_SEPARATOR = "\x1e"
_SEPARATORS = "\t;|,\x1f"
_SNIFFED_CHARACTERS, _SNIFFED_LINES, _SAMPLE_ROWS = 2**12, 10, 300
# A heading over values such as 1,5 or Smith, Jo, which needed no quotes in a file of one column.
_ONE_COLUMN = re.compile(r'[^,\d]{0,3}\d[\d.]*(?:,\d+)+(?:\.\d+)? ?[%€]?|[^,"]*(?:, (?!\d{1,3}$)[^,"]*)*')
_EXCEL_TEXT = re.compile(r'="([^"]*)"')

csv.field_size_limit(2**31 - 1)


@dataclass(frozen=True, slots=True)
class Dialect:
    separator: str
    quote: str | None = '"'
    escape: str | None = None
    padded: bool = False
    """Spaces follow each separator."""
    wrapped: bool = False
    """Codes are written ="007", so that Excel keeps their zeros."""

    def rows(self, lines: Iterable[str]) -> Iterator[list[str]]:
        rows = csv.reader(
            lines,
            delimiter=self.separator,
            quotechar=self.quote,
            quoting=csv.QUOTE_MINIMAL if self.quote else csv.QUOTE_NONE,
            escapechar=self.escape,
            skipinitialspace=self.padded,
        )
        return ([*map(_unwrapped, row)] for row in rows) if self.wrapped else rows

    def sample_rows(self, sample: str) -> list[list[str]]:
        return list(islice(filter(None, self.rows(io.StringIO(sample, newline=""))), _SAMPLE_ROWS))


def detect_dialect(sample: str, separator: str | None) -> Dialect:
    head = _telling_part(sample).replace("\0", "")
    found = clevercsv.Sniffer().sniff(head, delimiters=separator or _SEPARATORS)
    # It has no answer where two ways of quoting fit equally well.
    found = found or clevercsv.dialect.SimpleDialect(max(_SEPARATORS, key=head.count), '"', "")
    first, *others = head.strip().splitlines() or [""]
    if found.delimiter == "," and "," not in first and all(map(_ONE_COLUMN.fullmatch, others)):
        found.delimiter = next((mark for mark in _SEPARATORS if mark in first), "")
    marked = [str(found.delimiter) in line for line in (first, *others)]
    if not marked[0] and 2 * sum(marked) < len(others) and not any(map(all, pairwise(marked))):
        found.delimiter = ""  # A list of one column, in which a stray line holds the mark.
    separator = separator or found.delimiter or (" " if _is_spaced(head) else NO_SEPARATOR)
    # Databases write tabs and pipes without quoting, so a quotation mark may be plain text there.
    is_unquoted = separator in "\t|" and not found.quotechar and '"' in head
    return Dialect(
        separator,
        quote=None if is_unquoted else "'" if found.quotechar == "'" else '"',
        escape="\\" if found.escapechar == "\\" and found.quotechar else None,
        padded=separator == " " or f'{separator} "' in head,
        wrapped='="' in sample
        and any(f'{edge}="' in f"\n{sample}" for edge in (separator, "\n", f'{separator}"', '\n"')),
    )


def _telling_part(sample: str) -> str:
    """The sniffer is slow, so it gets the first lines, and a few later ones that show the quoting."""
    head = sample[: sample.find("\n", _SNIFFED_CHARACTERS) + 1 or None]
    later = sample[len(head) :].split("\n")[:-1] if '"' in sample else []
    quoted = [line for line in later if '"' in line and (line.count('"') - line.count('\\"')) % 2 == 0]
    telling = sorted(quoted, key=lambda line: '\\"' not in line)[:_SNIFFED_LINES]
    return head + "".join(f"{line}\n" for line in telling if len(line) < _SNIFFED_CHARACTERS)


def _is_spaced(sample: str) -> bool:
    rows = Dialect(" ", padded=True).sample_rows(sample)
    widths = {len(list(filter(None, row))) for row in rows}
    if len(rows) < 3 or len(widths) > 1 or widths.pop() < (2 if "  " in sample else 3):
        return False
    return all(any(text_kind(field) in ("number", "year") for field in row) for row in rows[1:])


def _unwrapped(field: str) -> str:
    return found[1] if (found := _EXCEL_TEXT.fullmatch(field)) else field
