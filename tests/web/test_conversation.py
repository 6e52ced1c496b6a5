"""Questions in turn over the open tables, and answers that outlast a reload."""

import threading
from urllib.parse import parse_qs, urlsplit

import pytest

from tests.support.client_replies import BY_REGION, NORTH, PROGRAMS, SALES, by_question
from tests.support.graph_runs import prompt_of
from tests.support.scripted_server import Hang
from tests.support.table_files import zipped

expect = pytest.importorskip("playwright.sync_api").expect
expect.set_options(timeout=30_000)

SOUTH, WITH_TARGET = "and in the South?", "How far is the North from its target?"
TARGETS = "region,target\nNorth,$3000\nSouth,$1000\n"
KNOWN = PROGRAMS | {
    SOUTH: tuple(code.replace("North", "South") for code in PROGRAMS[NORTH]),
    WITH_TARGET: (
        "sales = tables['sales']\n"
        "df[df.region == 'North'].target.sum() - sales[sales.region == 'North'].revenue.sum()",
        "SELECT (SELECT SUM(target) FROM df WHERE region = 'North') - SUM(revenue) FROM sales "
        "WHERE region = 'North'",
    ),
}


@pytest.fixture
def user(visit, service, model):
    model.script(by_question(KNOWN))
    user = visit(service).open(SALES.read_text())
    user.asked = []
    user.page.on(
        "request", lambda request: "/stream" in request.url and user.asked.append(request.post_data_json)
    )
    return user


def badges(user):
    return user.page.locator(".card > summary .badge")


def stored_answers(service):
    return service.get("/v1/answers").json()["answers"]


def test_a_second_file_joins_the_conversation_and_all_of_it_outlasts_a_reload(user, service):
    user.ask(NORTH)
    user.choose("Add a file", **{"targets.csv": TARGETS})
    expect(user.page.locator("#caption")).to_have_text("targets")
    card = user.ask(WITH_TARGET)
    expect(card.locator(".words")).to_have_text("$817")
    expect(card.locator("h3 small").first).to_have_text("targets, sales")

    user.page.reload()
    expect(badges(user)).to_have_text(["✓ Verified"] * 2)
    expect(card.locator(".words")).to_have_text("$817")
    user.go_home()
    user.page.go_back()
    older = user.page.locator(".card > summary").last
    expect(older).to_contain_text("$2,183")
    older.click()
    expect(user.page.locator("#caption")).to_have_text("sales")
    assert user.marked("value") == ["F2", "F5", "F9"]

    user.ask(SOUTH)
    user.button("New topic").click()
    user.ask(BY_REGION)
    ids = [answer["id"] for answer in reversed(stored_answers(service))]
    assert [request["follows"] for request in user.asked] == [None, ids[0], ids[1], None]
    (sales,), *later = (request["tables"] for request in user.asked)
    assert [tables[1:] for tables in later] == [[sales]] * 3


def test_questions_wait_their_turn_through_a_dropped_file_and_a_reload(user, service, model):
    released, reply = threading.Event(), by_question(KNOWN)
    model.script(lambda body: released.wait(60) and reply(body))
    expect(user.send(NORTH).locator(".activity")).to_have_text("Writing a program")
    expect(user.send(SOUTH).locator(".badge")).to_have_text("Waiting")
    user.drop("targets.csv", TARGETS)
    expect(user.page.locator("#caption")).to_have_text("targets")
    user.go_home()
    user.page.go_back()
    expect(user.page.locator(".card.working")).to_be_visible()
    assert len(user.asked) == 1

    user.page.reload()
    expect(user.page.locator(".card.working")).to_contain_text("interrupted, and has started again")
    released.set()
    expect(user.page.locator(".card").last).to_contain_text("$2,183")
    expect(user.page.locator(".card:is(.verified, .unverified, .unanswerable)")).to_have_count(2)
    south, north = stored_answers(service)
    assert (north["question"], south["question"], user.asked[-1]["follows"]) == (NORTH, SOUTH, north["id"])


def test_a_follow_up_is_not_asked_without_the_question_that_it_builds_on(user, model):
    model.script(lambda body: Hang())
    expect(user.send(NORTH).locator(".activity")).to_have_text("Writing a program")
    user.send(SOUTH)
    user.page.keyboard.press("Escape")
    expect(badges(user)).to_have_text(["Not asked", "Cancelled"])
    user.page.reload()
    expect(user.page.get_by_role("grid")).to_be_visible()
    assert (badges(user).count(), len(user.asked)) == (0, 1)


def test_a_follow_up_that_was_marked_wrong_is_found_in_the_list_and_asked_again(user, model):
    user.ask(NORTH)
    card = user.ask(SOUTH)
    card.get_by_text("Is this right?").click()
    card.get_by_label("Comment").fill("Leave out returns.")
    user.button("Mark wrong").click()
    expect(user.button("Ask again")).to_be_visible()

    user.go_home()
    listed = user.page.locator("#recent-list a")
    expect(listed).to_have_text([SOUTH, NORTH])
    user.page.get_by_label("Which answers").select_option("Marked wrong")
    expect(listed).to_have_text([SOUTH])
    listed.click()
    user.page.locator(".notice", has_text="This answer was marked wrong.").get_by_text("Ask again").click()
    expect(user.page.locator(".card.unverified")).to_contain_text("had the same value, and was marked wrong")
    assert "Leave out returns." in prompt_of(model.requests[-1])


def test_a_long_history_of_more_tables_than_a_question_takes_comes_whole(visit, service, model):
    model.script(by_question(KNOWN))
    sheets = {f"t{number:02}.csv": "region,revenue\nNorth,1\nNorth,2\n" for number in range(65)}
    user = visit(service).open(zipped(sheets), "all.zip")
    user.ask(NORTH)
    (answer,) = stored_answers(service)
    assert len(answer["tables"]) == 1

    def listing(route):
        query = parse_qs(urlsplit(route.request.url).query)
        numbers = [n for n in reversed(range(50)) if (n % 9 == 0) == (len(query["table"]) == 1)]
        ids = [id for id in (f"ans_{n:028}" for n in numbers) if id < query.get("cursor", ["z"])[0]]
        answers = [answer | {"id": id, "question": f"Number {int(id[4:])}."} for id in ids[:20]]
        route.fulfill(json={"answers": answers, "next": ids[19] if len(ids) > 20 else None})

    user.page.route("**/v1/answers?*", listing)
    user.page.reload()
    for count in (22, 45):
        expect(badges(user)).to_have_count(count)
        user.button("Older answers").click()
    expect(user.page.locator(".card h3")).to_contain_text([f"Number {n}." for n in reversed(range(50))])
    expect(badges(user)).to_have_count(50)
    expect(user.button("Older answers")).to_be_hidden()
