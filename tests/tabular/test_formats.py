import datetime
import io
import json
import zipfile

import openpyxl
import pandas as pd
import pyarrow as pa
import pytest
import xlwt
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.cell.text import InlineFont

from tabular.errors import ReadError
from tabular.readers import json_files, xlsx
from tests.support.table_files import (
    Sheet,
    as_ods,
    as_xlsx,
    paths_of,
    read_all,
    read_one,
    rows_of,
    saved,
    warnings_of,
)

PEOPLE = [["Ann", 31], ["Bo", 45]]


@pytest.mark.parametrize(
    "content",
    [
        "name;age\rAnn;31\rBo;45",
        'name, age\n"Ann", 31\n"Bo", 45\n',
        "'name','age'\n'Ann',31\n'Bo',45\n",
        "name   age\nAnn    31\nBo     45\n",
        "name\tage\nAnn\t31\nBo\t45\n".encode("utf-16-le"),
        "name|age\nAnn|31\nBo|45\n",
        "```csv\nname,age\nAnn,31\nBo,45\n```\n",
        '```json\n// people\n[["name", "age"], ["Ann", 31], ["Bo", 45]]\n```',
        "Some prose, first.\nname | age\n--- | ---\nAnn | 31\nBo | 45\nAnd a last sentence.",
        "| name | age |\n| Ann | 31 |\n| Bo | 45 |\n",
        "# People\n\n<table><tr><th>name<th>age<tr><td>Ann<td>31<tr><td>Bo<td>45</table>",
        "<tr><td>name<td>age<tr><td>Ann<td><span style='display:none'>0</span>31<tr><td>Bo<td>45",
        "<table><tr><td><table><tr><td>name<td>age<tr><td>Ann<td>31<tr><td>Bo<td>45</table></table>",
        '[{"name": "Ann", "age": 31}, {"name": "Bo", "age": 45}]',
        '{"name": "Ann", "age": 31}\n{"name": "Bo", "age": 45}\n',
        '{"name": ["Ann", "Bo"], "age": [31, 45]}',
        '[["name", "age"], ["Ann", 31], ["Bo", 45]]',
        '{"columns": ["name", "age"], "rows": [["Ann", 31], ["Bo", 45]]}',
        '{"ok": true, "result": {"items": [{"name": "Ann", "age": 31}, {"name": "Bo", "age": 45}]}}',
        *(
            pd.DataFrame(PEOPLE, columns=["name", "age"]).to_json(orient=way)
            for way in ("columns", "index", "split")
        ),
    ],
)
def test_a_file_without_a_name_is_told_by_its_content(tmp_path, content):
    table = read_one(tmp_path, content)
    assert (paths_of(table), rows_of(table)) == ([["name"], ["age"]], PEOPLE)


@pytest.mark.parametrize(
    ("encoding", "words"),
    [
        ("cp1252", ["São Paulo", "Málaga", "Besançon"]),
        ("cp1252", ["Zoë", "£ shop", "Bo"]),
        ("cp1250", ["Łódź", "Białystok", "Częstochowa"]),
        ("cp1251", ["Москва", "Санкт-Петербург", "Новосибирск"]),
        ("cp932", ["東京都", "さいたま市", "サッポロ"]),
        ("gb18030", ["北京市", "上海市", "中华人民共和国"]),
    ],
)
def test_legacy_encodings(tmp_path, encoding, words):
    content = "city,n\n" + "".join(f"{word},{number}\n" for number, word in enumerate(words))
    assert read_one(tmp_path, content.encode(encoding)).data["city"].to_pylist() == words


@pytest.mark.parametrize(
    ("content", "values"),
    [
        ("amount\n1,5\n2,25\n", [1.5, 2.25]),
        ("name\nSmith, Jo\nLee, Al\n", ["Smith, Jo", "Lee, Al"]),
        ('size\tn\n"big" one\t1\n5" nail\t2\n', ['"big" one', '5" nail']),
        ('said,n\n"a \\"b\\", c",1\nd,2\n', ['a "b", c', "d"]),
        ('path,n\n"C:\\",1\n"D:\\",2\n', ["C:\\", "D:\\"]),
        ("| type | n |\n|-|-|\n| List<int> | 1 |\n| `a\\|b` | 2 |\n", ["List<int>", "a|b"]),
        (
            "<table><tr><th>a<th>b<tr><td>5 m<sup>2</sup><td>1<tr><td>1<sup>st</sup><td>2</table>",
            ["5 m²", "1st"],
        ),
    ],
)
def test_text_is_not_taken_for_syntax(tmp_path, content, values):
    assert read_one(tmp_path, content).data.column(0).to_pylist() == values


