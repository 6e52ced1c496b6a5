"""Large sheets are read column by column, and must come out as they would cell by cell."""

import pytest

from tabular.errors import ReadError
from tabular.readers import delimited, flat
from tests.support.table_files import Sheet, as_xlsx, read_all, read_one, rows_of, warnings_of

HEADER = "id,city,day,amount,weight (kg)"
ROWS = [f'{n},"Town {n % 7}, North",{n % 28 + 1:02}/03/2025,"${n + 1},000.50",{n % 13}' for n in range(260)]
TOTAL = f'Total,,,"${sum(n * 1000 + 1000.5 for n in range(260)):,.2f}",{sum(n % 13 for n in range(260))}'
FILES = {
    "plain": [HEADER, *ROWS],
    "title and footer": ["Orders", "Exported 3 March 2025", "", HEADER, *ROWS, "", "Source: the shop"],
    "total": [HEADER, *ROWS, TOTAL],
    "total first": [HEADER, TOTAL, *ROWS],
    "repeated headers": [HEADER, *ROWS[:50], HEADER, *ROWS[50:150], "", HEADER, *ROWS[150:]],
    "two header rows": [",,,Order,", HEADER, *ROWS],
    "no header": ROWS,
    "short rows": [HEADER, *ROWS[:150], "900,Lone,01/03/2025", *ROWS[150:]],
    "line end in a cell": [HEADER, *ROWS[:150], '900,"Two\nlines",01/03/2025,$1,2', *ROWS[150:]],
    "late stray": [HEADER, *ROWS[:150], "900,Lone,01/03/2025,$1,unsure", *ROWS[150:]],
    "late code": [HEADER, *ROWS[:150], "007,Lone,01/03/2025,$1,2", *ROWS[150:]],
    "padded": ['id, "city", n', *(f'{n}, "Town, {n}", {n % 5}' for n in range(260))],
}


@pytest.fixture
def force_flat(monkeypatch):
    def force(most_layout_cells=0):
        monkeypatch.setattr(delimited, "_SMALL_FILE_BYTES", 0)
        monkeypatch.setattr(flat, "LEAST_FLAT_CELLS", 0)
        monkeypatch.setattr(flat, "MOST_LAYOUT_CELLS", most_layout_cells)

    return force


def check_same(large, small):
    assert large.description.model_dump() == small.description.model_dump()
    assert (rows_of(large), rows_of(large, "totals")) == (rows_of(small), rows_of(small, "totals"))
    for row in (0, 150, small.data.num_rows - 1):
        for name in small.data.column_names:
            assert large.cell(row, name) == small.cell(row, name)


@pytest.mark.parametrize("kind", FILES)
def test_both_paths_agree(tmp_path, force_flat, kind):
    content = "\r\n".join(FILES[kind])
    small = read_one(tmp_path, content)
    force_flat()
    check_same(read_one(tmp_path, content), small)


@pytest.mark.parametrize("reading", [{"range": "B4:D250"}, {"range": "A4:E"}, {"header_rows": 2}])
def test_both_paths_take_overrides(tmp_path, force_flat, reading):
    content = "\n".join(FILES["title and footer"])
    small = read_one(tmp_path, content, **reading)
    force_flat()
    check_same(read_one(tmp_path, content, **reading), small)


def test_a_small_range_of_a_large_file(tmp_path, force_flat):
    force_flat()
    table = read_one(tmp_path, "\n".join(FILES["title and footer"]), range="D4:E6")
    assert (rows_of(table), table.description.source.range) == ([[1000.5, 0], [2000.5, 1]], "D4:E6")


def test_a_workbook_takes_the_same_path(tmp_path, force_flat):
    rows = [["Stock", None, None], ["item", "count", "price"], *([f"i{n}", n, n / 8] for n in range(260))]
    content = as_xlsx(Sheet(rows, [(0, 0, 0, 2)]))
    small = read_one(tmp_path, content)
    force_flat()
    check_same(read_one(tmp_path, content), small)


def test_a_second_table_is_found_or_else_warned_of(tmp_path, force_flat):
    second = ["", "name,grade,team,role,room", *(f"p{n},{n},a,b,c" for n in range(40))]
    content = "\n".join([HEADER, *ROWS, *second])
    force_flat(most_layout_cells=10**6)
    assert [table.data.num_rows for table in read_all(tmp_path, content)] == [260, 40]
    force_flat()
    assert "layout_not_read" in warnings_of(read_one(tmp_path, content))


def test_subtotals_leave_the_data(tmp_path, force_flat):
    force_flat()
    part = [f"item {n},{n},2" for n in range(1, 131)]
    lines = ["name,a,b", *part, "Subtotal,8515,260", *part, "Subtotal,8515,260", "Total,17030,520"]
    table = read_one(tmp_path, "\n".join(lines))
    assert (table.data.num_rows, table.totals["a"].to_pylist()) == (260, [8515, 8515, 17030])


def test_an_overlong_row_is_kept_and_warned_of(tmp_path, force_flat):
    force_flat()
    table = read_one(tmp_path, "\n".join([HEADER, *ROWS[:150], "9,a,01/03/2025,$1,2,extra", *ROWS[150:]]))
    assert (rows_of(table)[150][-1], warnings_of(table)) == ("extra", ["ragged_rows"])


@pytest.mark.parametrize("last", ['9,"cut', '9,a,01/03/2025,$1,"cut\n10,b,01/03/2025,$1,2\n'])
def test_an_open_quotation_is_refused(tmp_path, force_flat, last):
    force_flat()
    with pytest.raises(ReadError, match="row 262 is never closed"):
        read_all(tmp_path, "\n".join([HEADER, *ROWS, last]))
