"""Work on a store in a process that gets SIGKILL at a chosen write."""

import multiprocessing
import os
import signal
from importlib import import_module
from itertools import count

import boto3
from sqlalchemy import Engine, event

from app.storage.files import LocalFiles
from app.storage.s3_files import S3Files
from tests.support.stores import answer_on, opened, upload

_CONTEXT = multiprocessing.get_context("forkserver")
_CONTEXT.set_forkserver_preload([__name__])
# What is slow to load is loaded once, in the process that every child is forked from.
for _module in ("alembic.command", "sqlalchemy.dialects.sqlite", "sqlalchemy.dialects.postgresql.psycopg"):
    import_module(_module)
boto3.client("s3", "us-east-1", aws_access_key_id="unused", aws_secret_access_key="unused")


def survives(work, settings, moment):
    """The moments are those just before each commit, and just after each folder is written or removed."""
    child = _CONTEXT.Process(target=_run, args=(work, settings, moment))
    child.start()
    child.join()
    assert child.exitcode in (0, -signal.SIGKILL)
    return child.exitcode == 0


def start(backend):
    """Opening the store is all the work."""


def upload_answer_and_delete(backend):
    store, acknowledged = backend.store("north"), backend.data.root / "acknowledged"
    acknowledged.write_text("")
    first, second = upload(store, f"cells of {os.getpid()}", tables=2)
    acknowledged.write_text(second.table.id)
    store.answers.add(answer_on(first))
    store.tables.delete(first.table.id)


def _run(work, settings, moment):
    moments = count()

    def perhaps_die(*_):
        if next(moments) == moment:
            os.kill(os.getpid(), signal.SIGKILL)

    def followed_by_moment(method):
        return lambda *arguments: perhaps_die(method(*arguments))

    event.listen(Engine, "commit", perhaps_die)
    for kind in (LocalFiles, S3Files):
        kind.put, kind.remove = followed_by_moment(kind.put), followed_by_moment(kind.remove)
    with opened(settings) as backend:
        work(backend)
