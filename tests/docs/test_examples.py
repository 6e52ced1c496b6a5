"""The docs' examples, against a running service. TEST_DOCS_URL names one of your own, with a real model."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import typer

from tests.docs.blocks import PAGES, ROOT, blocks, runnable
from tests.docs.reference import COMMANDS
from tests.support.graph_runs import prompt_of
from tests.support.pupils import by_stage
from tests.support.running_service import GENERATORS, environment, running_service
from tests.support.scripted_server import ScriptedServer

DEFAULT_URL = "http://127.0.0.1:8000"
PROGRAMS = {
    "total revenue in the North": (
        "df[df['region'] == 'North']['revenue'].sum()",
        "SELECT SUM(revenue) FROM df WHERE region = 'North'",
    ),
    "product sold the most units": (
        "df.groupby('product')['units'].sum().idxmax()",
        "SELECT product FROM df GROUP BY product ORDER BY SUM(units) DESC LIMIT 1",
    ),
    "units in the North shop": (
        "df[df['shop'] == 'North']['units'].sum()",
        "SELECT SUM(units) FROM df WHERE shop = 'North'",
    ),
    "How many orders": ("len(df)", "SELECT COUNT(*) FROM df"),
    "total revenue of each region": (
        "df.groupby('region')['revenue'].sum()",
        "SELECT region, SUM(revenue) FROM df GROUP BY region",
    ),
}


def reply(body):
    """To the last question of the prompt, which may hold earlier turns."""
    pandas, sql = PROGRAMS[max(PROGRAMS, key=prompt_of(body).rfind)]
    return by_stage(pandas=pandas, sql=sql, explanation="It adds up the rows asked about.")(body)


@pytest.fixture(scope="module")
def addresses(tmp_path_factory):
    if url := os.environ.get("TEST_DOCS_URL"):
        yield {"url": url, "llm_model": os.environ.get("TABLEWRIGHT_LLM_MODEL", "")}
        return
    with ScriptedServer(kind="vllm") as model:
        model.script(reply)
        with running_service(tmp_path_factory.mktemp("docs"), llm_base_url=model.base_url) as service:
            yield {"url": str(service.base_url).rstrip("/"), "llm_base_url": model.base_url}


@pytest.fixture
def run(addresses, tmp_path):
    """In a folder like the repository's root, which the examples may write to."""
    for folder in ("examples", "docs"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    (tmp_path / "node_modules").symlink_to(GENERATORS / "node_modules")
    tools = [Path(sys.executable).parent, GENERATORS / "bin", os.environ["PATH"]]
    env = environment(data_dir=tmp_path / "data", **addresses) | {"PATH": os.pathsep.join(map(str, tools))}

    def run(command, code):
        code = code.replace(DEFAULT_URL, addresses["url"])
        done = subprocess.run(command, input=code, cwd=tmp_path, env=env, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        assert "event: error" not in done.stdout and '"attempts_failed"' not in done.stdout, done.stdout

    return run


@pytest.mark.parametrize("page", [page for page in PAGES if runnable(page, "sh") or runnable(page, "python")])
def test_the_examples_run(page, run):
    if shell := runnable(page, "sh"):
        strict = 'set -euo pipefail; curl() { command curl --fail-with-body --noproxy "*" "$@"; }\n'
        run(["bash", "-c", "source <(cat)"], strict + "".join(shell))
    if python := runnable(page, "python"):
        run([sys.executable, "-P", Path(__file__).with_name("run_python.py")], "".join(python))


@pytest.mark.parametrize("page", PAGES)
def test_commands_have_their_flags_and_json_parses(page):
    for block in blocks(page):
        if block.language == "json" and block.runs:
            assert json.loads(block.code)
        lines = block.code.replace("\\\n", " ") if block.language == "sh" else ""
        for call in re.findall(r"(?:^| )(tablewright[\w-]* [^\n#&|']*)", lines, re.MULTILINE):
            program, name, *words = shlex.split(call)
            command = typer.main.get_command(COMMANDS[program]).commands[name]
            flags = {flag for one in command.params for flag in (*one.opts, *one.secondary_opts)}
            assert {word for word in words if word.startswith("--")} <= flags, call


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", (ROOT / page).read_text()):
        path = (ROOT / page).parent / target if target else ROOT / page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", one).lower().replace(" ", "-") for one in headings]
