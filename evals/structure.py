"""Scores header paths and row paths against the gold `.structure.json` files of HiTab and AIT-QA.

Run it as `python -m evals.structure DATA_FOLDER`.
"""

import json
import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import Any

from tabular.addresses import Area
from tabular.grid import Grid
from tabular.layout.block import Block
from tabular.limits import ReadLimits
from tabular.read import read_tables
from tabular.readers.html import read_html
from tabular.readers.xlsx import read_xlsx
from tabular.table import Table

SETS = (("hitab", ("dev",)), ("aitqa", ("dev",)), ("hitab-xlsx", ("train", "dev")))

Paths = dict[int, list[str]]


@dataclass(frozen=True, slots=True)
class Comparison:
    """Gold and found paths, by column and by row of the grid."""

    gold_columns: Paths
    columns: Paths
    gold_rows: Paths
    rows: Paths
    follows_from_grid: bool
    """The gold column paths are what the gold count of header rows gives, with merged cells expanded."""

    @property
    def columns_right(self) -> bool:
        return all(self.columns.get(index) == path for index, path in self.gold_columns.items())

    @property
    def rows_right(self) -> int:
        return sum(self.rows.get(index) == path for index, path in self.gold_rows.items())


def compare(path: Path) -> Comparison:
    gold = json.loads(path.with_suffix(".structure.json").read_text(encoding="utf-8"))
    block, offset = _whole_grid(path), gold.get("row_offset", 0)
    gold_columns = {item["column"]: _normal(item["path"]) for item in gold["column_paths"]}
    # A section row has no values, so it is no row of a frame: it shows in the paths of the rows below.
    gold_rows = {
        item["row"] + offset: _normal(item["path"])
        for item in gold["row_paths"]
        if _has_values(block, item["row"] + offset, gold)
    }
    header = range(offset, offset + gold["header_rows"])
    follows = all(
        column <= block.right and _normal(block.shows(row, column) for row in header) == labels
        for column, labels in gold_columns.items()
    )
    table = read_tables(path)[0]
    return Comparison(gold_columns, _column_paths(table), gold_rows, _row_paths(table), follows)


def _whole_grid(path: Path) -> Block:
    content, limits = path.read_bytes(), ReadLimits()
    sheets = read_xlsx(content, None, limits) if path.suffix == ".xlsx" else read_html(content, limits)
    grid = next(sheet for sheet in sheets if isinstance(sheet, Grid))
    return Block.of(grid, Area(0, 0, None, None))


def _has_values(block: Block, row: int, gold: dict[str, Any]) -> bool:
    filled = block.filled(row) if row < len(block.grid.rows) else []
    return len(filled) > 1 and filled[-1] >= gold["header_columns"]


def _normal(labels: Iterable[str]) -> list[str]:
    """Spacing and case are ignored, and a label that follows itself counts once."""
    return [label for label, _ in groupby(filter(None, ("".join(text.lower().split()) for text in labels)))]


def _column_paths(table: Table) -> Paths:
    pairs = zip(table.source_columns, table.description.columns, strict=True)
    return {place: _normal(column.path) for place, column in pairs}


def _row_paths(table: Table) -> Paths:
    return {
        table.source_row(row, frame): _normal(table.row_path(row, frame))
        for frame in table.origins
        for row in range(table.frame(frame).num_rows)
    }


def table_files(folder: Path, splits: Sequence[str]) -> list[Path]:
    lines = (line for split in splits for line in (folder / f"{split}.jsonl").read_text("utf-8").splitlines())
    return [folder / name for name in sorted({json.loads(line)["table"] for line in lines})]


def summary(name: str, comparisons: Sequence[Comparison]) -> str:
    tables = sum(comparison.columns_right for comparison in comparisons)
    rows = sum(comparison.rows_right for comparison in comparisons)
    row_count = sum(len(comparison.gold_rows) for comparison in comparisons)
    return f"| {name} | {_share(tables, len(comparisons))} | {_share(rows, row_count)} |"


def _share(count: int, total: int) -> str:
    return f"{count / total:.1%} ({count:,} of {total:,})" if total else "none"


def main(data: Path) -> None:
    print("| Tables | Every column path right | Row paths right |\n|---|---|---|")
    for name, splits in SETS:
        comparisons = [compare(path) for path in table_files(data / name, splits)]
        kept = [comparison for comparison in comparisons if comparison.follows_from_grid]
        print(summary(f"{name}, gold follows from the grid", kept))
        print(summary(f"{name}, all", comparisons))


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit("Usage: python -m evals.structure DATA_FOLDER")
    main(Path(sys.argv[1]))
