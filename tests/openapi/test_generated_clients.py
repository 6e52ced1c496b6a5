"""Clients are generated from the committed document, and used unedited."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.app.test_answers import NORTH, QUESTION
from tests.openapi.update import DOCUMENT
from tests.support.pupils import by_stage
from tests.support.running_service import GENERATORS

PROGRAMS = Path(__file__).with_name("clients")
SALES = Path(__file__).parents[2] / "examples" / "sales.csv"
SEEN = {
    "answer": ["verified", 2183, "F2"],
    "at_once": 2183,
    "streamed": True,
    "found": True,
    "error": "not_found",
}

pytestmark = pytest.mark.skipif(not GENERATORS.exists(), reason="needs `make generators`")


@pytest.fixture
def run(tmp_path):
    tools = [GENERATORS / "bin", GENERATORS / "node_modules" / ".bin", os.environ["PATH"]]
    env = os.environ | {"PATH": os.pathsep.join(map(str, tools)), "NO_PROXY": "127.0.0.1"}

    def run(command, *arguments):
        words = [*command.split(), *map(str, arguments)]
        done = subprocess.run(words, cwd=tmp_path, env=env, capture_output=True, text=True, timeout=300)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    return run


@pytest.fixture
def arguments(shared, model):
    model.script(by_stage(**NORTH))
    return shared.base_url, "key-1", SALES, QUESTION


def test_a_python_client(run, arguments, tmp_path):
    run(
        "openapi-python-client generate --fail-on-warning --meta none --output-path generated --path",
        DOCUMENT,
    )
    shutil.copy(PROGRAMS / "use.py", tmp_path)
    assert json.loads(run("python use.py", *arguments)) == SEEN


def test_a_typescript_client(run, arguments, tmp_path):
    (tmp_path / "node_modules").symlink_to(GENERATORS / "node_modules")
    run("openapi-ts --output generated --input", DOCUMENT)
    shutil.copy(PROGRAMS / "use.ts", tmp_path)
    run("tsc --strict --skipLibCheck --target es2022 --module commonjs --outDir built use.ts")
    assert json.loads(run("node built/use.js", *arguments)) == SEEN
