"""Prints HiTab's and AIT-QA's tables to PDF, reads them back, and compares each with its HTML.

Run it as `python -m evals.printed_tables DATA_FOLDER`. It needs `soffice`, `chromium` and Playwright.
"""

import argparse
import random
import re
import shutil
import subprocess
import tempfile
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import product
from pathlib import Path

from evals.structure import table_files
from tabular.errors import ReadError
from tabular.grid import Grid
from tabular.limits import ReadLimits
from tabular.read import read_tables
from tabular.readers.html import read_html
from tabular.readers.pdf import read_pdf

HEADING = "Results of the survey"
STYLES = {
    "ruled": '<table border="1">',
    "unruled": "<table>",
    "report": '<table frame="hsides" cellpadding="3" cellspacing="0">',
}
_PAGE = """<!DOCTYPE html>
<html><head><meta charset="utf-8"><style>@page {{ size: {width}mm 297mm; margin: 15mm }}</style></head><body>
<h2>{heading}</h2>
<p>The figures below were collected over 12 months and revised in 2019. They are shown as they were first
published, and some of them may not add up to their totals, since each one was rounded by itself.</p>
{table}
<p>Readers who compare these figures with those of earlier years should bear in mind that 3 of the questions
were changed, and that the sample grew by about 1,200 between the first round and the second.</p>
</body></html>
"""
_NUMBER = re.compile(r"[-+−–$€£(]*\d[\d,.]*[%)*]*")
_A4_MM, _MARGINS_MM, _CHARACTER_MM, _PADDING_MM, _WRAPPED_CHARACTERS = 210, 30, 2.7, 3, 20
_FILES_A_BATCH = 100
_BATCH_SECONDS = 900


@dataclass(frozen=True, slots=True)
class Outcome:
    numbers_right: bool
    labels_right: bool
    warns: bool


def grid_of(path: Path) -> Grid:
    return next(read_html(path.read_bytes(), ReadLimits()))


def page_for(path: Path, style: str) -> str:
    """A4, or wider where the columns need it. Long text still wraps, and long tables run over pages."""
    needed = 0.0
    for column in zip(*grid_of(path).rows, strict=True):
        longest_word = max((len(word) for cell in column for word in cell.text.split()), default=0)
        longest_text = min(max(len(cell.text) for cell in column), _WRAPPED_CHARACTERS)
        needed += max(longest_word, longest_text) * _CHARACTER_MM + _PADDING_MM
    table = STYLES[style] + path.read_text(encoding="utf-8").partition("<table>")[2]
    if style == "report":
        table = _aligned(table)
    return _PAGE.format(width=max(_A4_MM, round(needed + _MARGINS_MM)), heading=HEADING, table=table)


def _aligned(table: str) -> str:
    """As in annual reports: labels left, figures right, spanning cells centred, and all on the last line."""

    def cell(found: re.Match[str]) -> str:
        is_first = found[1] is not None
        side = "left" if is_first else "center" if "colspan" in found[2] else "right"
        return f'{found[1] or ""}<td align="{side}" valign="bottom"{found[2]}>'

    return re.sub(r"(<tr>)?<td([^>]*)>", cell, table)


def print_with_libreoffice(pages: Sequence[Path]) -> None:
    with tempfile.TemporaryDirectory() as profile:
        command = ["soffice", f"-env:UserInstallation={Path(profile).as_uri()}", "--headless"]
        command += ["--infilter=HTML (StarWriter)", "--convert-to", "pdf", "--outdir", str(pages[0].parent)]
        for start in range(0, len(pages), _FILES_A_BATCH):
            batch = map(str, pages[start : start + _FILES_A_BATCH])
            subprocess.run([*command, *batch], check=True, capture_output=True, timeout=_BATCH_SECONDS)


def print_with_chromium(pages: Sequence[Path]) -> None:
    from playwright.sync_api import sync_playwright  # Only the development extras install it.

    with sync_playwright() as playwright:
        tab = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        for page in pages:
            tab.set_content(page.read_text(encoding="utf-8"))
            tab.pdf(path=page.with_suffix(".pdf"), prefer_css_page_size=True)


