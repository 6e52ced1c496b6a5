"""Marking answers, what that does to the next try, and listing them."""

import shutil
import uuid
from pathlib import Path

import pytest

from app.access import LOCAL_TENANT
from app.schemas.answers import Feedback
from app.storage import answers as stored_answers
from app.storage.backend import tenant_key
from tests.app.test_mcp import over_http, result
from tests.support.graph_runs import prompt_of
from tests.support.pupils import by_stage
from tests.support.running_service import running_service
from tests.support.stores import answer_on, opened, upload

COMMENT = "Leave out cancelled orders."
EVERY_ORDER = by_stage(pandas="df['amount'].sum()", sql="SELECT SUM(amount) FROM df")
PAID_ORDERS = by_stage(
    pandas="df[df['state'] != 'cancelled']['amount'].sum()",
    sql="SELECT SUM(amount) FROM df WHERE state != 'cancelled'",
)


class Orders:
    def __init__(self, service):
        self.service = service
        self.content = f"order,state,amount\n{uuid.uuid4().hex},paid,7100\nb,cancelled,213\nc,paid,44\n"
        self.id = self.upload()

    def upload(self, **how):
        reply = self.service.post("/v1/tables", files={"file": ("orders.csv", self.content)}, **how)
        return reply.json()["tables"][0]["id"]

    def ask(self, question="What is the total amount?", table=None, headers=None, **options):
        body = {"question": question, "tables": [{"id": table or self.id}], **options}
        return self.service.post("/v1/answers", json=body, headers=headers).json()

    def mark(self, answer, verdict, comment=None, **how):
        body = {"verdict": verdict, "comment": comment}
        return self.service.post(f"/v1/answers/{answer['id']}/feedback", json=body, **how)


@pytest.fixture
def orders(shared, model):
    model.script(EVERY_ORDER)
    return Orders(shared)


def outcome(answer):
    return answer["status"], answer["value"], answer["cached"]


def test_a_wrong_answer_is_worked_out_again_with_its_comment(orders, model):
    first = orders.ask()
    marked = orders.mark(first, "wrong", COMMENT).json()
    assert marked == first | {"feedback": {"verdict": "wrong", "comment": COMMENT}}
    model.script(PAID_ORDERS)
    model.requests.clear()
    assert outcome(orders.ask()) == ("verified", 7144, False)
    assert len(model.requests) == 2
    assert all(COMMENT in prompt_of(request) and "7,357" in prompt_of(request) for request in model.requests)
    assert outcome(orders.ask()) == ("verified", 7144, True)


def test_a_value_that_was_marked_wrong_is_not_verified_until_it_is_marked_right(orders):
    orders.mark(orders.ask(), "wrong")
    again = orders.ask("what is the  total amount", table=orders.upload(), max_llm_calls=30)
    assert outcome(again) == ("unverified", 7357, False)
    assert [check["name"] for check in again["checks"] if not check["passed"]] == ["feedback"]
    assert orders.ask(max_llm_calls=30)["cached"] is orders.ask(max_llm_calls=30)["cached"] is False
    assert orders.ask("What do the amounts add up to?")["status"] == "verified"
    orders.mark(again, "right")
    assert outcome(orders.ask()) == ("verified", 7357, False)


def test_the_latest_verdict_counts_whichever_answer_it_is_on(orders):
    first, repeat = orders.ask(), orders.ask()
    orders.mark(repeat, "right")
    orders.mark(first, "wrong")
    assert outcome(orders.ask()) == ("unverified", 7357, False)


def test_a_verdict_goes_with_the_table_that_was_read(orders, shared):
    orders.mark(orders.ask(), "wrong")
    beside = [{"id": orders.id}, {"content": "city,rainfall\nLima,2\nOslo,76\n"}]
    assert outcome(orders.ask(tables=beside)) == ("unverified", 7357, False)
    assert outcome(Orders(shared).ask()) == ("verified", 7357, False)


