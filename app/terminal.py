"""Asks a question without a server, and shows the answer in a terminal."""

import logging
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from rich.console import Console
from rich.syntax import Syntax
from rich.text import Text

from app.intake import Upload
from app.live_line import LiveLine, plain
from app.model_loading import progress_in
from app.schemas.answers import Answer, QuestionFields
from app.schemas.progress import Progress
from app.schemas.tables import TableFields
from app.service import Service
from app.settings import Settings
from graphs.journal import Step
from tabular.description import Reading

_COLOURS = {"verified": "green", "unverified": "yellow", "ambiguous": "yellow", "unanswerable": "red"}


async def ask(
    settings: Settings, files: list[Path], reading: Reading, fields: QuestionFields, line: LiveLine
) -> Answer:
    def show_step(step: Step) -> None:
        line.print_aside(f"{step.seconds:5.1f}s {step.node:<9} {' '.join(step.summary.split())}")

    def show_progress(progress: Progress) -> None:
        line.activity = str(progress)

    with _model_notices(line), ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="tablewright-")))
        table_fields = TableFields.model_validate({"reading": reading})
        uploads = [Upload(stack.enter_context(path.open("rb")), path.name, table_fields) for path in files]
        async with Service(settings.model_copy(update={"data_dir": folder})).running() as service:
            return await service.answer(
                None, fields, uploads, show_step, loading_seconds=None, on_progress=show_progress
            )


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
    doubts = [check.detail for check in answer.checks if not check.passed and check.detail != answer.text]
    for doubt in dict.fromkeys([*doubts, *(warning.message for warning in answer.warnings)]):
        say(f"  {doubt}")
    for alternative in answer.alternatives[1:]:
        say(f"  Or: {alternative.text}")
    if answer.evidence:
        say(
            "From " + ", ".join(f"{item.sheet or item.table_name}!{item.range}" for item in answer.evidence),
            "dim",
        )
    if answer.program:
        lexer = "sql" if answer.program.language == "sql" else "python"
        console.print()
        console.print(Syntax(plain(answer.program.code), lexer, theme="ansi_dark", word_wrap=True))
