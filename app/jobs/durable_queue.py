"""The DBOS queue, which gives each turn to one worker. Every method blocks. A process can have one.

The store alone says what remains to be done. DBOS holds only the next few turns, as ids, and forgets each
when it ends. So there is no moment between two databases' commits at which a crash could lose a question.
"""

import logging
import os
import time
from collections.abc import Callable
from dataclasses import astuple

from app.settings import Settings
from app.storage.backend import Backend
from app.storage.backlog import Turn

# With these, which some other program may have set, DBOS would report to its makers' cloud.
for _name in [name for name in os.environ if name.startswith("DBOS_")]:
    del os.environ[_name]

from dbos import DBOS, DBOSConfig, SetEnqueueOptions, SetWorkflowID, WorkflowStatus  # noqa: E402

QUEUE = "questions"
# DBOS recovers only workflows of the same version. Change it when the workflow's steps or arguments change.
VERSION = "1"
POLL_SECONDS = 0.25
MAX_TAKEOVERS = 5
LOST_AFTER_SECONDS = 30
_LIVE = ("ENQUEUED", "PENDING", "DELAYED")


class DurableQueue:
    def __init__(self, settings: Settings, backend: Backend, take_turn: Callable[[Turn], None]) -> None:
        self._backend = backend
        self._in_hand: set[str] = set()
        self._idle_since: dict[str, float] = {}

        @DBOS.step(name="answer")
        def answer(tenant: str, job_id: str, position: int, tries: int) -> None:
            turn = Turn(tenant, job_id, position, tries)
            self._in_hand.add(_workflow_id(turn))
            try:
                take_turn(turn)
            finally:
                self._in_hand.discard(_workflow_id(turn))

        @DBOS.workflow(name="question", max_recovery_attempts=MAX_TAKEOVERS)
        def question(tenant: str, job_id: str, position: int, tries: int) -> None:
            answer(tenant, job_id, position, tries)

        self._workflow = question
        url = backend.database.url
        if backend.database.is_sqlite:
            url = url.set(database=str(backend.data.root / "queue.sqlite"))
        config: DBOSConfig = {
            "name": "tablewright",
            "system_database_url": url.render_as_string(hide_password=False),
            "sys_db_pool_size": 5,
            "application_version": VERSION,
            "executor_id": backend.data.process_id,
            "enable_otlp": False,
            "use_listen_notify": False,
            "log_level": "WARNING",
        }
        logging.getLogger("dbos").setLevel(logging.WARNING)
        try:
            DBOS(config=config)
            DBOS.launch()
            # A partition for each tenant: DBOS gives a free slot to one of them at random.
            DBOS.register_queue(
                QUEUE,
                worker_concurrency=settings.job_slots,
                partition_worker_concurrency=settings.job_slots,
                polling_interval_sec=POLL_SECONDS,
                on_conflict="always_update",
            )
        except Exception:
            self.close(0)
            raise

    def close(self, wait_seconds: int) -> None:
        """Takes no more turns, and waits for those that are running."""
        DBOS.destroy(destroy_registry=True, workflow_completion_timeout_sec=wait_seconds)

    def reconcile(self, give_up: Callable[[Turn], None]) -> bool:
        """Makes the queue hold the turns that are due. Any number of workers may do so at once.

        `give_up` is told of a turn during which worker after worker died. True if any work is about.
        """
        # In this order, so that a turn which ends meanwhile isn't taken for lost, nor a new worker for dead.
        workflows = DBOS.list_workflows(app_version=VERSION, load_input=False, load_output=False)
        due = self._backend.backlog.due()
        holders = {w.executor_id for w in workflows if w.status == "PENDING" and w.executor_id}
        if holders and (dead := holders - self._backend.heartbeat.living()):
            DBOS.recover_workflows(sorted(dead))

        statuses: dict[str, str] = {workflow.workflow_id: workflow.status for workflow in workflows}
        statuses |= dict.fromkeys(self._lost(workflows), "LOST")
        for turn in due:
            status = statuses.get(_workflow_id(turn))
            if status is None:
                with SetWorkflowID(_workflow_id(turn)), SetEnqueueOptions(queue_partition_key=turn.tenant):
                    DBOS.enqueue_workflow(QUEUE, self._workflow, *astuple(turn))
            elif status == "MAX_RECOVERY_ATTEMPTS_EXCEEDED":
                give_up(turn)
            elif status not in _LIVE:  # Its worker was stopped, or couldn't write the result.
                self._backend.backlog.put_off(turn, 1)
        if ended := [id for id, status in statuses.items() if status not in _LIVE]:
            DBOS.delete_workflows(ended)
        DBOS.wake_queue(QUEUE)
        return bool(due or workflows)

    def _lost(self, workflows: list[WorkflowStatus]) -> list[str]:
        """Those that this process holds but isn't running, as a failed write within DBOS can leave them."""
        now, me = time.monotonic(), self._backend.data.process_id
        held = {w.workflow_id for w in workflows if w.status == "PENDING" and w.executor_id == me}
        self._idle_since = {id: self._idle_since.get(id, now) for id in held - self._in_hand}
        return [id for id, since in self._idle_since.items() if now - since > LOST_AFTER_SECONDS]


def _workflow_id(turn: Turn) -> str:
    return f"{turn.job_id}.{turn.position}.{turn.tries}.v{VERSION}"
