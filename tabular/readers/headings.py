"""Names the tables of a document after the lines above them."""

import re
from collections.abc import Sequence

from tabular.grid import Grid

LONGEST_NOTE = 500
_LONGEST_TITLE = 120
_LONGEST_NAME = 80
_YEARS = re.compile(r"(?:19|20)\d\d(?: ?[-–/] ?\d{2,4})?:?")
_CAPTION = re.compile(
    r"(?i:table|tab\.|tabelle|tableau|tabla|tabela|tabella|tabel|exhibit|schedule|таблица|表)"
    r"\s*(?:[A-Z]?[-.]?\d+(?:[-.]\d+)*[a-z]?|[IVX]+\b|[A-Z]\b)(?!\d|[-.]\d|,|\s+[a-z])"
)


def is_caption(line: str) -> bool:
    """`Table 3: Prices` is one, and `Table 3 shows` is not."""
    return len(line) <= LONGEST_NOTE and bool(_CAPTION.match(line))


def is_title(line: str) -> bool:
    """Short, and neither a sentence nor a remark such as `(in millions)`."""
    is_remark = line.startswith(("(", "*")) or re.match(r"(?i)(?:sources?|notes?)\s*:", line)
    is_sentence = line.endswith((".", ",", ";", "。"))
    is_name = any(map(str.isalpha, line)) or bool(_YEARS.fullmatch(line))
    return len(line) <= _LONGEST_TITLE and is_name and not (is_remark or is_sentence)


def name_sheets(grids: Sequence[Grid], headings: Sequence[str | None]) -> None:
    """Where there are several tables, one with no heading is named by its number."""
    taken: set[str] = set()
    for place, (grid, heading) in enumerate(zip(grids, headings, strict=True), 1):
        if not heading and len(grids) == 1:
            return
        stem = heading or f"Table {place}"
        if len(stem) > _LONGEST_NAME:
            stem = stem[:_LONGEST_NAME].rsplit(" ", 1)[0]
        name = stem = stem.rstrip(" :") or stem
        count = 1
        while name.casefold() in taken:
            count += 1
            name = f"{stem} {count}"
        taken.add(name.casefold())
        grid.sheet = name
