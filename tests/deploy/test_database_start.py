"""The database's start script, on a real PostgreSQL. Two short scripts stand in for the image's own."""

import os
import socket
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import psycopg
import pytest

SCRIPT = Path(__file__).parents[2] / "deploy" / "start-database.sh"
# PostgreSQL refuses to run as root.
GOSU = """#!/bin/sh
shift
[ "$(id -u)" != 0 ] || set -- setpriv --reuid nobody --regid "$(id -g nobody)" --clear-groups "$@"
exec "$@"
"""
ENTRY_POINT = """#!/bin/sh -e
if [ ! -s "$PGDATA/PG_VERSION" ]; then
  printf %s "$POSTGRES_PASSWORD" >"$PGDATA.password"
  gosu postgres initdb -U "$POSTGRES_USER" --pwfile "$PGDATA.password" --auth scram-sha-256 --no-sync
fi
gosu postgres pg_ctl start --wait --log "$PGDATA/log" --options "$*"
"""

pytestmark = pytest.mark.skipif("TEST_COMPOSE" not in os.environ, reason="needs .ci/with-servers")


@pytest.fixture
def folder():
    with tempfile.TemporaryDirectory() as name:
        for program, text in (("gosu", GOSU), ("docker-entrypoint.sh", ENTRY_POINT)):
            Path(name, program).write_text(text)
            Path(name, program).chmod(0o755)
        Path(name).chmod(0o777)
        yield Path(name)


@contextmanager
def started(folder, password=""):
    """Gives the database's URL, with no password. It is stopped as by a crash."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    variables = {
        "PATH": f"{folder}:{Path(os.environ['TEST_COMPOSE']).parent}:{os.environ['PATH']}",
        "PGDATA": str(folder / "data"),
        "POSTGRES_USER": "tablewright",
        "POSTGRES_PASSWORD": password,
        "LOGIN_FILE": str(folder / "pgpass"),
        "LOGIN_OWNER": str(os.getuid()),
    }
    options = f"-p {port} -c listen_addresses=127.0.0.1 -c unix_socket_directories=''"
    subprocess.run(["sh", SCRIPT, options], env=variables, cwd=folder, check=True)
    try:
        yield f"postgresql://tablewright@127.0.0.1:{port}/postgres"
    finally:
        subprocess.run(["gosu", "postgres", "pg_ctl", "stop", "-m", "immediate"], env=variables, cwd=folder)


def test_a_volume_opens_with_its_data_under_each_new_password_and_never_an_old_one(folder):
    chosen, login = "it's: a\\b $HOME", {"passfile": folder / "pgpass"}
    with started(folder) as url, psycopg.connect(url, **login) as connection:
        connection.execute("CREATE TABLE kept AS SELECT 7")
        first = (folder / "pgpass").read_text().strip().rpartition(":")[2]
    with started(folder, chosen) as url:
        psycopg.connect(url, password=chosen).close()
        psycopg.connect(url, **login).close()
    with started(folder) as url, psycopg.connect(url, **login) as connection:
        assert connection.execute("SELECT * FROM kept").fetchall() == [(7,)]
        for old in (first, chosen):
            with pytest.raises(psycopg.OperationalError, match="password authentication failed"):
                psycopg.connect(url, password=old)
    assert len(first) == 48
