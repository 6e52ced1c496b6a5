"""An answer says what its file hides, and is in doubt only if it read that."""

import io

import openpyxl
import pytest

from tests.support.pupils import by_stage


def workbook():
    book = openpyxl.Workbook()
    for row in (["item", "price"], ["Ink", 12], ["Pad", 5], ["Pen", 3]):
        book.active.append(row)
    book.active.row_dimensions[3].hidden = True
    book.create_sheet("Old").sheet_state = "hidden"
    book["Old"].append(["item", "price"])
    book.save(content := io.BytesIO())
    return content.getvalue()


@pytest.mark.parametrize(
    ("item", "status", "codes"),
    [("Ink", "verified", ["hidden_sheets"]), ("Pad", "unverified", ["hidden_rows", "hidden_sheets"])],
)
def test_a_hidden_row_counts_only_against_an_answer_that_reads_it(service, model, item, status, codes):
    pandas, sql = f"df[df['item'] == '{item}'].price.item()", f"SELECT price FROM df WHERE item = '{item}'"
    model.script(by_stage(pandas=pandas, sql=sql))
    files = {"file": ("stock.xlsx", workbook())}
    answer = service.post("/v1/ask", files=files, data={"question": f"Price of {item}?"}).json()
    assert (answer["status"], [warning["code"] for warning in answer["warnings"]]) == (status, codes)
    assert answer["warnings"][-1]["message"].endswith(": Old")
