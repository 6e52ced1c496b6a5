"""What the running service does differently for a small model."""

import pytest

from tests.support.graph_runs import SMALL, prompt_of
from tests.support.running_service import running_service
from tests.support.scripted_server import ScriptedServer

HEADS = "region,manager\nNorth,Ada\nSouth,Bo\n"
SALES = "product,region,{}\nKettle,North,1\nToaster,South,7\nBlender,North,10\n"


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    folder = tmp_path_factory.mktemp("small")
    with ScriptedServer(**SMALL) as model, running_service(folder, llm_base_url=model.base_url) as client:
        client.model = model
        yield client


def ask(service, question, code, **fields):
    service.model.requests.clear()
    service.model.script(lambda body: code)
    answer = service.post("/v1/answers", json={"question": question, **fields}).json()
    return answer, "\n".join(map(prompt_of, service.model.requests))


def test_it_is_shown_the_best_found_table_and_one_that_joins_it(service):
    for name, content in {
        "heads": HEADS,
        "old": SALES.format("revenue"),
        "new": SALES.format("revenue"),
    }.items():
        service.post("/v1/tables", files={"file": (f"{name}.csv", content)})
    options = {"search": True, "strategy": "agent", "effort": "fast"}
    answer, shown = ask(
        service, "What is the total revenue in the North region?", "df['revenue'].sum()", **options
    )
    assert len(answer["tables"]) > 1 and "manager" not in shown
    _, shown = ask(
        service, "What is the kettle and toaster revenue of Ada?", "df['revenue'].sum()", **options
    )
    assert "manager" in shown


def test_a_request_for_a_chart_is_taken_out_and_the_answer_is_doubted_if_it_has_none(service):
    tables = [{"content": SALES.format("revenue")}]
    answer, shown = ask(service, "Plot region and product", "df[['region', 'product']]", tables=tables)
    assert "Plot" not in shown and answer["question"] == "Plot region and product"
    assert "chart" in [check["name"] for check in answer["checks"] if not check["passed"]]
