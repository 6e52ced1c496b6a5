"""Parts, assumptions, explanations, and the rows behind an answer."""

import csv
import json

import pytest

from graphs.display import shown
from tests.support import tickets
from tests.support.client_replies import (
    EXPLAINED,
    FIGURES,
    LABELLED_CODE,
    NORTH,
    PROGRAMS,
    SALES,
    by_question,
)
from tests.support.pupils import by_stage

expect = pytest.importorskip("playwright.sync_api").expect
expect.set_options(timeout=30_000)

MARKUP = "<img src=x onerror=alert(1)>"
PARCELS = "code,depot,grams\n" + "".join(f"{n:05},{'AB'[n % 3 > 0]},{n * 7}\n" for n in range(1, 151))


def amend_answers(user, *amendments):
    """The next answers come with these fields. Gives the list in which the page's requests gather."""
    waiting, requests = list(amendments), []

    def amend(route):
        requests.append(route.request.post_data_json)
        reply = route.fetch()
        steps, _, answer = reply.text().rpartition("data: ")
        amended = json.loads(answer) | (waiting.pop(0) if waiting else {})
        route.fulfill(response=reply, body=f"{steps}data: {json.dumps(amended)}\n\n")

    user.page.route("**/v1/answers/stream*", amend)
    return requests


@pytest.fixture
def user(visit, service, model):
    model.script(by_question(PROGRAMS))
    return visit(service, width=340).open(SALES.read_text())


def test_parts_assumptions_and_a_forecast_are_shown_and_fit_a_phone(user):
    amend_answers(user, EXPLAINED | {"unit": "$"})
    card = user.ask(NORTH)
    expect(card.locator(".parts dt")).to_have_text(["p-value", "total", "by region"])
    expect(card.locator(".parts > :not(.block) dd")).to_have_text(["0.003125", "1,234,567 kg"])
    expect(card.get_by_title("0.00312456")).to_have_count(1)
    expect(card.get_by_label("by region").get_by_role("cell")).to_have_text(
        ["North", "100234", "$123,191.50"]
    )
    expect(card.get_by_label("Assumptions").get_by_role("listitem")).to_have_text(
        ["12 repeated rows were counted once. Otherwise: $127,508", "The year starts in April."]
    )
    assert (user.text(".qualifier"), user.text(".card .caution")) == ("Forecast", "This is a forecast.")
    assert user.text(".explanation") == "The North led."
    assert user.text(".block .hint").startswith("Showing 1 of 129,600 rows")
    assert "no: 7 rows · yes: 3 rows" in user.text(".labelled-texts")
    assert user.page.evaluate("document.documentElement.scrollWidth") == 340


def test_numbers_are_written_as_the_service_writes_them(visit, service):
    script = """async ([cells, unit, name]) => {
        const { columnTexts } = await import("./static/figures.js");
        return columnTexts(cells.map((cell) => (typeof cell === "string" ? BigInt(cell) : cell)), unit, name);
    }"""
    page = visit(service).page
    for cells, unit, name in FIGURES:
        table = {"columns": [name], "rows": [[cell] for cell in cells]}
        exact = [str(cell) if isinstance(cell, int) and cell > 2**53 else cell for cell in cells]
        assert (
            page.evaluate(script, [exact, unit, name]) == shown(table, column_units=[unit]).splitlines()[1:]
        )


def test_the_new_fields_stay_text(user):
    hostile = {
        "parts": [{"name": MARKUP, "type": "text", "value": MARKUP, "unit": MARKUP}],
        "assumptions": [{"text": MARKUP, "otherwise": {"columns": [MARKUP], "rows": [[MARKUP]]}}],
        "labellings": [EXPLAINED["labellings"][0] | {"instruction": MARKUP}],
        "explanation": MARKUP,
        "clarify": MARKUP,
    }
    amend_answers(user, hostile)
    assert user.ask(NORTH).inner_text().count(MARKUP) == 8
    expect(user.page.locator("main img")).to_have_count(0)


