import csv
import io
from pathlib import Path

import pytest

from tests.support.pupils import by_stage
from tests.support.scripted_server import Hang, Status

expect = pytest.importorskip("playwright.sync_api").expect
expect.set_options(timeout=30_000)

SALES = (Path(__file__).parents[2] / "examples" / "sales.csv").read_text()
QUESTION = "What is the total revenue in the North region?"
NORTH = {
    "pandas": "df[df['region'] == 'North']['revenue'].sum()",
    "sql": "SELECT SUM(revenue) FROM df WHERE region = 'North'",
}
BY_REGION = {
    "pandas": "df.groupby('region')['revenue'].sum()",
    "sql": "SELECT region, SUM(revenue) FROM df GROUP BY region",
}


def stored_names(service):
    return sorted(table["name"] for table in service.get("/v1/tables").json()["tables"])


def run_edited(card, code):
    card.get_by_label("Code", exact=True).fill(code)
    card.get_by_label("Code", exact=True).press("Control+Enter")
    return card.locator(".run")


def test_the_page_comes_with_a_strict_policy_and_only_its_own_files(service):
    policy = service.get("/").headers["content-security-policy"]
    assert policy.startswith("default-src 'none'; script-src 'self';")
    assert "unsafe" not in policy
    for name in ("none.js", "%2e%2e", "..%2Fapi.py", "%00"):
        assert service.get(f"/static/{name}").json()["code"] == "not_found"
    library = service.get("/static/vega.js")
    assert "vegaEmbed" in library.text
    assert (
        service.get("/static/vega.js", headers={"if-none-match": library.headers["etag"]}).status_code == 304
    )


def test_the_example_shows_merged_headers_and_totals_and_can_be_removed(visit, service):
    user = visit(service)
    user.button("Try an example").click()
    expect(user.page.get_by_role("columnheader", name="Revenue")).to_have_attribute("colspan", "2")
    expect(user.page.get_by_role("rowheader", name="Coast")).to_have_attribute("rowspan", "4")
    expect(user.page.locator(".total-row .number-of-row")).to_have_text(["6", "10", "13", "14"])
    expect(user.page.get_by_label("Notes")).to_contain_text("made up")
    expect(user.page.get_by_label("Questions to try").get_by_role("button")).to_have_count(4)

    user.page.reload()
    expect(user.cell("C3")).to_have_text("$182,400")
    user.go_home()
    user.button("Remove harbour-bakeries.html").click()
    user.confirm()
    expect(user.page.get_by_role("link", name="harbour-bakeries.html")).to_have_count(0)
    assert stored_names(service) == []


def test_an_answer_marks_its_cells_and_an_edit_is_not_verified(visit, service, model):
    model.script(by_stage(**NORTH))
    user = visit(service, failing=[422]).open(SALES)
    card = user.ask(QUESTION)
    assert (user.text(".card .badge"), user.text(".words")) == ("✓ Verified", "$2,183")
    assert (user.marked("value"), user.marked("condition")) == (["F2", "F5", "F9"], ["C2", "C5", "C9"])

    run = run_edited(card, NORTH["pandas"].replace("North", "West"))
    expect(run.locator(".words")).to_have_text("702")
    expect(run.locator(".badge")).to_have_text("Your edit: not verified")
    assert user.marked("value") == ["F6", "F10"]
    expect(run_edited(card, "2**62 + len(df)").locator(".words")).to_have_text(f"{2**62 + 10:,}")
    expect(run_edited(card, "df['profit']")).to_contain_text("The code failed.")
    assert user.marked("value") == ["F2", "F5", "F9"]
    user.button("Undo my edits").click()
    assert user.marked("value") == ["F2", "F5", "F9"]


