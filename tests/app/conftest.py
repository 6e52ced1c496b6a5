from contextlib import nullcontext

import pytest

from tests.support.running_service import running_service
from tests.support.scripted_server import ScriptedServer
from tests.support.stores import opened, server_settings
from tests.support.team import Team


@pytest.fixture(scope="session")
def _model():
    with ScriptedServer(kind="vllm") as server:
        yield server


@pytest.fixture
def model(_model):
    _model.requests.clear()
    _model.hanging.clear()
    _model.client_left.clear()
    return _model


@pytest.fixture(scope="session")
def service(_model, tmp_path_factory):
    folder = tmp_path_factory.mktemp("service")
    # Users start the service in projects that have packages with the same common names.
    for package in ("app", "capacity", "sandbox", "tabular", "llms"):
        (folder / package).mkdir()
        (folder / package / "__init__.py").write_text("raise SystemExit('the wrong package')")
    limits = {"run_seconds": 3, "run_memory_mib": 512, "max_file_mib": 2, "max_json_mib": 1}
    # Tests share this service, and give one question many scripts.
    limits["answer_cache_hours"] = 0
    with running_service(folder, llm_base_url=_model.base_url, **limits) as client:
        client.data = folder / "data"
        yield client


@pytest.fixture(scope="session")
def shared(_model, tmp_path_factory):
    """A service with two tenants and the answer cache. Calls are North's unless they say otherwise."""
    folder = tmp_path_factory.mktemp("shared")
    settings = {"api_keys": "north:key-1,south:key-2", "job_concurrency": 2, "llm_max_parallel": 4}
    settings["cors_origins"] = "https://app.example"
    with running_service(folder, llm_base_url=_model.base_url, **settings) as client:
        client.headers["authorization"] = "Bearer key-1"
        client.south = {"headers": {"authorization": "Bearer key-2"}}
        client.data = folder / "data"
        yield client


@pytest.fixture(params=["sqlite", "postgres and s3"])
def store_settings(request, tmp_path):
    with nullcontext({}) if request.param == "sqlite" else server_settings() as settings:
        yield {"data_dir": tmp_path / "data", **settings}


@pytest.fixture
def backend(store_settings):
    with opened(store_settings) as backend:
        yield backend


@pytest.fixture
def team(shared, model):
    """Its tables go afterwards."""
    team = Team(shared, model)
    team.script()
    yield team
    team.call("DELETE", "tables", params={"metadata": '{"team": true}'})
