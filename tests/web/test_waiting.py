import pytest

from tests.llms.stand_in_hub import tiny_checkpoint
from tests.support.held_download import MODEL, held_download
from tests.support.running_service import running_service
from tests.support.scripted_server import Hang
from tests.web.test_page import QUESTION, SALES

expect = pytest.importorskip("playwright.sync_api").expect


def test_a_slow_step_is_named_with_the_time_and_spoken_once(visit, service, model):
    model.script(lambda body: Hang())
    user = visit(service).open(SALES)
    user.page.clock.install()
    card = user.send(QUESTION)
    expect(card.locator(".activity")).to_have_text("Writing a program")
    user.page.clock.run_for(65_000)
    expect(card.get_by_role("timer")).to_contain_text("1 min")
    expect(user.page.locator("#spoken")).to_have_text("Writing a program")
    expect(user.page.locator(":is([role=status], [aria-live]) :is([role=timer], progress)")).to_have_count(0)

    user.button("Cancel").click()
    expect(user.page.locator("#spoken")).to_have_text("Cancelled.")


def test_a_question_asked_during_the_first_download_waits_for_it(visit, monkeypatch, tmp_path):
    settings = {"llm_model": MODEL, "models_dir": tmp_path / "models", "embedded_threads": 1}
    with (
        held_download(tiny_checkpoint(), monkeypatch, tmp_path) as release,
        running_service(tmp_path, **settings) as service,
    ):
        user = visit(service, failing=[503])
        banner = user.page.locator("#readiness")
        expect(banner).to_contain_text("0% of 1 MB")
        expect(banner.get_by_role("progressbar")).to_be_visible()
        assert user.text("#outage").startswith(f"Downloading {MODEL}. You can open a table and ask now")

        card = user.open(SALES).send(QUESTION)
        expect(card.locator(".activity")).to_have_text(f"Downloading {MODEL}")
        expect(card.locator(".share")).to_have_text("0% of 1 MB")

        release.set()
        expect(card.locator(".steps b").first).to_have_text("explore")
        expect(banner).to_be_hidden()
        log = service.log.read_text()
        assert all(f"{doing} {MODEL}: 100%" in log for doing in ("Downloading", "Converting"))
        assert log.count('"operation": "other"') < 5, "the page's own files flood the log"
        user.page.goto("about:blank")
