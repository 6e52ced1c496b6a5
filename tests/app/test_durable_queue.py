import sqlite3
import threading
from contextlib import closing

from app.jobs import durable_queue
from app.schemas.answers import AnswerRequest
from app.settings import Settings
from tests.support.running_service import wait_for
from tests.support.stores import opened


def test_a_turn_with_no_result_comes_again_unless_it_has_killed_too_many_workers(tmp_path):
    folder, taken, given_up, ending = tmp_path / "odd ?%20# name", [], [], threading.Event()

    def take_turn(turn):
        taken.append(turn.tries)
        if turn.tries:
            ending.wait()

    def reconciled_until(condition):
        wait_for(lambda: queue.reconcile(given_up.append) and condition())

    with opened({"data_dir": folder}) as backend:
        job = backend.store("north").jobs.add([AnswerRequest(question="Which?")])
        queue = durable_queue.DurableQueue(Settings(), backend, take_turn)
        try:
            reconciled_until(lambda: taken == [0, 1])
            with closing(sqlite3.connect(folder / "queue.sqlite")) as connection, connection:
                connection.execute("UPDATE workflow_status SET status = 'MAX_RECOVERY_ATTEMPTS_EXCEEDED'")
            reconciled_until(lambda: given_up)
        finally:
            ending.set()
            queue.close(5)
    assert [(turn.job_id, turn.tries) for turn in given_up] == [(job, 1)]
