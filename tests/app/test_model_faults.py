import pytest

from tests.support.jobs import ticket_question
from tests.support.pupils import by_stage, stage_of
from tests.support.scripted_server import Cut, Garbage, Hang, Status

FAULTS = [Status(429), Status(429, headers={"retry-after": "100"}), Status(500), Cut(), Garbage(), Hang()]


@pytest.mark.parametrize("after_a_value", [False, True])
def test_the_servers_address_and_words_reach_no_client(shared, model, after_a_value):
    page = Status(502, "<html><h1>Bad Gateway</h1>upstream gpu-3.internal</html>")
    agreeable, working = by_stage(pandas="df['price'].max()"), ("probe", "plan", "pandas") * after_a_value
    model.script(lambda body: agreeable(body) if stage_of(body) in working else page)
    question = ticket_question(1039, effort="balanced", strategy="agent")
    events = shared.post("/v1/answers/stream", json=question).text
    assert "the model server answered HTTP 502" in events
    assert [words for words in ("127.0.0.1", "<html>", "gpu-3") if words in events] == []
    assert f"the model server at {model.base_url} answered HTTP 502" in shared.log.read_text()


@pytest.mark.parametrize("fault", FAULTS, ids=["429", "429 for long", "500", "cut", "garbage", "hang"])
@pytest.mark.parametrize("after_a_value", [False, True])
def test_a_model_fault_ends_in_the_right_status_and_is_not_cached(shared, model, fault, after_a_value):
    """The faults that never end are ended by the budget, or this test would hang."""
    endless = fault in (FAULTS[1], Hang())
    ticket = 1040 + FAULTS.index(fault) * 2 + after_a_value
    agreeable = by_stage(pandas=f"df[df['ticket'] == {ticket}]['price'].iloc[0]")
    working = ("probe", "plan", "pandas") if after_a_value else ()
    model.script(lambda body: agreeable(body) if stage_of(body) in working else fault)
    budget = (2.5 if after_a_value else 1) if endless else 30
    question = ticket_question(ticket, effort="balanced", strategy="agent", max_seconds=budget)
    response = shared.post("/v1/answers", json=question)
    answer = response.json()
    if after_a_value:
        assert (answer["status"], answer["value"]) == ("unverified", ticket * 3)
        assert "finished" in [check["name"] for check in answer["checks"] if not check["passed"]]
    elif endless:
        assert (answer["status"], answer["reason"]) == ("unanswerable", "budget_spent")
    else:
        assert (response.status_code, answer["code"]) == (503, "model_unavailable")
        assert response.headers["retry-after"]
    model.script(agreeable)
    assert shared.post("/v1/answers", json=question).json()["cached"] is False
