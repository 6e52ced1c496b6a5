import json

import httpx2
import pytest

from evals import running
from evals.asking import ServiceAsker
from evals.errors import EvalError
from evals.questions import load_items
from evals.results import RunFolder
from evals.run_options import options_for
from evals.service_process import own_service
from tests.support.eval_records import given

pytestmark = pytest.mark.anyio


async def test_a_run_through_a_service_of_its_own(write_questions, tmp_path, model):
    (tmp_path / "empty.csv").touch()
    questions = write_questions(
        {"question": "What is the sum of crossings?", "answer": 60, "caption": "Harbour log"},
        {"question": "What is the sum of crew?", "answer": 98765, "type": "secret-type"},
        {"table": "empty.csv", "answer": 1},
    )
    model.script(lambda body: "```python\ndf['crossings'].sum()\n```")
    options = options_for(questions, strategy="agent", effort="fast", switches=["agent.plans=1"])
    folder, cache = RunFolder(tmp_path / "out"), tmp_path / "cache"
    await running.run(options, folder, running.Setup(reply_cache=cache, parallel=2))

    right, wrong, failed = sorted(folder.results(), key=lambda result: result.item.id)
    assert (right.verdict.right, right.rerun, right.answer.strategy) == (True, "same", "agent")
    assert (wrong.verdict.right, failed.verdict.right) == (False, False)
    assert "no_table_found" in failed.error
    prompts = json.dumps(model.requests)
    assert "Harbour log" in prompts and "98765" not in prompts and "secret-type" not in prompts
    assert any(cache.iterdir()) and folder.options().model == "scripted"

    calls = len(model.requests)
    await running.run(options, folder, running.Setup())
    assert (len(folder.results()), len(model.requests)) == (3, calls)


async def test_only_inputs_are_sent_and_programs_are_run_again(write_questions, tmp_path):
    questions = write_questions({"answer": "b", "type": "text", "choices": ["a", "b"], "unit": "kg"})
    answer = given(["a", "b"]).model_dump() | {
        "program": {"language": "sql", "code": "SELECT 1"},
        "tables": [{"id": "t2", "name": "Two"}],
    }
    replies = {
        "/v1/tables": [(201, {"tables": [{"id": "t1"}, {"id": "t2"}]})],
        "/v1/answers": [(200, answer)] * 3 + [(503, {"code": "model_unavailable", "detail": "down"})],
        "/v1/runs": [(200, {"value": ["a", "b"]}), (200, {"value": ["b", "a"]}), (500, "oops")],
    }
    sent = {}

    def reply(request):
        sent[request.url.path] = request.content
        status, body = replies[request.url.path].pop(0)
        return httpx2.Response(status, json=body)

    async with httpx2.AsyncClient(base_url="http://service", transport=httpx2.MockTransport(reply)) as http:
        asker = ServiceAsker(http, options_for(questions))
        inputs = load_items(questions)[0].inputs()
        outcomes = [await asker.answer(inputs, tmp_path / "ferries.csv") for _ in range(4)]
    assert [outcome.rerun for outcome in outcomes] == ["same", "different", "failed", None]
    assert outcomes[3].error == "/v1/answers gave 503 model_unavailable: down"
    assert json.loads(sent["/v1/answers"]) == {
        "question": "How many?",
        "task": "answer",
        "context": "The answer is one of: a; b\nThe unit of the answer is: kg",
        "strategy": "auto",
        "effort": "balanced",
        "tables": [{"id": "t1"}, {"id": "t2"}],
        "store": False,
        "cache": False,
    }
    assert json.loads(sent["/v1/runs"]) == {"tables": answer["tables"], **answer["program"]}


async def test_a_service_that_cannot_start_says_why(tmp_path, monkeypatch):
    failing = tmp_path / "python"
    failing.write_text('#!/bin/sh\necho "Error: $TABLEWRIGHT_RUN_SECONDS is no number" >&2; exit 1')
    failing.chmod(0o700)
    monkeypatch.setattr("sys.executable", str(failing))
    with pytest.raises(EvalError, match="soon is no number"):
        async with own_service({"TABLEWRIGHT_RUN_SECONDS": "soon"}, tmp_path / "log"):
            pass


def test_switches_go_over_the_environments_and_are_checked(write_questions, monkeypatch):
    questions = write_questions({"answer": 1})
    monkeypatch.setenv("TABLEWRIGHT_SWITCHES", '{"agent": {"plans": 2, "planning": true}}')
    monkeypatch.setenv("TABLEWRIGHT_LLM_API_KEY", "secret")
    options = options_for(questions, switches=["agent.planning=false"])
    assert options.switches == {"agent": {"plans": 2, "planning": False}}
    assert "secret" not in options.model_dump_json()
    assert options_for(questions, switches=["search=false"]).switches["search"] is False
    for switch, message in (("agent.planing=false", "agent.planing"), ("planning", "should look like")):
        with pytest.raises(EvalError, match=message):
            options_for(questions, switches=[switch])
    with pytest.raises(EvalError, match="already running"):
        options_for(questions, switches=["agent.plans=1"], remote=True)
