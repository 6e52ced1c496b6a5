"""The `tablewright-eval` command. Heavy imports wait until a command needs them."""

import asyncio
import signal
import sys
from collections.abc import Awaitable
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer
from typer import Argument, Option

from evals.errors import EvalError

if TYPE_CHECKING:
    from evals.results import Options
    from evals.running import Setup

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
Judge = Annotated[bool, Option("--judge", help="Also have the model judge each answer against the gold.")]
Data = Annotated[Path, Argument(exists=True, file_okay=False, help="A folder with one for each benchmark.")]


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
    judge: Judge = False,
) -> None:
    """Ask the service every question of a file over HTTP, and score the answers."""
    from evals.run_options import options_for
    from evals.running import Setup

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
    _run_and_report(options, out, Setup(url, api_key, reply_cache, parallel, retry_failed), judge)


@cli.command()
def baseline(
    name: Literal["python", "one-call", "cot", "self-consistency", "pandasai"],
    questions: Questions,
    sample: Sample = None,
    seed: Seed = 0,
    out: Out = None,
    reply_cache: ReplyCache = None,
    scorer: ScorerName = None,
    parallel: Parallel = 1,
    max_seconds: MaxSeconds = None,
    shuffle_columns: ShuffleColumns = False,
    retry_failed: RetryFailed = False,
    judge: Judge = False,
    pandasai_python: Annotated[
        Path | None,
        Option(
            exists=True, dir_okay=False, help="A Python that has PandasAI, which runs code with no sandbox."
        ),
    ] = None,
) -> None:
    """Answer the same questions with the same model by a simpler method."""
    from evals.run_options import options_for
    from evals.running import Setup

    options = options_for(
        questions,
        baseline=name,
        scorer=scorer,
        sample=sample,
        seed=seed,
        max_seconds=max_seconds,
        shuffle_columns=shuffle_columns,
    )
    python = pandasai_python.absolute() if pandasai_python else None
    _run_and_report(options, out, Setup(None, None, reply_cache, parallel, retry_failed, python), judge)


@cli.command("report")
def report_again(
    folders: Annotated[list[Path], Argument(exists=True, file_okay=False, help="Folders of runs.")],
    out: Annotated[Path | None, Option(file_okay=False, help="By default, a lone run's own folder.")] = None,
    scorer: ScorerName = None,
    judge: Judge = False,
) -> None:
    """Score saved answers again, and pool the runs if there are several."""
    distinct = list({path.resolve(): path for path in folders}.values())
    _report(distinct, out or (distinct[0] if len(distinct) == 1 else None), scorer, judge)


@cli.command()
def papers(
    data: Data,
    paper: Annotated[list[str] | None, Option(help="agent, smart or critic. By default, all three.")] = None,
    split: Annotated[str, Option(help="Each benchmark's file is SPLIT.jsonl.")] = "dev",
    sample: Sample = None,
    seed: Seed = 0,
    out: Annotated[Path, Option(file_okay=False, help="Runs found there are resumed.")] = RESULTS / "papers",
    reply_cache: ReplyCache = None,
    parallel: Parallel = 1,
    max_seconds: MaxSeconds = None,
    retry_failed: RetryFailed = False,
    judge: Judge = False,
    list_only: Annotated[bool, Option("--list", help="Name the runs, and make none.")] = False,
) -> None:
    """Run the three papers' result and ablation tables. They are meant for a large model."""
    from evals.papers import chosen_tables, plan, run_tables
    from evals.running import Setup

    tables = chosen_tables(paper or ())
    runs = plan(tables, data, split, sample=sample, seed=seed, max_seconds=max_seconds)
    if list_only:
        print("\n".join(runs))
    else:
        _complete(
            run_tables(tables, runs, out, Setup(None, None, reply_cache, parallel, retry_failed), judge)
        )


@cli.command()
def run_speed(rounds: Annotated[int, Option(min=1, max=1000)] = 10) -> None:
    """Time POST /v1/runs against a fresh interpreter that imports pandas. Needs no model."""
    from evals.run_speed import print_ratios

    _complete(print_ratios(rounds))


@cli.command(
    context_settings={"allow_extra_args": True, "ignore_unknown_options": True}, add_help_option=False
)
def reading_speed(context: typer.Context) -> None:
    """Time the reading of a large CSV against pandas.read_csv. Needs no model."""
    from evals.reading_speed import main

    main(context.args)


