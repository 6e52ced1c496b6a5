"""Ordinary files that resemble an odd kind, and must be read as they plainly are."""

import datetime

import openpyxl
import pytest
from openpyxl.worksheet.table import Table

from tests.support.table_files import paths_of, read_all, read_one, rows_of, saved, warnings_of


@pytest.mark.parametrize(
    ("header", "cells", "values"),
    [
        ("Price per item", "1.50 2.25", [1.5, 2.25]),
        ("Hours", "08.50 07.25", [8.5, 7.25]),
        ("EURUSD", "1.2061 1.2044 1.1964", [1.2061, 1.2044, 1.1964]),
        ("Month", "1.2019 1.2020 1.2021", ["1.2019", "1.2020", "1.2021"]),
        ("Noise", "65_dB 70_dB", [65, 70]),
        ("Gross", "120_Cr 45_Cr 0", ["120 Cr", "45 Cr", "0"]),
        ("Salary at hire date", "45000 52000", [45000, 52000]),
        ("Date ID", "45001 45002", [45001, 45002]),
        ("Hire end date", "14/03/45 15/11/46", [datetime.date(2045, 3, 14), datetime.date(2046, 11, 15)]),
        (
            "Angebot gültig bis",
            "14.03.45 15.11.46",
            [datetime.date(2045, 3, 14), datetime.date(2046, 11, 15)],
        ),
    ],
)
def test_a_column_keeps_its_plain_meaning(tmp_path, header, cells, values):
    lines = "".join(f"n{place},{cell.replace('_', ' ')}\n" for place, cell in enumerate(cells.split()))
    assert read_one(tmp_path, f"Name,{header}\n{lines}").data[header].to_pylist() == values


def test_a_lone_nameless_sum_is_a_total_only_at_the_end(tmp_path):
    assert read_one(tmp_path, "Payee,Paid\nAl,100\nBo,100\n,200\nCy,75\nDi,30\n").data.num_rows == 5
    assert rows_of(read_one(tmp_path, "Name,Hours\nAl,8\nBo,7.5\nCy,6\n,21.5\n"), "totals")[0][1] == 21.5


def test_a_line_that_may_be_a_level_of_the_header_is_not_dropped_in_silence(tmp_path):
    content = "Country,Exports,,Imports,Balance\nName,Goods,Services,Total,Net\na,3,12,60,5\nb,4,45,40,6\n"
    assert "ambiguous_header" in warnings_of(read_one(tmp_path, content))


def test_one_mark_in_a_list_is_no_separator(tmp_path):
    assert rows_of(read_one(tmp_path, "Tags\nred;blue\ngreen\nblue\nred\n"))[0] == ["red;blue"]


def test_raised_cents_belong_to_the_price(tmp_path):
    page = "<table><tr><th>Item<th>Price<tr><td>Mug<td>$19<sup>99</sup><tr><td>Cup<td>$5<sup>1</sup></table>"
    assert rows_of(read_one(tmp_path, page)) == [["Mug", 19.99], ["Cup", 5]]


def test_a_shell_s_closing_prompt_is_no_row(tmp_path):
    text = "+----+---+\n| id | q |\n+----+---+\n|  1 | 3 |\n|  2 | 4 |\n+----+---+\n\nmysql> "
    assert rows_of(read_one(tmp_path, text)) == [[1, 3], [2, 4]]


def test_a_column_and_a_band_that_touch_a_table_object_belong_to_it(tmp_path):
    book = openpyxl.Workbook()
    sheet = book.active
    for row in ([None, "2023", None, "2024"], ["Item", "A", "B", "C", "D", "Cost"], ["x", 1, 2, 3, 4, 5]):
        sheet.append(row)
    sheet.merge_cells("B1:C1")
    sheet.merge_cells("D1:E1")
    sheet.add_table(Table(displayName="Stock", ref="A2:E3"))
    [table] = read_all(tmp_path, saved(book))
    assert (paths_of(table)[1], paths_of(table)[-1][-1], rows_of(table)[0][-1]) == (["2023", "A"], "Cost", 5)
