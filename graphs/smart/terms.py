"""What a checked trace comes to: a tree that says where each value is from."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from graphs.smart.sheet import Cell


@dataclass(frozen=True)
class Given:
    """A figure or text that the trace spells out."""

    value: float | str | bool
    written: str = field(default="", compare=False)


@dataclass(frozen=True)
class Read:
    cell: Cell


@dataclass(frozen=True)
class Operation:
    operator: str
    operands: tuple["Term", ...]
    step: int | None = None
    """The step whose output this is."""


@dataclass(frozen=True)
class Ranked:
    """The value at one place in an ascending order, or the name of whatever holds that place."""

    among: tuple["Term", ...]
    place: int
    """0 is the smallest, and -1 the largest."""
    names: tuple["Term", ...] = ()
    """One for each of `among`: a cell of its row, or the text of its header."""


Term = Given | Read | Operation | Ranked


def walk(term: Term) -> Iterator[Term]:
    """Each distinct part once, however often later steps reuse it."""
    seen, waiting = set(), [term]
    while waiting:
        part = waiting.pop()
        if id(part) not in seen:
            seen.add(id(part))
            yield part
            if isinstance(part, Operation):
                waiting += reversed(part.operands)
            elif isinstance(part, Ranked):
                waiting += reversed(part.among + part.names)


def cells_of(term: Term) -> list[Cell]:
    return list(dict.fromkeys(part.cell for part in walk(term) if isinstance(part, Read)))


def addends(term: Term) -> list[Term]:
    """The parts of a sum within one step; of anything else, itself."""
    if not (isinstance(term, Operation) and term.operator in ("+", "sum")):
        return [term]
    return [
        part
        for operand in term.operands
        for part in ([operand] if isinstance(operand, Operation) and operand.step else addends(operand))
    ]