def test_a_reply_follows_the_answer_that_asked_and_explain_asks_again(user):
    alternatives = [{"value": n, "text": str(n), "program": None} for n in (1, 2)]
    requests = amend_answers(
        user, {"status": "ambiguous", "clarify": "Which year?", "alternatives": alternatives}
    )
    card = user.ask(NORTH)
    user.page.get_by_label("Question", exact=True).fill("A draft")
    card.get_by_label("Which year?").fill("The fiscal year.")
    user.page.keyboard.press("Enter")
    user.button("Explain this answer").click()
    expect(user.page.locator(".card > summary .badge")).to_have_count(3)
    expect(user.page.get_by_label("Question", exact=True)).to_have_value("A draft")
    user.page.get_by_label("Explain", exact=True).check()
    user.ask(NORTH)

    first, reply, explained, ticked = requests
    assert (reply["question"], reply["tables"], reply["explain"]) == (
        "The fiscal year.",
        first["tables"],
        False,
    )
    assert reply["follows"].startswith("ans_")
    assert (explained, ticked) == (
        reply | {"explain": True},
        first | {"explain": True, "follows": ticked["follows"]},
    )


def test_a_program_is_shown_without_its_labels_and_runs_with_them(user):
    amend_answers(user, {"program": EXPLAINED["program"]})
    card = user.ask(NORTH)
    code = card.get_by_label("Code", exact=True)
    expect(code).to_have_value(LABELLED_CODE)
    expect(card.get_by_text("Its labels are left out here.")).to_be_visible()
    code.fill(LABELLED_CODE.replace("eq('yes')", "eq('no')"))
    user.button("Run").click()
    others = sum("Coffee" not in row["product"] for row in csv.DictReader(SALES.read_text().splitlines()))
    expect(card.locator(".run .words")).to_have_text(str(others))


def test_the_labels_can_be_reviewed_and_lead_to_the_grid(visit, service, model):
    model.script(by_stage(pandas=tickets.COUNT, labels=tickets.labels))
    user = visit(service).open(tickets.tickets(75))
    user.page.get_by_label("Effort").select_option("Fast")
    card = user.ask(tickets.QUESTION)
    assert "no: 50 rows · yes: 25 rows" in user.text(".labelled-texts")
    card.get_by_text("Review the labels").click()
    expect(card.locator(".labelled-texts .paged .hint")).to_have_text("1–20 of 75")
    card.get_by_role("combobox").select_option("yes")
    expect(card.locator(".labelled-texts .paged .hint")).to_have_text("1–20 of 25")
    user.button("Next").click()
    user.button("Go to B74").click()
    expect(user.cell("B74")).to_be_focused()
    expect(user.cell("B74")).to_have_text("My order never came to the door (ref 72)")


def test_a_repeat_that_was_dropped_is_said_with_each_part_as_it_would_be(visit, service, model):
    model.script(
        by_stage(pandas="rows = df.drop_duplicates()\n{'total [$]': rows.amount.sum(), 'orders': len(rows)}")
    )
    user = visit(service).open("order,amount\n1,$1000\n2,$2000\n2,$2000\n3,$4000\n")
    user.page.get_by_label("Effort").select_option("Fast")
    card = user.ask("Give the total and the number of orders.")
    expect(card.locator(".parts dd")).to_have_text(["$7,000", "3"])
    expect(card.get_by_label("Assumptions")).to_contain_text("Otherwise: total $9,000, orders 4")


def test_the_cited_rows_can_be_paged_and_lead_to_the_grid(visit, service, model):
    model.script(by_stage(pandas="df[df['depot'] == 'A']['grams'].sum()"))
    user = visit(service).open(PARCELS)
    user.page.get_by_label("Effort").select_option("Fast")
    card = user.ask("How many grams are in depot A?")
    card.get_by_text("Cited rows", exact=True).click()
    for position in ("1–20 of 50", "21–40 of 50"):
        expect(card.locator(".paged .hint")).to_have_text(position)
        user.button("Next").click()
    expect(card.get_by_label("Cited rows").get_by_role("row").last.get_by_role("cell")).to_have_text(
        ["151", "00150", "A", "1050"]
    )
    user.button("Go to row 151").click()
    expect(user.cell("C151")).to_be_focused()
    assert user.marked("value")[-2:] == ["C148", "C151"]
    user.button("Previous").click()
    expect(card.locator(".paged .hint")).to_have_text("21–40 of 50")
