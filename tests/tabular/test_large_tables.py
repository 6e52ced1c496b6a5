"""A table that is read piece by piece must come out as it would in memory."""

import datetime as dt
import gzip
import io
import json
import random
import zipfile
from dataclasses import replace
from decimal import Decimal

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tabular import profile as profiling
from tabular.description import Reading
from tabular.errors import ReadError
from tabular.large import origins
from tabular.large import value_links as large_links
from tabular.limits import ReadLimits
from tabular.profile import profile_table
from tabular.read import read_tables
from tabular.readers import delimited, flat
from tabular.table import Table
from tabular.value_links import ValueIndex
from tabular.values.column import read_text_column, read_text_pieces, values_of

# A table is large from 24 KiB, and comes in pieces of 3 KiB.
TINY = ReadLimits(run_memory_mib=3 / 32)
COUNT = 600
HEADER = "id,city,day,amount,weight (kg)"
ROWS = [f'{n},"Town {n % 7}, North",{n % 12 + 1:02}/03/2025,"${n + 1},000.50",{n % 13}' for n in range(COUNT)]
TOTAL = f'Total,,,"${sum(n * 1000 + 1000.5 for n in range(COUNT)):,.2f}",{sum(n % 13 for n in range(COUNT))}'


def text(*lines, end="\n"):
    return (end.join(lines) + end).encode()


def late(*lines):
    return text(HEADER, *ROWS[:350], *lines, *ROWS[350:])


def zipped(content):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr("orders.csv", content)
    return file.getvalue()


def parquet(table, **options):
    pq.write_table(table, file := io.BytesIO(), **options)
    return file.getvalue()


def arrow(table):
    with pa.ipc.new_file(file := io.BytesIO(), table.schema) as writer:
        writer.write_table(table)
    return file.getvalue()


TYPED = pa.table(
    {
        "name": pa.array([f"n{n % 9}" for n in range(COUNT)] + ["Total"]).dictionary_encode(),
        "code": [f"{n:05}" for n in range(COUNT + 1)],
        "units": pa.array([*range(COUNT), sum(range(COUNT))], pa.int32()),
        "price": [Decimal(n) / 4 for n in range(COUNT)] + [None],
        "at": [dt.datetime(2025, 1, 1) + dt.timedelta(hours=n) for n in range(COUNT + 1)],
        "place": [{"x.y": None if n == COUNT else n / 2, "tags": ["a"] * (n % 3)} for n in range(COUNT + 1)],
    }
)
INDEXED = pd.DataFrame({"a": range(4000)}, pd.RangeIndex(10, 8010, 2, name="key"))
FILES = {
    "title, footer and total": text("Orders", "March 2025", "", HEADER, *ROWS, TOTAL, "", "Source: the shop"),
    "a total that doesn't add up": text(HEADER, *ROWS, 'Total,,,"$5.00",5'),
    "repeated headers and gaps": late(HEADER, "", ",,,,", ROWS[0]),
    "a late section": late("", "Second half,,,,"),
    "short and long rows": late("900,Lone", "901,Lone,01/03/2025,$1,2,more"),
    "a line end in a cell": late('900,"Two\nlines",01/03/2025,$1,2'),
    "late odd cells": late("007,Lone,25/03/2025,$1,unsure"),
    "a late legacy byte": late("900,Besançon à côté,01/03/2025,$1,2").decode().encode("cp1252"),
    "padded": text('id, "city", n', *(f'{n}, "Town, {n}", {n % 5}' for n in range(2 * COUNT))),
    "marks at both ends": b"\xef\xbb\xbf" + text("sep=,", HEADER, *ROWS, end="\r\n") + b"\x1a",
    "utf-16 in gzip": gzip.compress(text(HEADER, *ROWS).decode().encode("utf-16")),
    "zip without a header": zipped(text(*ROWS)),
    "parquet": parquet(TYPED, row_group_size=250),
    "parquet with an index": parquet(pa.table(INDEXED)),
    "arrow": arrow(TYPED),
}


@pytest.fixture
def read_both(tmp_path, monkeypatch):
    def read(content, **reading):
        (path := tmp_path / "orders").write_bytes(content)
        (table,) = read_tables(path, reading=Reading(**reading), limits=TINY, large_folder=tmp_path / "large")
        table.save(tmp_path / "large")
        monkeypatch.setattr(delimited, "_SMALL_FILE_BYTES", 0)
        monkeypatch.setattr(flat, "LEAST_FLAT_CELLS", 0)
        monkeypatch.setattr(flat, "MOST_LAYOUT_CELLS", 0 if table.is_large else flat.MOST_LAYOUT_CELLS)
        return Table.load(tmp_path / "large"), read_tables(path, reading=Reading(**reading))[0]

    return read


