import json
import socket
from pathlib import Path

import pytest

from tests.support.graph_runs import prompt_of
from tests.support.pupils import by_stage
from tests.support.scripted_server import Garbage, Hang, Status

SALES = (Path(__file__).parents[2] / "examples" / "sales.csv").read_text()
QUESTION = "What is the total revenue in the North region?"
NORTH = {
    "pandas": "```python\ndf[df['region'] == 'North']['revenue'].sum()\n```",
    "sql": "SELECT SUM(revenue) FROM df WHERE region = 'North'",
}


def request(question=QUESTION, **options):
    return {"question": question, "tables": [{"content": SALES}], **options}


def events(response):
    blocks = [dict(line.split(": ", 1) for line in b.splitlines()) for b in response.text.split("\n\n") if b]
    return [(block["event"], json.loads(block["data"])) for block in blocks]


def test_a_file_and_a_question_give_a_verified_answer_whose_program_runs(service, model):
    model.script(by_stage(**NORTH))
    fields = {"question": QUESTION, "metadata": '{"page": 4}'}
    answer = service.post("/v1/ask", files={"file": ("sales.csv", SALES)}, data=fields).json()

    assert (answer["status"], answer["type"], answer["value"], answer["unit"]) == (
        "verified",
        "number",
        2183,
        "$",
    )
    assert answer["usage"]["model"] == "scripted"
    assert answer["usage"]["llm_calls"] == len(model.requests) == 2
    cited = [(e["range"], e["precision"], e["metadata"]) for e in answer["evidence"] if e["role"] == "value"]
    assert cited == [(cell, "cell", {"page": 4}) for cell in ("F2", "F5", "F9")]
    assert service.get(f"/v1/answers/{answer['id']}").json() == answer
    tables = [{"id": table["id"]} for table in answer["tables"]]
    run = service.post("/v1/runs", json={"tables": tables, **answer["program"]}).json()
    assert (run["value"], run["evidence"]) == (2183, answer["evidence"])


def test_two_files_are_joined(service, model):
    join = "tables['sales'].merge(tables['heads'], on='region').groupby('head')['units'].sum().idxmax()"
    model.script(by_stage(pandas=join))
    heads = "region,head\nNorth,Ada\nSouth,Bo\nEast,Cy\nWest,Di\n"
    files = [
        ("file", ("sales.csv", SALES)),
        ("file", ("heads.csv", heads)),
        ("file", ("other.csv", "a,b\nx,1\n")),
    ]
    answer = service.post(
        "/v1/ask", files=files, data={"question": "Which head sold most units?", "effort": "fast"}
    )
    assert answer.json()["value"] == "Ada"
    assert [(t["name"], t["used"]) for t in answer.json()["tables"]] == [
        ("sales", True),
        ("heads", True),
        ("other", False),
    ]


def test_the_stream_sends_steps_and_then_the_answer(service, model):
    model.script(by_stage(**NORTH))
    *steps, (last, answer) = events(service.post("/v1/answers/stream", json=request(effort="fast")))
    assert [(kind, step["node"]) for kind, step in steps] == [
        ("step", node) for node in ("explore", "route", "code", "run", "validate")
    ]
    assert (last, answer["value"], answer["status"]) == ("answer", 2183, "unverified")


def test_the_stream_ends_with_a_problem(service):
    [(kind, problem)] = events(service.post("/v1/answers/stream", json=request(tables=[{"id": "none"}])))
    assert (kind, problem["code"]) == ("error", "not_found")


def test_a_question_follows_an_earlier_one_on_its_tables(service, model):
    model.script(by_stage(pandas=[NORTH["pandas"], "df[df['region'] == 'South']['revenue'].sum()"]))
    first = service.post("/v1/answers", json=request(effort="fast")).json()
    second = service.post(
        "/v1/answers", json={"question": "And South?", "follows": first["id"], "effort": "fast"}
    )
    assert second.json()["value"] == 817
    assert QUESTION in prompt_of(model.requests[-1])
    assert first["program"]["code"] in prompt_of(model.requests[-1])


def test_store_false_keeps_nothing(service, model):
    model.script(by_stage(**NORTH))
    before = set(service.data.rglob("*"))
    answer = service.post("/v1/answers", json=request(store=False)).json()
    assert answer["value"] == 2183
    assert service.get(f"/v1/answers/{answer['id']}").status_code == 404
    assert set(service.data.rglob("*")) == before


