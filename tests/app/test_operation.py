import json
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from app.settings import Settings, StartError, load_settings, unknown_settings
from tests.support.pupils import by_stage
from tests.support.running_service import COMMAND, environment, running_service
from tests.support.scripted_server import ScriptedServer

ROOT = Path(__file__).parents[2]
SALES = ROOT / "examples" / "sales.csv"
FILE = {"file": ("t.csv", "a,b\nx,1\ny,2\n")}


def command(*arguments, **settings):
    return subprocess.run(
        [COMMAND, *map(str, arguments)], env=environment(**settings), capture_output=True, text=True
    )


def test_readiness_names_the_models_and_the_isolation(service):
    ready = service.get("/readyz")
    assert (ready.status_code, ready.json()["model"], ready.json()["validator"]) == (
        200,
        "scripted",
        "scripted",
    )
    assert ready.json()["isolation"]


def test_every_operation_has_a_readable_id_and_one_content_type(service):
    paths = service.get("/openapi.json").json()["paths"]
    operations = {op["operationId"]: op for methods in paths.values() for op in methods.values()}
    assert {"ask", "createAnswer", "streamAnswer", "uploadTables", "createRun"} <= set(operations)
    assert all(len(op["requestBody"]["content"]) == 1 for op in operations.values() if "requestBody" in op)
    assert list(operations["ask"]["requestBody"]["content"]) == ["multipart/form-data"]


@pytest.mark.parametrize("headers", [{"origin": "https://elsewhere.example"}, {"host": "elsewhere.example"}])
def test_without_keys_other_sites_are_refused(service, headers):
    assert service.get("/v1/tables", headers=headers).json()["code"] == "forbidden"


def test_a_named_origin_can_call_and_read_errors_and_no_other_can(shared, service):
    def allowed(client, method, origin, **headers):
        reply = client.request(method, "/v1/tables", headers={"origin": origin, **headers})
        return reply.status_code, reply.headers.get("access-control-allow-origin")

    named, asking = "https://app.example", {"access-control-request-method": "POST", "authorization": ""}
    assert allowed(shared, "OPTIONS", named, **asking) == allowed(shared, "GET", named) == (200, named)
    assert allowed(shared, "GET", named, authorization="") == (401, named)
    assert allowed(shared, "OPTIONS", "https://app.example.org", **asking) == (400, None)
    assert allowed(service, "OPTIONS", named, **asking) == (403, None)


@pytest.mark.parametrize(("size", "status"), [(2**18 - 1000, 200), (2**18, 431), (300_000, 431)])
def test_a_head_is_held_to_its_limit(service, size, status):
    assert service.get("/v1/tables", headers={"x-padding": "a" * size}).status_code == status


def test_with_the_model_down_tables_work_stay_apart_and_survive_a_kill(tmp_path):
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        settings = {
            "llm_base_url": f"http://127.0.0.1:{unheard.getsockname()[1]}/v1",
            "llm_model": "absent",
            "api_keys": "north:key-1,south:key-2",
        }
        north, south = ({"authorization": f"Bearer key-{n}"} for n in (1, 2))
        with running_service(tmp_path, **settings) as service:
            ready = service.get("/readyz")
            assert (ready.status_code, ready.json()["model"]) == (503, "absent")
            assert ready.json()["detail"] == "the model server can't be reached"
            assert f"{settings['llm_base_url']} can't be reached" in service.log.read_text()
            assert [service.get("/metrics", headers=key).status_code for key in ({}, north)] == [401, 200]
            assert service.post("/v1/tables", files=FILE).json()["code"] == "unauthorized"
            [table] = service.post("/v1/tables", files=FILE, headers=north).json()["tables"]
            asked = service.post("/v1/ask", files=FILE, data={"question": "How many?"}, headers=north)
            assert asked.json()["code"] == "model_unavailable"
            service.process.kill()
        with running_service(tmp_path, **settings) as service:
            run = {"tables": [{"id": table["id"]}], "code": "df['b'].sum()"}
            assert service.post("/v1/runs", json=run, headers=north).json()["value"] == 3
            assert service.post("/v1/runs", json=run, headers=south).status_code == 404
            assert service.get("/v1/tables", headers=south).json()["tables"] == []
    assert list((tmp_path / "data" / "scratch").iterdir()) == []