def test_a_ranking_in_another_order_is_another_value(orders, model):
    def ranked(direction):
        pandas = f"df.sort_values('amount', ascending={direction == 'ASC'})['amount'].tolist()"
        model.script(by_stage(pandas=pandas, sql=f"SELECT amount FROM df ORDER BY amount {direction}"))
        return orders.ask("Rank the amounts.")

    orders.mark(ranked("ASC"), "wrong", "Highest first.")
    assert outcome(ranked("DESC")) == ("verified", [7100, 213, 44], False)


def test_marking_a_repeat_takes_its_original_out_of_the_cache_for_good(orders, shared):
    orders.mark(orders.ask(), "right")
    twin = orders.upload()
    repeat = orders.ask(table=twin)
    assert (repeat["cached"], repeat["feedback"]) == (True, None)
    orders.mark(repeat, "wrong")
    shared.delete(f"/v1/tables/{twin}")
    assert orders.ask()["cached"] is False


def test_tenants_share_no_verdict_and_no_history(orders, shared):
    mine = orders.ask()
    assert orders.mark(mine, "wrong", **shared.south).status_code == 404
    orders.mark(mine, "wrong")
    assert orders.ask(table=orders.upload(**shared.south), **shared.south)["status"] == "verified"
    assert shared.get("/v1/answers", params={"table": orders.id}, **shared.south).json()["answers"] == []


def test_under_schema_only_the_model_gets_the_comment_and_not_the_value(model, tmp_path):
    model.script(EVERY_ORDER)
    with running_service(tmp_path, llm_base_url=model.base_url, schema_only="true") as service:
        orders = Orders(service)
        orders.mark(orders.ask(), "wrong", COMMENT)
        model.requests.clear()
        orders.ask()
    prompts = " ".join(map(prompt_of, model.requests))
    assert COMMENT in prompts and "7,357" not in prompts and "7357" not in prompts


@pytest.mark.parametrize(("verdict", "comment"), [("maybe", None), ("wrong", "x" * 2001)])
def test_a_bad_verdict_changes_nothing(orders, verdict, comment):
    assert orders.mark(orders.ask(), verdict, comment).json()["code"] == "invalid_request"
    assert orders.ask()["cached"] is True


@pytest.mark.anyio
async def test_an_assistant_passes_a_verdict_on(orders, shared):
    answer = orders.ask()
    async with over_http(shared) as client:
        await result(client, "give_feedback", answer_id=answer["id"], verdict="wrong", comment=COMMENT)
    assert shared.get(f"/v1/answers/{answer['id']}").json()["feedback"]["comment"] == COMMENT


def test_pages_hold_every_answer_once_and_end_early_when_they_are_large(backend, monkeypatch):
    store = backend.store("north")
    (one,), (other,) = upload(store, "one"), upload(store, "other")
    records = [answer_on(table) for table in (one, other, one, one)]
    for record in records:
        store.answers.add(record)
    ids = [record.answer.id for record in records]
    store.answers.judge(ids[2], Feedback(verdict="wrong", comment="a\0b"))

    def pages(limit, table=None, verdict=None, cursor=None):
        page = store.answers.page(limit, cursor, [table] * bool(table), verdict)
        rest = pages(limit, table, verdict, page.next) if page.next else []
        return [[ids.index(answer.id) for answer in page.answers], *rest]

    assert pages(2) == [[3, 2], [1, 0]]
    assert pages(2, one.table.id) == [[3, 2], [0]]
    assert (pages(9, verdict="wrong"), pages(9, verdict="right")) == ([[2]], [[]])
    monkeypatch.setattr(stored_answers, "MAX_PAGE_CHARACTERS", 1)
    assert pages(9) == [[3], [2], [1], [0]]


def test_the_answers_of_an_earlier_release_are_listed_and_marked(tmp_path):
    shutil.copytree(Path(__file__).with_name("store_format_2"), tmp_path / "data")
    with opened({"data_dir": tmp_path / "data"}) as backend:
        answers = backend.store(tenant_key(LOCAL_TENANT)).answers
        old = answers.page(9, None, None, None).answers[0]
        feedback = Feedback(verdict="wrong", comment=None)
        answers.judge(old.id, feedback)
        assert answers.page(9, None, None, "wrong").answers == [old.model_copy(update={"feedback": feedback})]
