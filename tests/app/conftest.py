import pytest

from tests.support.running_service import running_service
from tests.support.scripted_server import ScriptedServer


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
    for package in ("app", "sandbox", "tabular", "llms"):
        (folder / package).mkdir()
        (folder / package / "__init__.py").write_text("raise SystemExit('the wrong package')")
    limits = {"run_seconds": 3, "run_memory_mib": 512, "max_file_mib": 2, "max_json_mib": 1}
    with running_service(folder, llm_base_url=_model.base_url, **limits) as client:
        client.data = folder / "data"
        yield client
