import gzip

import openpyxl
import pytest
from rich.console import Console

from app.inspection import show_tables
from tabular.errors import ReadError
from tabular.limits import ReadLimits
from tests.support.table_files import read_all, read_one, rows_of, saved, zipped

CSV = b"name,age\nAnn,31\nBo,45\n"


def bundle():
    book = openpyxl.Workbook()
    for name in ("Staff", "Guests", "Old"):
        for row in (["name", "age"], [name, 1]):
            (book[name] if name in book else book.create_sheet(name)).append(row)
    book["Old"].sheet_state = "hidden"
    files = {
        "README.txt": "These are the lists, as promised.\nAsk Ann, or Bo.\n",
        "2024/people.csv": CSV,
        "2025/people.csv.gz": gzip.compress(b"name;age\nCy;7\n"),
        "hotel.xlsx": saved(book),
        "logo.png": b"\x89PNG\r\n",
        "notes.txt": "Nothing to add\nfor now\n",
        "more.zip": zipped({"a.csv": CSV, "b.csv": CSV}),
        "__MACOSX/._hotel.xlsx": b"\0",
    }
    return zipped(files)


def test_each_file_gives_its_tables(tmp_path):
    about = [table.description for table in read_all(tmp_path, bundle(), "all.zip")]
    assert [(own.name, own.source.file, own.source.sheet, own.reading.sheet) for own in about] == [
        ("people", "all.zip/2024/people.csv", None, "2024/people.csv"),
        ("people 2", "all.zip/2025/people.csv.gz", None, "2025/people.csv.gz"),
        ("hotel Staff", "all.zip/hotel.xlsx", "Staff", "hotel.xlsx/Staff"),
        ("hotel Guests", "all.zip/hotel.xlsx", "Guests", "hotel.xlsx/Guests"),
    ]
    skipped = [notice.split(":")[0] for notice in about[0].source.skipped_files]
    assert skipped == ["README.txt", "logo.png", "notes.txt", "more.zip"]
    assert not any(own.warnings for own in about)


def test_a_reading_chooses_its_table_again(tmp_path):
    for table in read_all(tmp_path, bundle()):
        assert read_one(tmp_path, bundle(), **table.description.reading.model_dump()).data.equals(table.data)
    for sheet in ("hotel.xlsx/Old", "Old"):
        assert rows_of(read_one(tmp_path, bundle(), sheet=sheet)) == [["Old", 1]]


@pytest.mark.parametrize(
    ("files", "options", "code", "cause"),
    [
        ({"a.png": b"\x89PNG", "b.csv": b""}, {}, "no_table_found", "a.png: The file is a picture"),
        ({"a.csv": CSV, "b.json": '[{"a": ]'}, {}, "unreadable_file", "b.json: "),
        ({"a.csv": CSV, "b.csv": CSV}, {"sheet": "c.csv"}, "invalid_request", '"a.csv", "b.csv"'),
        ({"a.csv": CSV, "b.csv": CSV}, {"limits": ReadLimits(tables=1)}, "too_large", "tables"),
        ({"a.csv": CSV, "b.csv": CSV}, {"limits": ReadLimits(cells=7)}, "too_large", "cells"),
        (
            {"a.csv": CSV * 99, "b.csv": CSV},
            {"limits": ReadLimits(run_memory_mib=0.001)},
            "too_large",
            "alone",
        ),
        (
            dict.fromkeys("ab", gzip.compress(CSV * 40)),
            {"limits": ReadLimits(unzipped_bytes=1000)},
            "too_large",
            "unpacks",
        ),
    ],
)
def test_refusals(tmp_path, files, options, code, cause):
    with pytest.raises(ReadError, match=cause) as raised:
        read_all(tmp_path, zipped(files), **options)
    assert raised.value.code == code


def test_inspect_shows_what_went_unread(tmp_path):
    console = Console(record=True, width=200)
    show_tables(read_all(tmp_path, bundle()), console)
    shown = console.export_text()
    assert "Hidden sheets, read only when named: Old" in shown
    assert shown.count("Skipped: logo.png") == 1
