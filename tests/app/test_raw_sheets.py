"""A program can read a sheet's cells by address, and a model sees them where the layout is in doubt."""

import io

import openpyxl
import pytest

from tests.support.pupils import asked, by_stage, stages_asked


def form():
    book = openpyxl.Workbook()
    for row in (
        ["Hire form"],
        ["Name", "Ana Roe", "Phone", "0123"],
        ["Deposit", 40, "Days", 3],
        ["Items", "Drill", 12.5, None],
        [None, "Ladder", None, 7],
    ):
        book.active.append(row)
    for block in ("A1:D1", "A4:A5", "C4:C5"):
        book.active.merge_cells(block)
    book.save(content := io.BytesIO())
    return content.getvalue()


@pytest.fixture(scope="module")
def table(service):
    return service.post("/v1/tables", files={"file": ("form.xlsx", form())}).json()["tables"][0]


def run(service, table, code, **fields):
    return service.post("/v1/runs", json={"tables": [{"id": table["id"], **fields}], "code": code}).json()


@pytest.mark.parametrize(
    ("code", "value", "ranges"),
    [
        ("sheet['B3'] * sheets['form']['d3']", 120, ["B3", "D3"]),
        ("sheet['A5']", "Items", ["A4"]),
        ("sheet['C4:D99'].sum().sum()", 19.5, ["C4:D5"]),
        ("rows = sheet['A:B']\nrows[rows.A == 'Items'].B.tolist()", ["Drill", "Ladder"], ["A1:B5"]),
    ],
)
def test_raw_cells_are_read_and_cited(service, table, code, value, ranges):
    found = run(service, table, code)
    assert (found["value"], [item["range"] for item in found["evidence"]]) == (value, ranges)


def test_a_bad_address_or_a_sheet_that_is_not_kept_is_named(service, table):
    assert "by their addresses" in run(service, table, "sheet[3]")["detail"]
    assert "isn't kept" in run(service, table, "sheet['B2']", reading={"range": "A2:D3"})["detail"]


def test_a_form_is_answered_from_its_raw_sheet(service, model, table):
    model.script(
        by_stage(pandas="sheet['B3'] + sheet['D5']", sql="```python\nsheet['D5'] + sheet['B3']\n```")
    )
    answer = service.post("/v1/answers", json={"question": "Due?", "tables": [{"id": table["id"]}]}).json()
    assert (answer["status"], answer["value"], answer["tables"][0]["used"]) == ("verified", 47, True)
    assert answer["evidence"][0]["cells"] == [{"address": "B3", "column": "B", "text": "40", "labels": []}]
    assert sorted(stages_asked(model)) == ["pandas", "sql"]
    assert 'A4:A5 "Items" | B4 "Drill" | C4:C5 12.5' in model.requests[0]["messages"][1]["content"]

    route = f"/v1/answers/{answer['id']}/evidence"
    first = service.get(route, params={"limit": 1}).json()
    last = service.get(route, params={"cursor": first["next"]}).json()
    assert ([row["row"] for row in first["rows"] + last["rows"]], last["next"]) == ([3, 5], None)


def test_a_plain_table_s_sheet_is_not_shown(service, model):
    model.script(by_stage(pandas="df.n.sum()", sql="SELECT sum(n) FROM df"))
    service.post("/v1/ask", files={"file": ("t.csv", b"name,n\na,1\nb,2\n")}, data={"question": "Total?"})
    assert "raw sheet" not in asked(model, "pandas")[0] + model.requests[0]["messages"][1]["content"]
