"""A step that may have changed a value, and how to find out whether it did."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from graphs.tables import quoted

MAX_NAMED = 4


@dataclass(frozen=True)
class Choice:
    text: str
    without: str | None = None
    """The program without the choice."""
    undo: Sequence[int] = ()
    """Or else the sites at which the sandbox can leave it undone."""
    has_otherwise: bool = True
    """False where the run without it shows only whether the choice matters."""
    sign: str = ""
    """A piece of the program's text that makes the choice."""
    size: str = ""
    """How much it touched, such as "12 rows"."""
    drops_rows: bool = False


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def were(count: int) -> str:
    return "was" if count == 1 else "were"


def listed(texts: Iterable[str], joint: str = "and") -> str:
    names = [quoted(text) for text in dict.fromkeys(texts)]
    *first, last = [*names[:MAX_NAMED], "others"] if len(names) > MAX_NAMED else names
    return f"{', '.join(first)} {joint} {last}" if first else last
