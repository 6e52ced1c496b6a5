"""Schemathesis against the running service. TEST_EXAMPLES=500 makes a long run of it."""

import os

import pytest
import schemathesis
from hypothesis import HealthCheck, Phase, given, seed, settings
from hypothesis import strategies as st
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import (
    content_type_conformance,
    response_schema_conformance,
    status_code_conformance,
)

from tests.support.pupils import by_stage

EXAMPLES = int(os.environ.get("TEST_EXAMPLES", 5))
CHECKS = [not_a_server_error, status_code_conformance, content_type_conformance, response_schema_conformance]
CSV = "port,crates\nlamu,3\nmalindi,4\n"
SUM = "df['crates'].sum()"


@pytest.fixture
def jobs(service):
    """They are cancelled afterwards, or their questions would reach later tests' model."""
    ids = []
    yield ids
    for id in ids:
        service.delete(f"/v1/jobs/{id}")


def made_real(case, service, jobs):
    """Generated ids and files are refused at the door, so some cases get real ones."""

    def table():
        return service.post("/v1/tables", files={"file": ("t.csv", CSV)}).json()["tables"][0]["id"]

    def question():
        return {"question": "How many crates?", "tables": [{"content": CSV}], "effort": "fast"}

    def job():
        jobs.append(service.post("/v1/jobs", json={"requests": [question()]}).json()["id"])
        return jobs[-1]

    def answer():
        return service.post("/v1/answers", json=question()).json()["id"]

    def collection():
        return service.post("/v1/collections", json={"name": "Crates"}).json()["id"]

    if "{id}" in case.path:
        makers = {"tables": table, "jobs": job, "answers": answer, "collections": collection}
        case.path_parameters = {"id": makers[case.path.split("/")[2]]()}
    if isinstance(case.query, dict):
        case.query.pop("collection", None)
    if case.path.startswith("/v1/collections") and isinstance(case.body, dict):
        case.body = {name: value for name, value in case.body.items() if name not in ("tables", "forget")}
        return
    if case.path.endswith("/feedback") or not isinstance(case.body, dict):
        return
    if case.media_type == "multipart/form-data":
        case.body["file"] = [CSV.encode()] if case.path == "/v1/ask" else CSV.encode()
    requests = case.body.get("requests") if case.path == "/v1/jobs" else [case.body]
    for request in requests if isinstance(requests, list) else ():
        if isinstance(request, dict):
            request.pop("follows", None)
            request.pop("collection", None)
        if isinstance(request, dict) and case.media_type == "application/json":
            sent = request.get("tables")
            fields = sent[0] if isinstance(sent, list) and sent and isinstance(sent[0], dict) else {}
            kept = {
                name: fields[name] for name in ("name", "caption", "metadata", "reading") if name in fields
            }
            request["tables"] = [{**kept, "id": table()}]
    if case.path == "/v1/runs":
        case.body |= {"language": "pandas", "code": SUM}


@pytest.mark.parametrize("tag", ["answers", "tables", "collections", "runs", "jobs", "health"])
def test_no_request_gets_a_500_or_a_reply_that_breaks_the_schema(service, model, jobs, tag):
    model.script(by_stage(pandas=SUM, sql="SELECT SUM(crates) FROM df", explanation="It is their sum."))
    schema = schemathesis.openapi.from_dict(service.get("/openapi.json").json())
    modes = list(schemathesis.GenerationMode)
    statuses = {}
    for operation in (result.ok() for result in schema.include(tag=tag).get_all_operations()):
        takes_input = operation.path.startswith("/v1/")
        cases = st.one_of(operation.as_strategy(generation_mode=mode) for mode in modes[: 1 + takes_input])

        @seed(7)
        @settings(
            max_examples=EXAMPLES if takes_input else 1,
            deadline=None,
            database=None,
            phases=[Phase.generate],
            suppress_health_check=list(HealthCheck),
        )
        @given(cases, st.booleans())
        def exercise(case, as_generated):
            if not as_generated:
                made_real(case, service, jobs)
            response = case.call_and_validate(base_url=str(service.base_url), checks=CHECKS)
            statuses.setdefault(case.operation.label, []).append(response.status_code)
            if response.status_code == 202:
                jobs.append(response.json()["id"])

        exercise()
    print({label: (len(seen), sum(s < 300 for s in seen)) for label, seen in statuses.items()})
    assert statuses
    assert [label for label, seen in statuses.items() if min(seen) >= 300] == []