def test_a_row_with_too_many_fields_loses_nothing(tmp_path):
    table = read_one(tmp_path, "name,age\nAnn,31\nLee, Al,50\nBo,45\n")
    assert "ragged_rows" in warnings_of(table) and rows_of(table)[1][2] == 50
    assert rows_of(read_one(tmp_path, "| a | b |\n|-|-|\n| x | 1 | 7 |\n| y | 2 | 8 |"))[0] == ["x", 1, 7]


def test_inline_rows_keep_their_types_and_strings_are_read_as_values(tmp_path):
    rows = [[2**60, "$1,200", "2025-01-31", "007", ["a"], 1.234, True], [1, "$5", None, "NA", [], "2", None]]
    table = read_one(tmp_path, json.dumps({"columns": list("abcdefg"), "rows": rows}))
    assert rows_of(table) == [
        [2**60, 1200, datetime.date(2025, 1, 31), "007", ["a"], 1.234, True],
        [1, 5, None, "NA", [], 2, None],
    ]
    assert table.cell(0, "b")[1:] == ("B2", "$1,200")


def test_large_json_lines_agree_with_small(tmp_path, monkeypatch):
    records = [
        {"id": n, "at": "2025-01-31T00:30:00+01:00", "price": {"net": n / 2}, "no": None} for n in range(9)
    ]
    content = "".join(json.dumps(record) + "\n" for record in records)
    small = read_one(tmp_path, content)
    monkeypatch.setattr(json_files, "_LARGE_FILE_BYTES", 0)
    monkeypatch.setattr(json_files, "_parse", None)
    assert read_one(tmp_path, content).data.equals(small.data)


def test_parquet_and_arrow_keep_values_and_types(tmp_path):
    frame = pd.DataFrame(
        {
            "kind": pd.Categorical(["a", "b"]),
            "at": pd.to_datetime(["2025-01-01", "2025-06-01"]).tz_localize("Europe/Oslo"),
            "tags": [["x"], []],
            "text": ["1", "$2"],
            "small": pd.array([1, 2], "uint8"),
        },
        index=pd.Index(["r", "s"], name="key"),
    )
    expected = pa.Table.from_pandas(frame).select(["key", *frame.columns])
    feather = io.BytesIO()
    frame.to_feather(feather)
    for content in (frame.to_parquet(), feather.getvalue()):
        table = read_one(tmp_path, content)
        assert table.data.to_pylist() == expected.to_pylist()
        assert pa.types.is_dictionary(table.data["kind"].type) and table.data["small"].type == pa.uint8()
        types = [column.type for column in table.description.columns]
        assert types == ["text", "text", "date", "mixed", "text", "number"]


def test_only_an_index_that_labels_the_rows_becomes_a_column(tmp_path):
    frame = pd.DataFrame({"a": [1, 2, 3]})
    assert paths_of(read_one(tmp_path, frame.iloc[[2, 0, 1]].to_parquet())) == [["a"]]
    assert rows_of(read_one(tmp_path, frame.rename_axis("n").to_parquet())) == [[0, 1], [1, 2], [2, 3]]


FORMATTED = [(0.07, "0.0%"), (1200.5, '"$"#,##0.00'), (501, "00000"), (12, '0"%"'), (3, "0.00 [$€-407]")]


def check_formatted(table):
    assert rows_of(table)[0][1:6] == [7, 1200.5, "00501", 12, 3]
    assert [column.unit for column in table.description.columns][1:6] == ["%", "$", None, "%", "€"]
    assert table.cell(0, "c").text == "$1,200.50"


@pytest.mark.parametrize("large_from", [0, 2**23])
def test_xlsx_formats_errors_and_formulas(tmp_path, monkeypatch, large_from):
    monkeypatch.setattr(xlsx, "_LARGE_SHEET_BYTES", large_from)
    book = openpyxl.Workbook()
    book.active.append(list("abcdefg"))
    for row, last in enumerate([4, "#DIV/0!", "=1+1"], 2):
        book.active.append([f"item {row}", *(value for value, _ in FORMATTED), last])
        for column, (_, code) in enumerate(FORMATTED, 2):
            book.active.cell(row, column).number_format = code
    table = read_one(tmp_path, saved(book))
    check_formatted(table)
    assert table.data["g"].to_pylist() == [4, None, None]
    assert "2 cells" in table.description.warnings[0].message


