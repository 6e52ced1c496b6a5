"""A call in a pandas program, with the lineage and outline of all that went into it."""

from collections.abc import Hashable
from dataclasses import dataclass

from sandbox.joins import Pairs
from sandbox.lineage import Lineage
from sandbox.observation import Seen


@dataclass(frozen=True)
class Argument:
    lineage: Lineage
    seen: Seen


@dataclass(frozen=True)
class Call:
    name: str
    receiver: Lineage
    target: Seen
    positional: list[Argument]
    named: dict[str, Argument]
    result: Seen
    pairs: Pairs | None = None
    """For a join, the rows that it paired."""

    @property
    def arguments(self) -> list[Argument]:
        return [*self.positional, *self.named.values()]

    @property
    def inputs(self) -> list[Lineage]:
        return [argument.lineage for argument in self.arguments]

    def argument(self, name: str, position: int | None = None) -> Argument | None:
        if position is not None and position < len(self.positional):
            return self.positional[position]
        return self.named.get(name)


def named_fields(lineage: Lineage, argument: Argument | None) -> list[Hashable] | None:
    """The fields that an argument such as `by` names; None if it may mean any of them."""
    if argument is None or argument.seen.value is None or argument.seen.kind not in ("scalar", "sequence"):
        return None
    names = argument.seen.value if argument.seen.kind == "sequence" else [argument.seen.value]
    return [name for name in names if name in (lineage.fields or {})]
