import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial

import psycopg

from tests.support.jobs import (
    finished,
    outcomes,
    progress,
    running_worker,
    submit,
    ticket_clerk,
    ticket_question,
    upload_tickets,
)
from tests.support.running_service import running_service, wait_for
from tests.support.scripted_server import Hang, ScriptedServer
from tests.support.stores import server_settings

TICKETS = range(1000, 1200)


def test_a_job_has_every_answer_once_and_in_order_though_a_worker_and_an_api_are_killed(
    tmp_path, monkeypatch
):
    """Each process has a data folder of its own, and all four start together on an empty database."""
    monkeypatch.setattr("tests.support.running_service.wait_for", partial(wait_for, seconds=300))
    half_way = threading.Event()
    with ExitStack() as stack:
        settings = stack.enter_context(server_settings()) | {"failover_seconds": 4, "llm_model": "scripted"}
        model = stack.enter_context(ScriptedServer(kind="vllm"))
        # The doomed worker's calls hang from half way, so that it is sure to die with questions in hand.
        doomed_model = stack.enter_context(ScriptedServer(kind="vllm"))
        model.script(ticket_clerk)
        doomed_model.script(lambda body: Hang() if half_way.is_set() else ticket_clerk(body))

        def start(name, kind, model, slots):
            (tmp_path / name).mkdir()
            process = kind(tmp_path / name, llm_base_url=model.base_url, job_concurrency=slots, **settings)
            return stack.enter_context(process)

        plan = [
            ("api", running_service, model, 0),
            ("doomed-api", running_service, model, 0),
            ("worker", running_worker, model, 4),
            ("doomed-worker", running_worker, doomed_model, 4),
        ]
        with ThreadPoolExecutor(4) as pool:
            api, doomed_api, worker, doomed_worker = pool.map(lambda one: start(*one), plan)

        table = upload_tickets(doomed_api)
        job = submit(doomed_api, [ticket_question(ticket, table) for ticket in TICKETS])
        wait_for(lambda: progress(api, job)["done"] >= 100, 300)
        half_way.set()
        assert doomed_model.hanging.wait(60)
        doomed_worker.kill()
        doomed_api.process.kill()

        results = finished(api, job, 300)
        assert outcomes(results) == [ticket * 3 for ticket in TICKETS]
        assert [result["index"] for result in results] == list(range(200))
        with psycopg.connect(settings["database_url"]) as connection:
            assert connection.execute("SELECT count(*) FROM answers").fetchone() == (200,)

        copies = tmp_path / "worker" / "data" / "scratch"
        assert list(copies.glob("*/copies/*"))
        assert api.delete(f"/v1/tables/{table['id']}").status_code == 204
        assert set(outcomes(finished(api, job))) == {"not_found"}
        wait_for(lambda: not list(copies.glob("*/copies/*")))
    assert worker.returncode == 0
    assert '"stack"' not in worker.log.read_text() + api.log.read_text()
