"""Marking an answer on the page."""

import pytest

from tests.support.client_replies import NORTH, PROGRAMS, SALES, by_question
from tests.support.graph_runs import prompt_of

expect = pytest.importorskip("playwright.sync_api").expect
expect.set_options(timeout=30_000)


def test_a_wrong_answer_is_asked_again_with_its_comment(visit, service, model):
    model.script(by_question(PROGRAMS))
    # A row of its own keeps the verdict from the other tests' tables.
    user = visit(service, width=340).open(SALES.read_text() + SALES.read_text().splitlines()[-1] + "\n")
    card = user.ask(NORTH)
    card.get_by_text("Is this right?").click()
    card.get_by_label("Comment").fill("Leave out returns.")
    user.button("Mark wrong").click()
    assert user.page.evaluate("document.documentElement.scrollWidth") <= 340
    user.button("Ask again").click()
    expect(user.page.locator(".card > summary .badge")).to_have_count(2)
    expect(user.page.locator(".card.unverified")).to_contain_text("was marked wrong")
    assert "Leave out returns." in prompt_of(model.requests[-1])
