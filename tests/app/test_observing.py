"""One service is put through a day's work and then stopped. The tests look at what it left behind."""

import json
import logging
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace
from urllib.parse import urlsplit

import httpx2
import pytest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from prometheus_client.parser import text_string_to_metric_families

from app.api import create_worker_app
from app.observing.logs import Formatter
from app.schemas.answers import AnswerRequest
from app.settings import Settings
from tests.support.graph_runs import prompt_of
from tests.support.jobs import finished, submit
from tests.support.running_service import running_service, wait_for
from tests.support.scripted_server import Hang, ScriptedServer, Status
from tests.support.socket_watch import watching_sockets

SECRET = "zanzibar"
TABLE = f"{SECRET}_port,crates\n{SECRET},3\nlamu,4\n"
SUM = "df['crates'].sum()"
TRACE = "4bf92f3577b34da6a3ce929d0e0e4736"


@contextmanager
def collector():
    received = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            received.append((self.path, self.rfile.read(int(self.headers.get("content-length", 0)))))
            self.send_response(200)
            self.end_headers()

        do_GET = do_POST

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}", received
        server.shutdown()


def question(manner="", **options):
    text = f"What is the sum of crates, with {SECRET}? {manner}"
    return {"question": text, "tables": [{"content": TABLE, "name": SECRET}], "effort": "fast", **options}


def samples(service):
    families = text_string_to_metric_families(service.get("/metrics").text)
    return {
        (sample.name.removeprefix("tablewright_"), *sample.labels.values()): sample.value
        for family in families
        for sample in family.samples
    }


@pytest.fixture(scope="module")
def day(tmp_path_factory):
    folder, seen, released = tmp_path_factory.mktemp("day"), SimpleNamespace(), threading.Event()
    variables, notes = watching_sockets(folder)

    def script(body):
        prompt = prompt_of(body)
        if "Slowly" in prompt:
            released.wait(60)
        refusal = Status(400, f"temperature is not supported, {SECRET}")
        return refusal if "Refused" in prompt else Hang() if "Nevermore" in prompt else SUM

    with (
        ScriptedServer(kind="vllm") as model,
        collector() as (collector_url, exported),
        collector() as (decoy, seen.decoyed),
        pytest.MonkeyPatch.context() as patch,
        ThreadPoolExecutor() as pool,
    ):
        model.script(script)
        # As other programs on the machine might have them.
        for name in (
            "OTEL_EXPORTER_OTLP_ENDPOINT",
            "LANGSMITH_ENDPOINT",
            "DBOS__CONDUCTOR_URL",
            "HF_ENDPOINT",
        ):
            variables[name] = decoy
        for name in ("FASTAPI_OTEL_AUTO_CONFIGURE", "LANGSMITH_TRACING", "LANGSMITH_API_KEY", "DBOS__CLOUD"):
            variables[name] = "true"
        for name, value in variables.items():
            patch.setenv(name, value)
        settings = {"api_keys": f"north:{SECRET}-key", "llm_api_key": f"{SECRET}-model", "drain_seconds": 2}
        settings |= {"llm_base_url": model.base_url, "otlp_endpoint": collector_url, "max_active_requests": 2}
        with running_service(folder, **settings) as service:
            service.headers["authorization"] = f"Bearer {SECRET}-key"
            traced = {"x-request-id": "first", "traceparent": f"00-{TRACE}-00f067aa0ba902b7-01"}
            seen.first = service.post("/v1/answers", json=question(), headers=traced)
            service.post("/v1/answers", json=question())
            seen.after_two = samples(service)

            service.post("/v1/answers", json=question("Refused."))
            service.post("/v1/runs", json={"tables": [{"content": TABLE}], "code": f"int('{SECRET}')"})
            service.get(f"/v1/tables/{SECRET}", params={"q": SECRET})
            service.request(SECRET.upper(), f"/{SECRET}")
            seen.refused = service.get(
                "/v1/tables", headers={"authorization": f"Bearer {SECRET}", "x-request-id": f'"{SECRET} "'}
            )
            finished(service, submit(service, [question("In a job.")]))

            (folder / "data" / "files").rename(folder / "aside")
            seen.without_files = service.get("/readyz")
            (folder / "aside").rename(folder / "data" / "files")
            seen.with_files = service.get("/readyz")

            asked = len(model.requests)
            submit(service, [question("Nevermore, in a job.")])
            slow, never = (
                pool.submit(service.post, "/v1/answers", json=question(m)) for m in ("Slowly.", "Nevermore.")
            )
            wait_for(lambda: len(model.requests) == asked + 3)
            queued = pool.submit(service.post, "/v1/answers", json=question())
            wait_for(lambda: samples(service)["queue_depth", "questions"])
            seen.when_busy = samples(service)
            service.process.terminate()
            wait_for(lambda: "Stopping" in service.log.read_text())
            released.set()
            seen.slow, seen.never, seen.queued = slow.result(), never.result(), queued.result()
            seen.exit_code = service.process.wait(60)
    seen.log, seen.exported = service.log.read_text(), exported
    seen.reached = set(notes.read_text().split()) - {"127.0.0.1:lookup"}
    seen.configured = {urlsplit(url).netloc for url in (model.base_url, collector_url)}
    return seen


def test_logs_metrics_and_spans_hold_no_cell_question_or_key(day):
    told = day.log + repr(day.when_busy) + repr(day.exported)
    assert SECRET not in told.lower()
    assert "crates" not in told