PRINTERS: dict[str, Callable[[Sequence[Path]], None]] = {
    "LibreOffice": print_with_libreoffice,
    "Chromium": print_with_chromium,
}


def printed(tables: Sequence[Path], printer: str, style: str, folder: Path) -> list[Path]:
    """What the folder already holds is not printed again."""
    folder.mkdir(parents=True, exist_ok=True)
    pages = [folder / table.name for table in tables]
    for table, page in zip(tables, pages, strict=True):
        page.write_text(page_for(table, style), encoding="utf-8")
    if missing := [page for page in pages if not page.with_suffix(".pdf").exists()]:
        PRINTERS[printer](missing)
    return [page.with_suffix(".pdf") for page in pages]


def placed_numbers(grid: Grid) -> set[tuple[int, int, str]]:
    """Each number with its row and column, counted among those that hold a number."""
    found = [
        (row, column, _squeezed(cell.text))
        for row, cells in enumerate(grid.rows)
        for column, cell in enumerate(cells)
        if _NUMBER.fullmatch(_squeezed(cell.text))
    ]
    rows, columns = sorted({place[0] for place in found}), sorted({place[1] for place in found})
    return {(rows.index(row), columns.index(column), text) for row, column, text in found}


def labelled_numbers(path: Path) -> Counter[tuple[str, ...]]:
    """Each number as a program meets it: with its row's path and its column's name."""
    return Counter(
        (_squeezed("".join(table.row_path(row, frame))), _squeezed(column.name), text)
        for table in read_tables(path)
        for frame in table.origins
        for row, column in product(range(table.frame(frame).num_rows), table.description.columns)
        if _NUMBER.fullmatch(text := _squeezed(table.cell(row, column.name, frame).text))
    )


def _squeezed(text: str) -> str:
    return "".join(text.split())


def compare(table: Path, pdf: Path) -> Outcome:
    """A refusal is wrong, and so is a table read as two or with a second one made of the prose."""
    try:
        grids = read_pdf(pdf.read_bytes(), ReadLimits())
        labelled = labelled_numbers(pdf)
    except ReadError:
        return Outcome(numbers_right=False, labels_right=False, warns=True)
    is_right = len(grids) == 1 and placed_numbers(grids[0]) == placed_numbers(grid_of(table))
    warns = any(grid.warnings for grid in grids)
    return Outcome(is_right, is_right and labelled == labelled_numbers(table), warns)


def summary(outcomes: Sequence[Outcome]) -> list[str]:
    right = [outcome for outcome in outcomes if outcome.numbers_right]
    wrong = [outcome for outcome in outcomes if not outcome.numbers_right]
    labelled = [outcome for outcome in right if outcome.labels_right]
    mislabelled = [outcome for outcome in right if not outcome.labels_right]
    return [
        f"{len(right) / len(outcomes):.1%} ({len(right)} of {len(outcomes)})",
        f"{len(labelled) / len(outcomes):.1%}",
        *(f"{sum(it.warns for it in group)} of {len(group)}" for group in (wrong, mislabelled, labelled)),
    ]


def sample(data: Path, name: str, split: str, size: int) -> list[Path]:
    tables = table_files(data / name, [split])
    random.Random(0).shuffle(tables)
    return tables[:size]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--split", choices=("dev", "train"), default="dev", help="AIT-QA has only dev.")
    parser.add_argument("--tables", type=int, default=100, help="At most this many of each set.")
    parser.add_argument("--keep", type=Path, help="A folder that keeps the PDFs between runs.")
    options = parser.parse_args()
    names = ("hitab", "aitqa") if options.split == "dev" else ("hitab",)
    warn = "Wrong numbers warn | Wrong labels warn | All right and warn"
    print(f"| Tables | Printer | Style | Numbers right | Labels right too | {warn} |")
    print("|---" * 8 + "|")
    with tempfile.TemporaryDirectory() as scratch:
        for name, printer, style in product(names, PRINTERS, STYLES):
            tables = sample(options.data, name, options.split, options.tables)
            pdfs = printed(tables, printer, style, Path(options.keep or scratch, name, printer, style))
            cells = [name, printer, style, *summary(list(map(compare, tables, pdfs)))]
            print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