def test_the_marks_belong_to_the_open_card_and_the_card_to_the_table_in_view(visit, service, model):
    model.script(by_stage(**NORTH))
    user = visit(service)
    user.choose(**{"sales.csv": SALES, "ports.csv": "port,crates\nLamu,3\n"})
    user.page.get_by_role("grid").wait_for()
    user.ask(QUESTION)
    model.script(by_stage(**{stage: code.replace("North", "West") for stage, code in NORTH.items()}))
    user.ask(QUESTION.replace("North", "West"))
    older = user.page.locator(".card > summary").last

    older.click()
    assert (user.page.locator(".card[open]").count(), user.marked("value")) == (1, ["F2", "F5", "F9"])
    older.click()
    expect(user.page.locator("#grid .value")).to_have_count(0)
    older.click()
    user.page.locator("#tables").select_option(index=1)
    expect(user.page.locator(".card[open]")).to_have_count(0)

    older.click()
    run = run_edited(user.page.locator(".card").last, "tables['ports']['crates'].sum()")
    expect(user.page.locator("#caption")).to_have_text("ports")
    expect(run.locator(".words")).to_be_visible()


def test_a_follow_up_carries_the_earlier_question_and_gets_a_chart_behind_a_prefix(visit, service, model):
    model.script(by_stage(**NORTH))
    user = visit(service, prefix="/tools/tables", color_scheme="dark").open(SALES)
    user.ask(QUESTION)
    model.script(by_stage(**BY_REGION))
    model.requests.clear()
    card = user.ask("And that of each region?")
    assert QUESTION in str(model.requests[0]["messages"])
    expect(card.locator(".chart .mark-rect path")).to_have_count(4)

    user.page.locator(".card > summary").last.click()
    assert user.marked("value") == ["F2", "F5", "F9"]


def test_each_doubtful_status_says_what_is_lacking(visit, service, model):
    user = visit(service).open(SALES)
    model.script(by_stage(pandas=NORTH["pandas"], sql=NORTH["sql"] + " AND units > 10"))
    card = user.ask(QUESTION)
    assert user.text(".card .badge") == "? Ambiguous"
    assert sorted(card.locator(".words").all_inner_texts()) == ["$1,652", "$2,183"]
    expect(user.page.locator("#grid .value")).to_have_count(0)
    card.get_by_role("listitem").filter(has_text="$1,652").get_by_text("Show its cells").click()
    assert user.marked("value") == ["F2", "F9"]

    user.page.get_by_label("Effort").select_option("Fast")
    card = user.ask(QUESTION)
    assert (user.text(".card .badge"), user.text(".qualifier")) == ("! Not verified", "Best guess")
    assert "No independent attempt" in user.text(".card .failed")

    model.script(by_stage(pandas="df[df['region'] == 'Atlantis']['revenue'].sum()"))
    card = user.ask("What is the total revenue in Atlantis?")
    assert user.text(".card .badge") == "– No answer"
    expect(card.locator(".words")).to_have_count(0)


def test_steps_come_before_the_answer_and_cancelling_stops_the_model(visit, service, model):
    model.script(lambda body: Hang())
    model.hanging.clear()
    model.client_left.clear()
    user = visit(service).open(SALES)
    card = user.send(QUESTION)
    expect(card.locator(".steps b").first).to_have_text("explore")
    assert model.hanging.wait(30)
    user.button("Cancel").click()
    assert user.text(".card .badge") == "Cancelled"
    assert model.client_left.wait(30)
    expect(user.page.get_by_label("Question", exact=True)).to_have_value(QUESTION)


