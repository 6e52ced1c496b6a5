"""Correcting and removing tables, and making collections of them."""

import openpyxl
import pytest

from tests.support.graph_runs import prompt_of
from tests.support.pupils import by_stage
from tests.support.table_files import saved, zipped
from tests.tabular.test_declared import marked_xlsx
from tests.web.test_page import stored_names

expect = pytest.importorskip("playwright.sync_api").expect
expect.set_options(timeout=30_000)

VISITS = "day,guests\n03/04/2025,5\n"
JUNE = "order,status,amount\n1,paid,10\n2,cancelled,20\n3,paid,40\n"
JULY = "order,status,amount\n4,paid,100\n5,Canceled,200\n6,paid,400\n"
NOT_CANCELLED = {
    "pandas": "df[df['status'] != 'cancelled']['amount'].sum()",
    "sql": "SELECT SUM(amount) FROM df WHERE status != 'cancelled'",
}


def hotel():
    book = openpyxl.Workbook()
    book.active.title = "visits"
    for row in (["day", "guests"], ["03/04/2025", 5], ["05/06/2025", 8]):
        book.active.append(row)
    staff = book.create_sheet("staff")
    for row in (["name", "age"], ["Ada", 36], ["Bo", 41]):
        staff.append(row)
    return saved(book)


def test_a_sheet_is_corrected_after_a_reload_keeps_its_answers_and_is_removed_alone(visit, service, model):
    model.script(by_stage(pandas="df[df['day'].dt.month == 3]['guests'].sum() + df['day'].dt.month.max()"))
    user = visit(service).open(hotel(), "hotel.xlsx")
    user.page.get_by_label("Effort").select_option("Fast")
    card = user.ask("What do the guests of March and the last month add up to?")
    user.page.reload()
    expect(card.locator(".words")).to_have_text("10")
    assert "day_first" not in user.text("#workspace")

    card.get_by_role("button", name="Day first").click()
    expect(card.locator("h3")).to_contain_text("visits, as read before")
    expect(user.button("Day first")).to_have_count(0)
    user.cell("A2").click()
    assert "read as 2025-04-03" in user.text("#cell")
    card.locator("summary").first.click()
    expect(user.page.locator("#outdated")).to_be_visible()
    user.page.get_by_label("Effort").select_option("Fast")
    user.button("Ask again").click()
    expect(card.locator(".words")).to_have_text("6")

    user.page.reload()
    expect(user.page.locator(".card")).to_have_count(2)
    expect(user.page.locator("#tables option")).to_have_text(["visits", "staff"])
    user.button("Remove").click()
    user.confirm()
    expect(user.page.locator("#caption")).to_have_text("staff")
    expect(user.page.locator(".card")).to_have_count(0)
    assert stored_names(service) == ["staff"]


def test_a_double_click_removes_nothing_and_a_confirmation_removes_one_upload(visit, service):
    user = visit(service, width=340)
    for name in ("a.csv", "b.csv"):
        user.open(VISITS, name).go_home()
    user.button("Remove b.csv").dblclick()
    expect(user.page.get_by_role("alertdialog")).to_contain_text("Remove “b.csv”?")
    user.page.get_by_role("alertdialog").get_by_role("button", name="Remove").dispatch_event(
        "click", {"detail": 2}
    )
    user.button("Keep").click()
    assert stored_names(service) == ["a", "b"]

    user.button("Remove b.csv").click()
    user.page.get_by_role("alertdialog").get_by_role("button", name="Remove").dblclick()
    expect(user.page.locator("#stored-list a")).to_have_text(["a.csv"])
    assert stored_names(service) == ["a"]


def test_removing_a_table_while_it_is_read_again_leaves_nothing(visit, service):
    user, held = visit(service).open(VISITS), []
    user.page.route("**/readings", lambda route: held.append((route, route.fetch())))
    user.page.get_by_text("Read wrongly?").click()
    user.page.get_by_label("03/04/2025 is").select_option("3 April")
    user.button("Read again").click()
    while not held:
        user.page.wait_for_timeout(50)
    user.button("Remove").click()
    user.confirm()
    expect(user.button("Choose a file")).to_be_visible()
    with user.page.expect_response(lambda reply: reply.status == 204):
        held[0][0].fulfill(response=held[0][1])
    assert stored_names(service) == []


