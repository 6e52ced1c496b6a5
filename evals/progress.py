"""A run's progress on standard error: a line for each question, under a bar where there is a terminal."""

from collections.abc import Sequence
from typing import Self

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

from evals.results import Result


class RunProgress:
    def __init__(self, total: int, done: Sequence[Result]) -> None:
        self._console = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)
        self._bar = Progress(
            BarColumn(),
            MofNCompleteColumn(),
            TimeRemainingColumn(),
            TextColumn("{task.description}", markup=False),
            console=self._console,
            transient=True,
            speed_estimate_period=3600,
            disable=not self._console.is_terminal,
        )
        self._task = self._bar.add_task("Starting", total=total, completed=len(done))
        self._total = total
        self._done = len(done)
        self._right = sum(result.verdict.right for result in done)
        self._told = ""

    def __enter__(self) -> Self:
        self._bar.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self._bar.stop()

    def tell(self, news: str) -> None:
        self._bar.update(self._task, description=news)
        if news != self._told and not self._console.is_terminal:
            self._console.print(news)
        self._told = news

    def add(self, result: Result) -> None:
        self._done += 1
        self._right += result.verdict.right
        self._bar.update(self._task, advance=1, description="")
        how = result.answer.status if result.answer else result.error
        verdict = "right" if result.verdict.right else "wrong"
        self._console.print(
            f"{self._done}/{self._total}, {self._right} right. {result.item.id}: {verdict} ({how})"
        )
