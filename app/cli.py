"""The `tablewright` command. Heavy imports wait until a command needs them, so that --help is quick."""

import asyncio
import gc
import json
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

if TYPE_CHECKING:
    from app.settings import Settings

cli = typer.Typer(
    help="Answer questions about tables. Settings come from TABLEWRIGHT_* variables.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)

File = Annotated[
    Path, typer.Argument(exists=True, dir_okay=False, help="A CSV, workbook or other table file.")
]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON, as the service would send it.")]
Sheet = Annotated[str | None, typer.Option(help="Read only this sheet.")]
ReadingJson = Annotated[str, typer.Option(help='Overrides as JSON, such as {"day_first": true}.')]


@cli.command()
def serve(
    host: str = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 picks a free one.")] = 8000,
) -> None:
    """Start the HTTP service."""
    with _loading_libraries():
        from app import serving

    with _reported(as_json=False):
        asyncio.run(serving.serve(_logged_settings(), host, port))


@cli.command()
def worker(
    host: str = "127.0.0.1",
    port: Annotated[
        int | None, typer.Option(min=0, max=65535, help="Serve /healthz, /readyz and /metrics here.")
    ] = None,
) -> None:
    """Answer the questions of jobs, and take no requests. Give it the service's settings."""
    with _loading_libraries():
        from app import serving

    with _reported(as_json=False):
        asyncio.run(serving.work(_logged_settings(), host, port))


@cli.command()
def mcp(
    url: Annotated[
        str | None,
        typer.Option(envvar="TABLEWRIGHT_URL", help="A running service. Without one, it runs its own."),
    ] = None,
    folder: Annotated[
        list[Path] | None, typer.Option(exists=True, file_okay=False, help="Let add_table read files here.")
    ] = None,
    save_to: Annotated[
        Path | None,
        typer.Option(
            exists=True, file_okay=False, help="Where download_answer saves. Else, a temporary folder."
        ),
    ] = None,
) -> None:
    """Serve MCP on standard input and output. TABLEWRIGHT_API_KEY is the key to call with."""
    from app.mcp import over_stdio

    with _reported(as_json=False):
        key = os.environ.get("TABLEWRIGHT_API_KEY")
        asyncio.run(over_stdio.serve(_logged_settings(), url, key, folder or [], save_to))


@cli.command()
def doctor(as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False) -> None:
    """Check the store, sandbox, model and validator, and say what to fix. The store is only read."""
    from app.doctor.examination import examine

    findings = asyncio.run(examine(lambda finding: None if as_json else print(finding, flush=True)))
    healthy = all(finding.state != "failed" for finding in findings)
    if as_json:
        print(json.dumps({"ok": healthy, "checks": [asdict(finding) for finding in findings]}, indent=2))
    raise typer.Exit(0 if healthy else 1)


@cli.command()
def ask(
    file: File,
    question: str,
    table: Annotated[
        list[Path] | None, typer.Option(exists=True, dir_okay=False, help="Another file, to join or compare.")
    ] = None,
    strategy: Literal["auto", "agent", "smart", "critic"] = "auto",
    effort: Literal["fast", "balanced", "thorough"] = "balanced",
    task: Literal["answer", "verify"] = "answer",
    context: Annotated[str | None, typer.Option(help="Text around the table, or a glossary.")] = None,
    explain: Annotated[bool, typer.Option("--explain", help="Add a short explanation.")] = False,
    output: Annotated[
        Path | None, typer.Option(dir_okay=False, help="Save the whole result: .xlsx, .csv or .parquet.")
    ] = None,
    max_seconds: float | None = None,
    sheet: Sheet = None,
    reading: ReadingJson = "",
    as_json: AsJson = False,
) -> None:
    """Answer one question about a file. Progress goes to standard error, and nothing is stored."""
    from app.live_line import LiveLine

    if output:
        _check_output(output, [file, *(table or [])])
    with _reported(as_json), LiveLine().showing() as line:
        from app import terminal
        from app.problems import users_input
        from app.reading_options import reading_from
        from app.schemas.answers import QuestionFields

        options = {"strategy": strategy, "effort": effort, "task": task, "context": context}
        with users_input():
            fields = QuestionFields.model_validate(
                {"question": question, "max_seconds": max_seconds, "explain": explain, **options}
            )
        files, overrides = [file, *(table or [])], reading_from(reading, sheet)
        fault = None
        try:
            answer = asyncio.run(terminal.ask(_settings(), files, overrides, fields, line, output))
        except terminal.NotSaved as error:
            answer, fault = error.answer, str(error)
    if as_json:
        print(answer.model_dump_json(indent=2))
    else:
        terminal.show_answer(answer)
    if fault:
        sys.exit(f"Error: {fault}")


def _check_output(output: Path, inputs: list[Path]) -> None:
    """Before any model is paid for."""
    if output.suffix.lower() not in (".xlsx", ".csv", ".parquet"):
        sys.exit("Error: --output must end in .xlsx, .csv or .parquet.")
    if not output.parent.is_dir():
        sys.exit(f"Error: there is no folder {output.parent}.")
    if output.exists() and any(map(output.samefile, inputs)):
        sys.exit("Error: --output would replace a file that the question is about.")


@cli.command()
def inspect(
    file: File,
    rows: Annotated[int, typer.Option(min=0, help="Rows to show of each table.")] = 10,
    sheet: Sheet = None,
    reading: ReadingJson = "",
    as_json: AsJson = False,
) -> None:
    """Show how a file is read: its tables, headers, types, totals and warnings. Needs no model."""
    from rich.console import Console

    from app.inspection import show_tables
    from app.reading_options import read_limits, reading_from
    from tabular.read import read_tables

    with _reported(as_json):
        overrides, limits = reading_from(reading, sheet), read_limits(_settings())
        tables = read_tables(file, filename=file.name, reading=overrides, limits=limits)
    if as_json:
        print(json.dumps({"tables": [table.description.model_dump() for table in tables]}, indent=2))
    else:
        show_tables(tables, Console(), rows)


def _settings() -> "Settings":
    from app.settings import load_settings, unknown_settings

    for warning in unknown_settings():
        print(warning, file=sys.stderr)
    return load_settings()


def _logged_settings() -> "Settings":
    """For the commands that run for long, and whose standard error is a log."""
    from app.observing import logs
    from app.settings import load_settings, unknown_settings

    settings = load_settings()
    logs.configure(settings)
    for warning in unknown_settings():
        logs.notices.warning("%s", warning)
    return settings


@contextmanager
def _loading_libraries() -> Iterator[None]:
    """They make no garbage, and looking for it would take a seventh of the time."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


@contextmanager
def _reported(as_json: bool) -> Iterator[None]:
    """Ends the command with status 1 and the cause, in place of a traceback."""
    try:
        yield
    except Exception as error:
        from app.problems import problem_for
        from app.settings import StartError
        from llms.errors import ModelError

        if isinstance(error, StartError):
            sys.exit(f"Error: {error}")
        problem = problem_for(error)
        if isinstance(error, ModelError):  # Whoever runs a command is the operator.
            problem.detail = error.whole
        if as_json:
            print(problem.model_dump_json(indent=2))
        sys.exit(f"Error: {problem.detail}")


def main() -> None:
    cli()