def test_a_hidden_sheet_can_be_read_and_skipped_files_are_named(visit, service):
    user = visit(service).open(zipped({"prices.xlsx": marked_xlsx(), "logo.png": b"\x89PNG"}), "all.zip")
    assert "logo.png: The file is a picture" in user.text("#warnings")
    user.button("Read “Secret”").click()
    expect(user.page.get_by_role("columnheader")).to_have_text(["key", "n"])
    expect(user.page.locator("#tables option")).to_have_count(2)


def test_a_file_that_could_not_be_read_gets_a_control_in_place_of_advice(visit, service):
    book = openpyxl.Workbook()
    hidden = book.create_sheet("Stock")
    for row in (["item", "n"], ["nail", 4]):
        hidden.append(row)
    hidden.sheet_state = "hidden"
    user = visit(service, failing=[422])
    user.choose(**{"stock.xlsx": saved(book)})
    assert 'The hidden ones are "Stock".' in user.text("#problem")
    user.page.locator("#problem").get_by_label("Sheet").fill("Stock")
    user.button("Apply").click()
    expect(user.cell("A2")).to_have_text("nail")


def test_a_collection_is_made_taught_asked_and_removed(visit, service, model):
    model.script(by_stage(choice="read: 1", **NOT_CANCELLED))
    user = visit(service).open(JUNE, "june.csv")
    dialog = user.page.get_by_role("dialog")
    user.button("Add definitions, as a collection").click()
    dialog.get_by_label("Name").fill("Orders <b>")
    dialog.get_by_label("june").uncheck()
    user.button("Save").click()
    expect(dialog.get_by_role("alert")).to_have_text("Tick at least one table.")
    dialog.get_by_label("june").check()
    user.button("Save").click()
    expect(user.page.locator("#collection-name")).to_have_text("Orders <b>")

    definition = "Revenue is the amount of the orders that are not cancelled."
    user.button("Edit the collection").click()
    dialog.get_by_label("Definitions").fill(definition)
    user.button("Save").click()
    expect(user.page.locator("#definitions")).to_have_text(definition)
    model.requests.clear()
    card = user.ask("What is the revenue?")
    assert definition in prompt_of(model.requests[0])
    assert (user.text(".words"), user.marked("value")) == ("50", ["C2", "C4"])
    card.get_by_text("Is this right?").click()
    user.button("Mark right").click()
    expect(card.get_by_text("Marked right.")).to_be_visible()

    user.page.reload()
    expect(card.locator(".words")).to_have_text("50")
    model.requests.clear()
    expect(user.ask("What is the revenue?").locator(".words")).to_have_text("50")
    assert model.requests == []

    user.drop("visits.csv", VISITS)
    expect(user.page.locator("#tables option")).to_have_text(["june", "visits"])
    user.go_home()
    user.button("Edit Orders <b>").click()
    dialog.get_by_label("What is the revenue?").uncheck()
    user.button("Save").click()
    expect(dialog).to_have_count(0)
    (collection,) = service.get("/v1/collections").json()["collections"]
    assert (len(collection["tables"]), collection["approved"]) == (2, [])

    user.button("Remove Orders <b>").click()
    user.confirm()
    expect(user.page.locator("#collection-list li")).to_have_count(0)
    assert stored_names(service) == ["june", "visits"]


def test_an_answer_runs_on_another_table_and_its_checks_are_shown(visit, service, model):
    model.script(by_stage(**NOT_CANCELLED))
    user = visit(service).open(JUNE, "june.csv")
    card = user.ask("What is the amount of the orders that are not cancelled?")
    card.get_by_text("Run on another table").click()
    user.drop("july.csv", JULY)
    expect(user.page.locator("#caption")).to_have_text("july")
    model.requests.clear()
    card.locator("summary").first.click()
    card.get_by_label("In place of june").select_option("july")
    user.button("Run on it").click()

    expect(card.locator(".words")).to_have_text("700")
    assert user.text(".card .badge") == "! Not verified"
    assert (user.text(".card h3 small"), user.text(".card .chip")) == ("july", "july C2:C4")
    assert "Canceled" in user.text(".card .checks")
    assert (user.text("#caption"), model.requests) == ("july", [])
