import json
import os

import pytest

from tests.support.scripted_server import ScriptedServer

FERRIES = "ferry,crossings,crew\nHeron,12,5\nPetrel,30,8\nTern,18,4\nTotal,60,17\n"


@pytest.fixture(autouse=True)
def no_inherited_settings(monkeypatch):
    for name in list(os.environ):
        if name.startswith("TABLEWRIGHT_"):
            monkeypatch.delenv(name)


@pytest.fixture
def model(no_inherited_settings, monkeypatch):
    with ScriptedServer(kind="vllm") as server:
        monkeypatch.setenv("TABLEWRIGHT_LLM_BASE_URL", server.base_url)
        monkeypatch.setenv("TABLEWRIGHT_LLM_MODEL", server.model)
        yield server


@pytest.fixture
def write_questions(tmp_path):
    """Items get an id and the ferries table unless they bring their own."""
    (tmp_path / "ferries.csv").write_text(FERRIES)

    def write(*items):
        lines = [
            {"id": n, "table": "ferries.csv", "question": "How many?", **item} for n, item in enumerate(items)
        ]
        path = tmp_path / "questions.jsonl"
        path.write_text("".join(json.dumps(line) + "\n" for line in lines))
        return path

    return write
