"""Prints a summary, and writes it as JSON and as a page."""

from collections.abc import Sequence
from pathlib import Path

from rich import box
from rich.console import Console
from rich.table import Table

from evals.page import render_page
from evals.summary import ScoredRun, Summary, summarise
from evals.wording import headlines, tables


def report(runs: Sequence[ScoredRun], out: Path | None) -> None:
    summary = summarise(runs)
    console = Console(markup=False, highlight=False, emoji=False)
    if not console.is_terminal:
        console.width = 160
    for label, text in headlines(summary).items():
        console.print(f"{label}: {text}", soft_wrap=True)
    for head, *rows in tables(summary):
        table = Table(*head, box=box.SIMPLE_HEAD, show_edge=False)
        for row in rows:
            table.add_row(*row)
        console.print("", table)
    for note in summary.notes:
        console.print(note, soft_wrap=True)
    if out:
        write_report(summary, runs, out)
        console.print(f"The report is in {out / 'report.html'}", soft_wrap=True)


def write_report(summary: Summary, runs: Sequence[ScoredRun], out: Path) -> None:
    out.mkdir(parents=True, exist_ok=True)
    (out / "summary.json").write_text(summary.model_dump_json(indent=2) + "\n", encoding="utf-8")
    (out / "report.html").write_text(render_page(summary, runs), encoding="utf-8")
