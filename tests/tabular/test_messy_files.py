"""Made-up files of the kinds that people save, each with its right reading."""

import datetime
import json
from pathlib import Path

import pytest

from tabular.errors import ReadError
from tabular.read import read_tables

FOLDER = Path(__file__).parent / "messy"
CASES = json.loads((FOLDER / "cases.json").read_text(encoding="utf-8"))


def plain(value):
    return value.isoformat() if isinstance(value, datetime.date) else value


@pytest.mark.parametrize(
    "case", [case for case in CASES if "error" not in case], ids=lambda case: case["file"]
)
def test_reads_right(case):
    tables = read_tables(FOLDER / case["file"])
    table = tables[0]
    assert len(tables) == case.get("tables", 1)
    if "columns" in case:
        assert [column.path for column in table.description.columns] == case["columns"]
    if "rows" in case:
        assert [list(map(plain, row.values())) for row in table.data.to_pylist()] == case["rows"]
    assert [warning.code for warning in table.description.warnings] == (
        [case["warning"]] if "warning" in case else []
    )


@pytest.mark.parametrize("case", [case for case in CASES if "rows" in case], ids=lambda case: case["file"])
def test_the_reported_reading_can_be_sent_back(case):
    table = read_tables(FOLDER / case["file"])[0]
    (again,) = read_tables(FOLDER / case["file"], reading=table.description.reading)
    assert again.data.equals(table.data)


@pytest.mark.parametrize("case", [case for case in CASES if "error" in case], ids=lambda case: case["file"])
def test_is_refused(case):
    with pytest.raises(ReadError) as raised:
        read_tables(FOLDER / case["file"])
    assert raised.value.code == case["error"]
