"""The result and ablation tables of the three papers, run with our implementations of their methods."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from evals.errors import EvalError
from evals.report import write_report
from evals.results import Options, RunFolder
from evals.run_options import options_for
from evals.running import Setup, run
from evals.scoring.judge import judge_runs
from evals.summary import ScoredRun, Summary, summarise
from graphs.critic.options import PAPER as CRITIC_PAPER


@dataclass(frozen=True)
class Row:
    label: str
    method: str
    """A strategy where there are switches, and otherwise a baseline."""
    switches: dict[str, Any] | None = None

    def variant(self, label: str, **switches: Any) -> "Row":
        return replace(self, label=label, switches={**(self.switches or {}), **switches})


@dataclass(frozen=True)
class PaperTable:
    paper: str
    title: str
    benchmarks: tuple[str, ...]
    rows: tuple[Row, ...]


_AGENT = Row("Agent", "agent", {"probes": True, "planning": True, "validator": True})
_SMART = Row(
    "SMART", "smart", {"flattening": True, "understanding": True, "guided": False, "grounding": False}
)
_CRITIC = Row("TableCritic", "critic", CRITIC_PAPER.model_dump(mode="json", exclude_unset=True))
_THOUGHT = Row("Chain of thought", "cot")

TABLES = (
    PaperTable(
        "agent",
        "Multi-hop agent: results, and ablations of our own",
        ("databench", "databench-lite"),
        (
            Row("One call", "one-call"),
            _AGENT,
            _AGENT.variant("Agent without probes", probes=False),
            _AGENT.variant("Agent without planning", planning=False),
            _AGENT.variant("Agent without the validator", validator=False),
        ),
    ),
    PaperTable("smart", "SMART: results (tables 2 to 4)", ("hitab", "aitqa", "wtq"), (_THOUGHT, _SMART)),
    PaperTable(
        "smart",
        "SMART: ablations (table 5)",
        ("hitab",),
        (
            _SMART,
            _SMART.variant("SMART without global understanding", understanding=False),
            _SMART.variant("SMART without numerical validation", validation=False),
        ),
    ),
    PaperTable(
        "critic",
        "TableCritic: results (tables 1 and 2)",
        ("wtq", "finqa", "tabmwp", "tabfact", "scitab", "pubhealthtab"),
        (_THOUGHT, Row("Self-consistency", "self-consistency"), _CRITIC),
    ),
    PaperTable(
        "critic",
        "TableCritic: ablations (table 3)",
        ("wtq", "tabfact"),
        (
            _CRITIC,
            _CRITIC.variant("TableCritic without criticism", criticism=False),
            _CRITIC.variant("TableCritic without tools", question_tools=[], claim_tools=[]),
            _CRITIC.variant(
                "TableCritic with sub-tables only", question_tools=["subtable"], claim_tools=["subtable"]
            ),
            _CRITIC.variant(
                "TableCritic with Python only", question_tools=["pandas"], claim_tools=["pandas"]
            ),
        ),
    ),
)


def chosen_tables(papers: Sequence[str]) -> list[PaperTable]:
    if unknown := set(papers) - {table.paper for table in TABLES}:
        raise EvalError(f"No paper is called {min(unknown)!r}; there are agent, smart and critic.")
    return [table for table in TABLES if not papers or table.paper in papers]


def plan(tables: Sequence[PaperTable], data: Path, split: str, **common: Any) -> dict[str, Options]:
    """Each run by its folder's name. A row that two tables share is run once."""
    runs = {}
    for table in tables:
        for benchmark in table.benchmarks:
            questions = data / benchmark / f"{split}.jsonl"
            if not questions.is_file():
                raise EvalError(f"{questions} is missing, and is needed for: {table.title}.")
            for row in table.rows:
                switches = [
                    f"{row.method}.{name}={json.dumps(value)}" for name, value in (row.switches or {}).items()
                ]
                method: dict[str, Any] = {"strategy" if switches else "baseline": row.method}
                runs[_folder_name(row, benchmark)] = options_for(
                    questions, switches=switches, **method, **common
                )
    return runs


async def run_tables(
    tables: Sequence[PaperTable], runs: dict[str, Options], out: Path, setup: Setup, judge: bool
) -> None:
    summaries = {}
    for position, (name, options) in enumerate(runs.items(), 1):
        print(f"Run {position} of {len(runs)}: {name}", flush=True)
        folder = RunFolder(out / name)
        await run(options, folder, setup)
        if judge:
            await judge_runs([folder])
        scored = [ScoredRun.load(folder)]
        summaries[name] = summarise(scored)
        write_report(summaries[name], scored, folder.path)
    text = markdown(tables, summaries)
    (out / "tables.md").write_text(text, encoding="utf-8")
    print(text)


def markdown(tables: Sequence[PaperTable], summaries: dict[str, Summary]) -> str:
    models = sorted({model for summary in summaries.values() for model in summary.models})
    lines = [f"Model: {', '.join(models)}. A cell is the accuracy, its count and its 95% interval."]
    for table in tables:
        rows = [["Method", *table.benchmarks], ["---"] * (len(table.benchmarks) + 1)]
        for row in table.rows:
            rows.append(
                [row.label, *(_cell(summaries[_folder_name(row, name)]) for name in table.benchmarks)]
            )
        lines += ["", f"## {table.title}", "", *(f"| {' | '.join(cells)} |" for cells in rows)]
    return "\n".join(lines) + "\n"


def _cell(summary: Summary) -> str:
    parts = [str(summary.accuracy)]
    if summary.official and summary.official != summary.accuracy:
        parts.append(f"official rule {summary.official.rate:.1%}")
    if summary.judged:
        parts.append(f"judged {summary.judged.rate:.1%}")
    if summary.failed_requests:
        parts.append(f"{summary.failed_requests} failed requests")
    return ", ".join(parts)


def _folder_name(row: Row, benchmark: str) -> str:
    return re.sub(r"\W+", "-", f"{benchmark} {row.label}".lower())
