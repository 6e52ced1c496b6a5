import json
import shutil
import socket
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from pathlib import Path

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from app.access import LOCAL_TENANT
from app.settings import StartError
from app.storage.backend import tenant_key
from app.storage.schema import metadata
from tests.support import crashes
from tests.support.jobs import finished, outcomes, ticket_clerk
from tests.support.running_service import running_service, wait_for
from tests.support.stores import FORMAT_1, SAVED_TABLE, opened, rows, stored_files

UPLOADED, INLINE = (path.name for path in sorted(FORMAT_1.glob("tenants/*/tables/*")))
ANSWERS = sorted(FORMAT_1.glob("tenants/*/answers/*"))


def keeps(now, before):
    """Fields may have been added, at any depth."""
    if isinstance(before, dict):
        return all(keeps(now[name], value) for name, value in before.items())
    if isinstance(before, list):
        return len(now) == len(before) and all(map(keeps, now, before))
    return now == before


def test_the_revisions_give_the_schema_that_the_code_uses(backend):
    with backend.database.reading() as connection:
        assert compare_metadata(MigrationContext.configure(connection), metadata) == []


def test_a_store_from_a_newer_release_is_refused(backend, store_settings):
    with backend.database.writing() as connection:
        connection.exec_driver_sql("UPDATE alembic_version SET version_num = '9999'")
    with pytest.raises(StartError, match="9999, from a newer release"), opened(store_settings):
        pass


def test_processes_that_start_together_migrate_once(store_settings):
    shutil.copytree(FORMAT_1, store_settings["data_dir"])
    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(lambda _: crashes.survives(crashes.start, store_settings, None), range(4)))
    with opened(store_settings) as backend:
        assert (len(rows(backend, "tables")), len(rows(backend, "folders"))) == (2, 4)


def test_the_first_format_arrives_whole_however_often_its_move_is_killed(store_settings):
    shutil.copytree(FORMAT_1, store_settings["data_dir"])
    kills = next(moment for moment in count() if crashes.survives(crashes.start, store_settings, moment))
    assert kills > 5
    assert not (store_settings["data_dir"] / "tenants").exists()
    with opened(store_settings) as backend:
        backend.folders.sweep()
        store = backend.store(tenant_key(LOCAL_TENANT))
        old_files = []
        for folder in FORMAT_1.glob("tenants/*/tables/*"):
            record = json.loads((folder / "record.json").read_text())
            kept = {
                name: value for name, value in record["table"].items() if name not in ("columns", "reading")
            }
            assert keeps(store.tables.get(folder.name).table.model_dump(mode="json"), kept)
            old_files += [p.read_bytes() for p in folder.iterdir() if p.is_file() and p.name != "record.json"]
        assert sorted(stored_files(backend).values()) == sorted(old_files)
        for path in ANSWERS:
            moved = store.answers.get(path.stem).answer.model_dump(mode="json")
            assert keeps(moved, json.loads(path.read_text())["answer"])


def test_a_follow_up_of_the_first_format_goes_with_the_table_that_it_quotes(tmp_path):
    shutil.copytree(FORMAT_1, tmp_path / "data")
    first, second = (tmp_path / "data" / path.relative_to(FORMAT_1) for path in ANSWERS)
    before = json.loads(first.read_text())["answer"]
    turn = {"question": before["question"], "answer": before["text"], "code": before["program"]["code"]}
    second.write_text(json.dumps(json.loads(second.read_text()) | {"earlier": [turn]}))
    with opened({"data_dir": tmp_path / "data"}) as backend:
        backend.store(tenant_key(LOCAL_TENANT)).tables.delete(UPLOADED)
        assert rows(backend, "answers") == []


def test_a_damaged_record_is_named_and_the_old_store_is_left(tmp_path):
    shutil.copytree(FORMAT_1, tmp_path / "data")
    damaged = tmp_path / "data" / ANSWERS[1].relative_to(FORMAT_1)
    damaged.write_text("{")
    with pytest.raises(StartError, match=damaged.name), opened({"data_dir": tmp_path / "data"}):
        pass
    assert (tmp_path / "data" / SAVED_TABLE.relative_to(FORMAT_1) / "original").exists()


def test_a_database_that_is_down_is_named_without_its_password(tmp_path):
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        url = f"postgresql://user:secret@127.0.0.1:{unheard.getsockname()[1]}/tables"
        settings = {"data_dir": tmp_path, "database_url": url}
        with pytest.raises(StartError, match=r"DATABASE_URL.*refused") as raised, opened(settings):
            pass
    assert "secret" not in str(raised.value)


def test_stores_of_both_formats_serve_and_an_unfinished_job_goes_on(tmp_path, model):
    """The second format's store was left by `kill -9` in the middle of a job."""
    shutil.copytree(Path(__file__).with_name("store_format_2"), tmp_path / "data")
    shutil.copytree(FORMAT_1, tmp_path / "data", dirs_exist_ok=True)
    model.script(ticket_clerk)
    with running_service(tmp_path, llm_base_url=model.base_url, failover_seconds=1) as service:
        job = (tmp_path / "data" / "job.txt").read_text().strip()
        results = finished(service, job)
        assert outcomes(results) == [3003, "not_found", 3006]
        for answer in (results[0]["answer"], service.get(f"/v1/answers/{ANSWERS[0].stem}").json()):
            tables = [{"id": table["id"]} for table in answer["tables"]]
            run = service.post("/v1/runs", json={"tables": tables, **answer["program"]}).json()
            assert run["value"] == answer["value"]
            # Answers of those releases cited ranges, and neither quoted nor counted the cells.
            cited = [
                {k: v for k, v in e.items() if not k.startswith(("cell", "row"))} for e in answer["evidence"]
            ]
            assert keeps(run["evidence"], cited)
        assert [table["name"] for table in service.get("/v1/tables").json()["tables"]] == ["tickets", "sales"]
        wait_for(lambda: service.get(f"/v1/tables/{INLINE}").status_code == 404)