def test_an_answer_repeats_only_the_warnings_on_its_columns(service, model):
    table = {"content": "placed,amount\n03/04/2025,5\n05/06/2025,7\n"}
    ask = {"tables": [table], "strategy": "agent"}
    model.script(by_stage(pandas="df['placed'].min()", sql="SELECT MIN(placed) FROM df"))
    dated = service.post("/v1/answers", json={"question": "When was the earliest placed?", **ask}).json()
    assert (dated["status"], [w["code"] for w in dated["warnings"]]) == ("unverified", ["ambiguous_date"])
    model.script(by_stage(pandas="df['amount'].sum()", sql="SELECT SUM(amount) FROM df"))
    summed = service.post("/v1/answers", json={"question": "What is the total amount?", **ask}).json()
    assert (summed["status"], summed["warnings"]) == ("verified", [])


@pytest.mark.parametrize("fault", [Status(500), Status(429), Garbage()])
def test_a_broken_model_gives_503_and_the_service_goes_on(service, model, fault):
    model.script(lambda body: fault)
    response = service.post("/v1/answers", json=request())
    assert (response.status_code, response.json()["code"]) == (503, "model_unavailable")
    model.script(by_stage(**NORTH))
    assert service.post("/v1/answers", json=request()).json()["value"] == 2183


def test_nonsense_is_unanswerable(service, model):
    model.script(lambda body: "I like turtles, don't you")
    answer = service.post("/v1/answers", json=request()).json()
    assert (answer["status"], answer["reason"], answer["value"]) == ("unanswerable", "attempts_failed", None)


def test_a_slow_model_spends_the_budget(service, model):
    model.script(lambda body: Hang())
    answer = service.post("/v1/answers", json=request(max_seconds=0.5)).json()
    assert (answer["status"], answer["reason"]) == ("unanswerable", "budget_spent")
    assert answer["usage"]["model"] == "scripted"


@pytest.mark.parametrize("path", ["/v1/answers", "/v1/answers/stream"])
def test_a_client_that_leaves_cancels_its_model_call(service, model, path):
    model.script(lambda body: Hang())
    body = json.dumps(request())
    head = f"POST {path} HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n"
    with socket.create_connection((service.base_url.host, service.base_url.port)) as connection:
        connection.sendall(f"{head}Content-Length: {len(body)}\r\n\r\n{body}".encode())
        assert model.hanging.wait(30)
        assert service.get("/healthz").status_code == 200
    assert model.client_left.wait(30)
    assert '"stack"' not in service.log.read_text()


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (request("  "), "question"),
        (request("x" * 4001), "4000"),
        (request("\ud800"), "question"),
        (request(context="\ud800"), "context"),
        (request(effort="hard"), "effort"),
        (request(max_seconds=0), "max_seconds"),
        (request(stratgy="agent"), "stratgy"),
        (request(tables=[]), "at least one table"),
        (request(tables=[{"id": "a", "content": "b"}]), "exactly one"),
        (request(tables=[{"columns": ["a"], "rows": [[1, 2]]}]), "rows[0] must be a list of 1"),
        (request(tables=[{"content_base64": "%%%"}]), "decoded"),
        (request(tables=[{"content": "a\n\ud800"}]), ""),
        (request(tables=[{"content": SALES, "metadata": {"a": "\ud800"}}]), "metadata"),
        ([1], "body"),
    ],
)
def test_a_bad_request_names_its_fault(service, body, cause):
    response = service.post(
        "/v1/answers", content=json.dumps(body), headers={"content-type": "application/json"}
    )
    assert (response.status_code, response.json()["code"]) == (422, "invalid_request")
    assert response.headers["content-type"] == "application/problem+json"
    assert cause in response.json()["detail"]


@pytest.mark.parametrize(
    ("content", "kind"),
    [
        (b"{", "application/json"),
        (b"[" * 100_000, "application/json"),
        (b"\xff\xfe\xfd", "application/json"),
        (b"{}", "text/plain"),
        (b"x", "multipart/form-data"),
    ],
    ids=["cut", "deep", "bytes", "text", "form"],
)
@pytest.mark.parametrize("path", ["/v1/answers", "/v1/ask"])
def test_a_broken_body_is_an_invalid_request(service, path, content, kind):
    response = service.post(path, content=content, headers={"content-type": kind})
    assert (response.status_code, response.json()["code"]) == (422, "invalid_request")


def test_a_follow_up_keeps_the_fields_and_context_of_its_tables(service, model):
    [table] = service.post("/v1/tables", files={"file": ("sales.csv", SALES)}).json()["tables"]
    model.script(by_stage(**NORTH))
    first = request(tables=[{"id": table["id"], "partial": True}], context="Revenue is net of tax.")
    earlier = service.post("/v1/answers", json=first).json()
    answer = service.post("/v1/answers", json={"question": QUESTION, "follows": earlier["id"]}).json()
    assert [check["name"] for check in answer["checks"] if not check["passed"]] == ["whole_table"]
    assert "net of tax" in prompt_of(model.requests[-1])
