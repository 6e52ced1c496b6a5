import shutil
import sys
import tomllib
from pathlib import Path

import pytest

from graphs.critic.plugins import installed
from graphs.question import Question
from llms.budget import Budget
from llms.errors import BudgetSpent
from tests.support.critic_scripts import ACCEPT, TOTAL, TOTAL_SQL, Script

pytestmark = pytest.mark.anyio

ROOT = Path(__file__).parents[3]
EXAMPLE = ROOT / "examples" / "tool_plugin"
STEPS = "```sql\nWITH north AS (SELECT * FROM df WHERE region = 'North') SELECT SUM(people) FROM north\n```"


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Lays a distribution out as an installer does."""

    def install(module, entry_points):
        site = tmp_path / "site"
        (info := site / "some_tools-1.0.dist-info").mkdir(parents=True)
        (info / "METADATA").write_text("Metadata-Version: 2.1\nName: some-tools\nVersion: 1.0\n")
        lines = [
            f"[{group}]\n" + "".join(f"{name} = {target}\n" for name, target in entries.items())
            for group, entries in entry_points.items()
        ]
        (info / "entry_points.txt").write_text("".join(lines))
        shutil.copy(module, site)
        monkeypatch.syspath_prepend(site)
        installed.cache_clear()

    yield install
    installed.cache_clear()
    sys.modules.pop("own_tool", None)


@pytest.fixture
def example(install):
    project = tomllib.loads((EXAMPLE / "pyproject.toml").read_text())["project"]
    install(EXAMPLE / "tablewright_stepwise.py", project["entry-points"])


@pytest.fixture
def own_tool(install, tmp_path):
    def own_tool(source, name="own"):
        (tmp_path / "own_tool.py").write_text(source)
        install(tmp_path / "own_tool.py", {"tablewright.tools": {name: "own_tool:Own"}})

    return own_tool


def proposing(body):
    return f"import asyncio\nclass Own:\n    async def propose(self, job):\n        {body}\n"


def test_the_docs_show_the_example():
    page = (ROOT / "docs" / "tool-plugins.md").read_text()
    assert (EXAMPLE / "tablewright_stepwise.py").read_text() in page
    assert 'stepwise = "tablewright_stepwise:Stepwise"' in page


async def test_the_example_is_found_run_and_reviewed(ask, example):
    critic = ("A: WRONG, Name the steps better.", ACCEPT)
    script = Script(stepwise=STEPS, pandas="df[", sql="SELEC", select="", read="", critic=critic)
    run = await ask(TOTAL, script)
    assert (run.chosen.route, run.chosen.value, run.chosen.program.language) == ("stepwise", 5000, "sql")
    assert run.chosen.used
    assert "result of the one before" in script.prompts("critic")[0]
    assert "Name the steps better" in script.prompts("stepwise")[1]


async def test_a_plugin_is_left_out_of_other_tasks_and_of_schema_only(ask, example):
    script = Script(pandas="df[", sql="SELEC", select="", read="")
    await ask(Question("Alba is in the North", task="verify"), script, rounds=1)
    await ask(TOTAL, script, rounds=1, schema_only=True, question_tools=("stepwise", "sql"))
    assert len(script.bodies["sql"]) == 2 and not script.bodies["stepwise"]


async def test_a_plugins_calls_count_against_the_budget(ask, example):
    budget, script = Budget(max_llm_calls=1), Script(read="")
    await ask(TOTAL, script, budget=budget, stopped_by=BudgetSpent, question_tools=("stepwise",))
    assert not script.bodies["stepwise"]


async def test_a_plugins_value_is_only_stated(ask, own_tool):
    own_tool(proposing("return [{'value': sum(job.tables[0].data['people'].to_pylist()[:2])}] * 9"))
    run = await ask(TOTAL, Script(critic=ACCEPT), first_answer=False, question_tools=("own",))
    assert (run.chosen.value, run.chosen.program, run.status) == (5000, None, "unverified")
    assert len(run.candidates) == 1


@pytest.mark.parametrize(
    ("source", "report"),
    [
        ("import no_such_module", "own failed to load: ModuleNotFoundError"),
        ("raise SystemExit('secret')", "own failed to load: SystemExit"),
        ("class Own: pass", "own failed to load: it has no `async def propose`"),
        (proposing("raise KeyError('secret')"), "own failed: KeyError"),
        (proposing("await asyncio.Event().wait()"), "own failed: TimeoutError"),
        (proposing("return [{'language': 'r', 'code': '1'}]"), 'own failed: a proposal needs "code"'),
        (proposing("return 7"), "own failed: TypeError"),
    ],
)
async def test_a_broken_plugin_is_reported_and_the_question_is_answered(ask, own_tool, source, report):
    own_tool(source)
    script = Script(sql=TOTAL_SQL, critic=ACCEPT)
    run = await ask(TOTAL, script, first_answer=False, question_tools=("own", "sql"), plugin_seconds=0.05)
    assert run.chosen.value == 5000
    assert report in run.summaries and "secret" not in run.summaries


def test_a_plugin_cannot_take_a_built_in_name(own_tool):
    own_tool(proposing("return []"), name="sql")
    assert installed().faults == ("The plug-in sql failed to load: another tool has that name.",)