def test_every_line_is_json_and_a_request_is_followed_by_its_id(day):
    lines = [json.loads(line) for line in day.log.splitlines()]
    answer, request = (line for line in lines if line.get("request_id") == "first")
    assert day.first.headers["x-request-id"] == "first"
    assert (answer["answer_id"], answer["trace_id"]) == (day.first.json()["id"], TRACE)
    assert (request["operation"], request["status"], request["tenant"]) == ("POST /v1/answers", 200, "north")
    [refusal] = (line for line in lines if line.get("request_id") == day.refused.headers["x-request-id"])
    assert (refusal["operation"], refusal["code"]) == ("GET /v1/tables", "unauthorized")
    assert any(line["message"] == "answer" and "job_id" in line for line in lines)
    assert [line for line in lines if line["level"] == "error" and line["logger"] != "uvicorn.error"] == []


def test_metrics_count_a_cached_answer_but_not_its_old_steps_or_tokens(day):
    answer, counts = day.first.json(), day.after_two
    assert counts["requests_total", "POST /v1/answers", "200"] == 2
    assert [counts["answers_total", cached, answer["status"]] for cached in ("false", "true")] == [1, 1]
    assert counts["tokens_total", "input"] == answer["usage"]["input_tokens"] > 0
    assert counts["tokens_total", "output"] == answer["usage"]["output_tokens"] > 0
    timed = {key[1]: count for key, count in counts.items() if key[0] == "node_seconds_count"}
    assert timed == dict.fromkeys(["cache", *(step["node"] for step in answer["steps"])], 1)


def test_metrics_show_the_queues_and_the_failures(day):
    queues = ("questions", "other_work", "jobs")
    assert [day.when_busy["queue_depth", name] for name in queues] == [1, 0, 1]
    assert [day.when_busy["active", name] for name in queues] == [2, 0, 1]
    assert day.when_busy["failed_questions_total", "model_unavailable"] == 1
    assert day.when_busy["run_seconds_count", "pandas", "code_failed"] == 1


def test_spans_nest_within_the_callers_trace(day):
    batches = [ExportTraceServiceRequest.FromString(body) for _, body in day.exported]
    spans = [s for b in batches for r in b.resource_spans for scope in r.scope_spans for s in scope.spans]
    names = {span.span_id: span.name for span in spans}
    nesting = {(names.get(span.parent_span_id), span.name) for span in spans if span.trace_id.hex() == TRACE}
    assert nesting >= {
        (None, "POST /v1/answers"),
        ("POST /v1/answers", "question"),
        ("question", "node code"),
        ("node code", "chat scripted"),
        ("node run", "run"),
    }
    assert "job question" in names.values()
    [call] = (span for span in spans if span.trace_id.hex() == TRACE and span.name == "chat scripted")
    told = {each.key: each.value.string_value or each.value.int_value for each in call.attributes}
    usage = day.first.json()["usage"]
    assert call.kind == call.SPAN_KIND_CLIENT
    assert (
        told.items()
        >= {
            "gen_ai.operation.name": "chat",
            "gen_ai.provider.name": "vllm",
            "gen_ai.request.model": "scripted",
            "gen_ai.response.model": "scripted",
            "gen_ai.usage.input_tokens": usage["input_tokens"],
            "gen_ai.usage.output_tokens": usage["output_tokens"],
        }.items()
    )


def test_nothing_is_reached_but_what_the_settings_name(day):
    assert (day.reached, day.decoyed) == (day.configured, [])


def test_readiness_follows_the_store(day):
    assert (day.without_files.status_code, day.without_files.json()["store"]) == (503, False)
    assert (day.with_files.status_code, day.with_files.json()["store"]) == (200, True)


def test_sigterm_lets_requests_finish_and_tells_those_that_cannot(day):
    assert (day.slow.json()["value"], day.queued.json()["value"], day.exit_code) == (7, 7, 0)
    assert (day.never.status_code, day.never.json()["code"]) == (503, "stopping")
    assert "retry-after" in day.never.headers


@pytest.mark.parametrize("as_json", [True, False])
@pytest.mark.parametrize("logger", ["tablewright", "dbos", "uvicorn.error", "py.warnings"])
def test_an_errors_words_are_logged_only_on_request(logger, as_json):
    try:
        try:
            int(SECRET)
        except ValueError as cause:
            raise ExceptionGroup(SECRET, [KeyError(SECRET)]) from cause
    except ExceptionGroup as error:
        message = f"{SECRET} %s" if logger == "dbos" else "Failed: %s"
        record = logging.LogRecord(logger, logging.ERROR, "x.py", 1, message, (error,), (None, error, None))
    line = Formatter(as_json=as_json, sensitive=False).format(record)
    assert SECRET not in line
    assert all(word in line for word in ("ValueError", "KeyError", "test_observing.py"))
    assert SECRET in Formatter(as_json=as_json, sensitive=True).format(record)


@pytest.mark.anyio
async def test_a_worker_can_be_scraped_and_serves_nothing_else(backend):
    backend.store("north").jobs.add([AnswerRequest(question="How many?")] * 3)
    app = create_worker_app(
        SimpleNamespace(settings=Settings(api_keys="a:k")), backend, SimpleNamespace(running_turns={})
    )
    async with httpx2.AsyncClient(transport=httpx2.ASGITransport(app), base_url="http://worker") as http:
        assert (await http.get("/metrics")).status_code == 401
        http.headers["authorization"] = "Bearer k"
        assert 'tablewright_queue_depth{queue="jobs"} 3.0' in (await http.get("/metrics")).text
        assert (await http.get("/v1/tables")).status_code == 404
    backend.probe()
