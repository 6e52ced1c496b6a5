"""CSV that Excel opens as UTF-8, and in which no text can start a formula."""

import csv
import datetime as dt
import io
import re
from pathlib import Path
from typing import IO, Any

from app.downloads.sheets import Sheet

# Spreadsheets skip blanks before a formula's sign, and some take the full-width signs too.
_FORMULA = re.compile(r"[\t\r]|[\s\x00-\x1f\ufeff]*[=+\-@＝＋－＠]")
# Where the list separator is a semicolon, Excel misses our quotes, and starts new cells inside a text.
_BEFORE_INNER_FORMULA = re.compile(r'(?<=[;\t\r\n])(?=[ "\ufeff]*[=+\-@＝＋－＠])')
_HARMLESS = re.compile(r"-?\d+(\.\d+)?|[-+]", re.ASCII)


def write_csv(sheets: list[Sheet], file: IO[bytes], scratch: Path) -> None:
    (sheet,) = sheets
    text = io.TextIOWrapper(file, encoding="utf-8-sig", newline="")
    writer = csv.writer(text)
    writer.writerow(_field(column.name) for column in sheet.columns)
    are_plain = [column.kind in ("integer", "number", "date") for column in sheet.columns]
    for columns in sheet.typed_columns():
        fields = [
            cells if plain else map(_field, cells) for cells, plain in zip(columns, are_plain, strict=True)
        ]
        writer.writerows(zip(*fields, strict=True))
    text.detach()


def _field(cell: Any) -> Any:
    if isinstance(cell, str):
        start = "'" if _FORMULA.match(cell) and not _HARMLESS.fullmatch(cell) else ""
        return start + _BEFORE_INNER_FORMULA.sub("'", cell)
    if isinstance(cell, bool):
        return "TRUE" if cell else "FALSE"
    return cell.isoformat(" ") if isinstance(cell, dt.datetime) else cell
