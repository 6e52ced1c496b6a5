"""The public interface for other packages' tools, and their discovery. See docs/tool-plugins.md.

A plug-in imports none of this. Names here may be added to, but never changed or dropped.
"""

import inspect
import logging
from collections.abc import Awaitable, Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from importlib.metadata import EntryPoint, entry_points
from typing import Any, Protocol

import pyarrow as pa

from graphs.critic.options import BUILT_IN_TOOLS, PLUGIN_GROUP

TASKS = frozenset({"answer", "verify"})
# A route's name is what makes two attempts independent.
_RESERVED_NAMES = frozenset({*BUILT_IN_TOOLS, "sql_steps", "stated", "trace"})

_logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class JobTable:
    name: str
    caption: str | None
    partial: bool
    data: pa.Table
    totals: pa.Table


@dataclass(frozen=True)
class Job:
    question: str
    task: str
    context: str | None
    tables: tuple[JobTable, ...]
    suggestions: tuple[str, ...]
    n: int
    ask: Callable[[str], Awaitable[list[str]]]
    """Sends these instructions, the tables, the question and the suggestions to the model, for n replies."""


class Tool(Protocol):
    """It may also have `tasks`, the tasks that it serves, and `review`, what the critic should check."""

    async def propose(self, job: Job) -> Iterable[Mapping[str, Any]]:
        """Each proposal is {"language": "pandas" or "sql", "code": ...} or {"value": ...}."""
        ...


class PluginFault(Exception):
    """A plug-in doesn't meet the interface. Unlike its own errors, the message may be shown to a client."""


@dataclass(frozen=True)
class Plugin:
    tool: Tool
    tasks: frozenset[str]
    review: str | None


@dataclass(frozen=True)
class Installed:
    plugins: dict[str, Plugin]
    faults: tuple[str, ...]


@cache
def installed() -> Installed:
    """Imports other packages, once: use it off the loop."""
    plugins: dict[str, Plugin] = {}
    faults = []
    for entry in sorted(entry_points(group=PLUGIN_GROUP), key=lambda entry: entry.name):
        try:
            if entry.name in _RESERVED_NAMES or entry.name in plugins:
                raise PluginFault("another tool has that name")
            plugins[entry.name] = _load(entry)
        except (Exception, SystemExit) as error:
            faults.append(report(entry.name, "failed to load", error))
    return Installed(plugins, tuple(faults))


def _load(entry: EntryPoint) -> Plugin:
    tool = entry.load()()
    if not inspect.iscoroutinefunction(getattr(tool, "propose", None)):
        raise PluginFault("it has no `async def propose`")
    tasks, review = frozenset(getattr(tool, "tasks", TASKS)), getattr(tool, "review", None)
    if not tasks & TASKS:
        raise PluginFault('its `tasks` holds neither "answer" nor "verify"')
    return Plugin(tool, tasks, str(review) if review else None)


def report(name: str, what: str, error: BaseException) -> str:
    """Logs the error in full, and words it for a client, who shouldn't see another package's secrets."""
    _logger.warning("The tool plug-in %s %s", name, what, exc_info=error)
    return f"The plug-in {name} {what}: {error if isinstance(error, PluginFault) else type(error).__name__}."
