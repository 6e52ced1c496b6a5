"""Finds the questions, and any programs written for them, in the files and folders that the user names."""

import hashlib
import json
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from evals.questions import Item, load_items, sample
from evals.results import Result, RunFolder
from evals.scoring.scorers import scorer_name
from finetune.errors import FinetuneError
from graphs.candidate import JUDGES, Program

# The other methods' programs are compiled by the service, and the validator never sees them.
WRITTEN_BY_A_MODEL = ("agent", "critic")
_NOT_OF_THE_PROGRAM = ("agreement", "finished", "feedback", *JUDGES)


@dataclass(frozen=True)
class Written:
    """A model's own program, and what became of it."""

    program: Program
    writer: str
    is_right: bool
    fails_checks: bool


@dataclass(frozen=True)
class Task:
    """A question to make examples from."""

    file: Path
    item: Item
    scorer: str
    correct_code: str | None = None
    written: Written | None = None

    @property
    def table(self) -> str:
        return _digest(self.file.parent / self.item.table)


def tasks_in(source: Path, most: int | None, seed: int) -> list[Task]:
    """`source` is a file of questions, a folder of them, or the folder of an evaluation run."""
    if (source / "options.json").is_file():
        return _tasks_of_run(RunFolder(source))
    if source.is_file():
        files = [source]
    else:
        # A benchmark's other splits are for measuring.
        files = sorted(source.glob("train.jsonl")) or sorted(source.glob("*.jsonl"))
    if not files:
        raise FinetuneError(f"{source} holds neither a .jsonl file of questions nor an evaluation run.")
    return [task for file in files for task in _tasks_of_file(file, most, seed)]


def _tasks_of_file(file: Path, most: int | None, seed: int) -> list[Task]:
    items = sample((item for item in load_items(file) if not item.unanswerable), most, seed)
    records = (json.loads(line) for line in file.read_bytes().splitlines() if line.strip())
    programs = {str(each["id"]): each["program"] for each in records if isinstance(each.get("program"), str)}
    return [Task(file, item, scorer_name(file, None), programs.get(item.id)) for item in items]


def _tasks_of_run(run: RunFolder) -> list[Task]:
    options = run.options()
    tasks = [
        Task(options.questions, result.item, options.scorer, written=written)
        for result in run.results()
        if (written := _written(result))
    ]
    if not tasks:
        raise FinetuneError(f"No answer in {run.path} has a model's program. Run with `--strategy agent`.")
    return tasks


def _written(result: Result) -> Written | None:
    answer = result.answer
    if not (answer and answer.program and (answer.model_extra or {}).get("strategy") in WRITTEN_BY_A_MODEL):
        return None
    program = Program("sql" if answer.program["language"] == "sql" else "pandas", answer.program["code"])
    failed = [check["name"] for check in answer.checks if not check["passed"]]
    return Written(program, writer_of(answer.usage.model), result.verdict.right, holds_a_finding(failed))


def writer_of(models_used: str) -> str:
    """An answer lists its models as they were called, so any validator comes after the writer."""
    return models_used.partition(", ")[0]


def holds_a_finding(failed_checks: list[str]) -> bool:
    """Whether code found anything against the program itself."""
    return any(name not in _NOT_OF_THE_PROGRAM for name in failed_checks)


@cache
def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