def test_faults_are_told_in_plain_words(visit, service, model):
    user = visit(service, failing=[422, 503, "ERR_INTERNET_DISCONNECTED"])
    user.choose(**{"good.csv": SALES, "empty.csv": " "})
    assert user.text("#problem").startswith("empty.csv: No table was found.")
    assert stored_names(service) == []

    loading = {"ready": False, "store": True, "detail": "http://10.0.0.7 said <html>"}
    user.page.route("**/readyz", lambda route: route.fulfill(status=503, json=loading))
    model.script(lambda body: Status(502, "<html>Bad gateway</html>"))
    user.open(SALES).ask(QUESTION)
    assert user.text(".card .fault") == "The model isn't answering. Try again in a while."
    assert user.text("#outage") == "The model isn't answering. You can open a table in the meantime."

    user.page.route("**/grid?*", lambda route: route.fulfill(body="<html>Sign in to the proxy</html>"))
    user.drop("more.csv", SALES)
    assert user.text("#problem") == "Something other than the service replied. Reload the page."

    user.page.context.set_offline(True)
    user.button("Try again").click()
    expect(user.page.locator(".card")).to_have_count(1)
    expect(user.page.locator(".card .fault")).to_contain_text("The service can't be reached.")


def test_cell_text_stays_text_in_the_grid_the_chart_and_the_lists(visit, service, model):
    markup = "<img src=x onerror=alert(1)>"
    header = "<b>a.b</b>[0]\\'"
    labels = [markup, "=1+1", 'say "hi", twice']
    file = io.StringIO()
    csv.writer(file).writerows(
        [[header, "change"], *([label, -1.5 - 2 * n] for n, label in enumerate(labels))]
    )
    model.script(by_stage(pandas="df.head(20)"))
    user = visit(service).open(file.getvalue(), f"{markup}.csv")
    user.page.get_by_label("Effort").select_option("Fast")
    card = user.ask(f"Chart the whole table {markup}")

    expect(user.page.get_by_role("columnheader").first).to_have_text(header)
    expect(card.locator(".chart svg text").filter(has_text="<img")).to_have_count(1)
    card.locator(".chart .mark-rect path").first.hover()
    assert markup in card.locator(".chart[title], .chart [title]").get_attribute("title")
    user.cell("A2").click()
    assert markup in user.text("#cell")
    assert markup in user.text("#facts")

    user.go_home()
    expect(user.page.get_by_role("link", name=markup)).to_have_count(2)
    expect(user.page.locator("main img")).to_have_count(0)


def test_a_cited_cell_far_down_and_far_right_is_brought_into_view(visit, service, model):
    header = ",".join(["order", *(f"m{n}" for n in range(60))])
    rows = (f"o{row}," + "2.5," * 59 + str(row * 7) for row in range(2, 1500))
    model.script(by_stage(pandas="df[df['order'] == 'o1400']['m59'].sum()"))
    user = visit(service).open("\n".join([header, *rows]))
    user.page.get_by_label("Effort").select_option("Fast")
    user.ask("What is the m59 of order o1400?")
    assert (user.marked("value"), user.marked("condition")) == (["BI1400"], ["A1400"])
    expect(user.cell("BI1400")).to_be_in_viewport(ratio=0.9)

    user.button("↓ Later rows").click()
    expect(user.cell("BI1490")).to_have_text(str(1490 * 7))
    for typed, address in [("c700", "C700"), ("1,200", "A1200"), ("$D$1.250", "D1250"), ("b 1 260", "B1260")]:
        user.page.get_by_label("Go to").fill(typed)
        user.page.keyboard.press("Enter")
        expect(user.cell(address)).to_be_focused()
    user.page.get_by_label("Go to").fill("1.5")
    user.page.keyboard.press("Enter")
    assert user.text("#problem").startswith("Go to takes a row such as")