def assert_same(large, small):
    assert large.description == small.description
    assert large.data[:].to_pylist() == small.data.to_pylist()
    assert large.totals.to_pylist() == small.totals.to_pylist()
    names, last = small.data.column_names, small.data.num_rows - 1
    for row in (0, min(350, last), last):
        assert [large.cell(row, name) for name in names] == [small.cell(row, name) for name in names]
        assert large.row_role(row) == small.row_role(row)
    for rows in (None, [(0, 1), (3, last)]):
        assert large.ranges(rows, names[1:]) == small.ranges(rows, names[1:])
        assert large.mixes_levels(rows) == small.mixes_levels(rows)
    assert large.ranges(None, names, "totals") == small.ranges(None, names, "totals")
    assert profile_table(large) == profile_table(small)


@pytest.mark.parametrize("name", FILES)
def test_a_large_file_reads_as_a_small_one(read_both, tmp_path, name):
    large, small = read_both(FILES[name])
    assert large.is_large and len(large.data.file.starts) > 4
    assert_same(large, small)
    kept = {"data.parquet", "data.origins.parquet", "totals.arrow", "totals.origins.arrow", "table.json"}
    assert {path.name for path in (tmp_path / "large").iterdir()} == kept


@pytest.mark.parametrize(
    ("name", "area", "is_large"),
    [
        ("title, footer and total", "B4:E590", True),
        ("title, footer and total", "A500:D520", False),
        ("parquet", "B20:F590", True),
        ("parquet", "B500:C520", False),
    ],
)
def test_a_range_of_a_large_file_keeps_its_addresses(read_both, name, area, is_large):
    large, small = read_both(FILES[name], range=area)
    assert large.is_large == is_large
    assert_same(large, small)


def test_one_late_cell_decides_for_the_whole_column(read_both):
    large, _ = read_both(FILES["late odd cells"])
    assert large.data[1:2].to_pylist()[0]["id"] == "1" and large.data["id"][350].as_py() == "007"
    assert large.data["day"][0].as_py() == dt.date(2025, 3, 1)
    assert large.cell(350, "weight (kg)")[1:] == ("E352", "unsure")
    assert [warning.code for warning in large.description.warnings] == ["unreadable_cells"]


STYLES = [
    ["12", "7", "-3", "0"],
    ["1.234", "12.500", "987"],
    ["1,234", "$12,500"],
    ["1,5", "1.234,56"],
    ["1.25", "1,234.5", "3e5"],
    ["(1)", "(2)", "5%", "3 kg", "€4"],
    ["00501", "9007199254740993", "A12"],
    ["2025-01-31", "2024-02-29"],
    ["2025-01-31 10:00", "2025-01-31T10:00:05"],
    ["2025-01-31T10:00+02:00", "2025-06-30T10:00Z"],
    ["01/02/2025", "03/04/60"],
    ["01.02.2025", "01-02-2025"],
    ["25/03/2025", "03/26/2025 1:00 PM"],
    ["true", "FALSE"],
    ["", "n/a", " 4 ", "#REF!", "soon", "12-15"],
]


@pytest.mark.parametrize("seed", range(4))
def test_a_column_is_typed_alike_however_it_is_cut(seed):
    chance = random.Random(seed)
    for _ in range(60):
        cells = []
        for size in (chance.choice([1, 250, 450]), chance.choice([0, 1, 3, 250]), chance.choice([0, 1])):
            style = chance.choice(STYLES)
            cells.append(chance.choices(chance.sample(style, chance.randint(1, 2)), k=size))
        chance.shuffle(cells)
        pieces = [pa.array(part[at : at + 230]) for part in cells for at in range(0, len(part), 230)]
        reading = Reading(separator=chance.choice(",;"))
        whole = read_text_column(pa.concat_arrays(pieces), "c", reading)
        typed = read_text_pieces(pieces.copy, "c", reading)
        shown = [set(part) for part in cells]
        assert replace(typed, convert=None) == replace(
            whole.without_cells(), convert=None, cell_units=typed.cell_units
        ), shown
        assert pa.concat_arrays([values_of(piece, typed) for piece in pieces]) == whole.array, shown


