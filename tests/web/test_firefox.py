"""One visit in Firefox, through all that rests on a browser's own behaviour."""

import shutil
import threading

import openpyxl
import pytest

from tests.support.client_replies import BY_REGION, NORTH, PROGRAMS, SALES, by_question
from tests.support.running_service import wait_for
from tests.web.firefox import ENTER, PASTE, firefox_visitor
from tests.web.spreadsheets import CONTACTS

LISTING = "List the contacts."


@pytest.fixture
def user(tmp_path):
    firefox, geckodriver = shutil.which("firefox-esr") or shutil.which("firefox"), shutil.which("geckodriver")
    if not (firefox and geckodriver):
        pytest.skip("needs Firefox: put `firefox` and `geckodriver` on PATH")
    with firefox_visitor(firefox, geckodriver, tmp_path) as visitor:
        yield visitor


def test_a_visit_in_firefox(user, service, model, tmp_path):
    released, reply = threading.Event(), by_question(PROGRAMS | {LISTING: ("df.head(2)", "SELECT * FROM df")})
    model.script(lambda body: released.wait(60) and reply(body))
    user.do("url", url=str(service.base_url))
    user.type("[name=key]", service.key + ENTER)
    user.find("#sign-out")
    user.give(SALES)
    user.type("#question", NORTH + ENTER + BY_REGION + ENTER)
    user.sees(".activity", "Writing a program")
    user.do("refresh")
    user.find(".waiting", "This question was interrupted, and has started again.")
    released.set()
    user.sees("summary .badge", "✓ Verified", "✓ Verified")
    wait_for(lambda: len(user.texts(".chart .mark-rect path")) == 4)
    user.click(".card > summary", NORTH)
    user.sees("#grid .value", "$420.00", "$531.00", "$1,232.00")
    assert user.texts(".card[open] .words") == ["$2,183"]

    (tmp_path / "contacts.csv").write_text(CONTACTS)
    user.give(tmp_path / "contacts.csv")
    user.do("window/rect", width=500, height=800)
    user.type("#question", LISTING + ENTER)
    box = user.evaluate("arguments[0].getBoundingClientRect()", user.find(".card[open] .values"))
    assert 0 <= box["top"] < box["bottom"] <= user.evaluate("innerHeight")
    user.click("button", "Copy")
    user.type("#question", PASTE)
    assert "00123\t+49 30 1234\t" in user.evaluate("arguments[0].value", user.find("#question"))
    user.click("button", "Download Excel")
    workbook = tmp_path / "answer.xlsx"
    wait_for(lambda: workbook.exists() and workbook.stat().st_size)
    assert [cell.value for cell in openpyxl.load_workbook(workbook).active[2]][:2] == ["00123", "+49 30 1234"]

    user.click("#home")
    user.double_click("#stored-list button")
    user.click("dialog button", "Keep")
    user.do("back")
    user.sees("summary .badge", *["✓ Verified"] * 3)
    user.click("#sign-out")
    user.find("[name=key]")
    assert user.evaluate("sessionStorage.length") == 0
