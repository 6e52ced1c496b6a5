"""Times a long workbook against pandas with calamine, or the refusal of files that are past a limit."""

import argparse
import datetime
import gzip
import json
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import xlsxwriter

from tabular.errors import ReadError
from tabular.limits import ReadLimits
from tabular.profile import profile_table
from tabular.read import read_tables

_MIB = 2**20
_WORDS = ["alpha", "bravo", "charlie", "delta", "echo", "foxtrot", "golf", "hotel", "india", "juliett"]
_FORMATS = {"postcode": "00000", "day": "yyyy-mm-dd", "price": '"$"#,##0.00', "share": "0.0%"}
_EXPECTED = "number, text, text, text, date, number, number $, number %, number, boolean"


def write_orders(path: Path, rows: int) -> None:
    """Ten columns, with shared strings as Excel writes them, and four number formats."""
    random = np.random.default_rng(0)
    first_day = datetime.date(2020, 1, 1)
    columns = {
        "id": range(rows),
        "customer": [f"C-{number}" for number in random.integers(0, 10**7, rows)],
        "region": random.choice(_WORDS, rows).tolist(),
        "postcode": random.integers(0, 10**5, rows).tolist(),
        "day": [first_day + datetime.timedelta(days) for days in random.integers(0, 2000, rows).tolist()],
        "quantity": random.integers(1, 100, rows).tolist(),
        "price": (random.random(rows) * 5000).round(2).tolist(),
        "share": random.random(rows).round(3).tolist(),
        "reading": random.normal(size=rows).tolist(),
        "paid": (random.random(rows) < 0.5).tolist(),
    }
    with xlsxwriter.Workbook(path) as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, list(columns))
        for place, (name, values) in enumerate(columns.items()):
            style = book.add_format({"num_format": _FORMATS[name]}) if name in _FORMATS else None
            sheet.write_column(1, place, values, style)


def _read(reader: str, path: Path) -> list[float]:
    """Wall seconds, CPU seconds and peak MiB."""
    wall, cpu = time.perf_counter(), time.process_time()
    if reader == "write":
        write_orders(path, int(path.stem))
    elif reader == "pandas":
        pd.read_excel(path, engine="calamine")
    else:
        (table,) = read_tables(path)
        found = ", ".join(f"{c.type} {c.unit or ''}".strip() for c in table.description.columns)
        if (profile_table(table).row_count, found) != (int(path.stem), _EXPECTED):
            raise SystemExit(f"The sample was misread: {table.data.num_rows} rows of {found}.")
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (_MIB if sys.platform == "darwin" else 2**10)
    return [time.perf_counter() - wall, time.process_time() - cpu, peak]


def _measure(reader: str, path: Path) -> list[float]:
    command = [sys.executable, "-P", "-m", "evals.workbook_speed", "--child", reader, str(path)]
    cost: list[float] = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)
    print("{:<12}{:>8.2f} s wall{:>8.2f} s CPU{:>8,.0f} MiB peak".format(reader, *cost), flush=True)
    return cost


def _compare_with_pandas(folder: Path, rows: int, repeats: int) -> None:
    path = folder / f"{rows}.xlsx"
    # A child's peak memory starts from its parent's, so the parent must stay small.
    _measure("write", path)
    costs = [_measure(reader, path) for reader in ("pandas", "tablewright") * repeats]
    ratios = np.median(costs[1::2], axis=0) / np.median(costs[::2], axis=0)
    print("medians against pandas with calamine: {:.2f}x wall, {:.2f}x CPU, {:.2f}x memory".format(*ratios))


def _time_refusals(folder: Path) -> None:
    book = openpyxl.Workbook(write_only=True)
    for _ in range(1001):
        sheet = book.create_sheet()
        for row in [["name", "count"], *([word, len(word)] for word in _WORDS)]:
            sheet.append(row)
    book.save(folder / "1001-sheets.xlsx")
    # Members may follow each other in a gzip, which saves packing 5 GiB.
    (folder / "5-gib.csv.gz").write_bytes(gzip.compress(b"alpha,1\n" * 8 * _MIB) * 80)
    for name, file_mib in (("1001-sheets.xlsx", 4096), ("5-gib.csv.gz", 50), ("5-gib.csv.gz", 4096)):
        wall, cpu = time.perf_counter(), time.process_time()
        try:
            read_tables(folder / name, limits=ReadLimits(file_bytes=file_mib * _MIB), large_folder=folder)
        except ReadError as error:
            times = f"{time.perf_counter() - wall:.2f} s wall, {time.process_time() - cpu:.2f} s CPU"
            print(f"{name} with MAX_FILE_MIB={file_mib}: {times}. {error}")
        else:
            raise SystemExit(f"{name} was not refused.")


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=200_000)
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--refusals", action="store_true", help="time the refusals instead")
    parser.add_argument("--child", nargs=2, help=argparse.SUPPRESS)
    options = parser.parse_args(arguments)
    if options.child:
        print(json.dumps(_read(options.child[0], Path(options.child[1]))))
        return
    with tempfile.TemporaryDirectory() as folder:
        if options.refusals:
            _time_refusals(Path(folder))
        else:
            _compare_with_pandas(Path(folder), options.rows, options.repeats)


if __name__ == "__main__":
    main()