@pytest.mark.parametrize(
    ("content", "options", "code", "detail"),
    [
        (
            late('900,"Never closed')
            .replace(b'"T', b"T")
            .replace(b'h"', b"h")
            .replace(b'"$', b"$")
            .replace(b'0"', b"0"),
            {},
            "unreadable_file",
            "row 352 is never closed",
        ),
        (
            text(HEADER, *ROWS) + b"\xff",
            {"reading": Reading(encoding="utf-8")},
            "unreadable_file",
            "not valid utf-8 at byte",
        ),
        (FILES["utf-16 in gzip"][:-99], {}, "unreadable_file", "cut short"),
        (FILES["parquet"][:-99], {}, "unreadable_file", "cut short"),
        (FILES["parquet"], {"reading": Reading(range="A9000:")}, "no_table_found", "holds no table"),
        (late(), {"reading": Reading(range="A9000:")}, "no_table_found", "holds no table"),
        (late(), {"limits": replace(TINY, large_cells=2000)}, "too_large", "2,000 cells"),
        (gzip.compress(late()), {"limits": replace(TINY, unzipped_bytes=9000)}, "too_large", "unpacks to"),
    ],
    ids=range(8),
)
def test_a_bad_large_file_is_refused_with_its_cause(tmp_path, content, options, code, detail):
    (path := tmp_path / "orders").write_bytes(content)
    with pytest.raises(ReadError, match=detail) as raised:
        read_tables(path, large_folder=tmp_path / "large", **{"limits": TINY} | options)
    assert raised.value.code == code


def test_a_fenced_file_and_a_small_one_with_a_long_dictionary_are_read_in_memory(read_both):
    names = pa.DictionaryArray.from_arrays(pa.array([0] * 2000, pa.int8()), ["a", *map(str, range(99))])
    for content, count in (
        (text("```csv", HEADER, *ROWS, "```"), COUNT),
        (arrow(pa.table({"n": names})), 2000),
    ):
        table, _ = read_both(content)
        assert (table.is_large, table.data.num_rows) == (False, count)


def test_only_a_large_table_takes_the_new_format(read_both, tmp_path):
    _, small = read_both(late())
    small.save(tmp_path / "small")
    manifests = (json.loads((tmp_path / size / "table.json").read_text()) for size in ("small", "large"))
    assert [manifest["format_version"] for manifest in manifests] == [1, 2]


def test_very_many_ranges_end_in_one_that_covers_the_rest(read_both, monkeypatch):
    monkeypatch.setattr(origins, "MAX_RUNS", 3)
    large, _ = read_both(text(HEADER, *ROWS))
    ranges = large.ranges([(row, row) for row in range(0, 20, 2)], ["id"])
    assert [area for area, _ in ranges] == ["A2", "A4", "A6:A20"]


def test_cells_too_many_to_hold_are_still_linked(read_both, monkeypatch):
    for module in (profiling, large_links):
        monkeypatch.setattr(module, "MOST_COUNTED_VALUES", 50)
    monkeypatch.setattr(profiling, "_EXACT_ROWS", 50)
    monkeypatch.setattr(profiling, "_SAMPLE_ROWS", 50)
    rows = [f"ORD-{n},team {n % 3},{n}" for n in range(2000)]
    large, small = read_both(text("order,team,n", *rows, "José Núñez,x,1", "C++ (Intro),x,2"))
    profile = profile_table(large)
    assert 1000 < profile.columns[0].distinct <= 2002
    searched, held = large_links.LargeValueIndex(large, profile), ValueIndex(small)
    for question in ("is ord 1999 in team 1", "who is jose nunez", "take cplusplus intro", "ord 2000"):
        assert searched.exact(question) == held.exact(question)
    assert [link.value for link in searched.exact("is ord 1999 in team 1")] == ["ORD-1999", "team 1"]
    assert [link.value for link in searched.near("nunez")] == ["José Núñez"]
    assert searched.spellings_of("order", "ord 7") == ["ORD-7"]


@pytest.mark.parametrize("limits", [ReadLimits(), TINY], ids=["small", "large"])
@pytest.mark.parametrize("format", ["csv", "parquet", "json"])
@pytest.mark.parametrize("group", [250, 2000])
def test_sums_without_a_label_are_not_taken_for_data(tmp_path, limits, format, group):
    amounts, rows = [n * 37 % 900 + 11 for n in range(2000)], []
    for start in range(0, 2000, group):
        part = amounts[start : start + group]
        rows += [(f"team {start}", f"client {n}", amount) for n, amount in enumerate(part)]
        rows.append((f"team {start}" if group < 2000 else None, None, sum(part)))
    frame, path = pd.DataFrame(rows, columns=["team", "client", "billed"]), tmp_path / f"bills.{format}"
    getattr(frame, f"to_{format}")(path, **({"orient": "records"} if format == "json" else {"index": False}))
    (table,) = read_tables(path, limits=limits, large_folder=tmp_path / "large")
    # Data sets keep subtotals among their rows, with a role that stops a sum over both.
    stay = format != "csv" and group < 2000
    assert (table.totals.num_rows, table.mixes_levels(None)) == (0 if stay else 2000 // group, stay)
