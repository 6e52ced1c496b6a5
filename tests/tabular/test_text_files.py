"""Text files as people save them: legacy encodings, odd dialects and console output."""

import datetime

import pytest

from tabular.errors import ReadError
from tabular.readers import delimited, splitting
from tabular.readers.decoding import to_utf8
from tests.support.table_files import paths_of, read_all, read_one, rows_of, warnings_of

PLACES = {
    "cp1250": ("Město", "Žďár nad Sázavou", "Přerov", "Děčín"),
    "iso8859-2": ("Miejscowość", "Świnoujście", "Łomża", "Dąbrowa Górnicza"),
    "cp1254": ("Şehir", "Diyarbakır", "Muğla", "İskenderun"),
    "cp1252": ("Stadt", "Gießen", "Lübeck", "Görlitz"),
    "cp850": ("Stadt", "Gießen", "Lübeck", "Görlitz"),
    "koi8-r": ("Город", "Самара", "Великий Новгород", "Орёл"),
    "cp866": ("Город", "Самара", "Великий Новгород", "Орёл"),
    "cp1253": ("Πόλη", "Θεσσαλονίκη", "Ηράκλειο", "Βόλος"),
}


@pytest.mark.parametrize("encoding", PLACES)
def test_a_legacy_encoding_is_found(tmp_path, encoding):
    name, *places = PLACES[encoding]
    text = f"{name};n\r\n" + "".join(f"{place};{number}\r\n" for number, place in enumerate(places))
    table = read_one(tmp_path, text.encode(encoding) + b"\x1a")
    assert table.data[name].to_pylist() == places


@pytest.mark.parametrize("sign", "£€")
def test_a_currency_sign_is_not_taken_for_a_letter(tmp_path, sign):
    table = read_one(tmp_path, f"item,price\nCafé,{sign}2.50\nBread,{sign}1.20\n".encode("cp1252"))
    assert (rows_of(table), table.description.columns[1].unit) == ([["Café", 2.5], ["Bread", 1.2]], sign)


def test_separators_inside_quotes_do_not_count(tmp_path):
    text = (
        '"Job","Labels","Hours","Note"\n"a","x=1;y=2;z=3","4"\n"b","x=2;y=5;z=1","6"\n"c","x=0;y=1;z=9","1"\n'
    )
    assert read_one(tmp_path, text).data["Hours"].to_pylist() == [4, 6, 1]


@pytest.mark.parametrize(
    ("separator", "written", "read"), [(",", r'"a \"b\", c"', 'a "b", c'), ("\t", '"b" c', '"b" c')]
)
def test_quoting_that_shows_only_far_down_counts(tmp_path, separator, written, read):
    lines = ["said,n", *(f"word,{n}" for n in range(2000)), "last,1"]
    text = "\n".join(lines).replace(",", separator).replace("last", written) + "\n"
    assert read_one(tmp_path, text).data["said"][-1].as_py() == read


PARTS = [[1, "oak shelf", 40], [2, "a|b", None]]
CONSOLES = {
    "mysql": """mysql> select * from parts;
+----+-----------+------+
| id | part      | qty  |
+----+-----------+------+
|  1 | oak shelf |   40 |
|  2 | a|b       | NULL |
+----+-----------+------+
2 rows in set (0.00 sec)
""",
    "psql": """ id |   part    | qty
----+-----------+-----
  1 | oak shelf |  40
  2 | a|b       |
(2 Zeilen)
""",
    "duckdb": """┌───────┬───────────┬───────┐
│  id   │   part    │  qty  │
│ int32 │  varchar  │ int64 │
├───────┼───────────┼───────┤
│     1 │ oak shelf │    40 │
│     2 │ a|b       │  NULL │
├───────┴───────────┴───────┤
│ 2 rows          3 columns │
└───────────────────────────┘
""",
    "grid": """╔════╦═══════════╦═════╗
║ id ║ part      ║ qty ║
╠════╬═══════════╬═════╣
║ 1  ║ oak shelf ║ 40  ║
╟────╫───────────╫─────╢
║ 2  ║ a|b       ║     ║
╚════╩═══════════╩═════╝
""",
    "sqlcmd": """id   part       qty
---- ---------- -----
   1 oak shelf     40
   2 a|b         NULL

(2 rows affected)
""",
}


@pytest.mark.parametrize("end", ["\n", "\r\n"])
@pytest.mark.parametrize("shell", CONSOLES)
def test_a_console_table_has_no_rules_and_no_footer(tmp_path, shell, end):
    table = read_one(tmp_path, CONSOLES[shell].replace("\n", end))
    assert (paths_of(table), rows_of(table), warnings_of(table)) == ([["id"], ["part"], ["qty"]], PARTS, [])


def test_two_queries_give_two_tables(tmp_path):
    tables = read_all(tmp_path, f"{CONSOLES['mysql']}\n{CONSOLES['mysql'].replace('qty ', 'left')}")
    assert [(table.data.column_names[-1], rows_of(table)) for table in tables] == [
        ("qty", PARTS),
        ("left", PARTS),
    ]


def test_rows_that_resemble_a_consoles_own_lines_are_kept(tmp_path):
    text = " name   | kind\n--------+------\n date   | date\n 2 rows | --\n(2 rows)\n"
    assert rows_of(read_one(tmp_path, text)) == [["date", "date"], ["2 rows", "--"]]
    assert rows_of(read_one(tmp_path, " n\n---\n 4\n 5\n(2 rows)\n\n")) == [[4], [5]]


@pytest.mark.parametrize("rows", [2, 9000])
@pytest.mark.parametrize("wrapper", ['="{}"', '"=""{}"""'])
def test_excels_text_wrapper_is_taken_off(tmp_path, wrapper, rows):
    lines = [f"{wrapper.format(f'{n:05}')},Ann,{n}" for n in range(rows)]
    table = read_one(tmp_path, "\n".join([f"{wrapper.format('code')},name,n", *lines]))
    assert table.data["code"].to_pylist() == [f"{n:05}" for n in range(rows)]


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("block_bytes", [16, 50, 333])
def test_rows_are_the_same_wherever_blocks_are_cut(tmp_path, monkeypatch, block_bytes, end):
    notes = ["plain", '"two\nlines, ""quoted"""', '5" nail', '"a\n\n1,b,2\nc"', ""]
    text = end.join(["id,note,day", *(f"{n},{notes[n % 5]}{',2025-01-31' * (n % 7 > 0)}" for n in range(60))])
    whole = read_one(tmp_path, text)
    monkeypatch.setattr(delimited, "_SMALL_FILE_BYTES", 0)
    monkeypatch.setattr(splitting, "_BLOCK_BYTES", block_bytes)
    monkeypatch.setattr(splitting, "_BLOCK_BYTES_A_COLUMN", 0)
    assert rows_of(read_one(tmp_path, text)) == rows_of(whole)
    assert rows_of(whole)[3] == [3, "a\n\n1,b,2\nc", datetime.date(2025, 1, 31)]
    with pytest.raises(ReadError, match="row 62 is never closed"):
        read_one(tmp_path, f'{text}{end}60,"open{end}61,x')


@pytest.mark.parametrize("cell", ["São Paulo", "Crème brûlée", "£12 voucher", "10 µg"])
def test_english_with_one_accent_is_taken_for_western(cell):
    text = f"Item,Count\r\nOffice chair,4\r\n{cell},7\r\nBread,2\r\n"
    assert to_utf8(text.encode("cp1252"), None)[0].decode() == text
