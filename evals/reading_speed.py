"""Times reading, typing and profiling a CSV against `pandas.read_csv`, each in a fresh process.

With --wide, times the upload of 5,000 columns to a running service instead.
"""

import argparse
import json
import os
import re
import resource
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import NamedTuple

import httpx2
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from tabular.profile import profile_table
from tabular.read import read_tables

_BATCH_ROWS = 250_000
_WIDE_COLUMNS, _WIDE_ROWS = 5_000, 200
_WORDS = ["alpha", "bravo", "charlie", "delta", "echo", "foxtrot", "golf", "hotel", "india", "juliett"]
_EXPECTED_TYPES = {"number": 12, "text": 5, "date": 2, "boolean": 1}


class Cost(NamedTuple):
    wall_seconds: float
    cpu_seconds: float
    peak_mib: float


def write_sample(path: Path, rows: int, *, messy: bool) -> None:
    """Twenty columns. A messy file has a title, a footer, grouped money, percents and day-first dates."""
    random = np.random.default_rng(0)
    with path.open("wb") as file:
        for start in range(0, rows, _BATCH_ROWS):
            batch = _batch(random, start, min(_BATCH_ROWS, rows - start), messy)
            if not start:
                file.write(b"Orders\n\n" * messy + ",".join(batch.column_names).encode() + b"\n")
            csv.write_csv(
                batch,
                file,
                csv.WriteOptions(include_header=False, quoting_style="needed" if messy else "none"),
            )
        file.write(b"\nSource: generated\n" * messy)


def _batch(random: np.random.Generator, start: int, count: int, messy: bool) -> pa.Table:
    def integers(low: int, high: int) -> pa.Array:
        return pa.array(random.integers(low, high, count))

    def joined(*parts: pa.Array | str) -> pa.Array:
        texts = [part if isinstance(part, str) else part.cast(pa.string()) for part in parts]
        return pc.binary_join_element_wise(*texts, "")

    def words() -> pa.Array:
        return pa.array(_WORDS).take(integers(0, len(_WORDS)))

    columns = {
        "id": pa.array(np.arange(start, start + count)),
        "customer": joined("C-", integers(0, 10**7)),
        "region": words(),
        "product": joined(words(), " ", integers(0, 500)),
        "postcode": pc.utf8_lpad(integers(0, 10**5).cast(pa.string()), 5, "0"),
        "comment": joined(words(), " ", words(), " ", words()),
        "day": integers(18_000, 20_000).cast(pa.int32()).cast(pa.date32()),
        "moment": integers(16 * 10**8, 17 * 10**8).cast(pa.timestamp("s")),
        "paid": pa.array(random.random(count) < 0.5),
        "quantity": integers(1, 100),
        "stock": integers(0, 10**6),
        "change": integers(-500, 500),
        "rating": pa.array(random.integers(1, 6, count), mask=random.random(count) < 0.1),
        "price": pa.array((random.random(count) * 5000).round(2)),
        "share": pa.array((random.random(count) * 100).round(1)),
        **{f"reading {n}": pa.array(random.normal(size=count).round(n + 1)) for n in range(1, 6)},
    }
    if messy:
        columns["price"] = joined("$", integers(1, 99), ",", integers(100, 999), ".", integers(10, 99))
        columns["share"] = joined(columns["share"], "%")
        columns["day"] = pc.strftime(columns["day"], "%d/%m/%Y")
    return pa.table(columns)


def _read(reader: str, path: Path, rows: int, messy: bool) -> Cost:
    wall, cpu = time.perf_counter(), time.process_time()
    if reader == "pandas":
        pd.read_csv(path, skiprows=2 * messy)
    else:
        (table,) = read_tables(path)
        profile = profile_table(table)
        types = [column.type for column in table.description.columns]
        if profile.row_count != rows or {kind: types.count(kind) for kind in types} != _EXPECTED_TYPES:
            raise SystemExit(f"The sample was misread: {profile.row_count} rows of {types}.")
    units_a_mib = 2**20 if sys.platform == "darwin" else 2**10
    peak_mib = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / units_a_mib
    return Cost(time.perf_counter() - wall, time.process_time() - cpu, peak_mib)


def _measure(reader: str, path: Path, rows: int, messy: bool) -> Cost:
    """`reader` is pandas, tablewright, or the folder of another checkout."""
    environment = os.environ | ({"PYTHONPATH": reader} if Path(reader).is_absolute() else {})
    command = [sys.executable, "-P", "-W", "ignore", "-m", "evals.reading_speed", "--rows", str(rows)]
    command += ["--child", reader, str(path), *["--messy"] * messy]
    cost = Cost(
        *json.loads(subprocess.run(command, env=environment, stdout=subprocess.PIPE, check=True).stdout)
    )
    print(
        f"{reader:<12}{rows:>12,} rows{path.stat().st_size / 2**20:>7,.0f} MiB file"
        f"{cost.wall_seconds:>8.2f} s wall{cost.cpu_seconds:>8.2f} s CPU{cost.peak_mib:>8,.0f} MiB peak",
        flush=True,
    )
    return cost