def test_xls_formats(tmp_path):
    book = xlwt.Workbook()
    page = book.add_sheet("One")
    for column, (value, code) in enumerate([("item", "General"), *FORMATTED]):
        page.write(0, column, "abcdef"[column])
        for row in (1, 2):
            page.write(row, column, value, xlwt.easyxf(num_format_str=code))
    check_formatted(read_one(tmp_path, saved(book)))


def test_a_raised_footnote_mark_is_not_a_digit(tmp_path):
    marked = CellRichText("1,180", TextBlock(InlineFont(vertAlign="superscript"), "1"))
    table = read_one(tmp_path, as_xlsx(Sheet([["name", "n"], ["a", marked], ["b", 5]])))
    assert rows_of(table) == [["a", 1180], ["b", 5]]


def ods_of(rows):
    names = "".join(
        f' xmlns:{n}="urn:oasis:names:tc:opendocument:xmlns:{n}:1.0"' for n in ("office", "table", "text")
    )
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr(
            "content.xml", f'{rows[0]}<a{names}><table:table table:name="S">{rows[1]}</table:table></a>'
        )
    return buffer.getvalue()


def ods_row(*cells):
    inner = "".join(
        f"<table:table-cell {kind}><text:p>{text}</text:p></table:table-cell>" for kind, text in cells
    )
    return f"<table:table-row>{inner}</table:table-row>"


def test_ods_percents_repeats_and_entities(tmp_path):
    secret = tmp_path / "secret.txt"
    secret.write_text("hidden words")
    percent = 'office:value-type="percentage" office:value="0.125"', "12,5 %"
    rows = ods_row(("", "name"), ("", "share")) + ods_row(("", "a&x;"), percent) + ods_row(("", "b"), percent)
    filler = '<table:table-row table:number-rows-repeated="1048570"><table:table-cell '
    filler += 'table:number-columns-repeated="16384"/></table:table-row>'
    table = read_one(
        tmp_path, ods_of((f'<!DOCTYPE a [<!ENTITY x SYSTEM "{secret.as_uri()}">]>', rows + filler))
    )
    assert table.data["share"].to_pylist() == [12.5, 12.5]
    assert "hidden" not in str(rows_of(table))


def test_every_sheet_is_read_and_one_can_be_chosen(tmp_path):
    book = openpyxl.Workbook()
    for name in ("Staff", "Guests"):
        page = book.create_sheet(name)
        for row in [["name", "age"], *PEOPLE]:
            page.append(row)
    assert [table.description.name for table in read_all(tmp_path, saved(book))] == ["Staff", "Guests"]
    assert read_one(tmp_path, saved(book), sheet="guests").description.source.sheet == "Guests"


def test_the_tables_of_a_page_are_numbered(tmp_path):
    page = "<h2>{0}</h2><table><tr><th>name<th>age<tr><td>{0}<td>3</table>"
    tables = read_all(tmp_path, page.format("Ann") + page.format("Bo"))
    assert [(t.description.source.sheet, t.description.caption) for t in tables] == [
        ("Table 1", "Ann"),
        ("Table 2", "Bo"),
    ]


def test_a_zip_of_one_file_is_opened(tmp_path):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr("data/people.ods", as_ods(Sheet([["name", "age"], *PEOPLE])))
    assert rows_of(read_one(tmp_path, buffer.getvalue())) == PEOPLE


@pytest.mark.parametrize(
    ("content", "options", "code", "cause"),
    [
        ('a,b\n1,"open\n2,3\n', {}, "unreadable_file", "row 2"),
        ('[{"a": 1},\n{"a": ]', {}, "unreadable_file", "line 2"),
        ('{"columns": ["a"], "rows": [[1, 2]]}', {}, "unreadable_file", "Row 1"),
        ("[]", {}, "no_table_found", "no table"),
        ("<html><p>Nothing here</p></html>", {}, "no_table_found", "no table"),
        (b"\x89PNG", {}, "unsupported_format", "Docling"),
        ("a,b\n1,2", {"format": "pptx"}, "unsupported_format", "pptx"),
        ("a,b\n1,2", {"encoding": "klingon"}, "invalid_request", "klingon"),
        ("a,b\n1,2", {"encoding": "base64"}, "invalid_request", "base64"),
        ("a,b\n1,2", {"sheet": "Two"}, "invalid_request", "Two"),
        ("a,b\n1,2", {"separator": '"'}, "invalid_request", "separator"),
        (b"a,b\n\xff,2", {"encoding": "utf-8"}, "unreadable_file", "byte 4"),
    ],
)
def test_a_refusal_names_its_cause(tmp_path, content, options, code, cause):
    with pytest.raises(ReadError, match=cause) as raised:
        read_all(tmp_path, content, **options)
    assert raised.value.code == code
