"""Seeded properties: a table survives every format, and any bytes give a table or a clear error."""

import datetime
import io
import json
import os
import random

import pandas as pd
import pytest

from tabular.errors import ReadError
from tabular.profile import profile_table
from tabular.table import Table
from tests.support.table_files import WRITERS, Sheet, paths_of, read_all, read_one, rows_of

SEEDS = range(int(os.environ.get("PROPERTY_SEEDS", 8)))
WORDS = [
    "Plan",
    "Actual",
    "Größe",
    "東京",
    "R&D",
    'The "big" one',
    "a, b",
    "in|out",
    "Coast",
    "Hill",
    "Год",
    "x; y",
]
MAKERS = [
    lambda random: random.randint(-999, 999),
    lambda random: round(random.uniform(-5000, 5000), 2),
    lambda random: datetime.date(2000, 1, 1) + datetime.timedelta(random.randint(0, 9000)),
]
SPLINTERS = [
    b'"',
    b"\n",
    b",",
    b"\0",
    b"|",
    b"<td rowspan=0>",
    b"[",
    b"{",
    b"-1",
    b"1e999",
    b"9" * 30,
    b"\xff",
    b"%",
]


def header_tree(random, depth, path=()):
    if not depth:
        return [list(path)]
    words = random.sample([word for word in WORDS if word not in path], 2 + (random.random() < 0.3))
    return [leaf for word in words for leaf in header_tree(random, depth - 1, (*path, word))]


def generate(seed, depth=None):
    """A sheet with a header tree and merged row labels, and the paths and rows that it stands for."""
    generator = random.Random(seed)
    depth = depth or generator.randint(1, 3)
    paths = header_tree(generator, depth)
    labels = ["Region", "Shop"][generator.randint(0, 1) :]
    makers = [generator.choice(MAKERS) for _ in paths]
    rows = []
    for group in generator.sample(["North", "South", "East", "West"], 3):
        for _ in range(generator.randint(2, 3)):
            rows.append(
                [group, f"Shop {chr(65 + len(rows))}"][-len(labels) :] + [make(generator) for make in makers]
            )
    cells = [[None] * len(labels) + [path[level] for path in paths] for level in range(depth)]
    cells[0][: len(labels)] = labels
    cells += [list(row) for row in rows]
    spans = [(0, left, depth - 1, left) for left in range(len(labels)) if depth > 1]
    for level in range(depth - 1):
        for first, last in equal_runs([path[: level + 1] for path in paths]):
            spans.append((level, len(labels) + first, level, len(labels) + last))
    if len(labels) == 2:
        spans += [(depth + first, 0, depth + last, 0) for first, last in equal_runs([row[0] for row in rows])]
    for top, left, bottom, right in spans:
        for row in range(top, bottom + 1):
            for column in range(left + (row == top), right + 1):
                cells[row][column] = None
    return Sheet(cells, spans, depth), [[label] for label in labels] + paths, rows


def equal_runs(values):
    starts = [index for index, value in enumerate(values) if not index or value != values[index - 1]]
    return [(start, stop - 1) for start, stop in zip(starts, [*starts[1:], len(values)], strict=True)]


def record_files(seed):
    _, paths, rows = generate(seed, depth=1)
    names = [path[0] for path in paths]
    frame, feather = pd.DataFrame(rows, columns=names), io.BytesIO()
    frame.to_feather(feather)
    objects = [json.dumps(dict(zip(names, row, strict=True)), default=str) for row in rows]
    inline = json.dumps({"columns": names, "rows": rows}, default=str)
    texts = {"jsonl": "\n".join(objects), "objects": f"[{','.join(objects)}]", "inline": inline}
    files = {"parquet": frame.to_parquet(), "arrow": feather.getvalue()}
    return files | {kind: text.encode() for kind, text in texts.items()}, paths, rows


RECORD_KINDS = ["parquet", "arrow", "jsonl", "objects", "inline"]


@pytest.mark.parametrize("kind", WRITERS)
def test_headers_and_spans_survive(tmp_path, kind):
    for seed in SEEDS:
        sheet, paths, rows = generate(seed)
        table = read_one(tmp_path, WRITERS[kind](sheet))
        assert (paths_of(table), rows_of(table)) == (paths, rows), f"seed {seed}"


@pytest.mark.parametrize("kind", RECORD_KINDS)
def test_records_survive(tmp_path, kind):
    for seed in SEEDS:
        files, paths, rows = record_files(seed)
        table = read_one(tmp_path, files[kind])
        assert (paths_of(table), rows_of(table)) == (paths, rows), f"seed {seed}"


def check_table_or_error(folder, content, name):
    try:
        tables = read_all(folder, content, name)
    except ReadError as error:
        assert error.detail.endswith(".") and error.code != "invalid_request"
        return
    for table in tables:
        table.save(folder / "saved")
        assert profile_table(Table.load(folder / "saved")).row_count == table.description.row_count


def mutate(content, generator):
    content = bytearray(content)
    for _ in range(generator.randint(1, 4)):
        start = generator.randrange(len(content) + 1)
        new = generator.choice(
            [generator.randbytes(1), generator.choice(SPLINTERS), b"", content[:start][-40:]]
        )
        content[start : start + generator.choice([0, len(new), len(new), 30, len(content)])] = new
    return bytes(content)


@pytest.mark.parametrize("kind", [*WRITERS, *RECORD_KINDS])
def test_damaged_files_give_a_table_or_a_clear_error(tmp_path, kind):
    for seed in SEEDS:
        generator = random.Random(seed)
        content = (
            WRITERS[kind](generate(seed, depth=2)[0]) if kind in WRITERS else record_files(seed)[0][kind]
        )
        for _ in range(3):
            check_table_or_error(tmp_path, mutate(content, generator), f"file.{kind}")


def test_random_bytes_give_a_table_or_a_clear_error(tmp_path):
    generator = random.Random(0)
    pieces = [*SPLINTERS[:3] * 3, *(letter.encode() for letter in "a10.;\t-()$/:ée "), b"Total", b"2025"]
    for _ in range(10 * len(SEEDS)):
        name = generator.choice(["f.csv", "f.xlsx", "f.json", "f.html", "f.md", "f"])
        check_table_or_error(tmp_path, generator.randbytes(generator.randint(0, 200)), name)
        check_table_or_error(tmp_path, b"".join(generator.choices(pieces, k=generator.randint(1, 60))), name)