def test_a_rough_citation_is_marked_apart_from_an_exact_one(visit, service, model):
    model.script(by_stage(pandas="df[df['kind'] == 'a']['grams'].head(2).sum()"))
    user = visit(service).open("kind,grams\n" + "a,5\nb,7\n" * 300)
    user.page.get_by_label("Effort").select_option("Fast")
    card = user.ask("What do the first two of kind a weigh?")
    assert user.marked("value") == ["B2", "B4"]
    exact = user.cell("B2").evaluate("cell => getComputedStyle(cell).background")
    expect(user.page.locator("#grid .value.rough")).to_have_count(0)

    # So many scattered rows are cited as one block, which holds others too.
    chip = run_edited(card, "df[df['kind'] == 'a']['grams'].sum()").locator(".chip").first
    expect(chip).to_have_text("somewhere in B2:B600")
    assert user.marked("value.rough")[:2] == ["B2", "B3"]
    assert user.cell("B2").evaluate("cell => getComputedStyle(cell).background") != exact
    expect(user.page.get_by_text("Somewhere in these")).to_be_visible()


def test_cells_can_be_pasted(visit, service):
    user = visit(service)
    expect(user.button("Choose a file")).to_be_visible()
    script = """text => {
        const clipboardData = new DataTransfer();
        clipboardData.setData("text/plain", text);
        document.dispatchEvent(new ClipboardEvent("paste", {clipboardData}));
    }"""
    user.page.evaluate(script, "city\tpeople\nKöln\t1,100\nGraz\t300\n")
    expect(user.cell("A2")).to_have_text("Köln")


def test_the_keyboard_alone_is_enough(visit, service, model):
    model.script(lambda body: Hang())
    user = visit(service)
    page = user.page

    def press(*keys):
        for key in keys:
            page.keyboard.press(key)

    expect(page.get_by_role("heading", name="Ask a table a question")).to_be_focused()
    press("Tab", "Tab", "Enter")
    expect(page.locator("#caption")).to_be_focused()
    press("Tab", "Tab", "Tab")
    for keys, address in [
        ((), "A3"),
        (("ArrowDown",), "A7"),
        (("ArrowRight", "ArrowDown", "End"), "F8"),
        (("Home", "ArrowRight"), "B8"),
        (("Control+End",), "F14"),
    ]:
        press(*keys)
        expect(user.cell(address)).to_be_focused()
    assert user.text("#cell") == "F14 167,210 · Customers 2025 · read as 167210 · total row"

    press("Tab", "Tab", "Tab")
    page.keyboard.type("Which shop did best?\n")
    expect(page.locator(".steps li").first).to_be_visible()
    press("Escape")
    expect(page.locator("#spoken")).to_have_text("Cancelled.")


def test_on_a_phone_the_answer_comes_into_view_and_nothing_scrolls_sideways(visit, service, model):
    model.script(by_stage(**BY_REGION))
    user = visit(service, width=340).open(SALES, f"{'long' * 30}.csv")
    card = user.ask("What is the total revenue of each region?")
    expect(card.locator(".chart svg")).to_be_visible()
    expect(card.locator(".result .values")).to_be_in_viewport(ratio=1)
    assert user.page.evaluate("document.documentElement.scrollWidth") == 340
    user.button("F2:F11").click()
    expect(user.cell("F2")).to_be_in_viewport(ratio=0.9)


def test_a_key_is_asked_for_kept_changed_and_forgotten(visit, service):
    user = visit(service, key=None, failing=[401])
    dialog = user.page.get_by_role("dialog")

    def enter(key):
        dialog.get_by_label("API key").fill(key)
        user.page.keyboard.press("Enter")

    enter("wrong")
    expect(dialog.get_by_text("That key was not accepted.")).to_be_visible()
    enter(service.key)
    user.open(SALES).page.reload()
    expect(user.cell("C2")).to_have_text("North")
    assert not any(service.key in url for url in user.requested)

    user.button("Change key").click()
    with user.page.expect_response("**/v1/answers?limit=10"):
        enter(service.unused_keys.pop())
    expect(user.button("Choose a file")).to_be_visible()
    expect(user.page.locator("#problem:visible, #stored:visible")).to_have_count(0)

    user.button("Sign out").click()
    dialog.get_by_role("button", name="Cancel").click()
    expect(user.button("Sign in")).to_be_visible()
    assert user.page.evaluate("sessionStorage.length") == 0
