"""Downloads and the clipboard."""

import csv

import openpyxl
import pytest

from tests.support.pupils import by_stage
from tests.web.spreadsheets import CONTACTS, SHOWN, in_libreoffice
from tests.web.test_page import run_edited

expect = pytest.importorskip("playwright.sync_api").expect
expect.set_options(timeout=30_000)


def ask_for(visit, service, model, table, code):
    model.script(by_stage(pandas=code))
    user = visit(service).open(table)
    user.page.get_by_label("Effort").select_option("Fast")
    return user, user.ask("List the rows.")


def test_a_download_and_a_copy_show_the_same_values_in_libreoffice(visit, service, model, tmp_path):
    user, _ = ask_for(visit, service, model, CONTACTS, "df.head(2)")
    workbook = user.download("Download Excel", tmp_path)
    user.button("Copy").click()
    user.page.get_by_label("Question", exact=True).evaluate(
        "box => (box.onpaste = (event) => (window.pasted = event.clipboardData.getData('text/html'))) && 0"
    )
    user.page.get_by_label("Question", exact=True).press("Control+v")
    assert "00123\t+49 30 1234\t'=1+1\t$1200.5\t12.5%" in user.page.locator("#question").input_value()

    pasted = tmp_path / "pasted.html"
    pasted.write_text(user.page.evaluate("pasted"))
    assert in_libreoffice(workbook) == SHOWN
    assert in_libreoffice(pasted, "--infilter=HTML (StarCalc)") == SHOWN


def test_the_whole_result_is_downloaded_and_so_is_an_edits(visit, service, model, tmp_path):
    parcels = "code,grams\n" + "".join(f"{n:05},{n * 7}\n" for n in range(1, 102))
    user, card = ask_for(visit, service, model, parcels, "df.merge(df, how='cross')")
    assert user.text(".result .hint").startswith("Showing 200 of 10,201 rows · Copy the first 10,000 rows")
    rows = list(csv.reader(user.download("CSV", tmp_path).read_text().splitlines()))
    assert (len(rows), rows[-1]) == (10_202, ["00101", "707"] * 2)

    expect(run_edited(card, "df.head(2).assign(big=2**62 + 1, note='=1+1')")).to_contain_text("2 rows")
    sheet = openpyxl.load_workbook(user.download("Download Excel", tmp_path)).active
    assert [(cell.value, cell.data_type) for cell in sheet[2]] == [
        ("00001", "s"),
        (7, "n"),
        (str(2**62 + 1), "s"),
        ("=1+1", "s"),
    ]


def test_the_pages_own_routes_refuse_bad_tables_and_other_tenants(service):
    table = '{"format": "xlsx", "columns": ["a"], "units": [], "rows": %s}'
    for rows in ("[[1, 2]]", "[[NaN]]", "[1]"):
        reply = service.post(
            "/v1/page/files", content=table % rows, headers={"Content-Type": "application/json"}
        )
        assert reply.json()["code"] == "invalid_request"

    (stored,) = service.post("/v1/tables", files={"file": ("a.csv", CONTACTS)}).json()["tables"]
    for key, status in (("none", 401), (service.unused_keys.pop(), 404), (service.key, 201)):
        headers = {"Authorization": f"Bearer {key}"}
        reply = service.post(f"/v1/page/tables/{stored['id']}/readings", json={}, headers=headers)
        assert reply.status_code == status
