"""The `tablewright-eval` command. Heavy imports wait until a command needs them."""

import asyncio
import signal
import sys
from collections.abc import Awaitable
from datetime import datetime
from pathlib import Path
from typing import Annotated, Literal

import typer
from typer import Argument, Option

from evals.errors import EvalError

MAX_PARALLEL = 256
RESULTS = Path("eval-results")

cli = typer.Typer(
    help="Measure Tablewright. The model comes from TABLEWRIGHT_* variables, as for the service.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)

Questions = Annotated[
    Path, Argument(exists=True, dir_okay=False, help="Questions and answers, in JSON Lines.")
]
Sample = Annotated[int | None, Option(min=1, help="Ask only this many questions.")]
Seed = Annotated[int, Option(help="Chooses the sample. A smaller sample is part of a larger one.")]
Out = Annotated[Path | None, Option(file_okay=False, help="Where results go. A run found there is resumed.")]
ReplyCache = Annotated[
    Path | None, Option(file_okay=False, help="Keep the model's replies here, and reuse them.")
]
ScorerName = Annotated[
    str | None, Option(help="A benchmark's name, or `default`. By default the folder tells.")
]
Parallel = Annotated[int, Option(min=1, max=MAX_PARALLEL, help="Questions in flight at once.")]
MaxSeconds = Annotated[float | None, Option(min=1, max=86_400, help="The budget for one question.")]
ShuffleColumns = Annotated[
    bool, Option("--shuffle-columns", help="Reorder each CSV or Parquet table's columns.")
]
RetryFailed = Annotated[
    bool, Option("--retry-failed", help="On resuming, ask again where the request failed.")
]


@cli.command()
def run(
    questions: Questions,
    sample: Sample = None,
    seed: Seed = 0,
    strategy: Literal["auto", "agent", "smart", "critic"] = "auto",
    effort: Literal["fast", "balanced", "thorough"] = "balanced",
    switch: Annotated[list[str] | None, Option(help="An ablation, such as agent.planning=false.")] = None,
    url: Annotated[str | None, Option(help="A running service. By default one is started.")] = None,
    api_key: Annotated[str | None, Option(envvar="TABLEWRIGHT_API_KEY", help="For --url.")] = None,
    out: Out = None,
    reply_cache: ReplyCache = None,
    scorer: ScorerName = None,
    parallel: Parallel = 1,
    max_seconds: MaxSeconds = None,
    shuffle_columns: ShuffleColumns = False,
    retry_failed: RetryFailed = False,
) -> None:
    """Ask the service every question of a file over HTTP, and score the answers."""
    from evals import report, running
    from evals.results import RunFolder
    from evals.run_options import options_for
    from evals.summary import ScoredRun

    options = options_for(
        questions,
        scorer=scorer,
        switches=switch or (),
        remote=url is not None,
        sample=sample,
        seed=seed,
        strategy=strategy,
        effort=effort,
        max_seconds=max_seconds,
        shuffle_columns=shuffle_columns,
    )
    folder = RunFolder(out or _new_folder(options.benchmark))
    _complete(running.run(options, folder, running.Setup(url, api_key, reply_cache, parallel, retry_failed)))
    report.report([ScoredRun.load(folder)], folder.path)


@cli.command("report")
def report_again(
    folders: Annotated[list[Path], Argument(exists=True, file_okay=False, help="Folders of runs.")],
    out: Annotated[Path | None, Option(file_okay=False, help="By default, a lone run's own folder.")] = None,
    scorer: ScorerName = None,
) -> None:
    """Score saved answers again, and pool the runs if there are several."""
    from evals import report
    from evals.results import RunFolder
    from evals.summary import ScoredRun

    runs = [ScoredRun.load(RunFolder(path), scorer) for path in dict.fromkeys(map(Path.resolve, folders))]
    report.report(runs, out or (folders[0] if len(runs) == 1 else None))


def _new_folder(name: str) -> Path:
    folder = RESULTS / f"{name.replace('/', '-')}-{datetime.now():%Y%m%d-%H%M%S}"
    print(f"Results go to {folder}. To resume, add --out {folder}.", file=sys.stderr)
    return folder


def _complete(work: Awaitable[None]) -> None:
    """A termination cancels the work as Ctrl-C does, so that whatever it started is stopped."""

    async def stoppable() -> None:
        task = asyncio.ensure_future(work)
        asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, task.cancel)
        await task

    try:
        asyncio.run(stoppable())
    except (asyncio.CancelledError, KeyboardInterrupt):
        raise EvalError("Stopped. The results so far are kept.") from None


def main() -> None:
    try:
        cli()
    except (EvalError, OSError) as error:
        sys.exit(f"Error: {error}")
