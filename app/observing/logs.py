"""One line for each event, on standard error.

An error's message, or a library's, may quote a cell or a key. So the formatter leaves out all such text,
whoever logs it, and gives the kind of error and the place in the code instead.
"""

import json
import logging
import os
import sys
import threading
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import UTC, datetime
from pathlib import Path

from app.problems import ServiceError
from app.settings import Settings

MAX_FRAMES = 30
MAX_CAUSES = 8
WITHHELD = "[withheld]"
_OWN = ("tablewright", "app", "capacity", "graphs", "llms", "sandbox", "tabular")
# These put what varies in a message's arguments, so the rest of it is safe.
_FIXED_WORDING = ("uvicorn", "opentelemetry")

notices = logging.getLogger("tablewright.notices")
"""Starting and stopping, which are told at any level: scripts wait for these lines."""

_fields: ContextVar[dict[str, object] | None] = ContextVar("log_fields", default=None)


@contextmanager
def tagged(**fields: object) -> Iterator[None]:
    """Every line that the block logs has these fields, from its tasks and threads too."""
    token = _fields.set(fields)
    try:
        yield
    finally:
        _fields.reset(token)


def tag(**fields: object) -> None:
    """Adds to the enclosing `tagged`."""
    if (current := _fields.get()) is not None:
        current.update(fields)


def configure(settings: Settings) -> None:
    handler = logging.StreamHandler()
    as_json = settings.log_format == "json" or (settings.log_format == "auto" and not sys.stderr.isatty())
    handler.setFormatter(Formatter(as_json=as_json, sensitive=settings.log_sensitive_text))
    level = logging.getLevelNamesMapping()[settings.log_level.upper()]
    logging.basicConfig(handlers=[handler], level=max(level, logging.WARNING), force=True)
    for name in _OWN:
        logging.getLogger(name).setLevel(level)
    notices.setLevel(logging.INFO)
    logging.getLogger("llms.embedded").setLevel(logging.INFO)
    # DBOS prints by a handler of its own unless it finds one.
    logging.getLogger("dbos").addHandler(logging.NullHandler())
    logging.captureWarnings(True)
    threading.excepthook = lambda failure: _uncaught(failure.exc_value)
    sys.unraisablehook = lambda failure: _uncaught(failure.exc_value)


def _uncaught(error: BaseException | None) -> None:
    logging.getLogger("tablewright").error("An error was not handled", exc_info=error)


class Formatter(logging.Formatter):
    def __init__(self, *, as_json: bool, sensitive: bool) -> None:
        super().__init__()
        self._as_json = as_json
        self._sensitive = sensitive

    def format(self, record: logging.LogRecord) -> str:
        moment = datetime.fromtimestamp(record.created, UTC)
        message = record.getMessage() if self._sensitive else _safe_message(record)
        fields = {**(_fields.get() or {}), **getattr(record, "fields", {})}
        fields = {name: value for name, value in fields.items() if value is not None}
        errors = list(_with_causes(record.exc_info[1] if record.exc_info else None))
        if self._as_json:
            head = {"time": moment.isoformat(timespec="milliseconds"), "level": record.levelname.lower()}
            if errors:
                fields["errors"] = [{"error": self._named(e), "stack": _stack(e)} for e in errors]
            return json.dumps({**head, "logger": record.name, "message": message, **fields})
        words = [f"{moment.astimezone():%H:%M:%S}", message, *(f"{k}={v}" for k, v in fields.items())]
        stacks = ["\n    ".join([f"\n  {self._named(error)}", *_stack(error)]) for error in errors]
        return " ".join(words) + "".join(stacks)

    def _named(self, error: BaseException) -> str:
        return f"{kind_of(error)}: {error}" if self._sensitive else kind_of(error)


def kind_of(error: BaseException) -> str:
    """What can be said of an error without its message."""
    if isinstance(error, ServiceError):
        return error.code
    name = f"{type(error).__module__}.{type(error).__qualname__}".removeprefix("builtins.")
    if isinstance(error, OSError) and isinstance(error.errno, int) and error.errno > 0:
        return f"{name} ({os.strerror(error.errno)})"
    return name


def _safe_message(record: logging.LogRecord) -> str:
    package = record.name.partition(".")[0]
    if isinstance(record.msg, str) and package in _OWN + _FIXED_WORDING and isinstance(record.args, tuple):
        safe = (int, float, str) if package in _OWN else (int, float)
        arguments = tuple(_safe_argument(value, safe) for value in record.args)
        try:
            return (record.msg % arguments if arguments else record.msg).strip()
        except (TypeError, ValueError):
            return record.msg
    return f"{WITHHELD} from {_place(record.pathname, record.lineno)}"


def _safe_argument(value: object, safe: tuple[type, ...]) -> object:
    if isinstance(value, BaseException):
        return kind_of(value)
    if isinstance(value, Path) and str in safe:
        return value
    return value if isinstance(value, safe) else WITHHELD


def _with_causes(error: BaseException | None) -> Iterator[BaseException]:
    waiting = [error]
    for _ in range(MAX_CAUSES):
        if not waiting or (error := waiting.pop()) is None:
            return
        yield error
        if cause := error.__cause__ or error.__context__:
            waiting.append(cause)
        if isinstance(error, BaseExceptionGroup):
            waiting += error.exceptions


def _stack(error: BaseException) -> list[str]:
    frames = list(traceback.walk_tb(error.__traceback__))[-MAX_FRAMES:]
    return [f"{_place(frame.f_code.co_filename, line)} {frame.f_code.co_name}" for frame, line in frames]


def _place(path: str, line: int) -> str:
    return f"{'/'.join(Path(path).parts[-3:])}:{line}"
