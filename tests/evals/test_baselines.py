import sys

import pytest

from evals import papers, running
from evals.baselines.stated import final_answer
from evals.results import RunFolder
from evals.run_options import options_for
from tests.support.scripted_server import Status, in_turn

pytestmark = pytest.mark.anyio


async def run_baseline(name, questions, sample=None, **setup):
    folder = RunFolder(questions.parent / "out")
    await running.run(options_for(questions, baseline=name, sample=sample), folder, running.Setup(**setup))
    return folder.results()


@pytest.mark.parametrize(
    ("reply", "value"),
    [
        ("12 + 3 = 15\n**Answer:** $1,500.", 1500),
        ("The answer is not plain.\nAnswer: Tern", "Tern"),
        ('Answer: ["a", 2]', ["a", 2]),
        ("So the answer is True.", True),
        ("Answer: 007", "007"),
        ("Let me see.\n-2.5%", -2.5),
        ("", None),
    ],
)
def test_final_answer(reply, value):
    assert final_answer(reply) == value


async def test_one_call_runs_its_code_once_and_never_repairs(write_questions, model):
    model.script(in_turn("```python\ndf['crew'].iloc[-1]\n```", "df['nope']", "print(len(df))"))
    results = await run_baseline("one-call", write_questions(*[{"answer": 17}] * 3))
    assert [result.answer.value for result in results] == [17, None, 4]
    assert "nope" in results[1].answer.transcript and len(model.requests) == 3
    assert "Heron,12,5" in model.requests[0]["messages"][-1]["content"]


async def test_the_python_baseline_sees_its_errors(write_questions, model):
    model.script(in_turn("df['nope']", "df['crew'].iloc[-1]"))
    [result] = await run_baseline("python", write_questions({"answer": 17}))
    assert result.verdict.right and "nope" in model.requests[1]["messages"][-1]["content"]


async def test_self_consistency_takes_the_commonest_answer(write_questions, model):
    model.script(lambda body: [f"Answer: {text}" for text in ("Heron", "Tern", "tern.", "4", "Petrel")])
    [result] = await run_baseline("self-consistency", write_questions({"answer": "Tern"}))
    assert result.verdict.right and (model.requests[0]["n"], model.requests[0]["temperature"]) == (5, 1)


async def test_a_long_table_is_cut_to_the_context(write_questions, tmp_path, model):
    model.context_tokens = 2048
    (tmp_path / "long.csv").write_text("name,n\n" + "".join(f"row{n},{n}\n" for n in range(3000)))
    model.script(lambda body: "Answer: 1")
    await run_baseline("cot", write_questions({"answer": 1, "table": "long.csv"}))
    prompt = model.requests[0]["messages"][-1]["content"]
    assert "of 3000 rows" in prompt and "row50," in prompt and len(prompt) < 4 * 2048


async def test_resuming_asks_only_what_is_missing_and_failures_on_request(write_questions, model):
    questions = write_questions(*[{"answer": 1}] * 3)
    model.script(in_turn(Status(401), "Answer: 1"))
    await run_baseline("cot", questions, sample=2)
    assert [result.verdict.right for result in await run_baseline("cot", questions)] == [False, True, True]
    assert [result.verdict.right for result in await run_baseline("cot", questions, retry_failed=True)] == [
        True
    ] * 3
    assert len(model.requests) == 4


STAND_IN = """
import json, os, sys
assert os.environ["DO_NOT_TRACK"] == "true" and not any("TABLEWRIGHT" in name for name in os.environ)
orders = json.loads(input())
assert os.path.exists(orders["tables"][0])
print('{"ready": true}')
print(json.dumps({"prompt": orders["question"]}))
print(json.dumps({"value": json.loads(input()), "note": ""}))
"""


async def test_pandasai_gets_the_model_but_no_settings(write_questions, tmp_path, model):
    python = tmp_path / "python"
    python.write_text(f"#!{sys.executable}\n{STAND_IN}")
    python.chmod(0o700)
    model.script(lambda body: "1,200")
    [result] = await run_baseline("pandasai", write_questions({"answer": 1200}), pandasai_python=python)
    assert (result.answer.value, result.answer.usage.llm_calls) == (1200, 1)


def test_every_paper_row_has_valid_and_distinct_options(tmp_path):
    for name in {name for table in papers.TABLES for name in table.benchmarks}:
        (tmp_path / name).mkdir()
        (tmp_path / name / "dev.jsonl").touch()
    runs = papers.plan(papers.TABLES, tmp_path, "dev")
    assert len({options.model_dump_json() for options in runs.values()}) == len(runs)
    assert runs["wtq-tablecritic-without-criticism"].switches["critic"]["criticism"] is False
    assert (runs["aitqa-smart"].strategy, runs["aitqa-smart"].scorer) == ("smart", "aitqa")


async def test_a_paper_table_is_written(write_questions, tmp_path, model):
    write_questions({"answer": 1}, {"answer": 2})
    model.script(lambda body: "Answer: 1")
    tables = [papers.PaperTable("p", "Results", (tmp_path.name,), (papers.Row("Thought", "cot"),))]
    runs = papers.plan(tables, tmp_path.parent, "questions")
    await papers.run_tables(tables, runs, tmp_path / "out", running.Setup(), judge=False)
    assert "| Thought | 50.0% (1/2; 9% to 91%) |" in (tmp_path / "out" / "tables.md").read_text()