def _print_ratio(label: str, cost: Cost, base: Cost) -> None:
    wall, cpu, memory = (ours / theirs for ours, theirs in zip(cost, base, strict=True))
    print(f"{label}: {wall:.2f}x wall, {cpu:.2f}x CPU, {memory:.2f}x memory", flush=True)


@contextmanager
def _service(checkout: Path) -> Iterator[httpx2.Client]:
    """The service of that checkout. Its model's address is a port of our own that never answers."""
    with tempfile.TemporaryDirectory() as folder, socket.socket() as unanswered:
        unanswered.bind(("127.0.0.1", 0))
        environment = {
            name: value for name, value in os.environ.items() if not name.startswith("TABLEWRIGHT_")
        }
        environment |= {
            "PYTHONPATH": str(checkout.resolve()),
            "TABLEWRIGHT_DATA_DIR": str(Path(folder, "data")),
            "TABLEWRIGHT_EMBEDDING_MODEL": "none",
            "TABLEWRIGHT_LLM_BASE_URL": f"http://127.0.0.1:{unanswered.getsockname()[1]}/v1",
        }
        command = [sys.executable, "-c", "from app.cli import main; main()", "serve", "--port", "0"]
        with (log := Path(folder, "log")).open("w") as output:
            process = subprocess.Popen(command, env=environment, cwd=folder, stdout=output, stderr=output)
        try:
            while not (address := re.search(r"is at (http://\S+)", log.read_text())):
                if process.poll() is not None:
                    raise SystemExit(log.read_text())
                time.sleep(0.1)
            with httpx2.Client(base_url=address[1], timeout=600, trust_env=False) as client:
                yield client
        finally:
            process.terminate()
            process.wait()


def _upload_seconds(client: httpx2.Client, rows: int, seed: int) -> float:
    """Each seed gives another file, since the service reads equal files only once."""
    random = np.random.default_rng(seed)
    values = {f"reading {n}": (random.random(rows) * 1000).round(n % 3) for n in range(1, _WIDE_COLUMNS)}
    csv.write_csv(
        pa.table({"sample": [f"S{n}" for n in range(rows)], **values}), file := pa.BufferOutputStream()
    )
    content, start = file.getvalue().to_pybytes(), time.perf_counter()
    reply = client.post("/v1/tables", files={"file": ("wide.csv", content)}).raise_for_status()
    seconds, (table,) = time.perf_counter() - start, reply.json()["tables"]
    if (table["row_count"], sum(c["type"] == "number" for c in table["columns"])) != (rows, len(values)):
        raise SystemExit("The sample was misread.")
    return seconds


def _time_wide_uploads(checkouts: list[Path], rows: int, repeats: int) -> None:
    with ExitStack() as stack:
        clients = [stack.enter_context(_service(checkout)) for checkout in checkouts]
        seconds = np.array(
            [[_upload_seconds(client, rows, seed) for client in clients] for seed in range(repeats)]
        )
    medians = np.median(seconds, axis=0)
    for checkout, median, each in zip(checkouts, medians, seconds.T, strict=True):
        print(f"{checkout}: {rows:,} rows of {_WIDE_COLUMNS:,} columns in {median:.2f} s, of {each.round(2)}")
    if len(medians) > 1:
        print(f"medians: {medians[1] / medians[0]:.2f} times as fast as {checkouts[1]}")


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, help=f"a million, or with --wide {_WIDE_ROWS}")
    parser.add_argument(
        "--messy", action="store_true", help="a title, a footer, money, percents, local dates"
    )
    parser.add_argument("--tenfold", action="store_true", help="also read ten times the rows")
    parser.add_argument("--wide", action="store_true", help="upload 5,000 columns to a service")
    parser.add_argument("--against", type=Path, help="another checkout to take turns with")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--child", nargs=2, help=argparse.SUPPRESS)
    options = parser.parse_args(arguments)
    rows, messy = options.rows or (_WIDE_ROWS if options.wide else 1_000_000), options.messy
    others = [options.against] if options.against else []
    if options.wide:
        _time_wide_uploads([Path(__file__).parents[1], *others], rows, options.repeats)
        return
    if options.child:
        print(json.dumps(_read(options.child[0], Path(options.child[1]), rows, messy)))
        return
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "sample.csv")
        write_sample(path, rows, messy=messy)
        # Each checkout follows pandas, since the memory that another has just freed is quicker to get.
        readers = ["pandas", "tablewright", *(["pandas", str(options.against.resolve())] if others else [])]
        costs = [[_measure(reader, path, rows, messy) for reader in readers] for _ in range(options.repeats)]
        baseline, ours, *theirs = (Cost(*medians) for medians in np.median(costs, axis=0))
        _print_ratio("medians against pandas.read_csv", ours, baseline)
        if theirs:
            _print_ratio(f"the same for {options.against}", theirs[-1], baseline)
        if options.tenfold:
            write_sample(path, 10 * rows, messy=messy)
            _print_ratio("at ten times the rows", _measure("tablewright", path, 10 * rows, messy), ours)


if __name__ == "__main__":
    main()
