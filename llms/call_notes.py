"""What a call went to and what it cost, for whoever measures it. Calls that share a budget can't tell."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field

from llms.endpoint import Kind
from llms.records import Usage


@dataclass
class CallNotes:
    base_url: str | None = None
    kind: Kind = "auto"
    model: str | None = None
    usages: list[Usage] = field(default_factory=list)
    """One for each request that the server answered."""


_notes: ContextVar[CallNotes | None] = ContextVar("call_notes", default=None)


@contextmanager
def taking_notes() -> Iterator[CallNotes]:
    token = _notes.set(notes := CallNotes())
    try:
        yield notes
    finally:
        _notes.reset(token)


def current_notes() -> CallNotes:
    return _notes.get() or CallNotes()
