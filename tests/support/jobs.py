"""Jobs whose every answer can be told from its question, and the workers that run them."""

import re
import subprocess
import time
from contextlib import contextmanager

from tests.support.graph_runs import prompt_of
from tests.support.running_service import COMMAND, environment, wait_for

NUMBERS = "ticket,price\n" + "".join(f"{n},{n * 3}\n" for n in range(1000, 1300))


def ticket_in(body):
    asked = re.findall(r"price of ticket (\d+)", prompt_of(body))
    return int(asked[-1]) if asked else None


def ticket_clerk(body):
    return f"df[df['ticket'] == {ticket_in(body)}]['price'].iloc[0]"


def ticket_question(ticket, table=None, **options):
    tables = [{"id": table["id"]} if table else {"content": NUMBERS}]
    return {
        "question": f"What is the price of ticket {ticket}?",
        "tables": tables,
        "effort": "fast",
        **options,
    }


def upload_tickets(service, **how):
    return service.post("/v1/tables", files={"file": ("tickets.csv", NUMBERS)}, **how).json()["tables"][0]


def submit(service, requests, **how):
    response = service.post("/v1/jobs", json={"requests": requests}, **how)
    assert response.status_code == 202, response.text
    return f"/v1/jobs/{response.json()['id']}"


def progress(service, job, **how):
    time.sleep(0.1)  # Eager polling would take the processor from the job.
    return service.get(job, params={"limit": 1}, **how).json()


def finished(service, job, seconds=120, **how):
    wait_for(lambda: progress(service, job, **how)["status"] == "finished", seconds)
    return service.get(job, params={"limit": 1000}, **how).json()["results"]


def outcomes(results):
    return [result["answer"]["value"] if result["answer"] else result["error"]["code"] for result in results]


@contextmanager
def running_worker(folder, **settings):
    log = folder / "worker.log"
    with log.open("w") as output:
        variables = environment(data_dir=folder / "data", **settings)
        process = subprocess.Popen([COMMAND, "worker"], env=variables, stdout=output, stderr=output)
    try:
        wait_for(lambda: process.poll() is not None or "is ready" in log.read_text(), 300)
        assert process.poll() is None, log.read_text()
        process.log = log
        yield process
    finally:
        process.terminate()
        process.wait(60)
