import json
import os
import socket
import sqlite3
from contextlib import closing

import pytest
from typer.testing import CliRunner

from app.cli import cli
from app.doctor.search_check import check_search
from app.doctor.store_checks import check_data_folder, check_database, check_files
from app.doctor.trial_question import check_question
from app.service import Service
from app.settings import Settings
from tests.support.scripted_server import ScriptedServer
from tests.support.stores import opened, upload

STORE_CHECKS = (check_data_folder, check_database, check_files)
NORTH_UNITS = "df[df['shop'] == 'North']['units'].sum()"


def summing(code):
    return lambda body: f"```python\n{code}\n```"


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


@pytest.fixture
def unheard_port():
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        yield unheard.getsockname()[1]


@pytest.fixture
def doctor(monkeypatch):
    def run(*arguments, **settings):
        for name in [name for name in os.environ if name.startswith("TABLEWRIGHT_")]:
            monkeypatch.delenv(name)
        settings = {"embedding_model": "none", **settings}
        variables = {f"TABLEWRIGHT_{name.upper()}": str(value) for name, value in settings.items()}
        return CliRunner().invoke(cli, ["doctor", *arguments], env=variables, catch_exceptions=False)

    return run


def test_each_part_is_tried_and_the_broken_one_is_named(doctor, model, tmp_path, unheard_port):
    model.script(summing(NORTH_UNITS))
    absent = f"http://127.0.0.1:{unheard_port}/v1"
    result = doctor(
        "--json", data_dir=tmp_path / "data", llm_base_url=model.base_url, validator_base_url=absent
    )
    checks = {check["name"]: check for check in json.loads(result.stdout)["checks"]}
    assert list(
        checks
    ) == "settings,data folder,database,files,reader,sandbox,search,model,validator,question".split(",")
    assert [name for name, check in checks.items() if check["state"] == "failed"] == ["validator"]
    assert "TABLEWRIGHT_VALIDATOR_BASE_URL" in checks["validator"]["fix"]
    assert f"{len(model.requests) - 1} model calls" in checks["question"]["detail"]
    assert (result.exit_code, contents(tmp_path)) == (1, {})


@pytest.mark.anyio
async def test_a_wrong_value_fails_and_the_speed_is_told(tmp_path):
    with ScriptedServer("llamacpp", speeds=[500]) as server:
        server.script(summing("df['units'].sum()"))
        finding = await check_question(Service(Settings(data_dir=tmp_path, llm_base_url=server.base_url)))
    assert finding.state == "failed"
    assert "93, not 48" in finding.detail and "reads 500 tokens a second" in finding.detail


@pytest.mark.anyio
async def test_search_by_meaning_is_tried_on_its_server(unheard_port):
    with ScriptedServer() as server:
        server.vector_of = lambda text: [1.0, 2.0]
        finding = await check_search(Settings(embedding_base_url=server.base_url, embedding_model="v"))
    assert (finding.state, len(server.embedded)) == ("ok", 1)
    absent = f"http://127.0.0.1:{unheard_port}/v1"
    finding = await check_search(Settings(embedding_base_url=absent, embedding_model="v"))
    assert (finding.state, "EMBEDDING_BASE_URL" in finding.fix) == ("failed", True)


@pytest.mark.anyio
async def test_the_embedding_model_is_not_downloaded(tmp_path, monkeypatch):
    monkeypatch.setattr("llms.embedded.hub.HfApi", None)  # Any call to the hub would be a failure.
    finding = await check_search(Settings(embedding_model="a/b", models_dir=tmp_path / "models"))
    assert (finding.state, contents(tmp_path)) == ("warning", {})
    (damaged := tmp_path / "a--b.gguf").write_text("damaged")
    finding = await check_search(Settings(embedding_model="a/b", models_dir=tmp_path))
    assert (finding.state, "not a GGUF file" in finding.detail) == ("failed", True)
    finding = await check_search(Settings(embedding_model="a/b", models_dir=damaged / "within"))
    assert (finding.state, "MODELS_DIR" in finding.fix) == ("failed", True)


def test_a_bad_setting_is_a_finding(doctor):
    result = doctor(run_seconds="soon")
    assert (result.exit_code, "TABLEWRIGHT_RUN_SECONDS" in result.stdout) == (1, True)


def test_a_store_is_neither_created_nor_changed(store_settings, tmp_path):
    settings = Settings(**store_settings)
    for _ in range(2):
        findings = [check(settings) for check in STORE_CHECKS]
        assert "failed" not in [finding.state for finding in findings]
        assert "this release's schema" not in findings[1].detail
        assert settings.storage_url is None or "will be created" in findings[2].detail
    assert contents(tmp_path) == {}
    with opened(store_settings) as backend:
        upload(backend.store("north"), "cells")
        assert "this release's schema" in check_database(settings).detail
    before = contents(tmp_path)
    assert [check(settings).state for check in STORE_CHECKS[1:]] == ["ok", "ok"]
    assert contents(tmp_path) == before


def test_a_newer_or_broken_database_says_what_to_do(tmp_path):
    with closing(sqlite3.connect(tmp_path / "store.sqlite")) as connection:
        connection.executescript("CREATE TABLE alembic_version AS SELECT '9999' AS version_num")
    assert "Upgrade Tablewright" in check_database(Settings(data_dir=tmp_path)).fix
    (tmp_path / "store.sqlite").write_text("not a database" * 100)
    assert "backup" in check_database(Settings(data_dir=tmp_path)).fix
    assert "DATA_DIR" in check_data_folder(Settings(data_dir=tmp_path / "store.sqlite" / "within")).fix


def test_a_database_that_is_down_is_named_without_its_password(tmp_path, unheard_port):
    url = f"postgresql://user:hunter2@127.0.0.1:{unheard_port}/tables"
    finding = check_database(Settings(data_dir=tmp_path, database_url=url))
    assert (finding.state, "DATABASE_URL" in finding.fix, "hunter2" in str(finding)) == (
        "failed",
        True,
        False,
    )
