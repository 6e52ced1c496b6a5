import io
import json

import numpy as np
import pyarrow as pa
import pytest
from rich.console import Console

from app.inspection import show_tables
from tabular.addresses import Area, column_letters, parse_range
from tabular.description import Column, Reading, Source
from tabular.errors import ReadError
from tabular.table import Table, column_names


def flat(first="x", **options):
    data = pa.table({"a": [first, "y", "z", "Total"], "b": [1, 2, 3, 6], "c": [0.5, None, 2.0, 2.5]})
    columns = [
        Column(name="", path=[name], type=kind)
        for name, kind in (("item", "text"), ("n", "number"), ("N", "number"))
    ]
    return Table.from_columns(data, columns, name="t", source=Source(sheet="S"), reading=Reading(), **options)


@pytest.mark.parametrize(
    ("text", "area"),
    [
        ("A3:F11", Area(2, 0, 10, 5)),
        ("$b$2", Area(1, 1, 1, 1)),
        ("A3:F", Area(2, 0, None, 5)),
        ("AA1:", Area(0, 26, None, None)),
        ("3:11", Area(2, 0, 10, None)),
    ],
)
def test_ranges_are_parsed(text, area):
    assert parse_range(text) == area
    assert parse_range(str(area)) == area


@pytest.mark.parametrize("text", ["", ":", "A0", "F3:A1", "Sheet!A1", "A1:B2:C3"])
def test_a_bad_range_is_refused(text):
    with pytest.raises(ReadError, match="A1 notation"):
        parse_range(text)


def test_column_letters():
    assert [column_letters(index) for index in (0, 25, 26, 701, 702)] == ["A", "Z", "AA", "ZZ", "AAA"]


def test_names_are_distinct_whatever_their_case_and_never_empty():
    paths = [["a"], ["A"], ["a 2"], [], ["x", "y\nz"], ["a"]]
    assert column_names(paths) == ["a", "A 3", "a 2", "column 4", "x y z", "a 4"]


def test_cells_map_back_to_their_address_and_text():
    table = flat(
        source_rows=np.array([4, 5, 8, 9]),
        texts=[None, pa.array(["$1", "$2", "$3", "$6"]), None],
        total_rows=[3],
    )
    assert table.cell(2, "n") == ("S", "B9", "$3")
    assert table.cell(0, "n", "totals") == ("S", "B10", "$6")
    assert [table.cell(row, "N 2").text for row in range(3)] == ["0.5", "", "2"]
    assert (table.description.row_count, table.description.source.range) == (3, "A4:C10")


def test_ranges_cover_exactly_the_cells():
    table = flat(source_rows=np.array([1, 2, 5, 6]))
    assert table.ranges(None, ["n", "N 2"]) == [("B2:C3", ["n", "N 2"]), ("B6:C7", ["n", "N 2"])]
    assert table.ranges([(1, 1)], ["N 2", "item"]) == [("A3", ["item"]), ("C3", ["N 2"])]
    assert table.ranges([], ["n"]) == []
    with pytest.raises(IndexError):
        table.ranges([(2, 4)], ["n"])


def test_a_doubtful_total_mixes_levels():
    table = flat(doubtful_rows=[3])
    assert (table.rows_with_role("total"), table.has_mixed_levels) == ([(3, 3)], True)
    assert not table.mixes_levels([(0, 2)])
    assert not flat().has_mixed_levels


def test_a_saved_table_loads_the_same(tmp_path):
    table = flat(total_rows=[3], texts=[None, pa.array(["$1", "$2", "$3", "$6"]), None])
    table.save(tmp_path)
    loaded = Table.load(tmp_path)
    loaded.save(tmp_path)
    assert (loaded.description, loaded.data, loaded.totals) == (table.description, table.data, table.totals)
    assert loaded.cell(1, "n") == table.cell(1, "n")
    assert pa.ipc.open_file(tmp_path / "data.arrow").schema.names == ["item", "n", "N 2"]


def test_a_later_format_is_refused_by_name(tmp_path):
    flat().save(tmp_path)
    manifest = tmp_path / "table.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"format_version": 99}))
    with pytest.raises(ReadError, match="later release"):
        Table.load(tmp_path)


def test_inspection_shows_cells_as_plain_text():
    output = io.StringIO()
    table = flat("[red]x[/]\x1b[2J", total_rows=[3], caption="[/bold] :smile:", notes=["Source: us"])
    show_tables([table], Console(file=output, width=100))
    shown = output.getvalue()
    assert "\x1b" not in shown
    for part in ("[red]x[/]\\x1b[2J", "[/bold] :smile:", "S!A1:C5", "Total", "Source: us", "Reading"):
        assert part in shown