@cli.command()
def load(
    clients: Annotated[int, Option(min=1, max=1024)] = 64,
    seconds: Annotated[float, Option(min=0, max=86_400, help="Of load. 0 leaves it out.")] = 300,
    delay: Annotated[float, Option(min=0, max=60, help="The seconds of each model call.")] = 0.2,
    rounds: Annotated[int, Option(min=1, max=10_000, help="Of one question and one run, alone.")] = 50,
    upload_mib: Annotated[int, Option(min=0, max=4000, help="The large upload. 0 leaves it out.")] = 200,
    database_url: Annotated[str | None, Option(help="A PostgreSQL database that is not in use.")] = None,
    s3_url: Annotated[str | None, Option(help="An S3 server, as http://KEY_ID:SECRET@host:port.")] = None,
) -> None:
    """Put a service of its own under load, with a scripted model of fixed delay."""
    from evals.load import Plan, print_load
    from evals.load_service import store_settings

    plan = Plan(clients, seconds, delay, rounds, upload_mib)
    _complete(print_load(plan, store_settings(database_url, s3_url)))


@cli.command()
def fairness(
    rounds: Annotated[int, Option(min=1, max=1000, help="Each is one spell alone and one crowded.")] = 4,
    questions: Annotated[int, Option(min=1, max=1000, help="In each spell.")] = 5,
) -> None:
    """Time one key's questions while other keys keep the sandbox or the readers full."""
    from evals.load_fairness import print_fairness

    _complete(print_fairness(rounds, questions))


@cli.command()
def find_tables(
    questions: Questions,
    others: Annotated[
        Path | None, Option(exists=True, dir_okay=False, help="Questions whose tables fill the store up.")
    ] = None,
    tables: Annotated[int, Option(min=1, max=100_000, help="What --others fills the store up to.")] = 538,
    also: Annotated[
        Path | None,
        Option(exists=True, dir_okay=False, help="More questions about these tables, scored apart."),
    ] = None,
    grow_to: Annotated[int, Option(min=0, max=1_000_000, help="Time this many tables against a tenth.")] = 0,
    embedding_model: Annotated[str, Option(help="Another than the default, or `none` for words alone.")] = "",
    database_url: Annotated[str | None, Option(help="A PostgreSQL database that is not in use.")] = None,
) -> None:
    """Search a service of its own for each question's table. Needs no language model."""
    from evals.finding.benchmark import print_finding
    from evals.finding.pool import Pool
    from evals.load_service import store_settings

    pool = Pool.of(questions)
    pool = pool.filled_from(Pool.of(others), tables) if others else pool
    pools = [pool, pool.asked(also)] if also else [pool]
    _complete(print_finding(pools, grow_to, store_settings(database_url, None), embedding_model))


@cli.command()
def large_table(
    rows: Annotated[int, Option(min=1000, max=500_000_000)] = 50_000_000,
    format: Literal["csv", "parquet"] = "csv",
    cap_mib: Annotated[int, Option(min=512, help="For the service and all its processes.")] = 4096,
    questions: Annotated[bool, Option(help="Also ask the model three questions.")] = True,
) -> None:
    """Upload and query a very large file, with the service under a memory cap."""
    from evals.large_table import demonstrate

    _complete(demonstrate(rows, format, cap_mib, questions, lambda news: print(news, file=sys.stderr)))


@cli.command()
def structure(data: Data) -> None:
    """Compare the headers that are detected with HiTab's and AIT-QA's gold. Needs no model."""
    from evals.structure import main

    main(data)


@cli.command()
def generate(
    out: Annotated[Path, Argument(file_okay=False, help="A new or empty folder.")],
    tables: Annotated[int, Option(min=1, max=100_000)] = 250,
    per_table: Annotated[int, Option(min=1, max=100)] = 12,
    seed: int = 0,
    statements: Annotated[
        bool, Option("--statements", help="Financial statements in HTML, in place of CSV records.")
    ] = False,
) -> None:
    """Make up tables, and questions about them with gold answers, from templates. Needs no model."""
    from evals.generated.statements import write_statements
    from evals.generated.writing import write_questions

    if out.exists() and any(out.iterdir()):
        raise EvalError(f"{out} is not empty.")
    print((write_statements if statements else write_questions)(out, tables, per_table, seed))


def _run_and_report(options: "Options", out: Path | None, setup: "Setup", judge: bool) -> None:
    from evals import running
    from evals.results import RunFolder

    if out is None:
        out = RESULTS / f"{options.benchmark.replace('/', '-')}-{datetime.now():%Y%m%d-%H%M%S}"
        print(f"To resume this run, add --out {out}", file=sys.stderr)
    _complete(running.run(options, RunFolder(out), setup))
    _report([out], out, options.scorer, judge)


def _report(paths: list[Path], out: Path | None, scorer: str | None, judge: bool) -> None:
    from evals.report import report
    from evals.results import RunFolder
    from evals.summary import ScoredRun

    folders = [RunFolder(path) for path in paths]
    runs = [ScoredRun.load(folder, scorer) for folder in folders]
    if judge:
        from evals.scoring.judge import judge_runs

        _complete(judge_runs(folders))
        runs = [ScoredRun.load(folder, scorer) for folder in folders]
    report(runs, out)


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
