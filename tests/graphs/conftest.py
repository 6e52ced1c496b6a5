import pytest

from sandbox.runner import Sandbox
from tests.support.graph_runs import SMALL
from tests.support.scripted_server import ScriptedServer


@pytest.fixture(scope="session")
async def sandbox(anyio_backend):
    sandbox = Sandbox()
    await sandbox.start()
    yield sandbox
    await sandbox.close()


@pytest.fixture
def server():
    with ScriptedServer(kind="vllm") as server:
        yield server


@pytest.fixture
def small_server():
    with ScriptedServer(**SMALL) as server:
        yield server