def test_a_validator_of_its_own_judges_and_the_main_model_stands_in_when_it_is_down(tmp_path, model):
    model.script(by_stage(pandas="df['b'].sum()"))

    def judge(service):
        answer = service.post(
            "/v1/ask",
            files=FILE,
            data={"question": "What is the sum of b?", "strategy": "agent", "cache": False},
        )
        return next(check["detail"] for check in answer.json()["checks"] if check["name"] == "validator")

    validator = ScriptedServer(kind="vllm", model="judge").__enter__()
    validator.script(lambda body: "CORRECT")
    settings = {
        "llm_base_url": model.base_url,
        "llm_api_key": "main-key",
        "validator_base_url": validator.base_url,
    }
    with running_service(tmp_path, **settings) as service:
        assert "judge" in judge(service)
        assert "main-key" not in json.dumps(validator.headers)
        validator.__exit__()
        assert "scripted" in judge(service)


def test_ask_shows_progress_then_the_answer_and_its_code(model):
    model.script(by_stage(pandas="df['units'].sum()", sql="SELECT SUM(units) FROM df"))
    shown = command("ask", SALES, "How many units were sold?", llm_base_url=model.base_url)
    assert shown.stdout.startswith("105\nverified")
    assert "df['units'].sum()" in shown.stdout
    assert "explore" in shown.stderr
    scripted = command("ask", SALES, "How many units were sold?", "--json", llm_base_url=model.base_url)
    assert json.loads(scripted.stdout)["value"] == 105


def test_ask_loads_none_of_the_stores_libraries():
    probe = "import sys, app.cli, app.terminal; print({'sqlalchemy', 'dbos', 'boto3'} & sys.modules.keys())"
    assert subprocess.check_output([sys.executable, "-P", "-c", probe], text=True) == "set()\n"


def test_inspect_shows_how_a_file_is_read():
    shown = command("inspect", SALES)
    assert "A1:F11" in shown.stdout
    assert "Coffee grinder" in shown.stdout


def test_commands_fail_with_the_cause(tmp_path):
    (tmp_path / "empty.csv").touch()
    empty = command("inspect", tmp_path / "empty.csv", "--json")
    assert (empty.returncode, json.loads(empty.stdout)["code"]) == (1, "no_table_found")
    exposed = command("serve", "--host", "0.0.0.0", data_dir=tmp_path)
    assert (exposed.returncode, "TABLEWRIGHT_API_KEYS" in exposed.stderr) == (1, True)


@pytest.mark.parametrize(
    ("name", "value", "cause"),
    [
        ("RUN_SECONDS", "soon", "TABLEWRIGHT_RUN_SECONDS"),
        ("API_KEYS", "secret-without-a-name", "name:key"),
        ("LLM_BASE_URL", "localhost:1", "base URL"),
        ("CODER_MODEL", "some", "CODER_BASE_URL"),
        ("DATABASE_URL", "mysql://user:secret@host/tables", "postgresql://"),
        ("DATABASE_URL", "postgresql://user:secret@host:port/tables", "postgresql://"),
        ("STORAGE_URL", "/var/tables", "s3://bucket"),
        ("S3_ENDPOINT_URL", "http://127.0.0.1:1", "S3_ACCESS_KEY_ID"),
        ("S3_SECRET_ACCESS_KEY", "secret", "go together"),
        ("ALLOWED_HOSTS", "api:8000", "no scheme, port"),
        ("ALLOWED_HOSTS", " , ", "ALLOWED_HOSTS"),
        ("CORS_ORIGINS", "*", "no path or wildcard"),
        ("CORS_ORIGINS", "https://app.example/tables", "CORS_ORIGINS"),
        ("SWITCHES", "{", "JSON"),
        ("SWITCHES", '{"agent": {"plnas": 1}}', "PLNAS"),
    ],
)
def test_a_bad_setting_is_named(monkeypatch, name, value, cause):
    monkeypatch.setenv(f"TABLEWRIGHT_{name}", value)
    with pytest.raises(StartError, match=cause) as raised:
        load_settings()
    assert "secret" not in str(raised.value)


def test_a_misspelt_setting_gets_a_suggestion(monkeypatch):
    monkeypatch.setenv("TABLEWRIGHT_LLM_BASEURL", "x")
    assert any("Did you mean TABLEWRIGHT_LLM_BASE_URL" in warning for warning in unknown_settings())


def test_every_setting_is_documented():
    docs = (ROOT / "docs" / "settings.md").read_text()
    assert [name for name in Settings.model_fields if f"`{name.upper()}`" not in docs] == []
