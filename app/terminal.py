"""Asks a question without a server, and shows the answer in a terminal."""

import asyncio
import logging
import shutil
import tempfile
import textwrap
from collections.abc import AsyncIterator, Iterator
from contextlib import ExitStack, asynccontextmanager, contextmanager
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any, cast

from rich.console import Console
from rich.syntax import Syntax
from rich.text import Text

from app.intake import Upload
from app.live_line import LiveLine, plain
from app.model_loading import progress_in
from app.problems import ServiceError
from app.schemas.answers import Answer, QuestionFields
from app.schemas.progress import Progress
from app.schemas.tables import TableFields
from app.service import Service
from app.settings import Settings
from graphs.display import shown
from graphs.journal import Step
from sandbox.label_lines import without_labels
from tabular.description import Reading

if TYPE_CHECKING:
    from app.storage.store import Store

MAX_RANGES_SHOWN = 12
_COLOURS = {"verified": "green", "unverified": "yellow", "ambiguous": "yellow", "unanswerable": "red"}


class NotSaved(Exception):
    """The output failed, but its answer is still worth showing."""

    def __init__(self, answer: Answer, message: str) -> None:
        super().__init__(message)
        self.answer = answer


async def ask(
    settings: Settings,
    files: list[Path],
    reading: Reading,
    fields: QuestionFields,
    line: LiveLine,
    output: Path | None = None,
) -> Answer:
    def show_step(step: Step) -> None:
        line.print_aside(f"{step.seconds:5.1f}s {step.node:<9} {' '.join(step.summary.split())}")

    def show_progress(progress: Progress) -> None:
        line.activity = str(progress)

    with _model_notices(line), ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="tablewright-")))
        table_fields = TableFields.model_validate({"reading": reading})
        uploads = [Upload(stack.enter_context(path.open("rb")), path.name, table_fields) for path in files]
        apart = settings.model_copy(update={"data_dir": folder, "database_url": None, "storage_url": None})
        async with Service(apart).running() as service, _store_for(service, output) as store:
            fields = fields.model_copy(update={"store": store is not None})
            answer = await service.answer(
                store, fields, uploads, show_step, loading_seconds=None, on_progress=show_progress
            )
            if store and output:
                line.activity = f"Writing {output}"
                await _save(service, store, answer, output)
            return answer


@asynccontextmanager
async def _store_for(service: Service, output: Path | None) -> AsyncIterator["Store | None"]:
    """A download runs the program again, on stored tables. The store's libraries are slow to load."""
    if not output:
        yield None
        return
    from app.storage.backend import Backend, tenant_key

    async with Backend(service.settings, service.data).running() as backend:
        yield backend.store(tenant_key(""))


async def _save(service: Service, store: "Store", answer: Answer, output: Path) -> None:
    from app.downloads.preparing import FormatName, prepare

    format = cast(FormatName, output.suffix.lower().removeprefix("."))
    try:
        record = await asyncio.to_thread(store.answers.get, answer.id)
        with await prepare(service, store, record, format, None) as file:
            await asyncio.to_thread(_copy, file, output)
    except (ServiceError, OSError) as error:
        raise NotSaved(answer, f"{output} was not written. {error}") from error


def _copy(file: IO[bytes], target: Path) -> None:
    """Whole, or not at all."""
    with tempfile.TemporaryDirectory(dir=target.parent, prefix=".") as folder:
        draft = Path(folder, target.name)
        with draft.open("wb") as copy:
            file.seek(0)
            shutil.copyfileobj(file, copy)
        draft.replace(target)


@contextmanager
def _model_notices(line: LiveLine) -> Iterator[None]:
    """Prints what the embedded model would log, but for its shares, which the live line has."""

    class Notices(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            if progress_in(record.getMessage()).share is None:
                line.print(record.getMessage())

    logger, handler = logging.getLogger("llms.embedded"), Notices()
    logger.setLevel(logging.INFO)
    logger.addHandler(handler)
    try:
        yield
    finally:
        logger.removeHandler(handler)


def show_answer(answer: Answer) -> None:
    console = Console(soft_wrap=True)

    def say(text: str, style: str = "") -> None:
        console.print(Text(plain(text), style))

    say(answer.text, "bold")
    say(f"{answer.status} ({answer.usage.model}, {answer.usage.seconds:.1f} s)", _COLOURS[answer.status])
    if answer.explanation:
        say(f"\n{answer.explanation}\n")
    for note in _notes(answer):
        say(f"  {note}")
    if answer.clarify:
        say(f"{answer.clarify} Ask again, and say which.", "bold")
    if answer.evidence:
        ranges = [
            f"{item.sheet or item.table_name}!{item.range}" + f" (page {item.page})" * bool(item.page)
            for item in answer.evidence
        ]
        more = f", and {len(ranges) - MAX_RANGES_SHOWN} more" if len(ranges) > MAX_RANGES_SHOWN else ""
        say(f"From {', '.join(ranges[:MAX_RANGES_SHOWN])}{more}", "dim")
    if answer.program:
        lexer = "sql" if answer.program.language == "sql" else "python"
        code = without_labels(answer.program.code)
        console.print()
        console.print(Syntax(plain(code), lexer, theme="ansi_dark", word_wrap=True))
        if code != answer.program.code:
            say("The program's labels are left out here. --json has them.", "dim")


def _otherwise(value: Any, answer: Answer) -> str:
    if not isinstance(value, dict):
        return "" if value is None else f" Otherwise: {shown(value, answer.unit)}"
    units = answer.column_units if len(answer.column_units) == len(value["columns"]) else ()
    return " Otherwise:\n" + textwrap.indent(shown(value, column_units=units), "    ")


def _notes(answer: Answer) -> Iterator[str]:
    for assumption in answer.assumptions:
        yield f"Assumed: {assumption.text}{_otherwise(assumption.otherwise, answer)}"
    doubts = [check.detail for check in answer.checks if not check.passed and check.detail != answer.text]
    yield from filter(None, dict.fromkeys([*doubts, *(warning.message for warning in answer.warnings)]))
    for alternative in answer.alternatives[1:]:
        yield f"Or: {alternative.text}"
    for labelling in answer.labellings:
        counts = ", ".join(f"{count.label} {count.rows:,}" for count in labelling.counts)
        yield f"Labelled by a model: {labelling.instruction} Rows: {counts}"
