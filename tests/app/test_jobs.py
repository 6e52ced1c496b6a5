import threading

import openpyxl
import pytest

from tests.support.jobs import (
    finished,
    outcomes,
    submit,
    ticket_clerk,
    ticket_in,
    ticket_question,
    upload_tickets,
)
from tests.support.running_service import wait_for
from tests.support.scripted_server import Garbage, Hang, Status
from tests.support.table_files import saved


@pytest.fixture(scope="module")
def tickets(shared):
    return upload_tickets(shared)


def test_results_come_in_order_in_pages_and_a_bad_question_fails_alone(shared, model, tickets):
    model.script(ticket_clerk)
    broken = ticket_question(1002) | {"tables": [{"columns": ["a"], "rows": [[1, 2]]}]}
    requests = [
        ticket_question(1000, tickets),
        ticket_question(1, {"id": "\0"}),
        broken,
        ticket_question(1003),
    ]
    job = submit(shared, requests)
    results = finished(shared, job)
    assert outcomes(results) == [3000, "not_found", "invalid_request", 3009]
    first = shared.get(job, params={"limit": 3}).json()
    rest = shared.get(job, params={"cursor": first["next"]}).json()
    assert (first["results"] + rest["results"], rest["next"], rest["done"]) == (results, None, 4)
    answer = results[0]["answer"]
    assert shared.get(f"/v1/answers/{answer['id']}").json() == answer
    assert shared.delete(job).json()["status"] == "finished"


def test_another_tenants_ids_are_not_found_on_any_route(shared, model, tickets):
    model.script(ticket_clerk)
    job = submit(shared, [ticket_question(1000, tickets)])
    answer, table = finished(shared, job)[0]["answer"]["id"], f"/v1/tables/{tickets['id']}"
    follow_up, reread = (
        {"question": "And?", "follows": answer},
        {"id": tickets["id"], "reading": {"table": 1}},
    )
    calls = [
        *(("GET", path, None) for path in (job, table, f"{table}/rows", f"/v1/answers/{answer}")),
        *(("DELETE", path, None) for path in (job, table)),
        *(("POST", "/v1/answers", body) for body in (follow_up, ticket_question(1000, tickets))),
        *(("POST", "/v1/runs", {"tables": [t], "code": "1"}) for t in ({"id": tickets["id"]}, reread)),
    ]
    statuses = [
        shared.request(verb, path, json=body, **shared.south).status_code for verb, path, body in calls
    ]
    assert statuses == [404] * len(calls)
    theirs = submit(shared, [follow_up, ticket_question(1000, tickets)], **shared.south)
    assert outcomes(finished(shared, theirs, **shared.south)) == ["not_found"] * 2


def test_an_idempotency_key_gives_the_same_job_to_the_same_tenant_and_requests(shared):
    requests, key = [{"question": "Which?"}], {"idempotency-key": "monday"}
    job = submit(shared, requests, headers=key)
    assert submit(shared, requests, headers=key) == job
    assert submit(shared, requests, headers=key | shared.south["headers"]) != job
    other = shared.post("/v1/jobs", json={"requests": requests * 2}, headers=key)
    assert (other.status_code, other.json()["code"]) == (409, "conflict")


@pytest.mark.parametrize(
    ("requests", "cause"),
    [
        ([], "at least 1"),
        ([{"question": "a"}] * 10_001, "at most 10000"),
        ([{"question": "a"}, {"question": ""}], "requests.1.question"),
        ([{"question": "a", "store": False}], "`store` can't be false"),
    ],
    ids=["none", "many", "empty", "unstored"],
)
def test_a_bad_job_names_its_fault(shared, requests, cause):
    response = shared.post("/v1/jobs", json={"requests": requests})
    assert (response.status_code, cause in response.json()["detail"]) == (422, True)


def test_a_busy_job_leaves_room_for_questions_and_cancelling_stops_its_calls(shared, model, tickets):
    model.script(lambda body: Hang() if ticket_in(body) >= 1100 else ticket_clerk(body))
    job = submit(shared, [ticket_question(n, tickets) for n in (1010, *range(1100, 1130))])
    wait_for(lambda: len({ticket_in(body) for body in model.requests}) == 3)
    assert shared.post("/v1/answers", json=ticket_question(1011, tickets)).json()["value"] == 3033
    cancelled = shared.delete(job).json()
    assert (cancelled["status"], outcomes(cancelled["results"]), cancelled["next"]) == (
        "cancelled",
        [3030],
        None,
    )
    assert model.client_left.wait(30)
    assert outcomes(finished(shared, submit(shared, [ticket_question(1012, tickets)]))) == [3036]


def test_a_tenants_job_does_not_wait_for_anothers(shared, model, tickets):
    model.script(lambda body: Hang(0.2, ticket_clerk(body)))
    large = submit(shared, [ticket_question(n, tickets) for n in range(1130, 1200)])
    small = submit(shared, [ticket_question(1013)], **shared.south)
    assert outcomes(finished(shared, small, **shared.south)) == [3039]
    assert shared.delete(large).json()["status"] == "cancelled"


@pytest.mark.parametrize(
    "fault",
    [Status(500), Status(429), Garbage(), Hang(0.6, Status(500))],
    ids=["500", "429", "garbage", "hang"],
)
def test_an_outage_delays_a_job_and_fails_none_of_it(shared, model, tickets, fault):
    mended = threading.Event()
    model.script(lambda body: ticket_clerk(body) if mended.is_set() else fault)
    limit = {"max_seconds": 0.5} if isinstance(fault, Hang) else {}
    job = submit(shared, [ticket_question(1020, tickets, cache=False, **limit)])
    wait_for(lambda: f"{job.rpartition('/')[2]} waits" in shared.log.read_text())
    assert (shared.get(job).json()["status"], shared.get(job).json()["done"]) == ("running", 0)
    mended.set()
    [result] = finished(shared, job)
    assert result["error"] is None
    assert limit or result["answer"]["value"] == 3060


def test_a_fault_that_waiting_will_not_mend_fails_its_question_in_the_end(shared, model, tickets):
    faults = {1031: Status(400, "filtered"), 1032: Status(429, {"error": {"code": "insufficient_quota"}})}
    model.script(lambda body: faults.get(ticket_in(body)) or ticket_clerk(body))
    results = finished(shared, submit(shared, [ticket_question(n, tickets) for n in range(1030, 1034)]))
    assert outcomes(results) == [3090, "model_unavailable", "model_unavailable", 3099]
    assert "no credit" in results[2]["error"]["detail"]


def test_a_jobs_error_keeps_no_words_of_a_stored_file(shared):
    book = openpyxl.Workbook()
    book.active.title = "Layoffs"
    for row in (["team", "people"], ["north", 3], ["south", 4]):
        book.active.append(row)
    [table] = shared.post("/v1/tables", files={"file": ("plans.xlsx", saved(book))}).json()["tables"]
    request = {"question": "How many?", "tables": [{"id": table["id"], "reading": {"sheet": "Hires"}}]}
    assert "Layoffs" in shared.post("/v1/answers", json=request).json()["detail"]
    [result] = finished(shared, submit(shared, [request]))
    assert (result["error"]["code"], "Layoffs" in result["error"]["detail"]) == ("invalid_request", False)
