import gzip
import json

import openpyxl
import pandas as pd
import pytest

from tabular.errors import ReadError
from tabular.limits import ReadLimits
from tabular.readers import xlsx
from tests.support.table_files import read_all, read_one, rows_of, saved


def workbook(**cells):
    book = openpyxl.Workbook()
    for address, value in cells.items():
        book.active[address] = value
    return book


FAR_CELL = {"text": "x", "start_row_offset_idx": 10**9, "start_col_offset_idx": 3}
CASES = {
    "bytes": ("a,b\n1,2\n", {"file_bytes": 5}, "5 bytes"),
    "gzip": (gzip.compress(b"0" * 10**6, mtime=0), {"unzipped_bytes": 1000}, "unpacks"),
    "gzip of a small upload": (gzip.compress(b"0" * 10**5, mtime=0), {"file_bytes": 1000}, "5,000 bytes"),
    "zip": (saved(workbook(A1="a")), {"unzipped_bytes": 1000}, "unpacks"),
    "columns": ("a," * 20_001 + "b\n", {}, "20,000 columns"),
    "large csv": ("a,b\n" + "1,2\n" * 50_000, {"cells": 1000}, "1,000 cells"),
    "parquet": (pd.DataFrame({"a": range(100)}).to_parquet(), {"cells": 50}, "50 cells"),
    "far corner": (saved(workbook(A1="a", XFD1048576="b")), {}, "cells"),
    "far docling cell": (json.dumps({"table_cells": [FAR_CELL]}), {}, "cells"),
    "span": ("<table><tr><td colspan=999999999>a<tr><td>b</table>", {}, "merged cell"),
    "depth": ("[" * 70 + "1" + "]" * 70, {}, "64 levels"),
    "great depth": ("[" * 100_000, {}, "64 levels"),
    "sparse keys": (json.dumps([{str(n): 1} for n in range(100)]), {"cells": 1000}, "1,000 cells"),
    "tables": ("<table><tr><td>a<tr><td>1</table>" * 4, {"tables": 3}, "3 tables"),
}


@pytest.mark.parametrize("case", CASES)
def test_past_a_limit_the_file_is_too_large(tmp_path, case):
    content, limits, cause = CASES[case]
    with pytest.raises(ReadError, match=cause) as raised:
        read_all(tmp_path, content, limits=ReadLimits(**limits))
    assert raised.value.code == "too_large"


def test_a_stream_may_unpack_to_a_plausible_size():
    sizes = [ReadLimits().stream_bytes(mib * 2**20) // 2**20 for mib in (1, 10, 100)]
    assert sizes == [256, 1000, 4096]


def test_too_many_sheets_are_refused_unread_and_one_can_be_named(tmp_path, monkeypatch):
    book = workbook(A1="name", B1="n", A2="a", B2=1)
    for _ in range(3):
        book.copy_worksheet(book.active)
    assert rows_of(read_one(tmp_path, saved(book), limits=ReadLimits(tables=3), sheet="Sheet")) == [["a", 1]]
    monkeypatch.setattr(xlsx, "_place_with_styles", None)
    with pytest.raises(ReadError, match="3 tables or sheets"):
        read_all(tmp_path, saved(book), limits=ReadLimits(tables=3))


def test_a_merge_or_a_style_beyond_the_data_costs_nothing(tmp_path):
    book = workbook(A1="name", B1="n", A2="a", B2=1, A3="b", B3=2)
    book.active["XFD9000"].number_format = "0.00"
    book.active.merged_cells.add("D1:XFD1048576")
    assert rows_of(read_one(tmp_path, saved(book))) == [["a", 1], ["b", 2]]
