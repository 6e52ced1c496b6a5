"""Copies of flat tables with their columns in another order."""

import csv
from pathlib import Path

import pyarrow.parquet as pq

from evals.errors import EvalError
from evals.questions import seeded_rank

_SEPARATORS = {".csv": ",", ".tsv": "\t"}


def write_shuffled(source: Path, target: Path, seed: int) -> None:
    suffix = source.suffix.lower()
    try:
        if suffix == ".parquet":
            table = pq.read_table(source)
            pq.write_table(table.select(_order(table.num_columns, seed, source.name)), target)
        elif suffix in _SEPARATORS:
            _shuffle_text(source, target, seed, _SEPARATORS[suffix])
        else:
            raise EvalError(f"--shuffle-columns takes CSV, TSV and Parquet files, and not {source.name}.")
    except (ValueError, csv.Error) as error:
        raise EvalError(f"The columns of {source} can't be shuffled: {error}") from None


def _shuffle_text(source: Path, target: Path, seed: int, separator: str) -> None:
    with source.open(newline="", encoding="utf-8-sig") as file:
        rows = list(csv.reader(file, delimiter=separator))
    order = _order(max(map(len, rows), default=0), seed, source.name)
    with target.open("w", newline="", encoding="utf-8") as file:
        shuffled = ([row[n] if n < len(row) else "" for n in order] for row in rows)
        csv.writer(file, delimiter=separator).writerows(shuffled)


def _order(width: int, seed: int, name: str) -> list[int]:
    """Never the order that the file has, if there is another."""
    order = sorted(range(width), key=lambda position: seeded_rank(seed, f"{name}:{position}"))
    return order[::-1] if order == sorted(order) else order
