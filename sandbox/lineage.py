"""Where a value in a pandas program came from, and how selecting and combining values changes that.

Columns are kept sound by one rule: a frame's cells can get out of it only through `Ledger.read`, and anything
that is not understood reads all of them. Rows are narrowed only by steps known to keep their order or labels.
"""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from sandbox.citations import Citation
from sandbox.frames import Source
from sandbox.observation import Seen


@dataclass(frozen=True, eq=False)
class Part:
    """What a column or a scalar was computed from."""

    columns: frozenset[str] = frozenset()
    """Source columns, taken in the row that the value stands for."""
    elsewhere: tuple[Citation, ...] = ()

    def __or__(self, other: "Part") -> "Part":
        return Part(self.columns | other.columns, tuple(dict.fromkeys(self.elsewhere + other.elsewhere)))


def union(parts: Iterable[Part]) -> Part:
    parts = list(parts)
    elsewhere = dict.fromkeys(citation for part in parts for citation in part.elsewhere)
    return Part(frozenset().union(*(part.columns for part in parts)), tuple(elsewhere))


@dataclass(frozen=True, eq=False)
class Lineage:
    source: Source | None = None
    rows: "pd.Index[Any] | None" = None
    """The source rows that are still in play."""
    aligned: bool = False
    """Whether the value's n-th item stands for `rows[n]`."""
    index: "pd.Index[Any] | None" = None
    """An aligned value's own index. It is the same object as `rows` while the labels are source rows."""
    part: Part = field(default_factory=Part)
    fields: dict[Hashable, Part] | None = None
    """For a frame, a single row or a grouped frame: its columns in order, not yet read."""
    labels: Part = field(default_factory=Part)
    """What the index, or the group keys, were made from."""
    is_row: bool = False
    is_grouped: bool = False

    @property
    def touches_table(self) -> bool:
        return bool(self.source or self.part.elsewhere or self.fields)

    def loosened(self) -> "Lineage":
        """The same rows, but no longer in step with the value."""
        return replace(self, aligned=False, index=None)

    def at(self, positions: Any) -> "Lineage":
        """The rows at a position, or at a slice or mask of positions."""
        if not self.aligned or self.rows is None:
            return self
        if isinstance(positions, int | np.integer):
            return replace(self.loosened(), rows=self.rows[[int(positions)]], labels=Part())
        return replace(self, rows=self.rows[positions], index=None)

    def at_label(self, label: Hashable) -> "Lineage":
        if self.index is None:
            return self.loosened()
        return self.at(self.index.get_loc(label)).loosened()

    def following(self, seen: Seen) -> "Lineage":
        """After a step that only dropped, repeated or reordered rows, and kept their labels."""
        if seen.length == 0:
            return self.emptied()
        if self.index is None or self.rows is None or seen.index is None:
            return self.loosened()
        if self.index is self.rows:
            return replace(self, rows=seen.index, index=seen.index)
        if self.index.equals(seen.index) and self.index.is_unique:
            return replace(self, index=seen.index)
        if self.index.is_unique and ((positions := self.index.get_indexer(seen.index)) >= 0).all():
            return replace(self, rows=self.rows[positions], index=seen.index)
        return self.loosened()

    def emptied(self) -> "Lineage":
        def empty(part: Part) -> Part:
            return replace(part, elsewhere=tuple(replace(each, rows=_NO_ROWS) for each in part.elsewhere))

        fields = self.fields and {name: empty(part) for name, part in self.fields.items()}
        parts: dict[str, Any] = {"part": empty(self.part), "labels": empty(self.labels), "fields": fields}
        return replace(self.loosened(), rows=_NO_ROWS, **parts)

    def relabelled(self, seen: Seen) -> "Lineage":
        """After a step that kept the rows in order and changed or removed their labels."""
        if not self.aligned or self.rows is None or len(self.rows) != seen.length:
            return self.loosened()
        return replace(self, index=seen.index)

    def narrowed(self, names: Iterable[Hashable]) -> "Lineage":
        assert self.fields is not None
        return replace(self, fields={name: self.fields[name] for name in names})

    def detached(self, part: Part) -> Part:
        """One of this value's parts, in a form that holds in a frame with other rows."""
        if self.source is None:
            return part
        return Part(elsewhere=(Citation(self.source, self.rows, part.columns), *part.elsewhere))

    def in_step_with(self, other: "Lineage") -> bool:
        """Whether item n of each stands for the same source row, and pandas would pair them so."""
        if not (self.aligned and other.aligned and self.source == other.source):
            return False
        assert self.rows is not None and other.rows is not None
        paired = self.index is None or other.index is None or self.index.equals(other.index)
        return paired and self.rows.equals(other.rows)


_NO_ROWS = pd.RangeIndex(0)
NOTHING = Lineage()


class Ledger:
    """The columns that the program has read so far, whether or not they reach the value."""

    def __init__(self) -> None:
        self.columns: dict[Source, set[str]] = {}

    def read(self, lineage: Lineage, names: Iterable[Hashable] | None = None) -> Part:
        """Reads the given fields, or all of them."""
        fields = lineage.fields or {}
        part = union(fields.values() if names is None else (fields[name] for name in names))
        if lineage.source:
            self.columns.setdefault(lineage.source, set()).update(part.columns)
        for citation in part.elsewhere:
            self.columns.setdefault(citation.source, set()).update(citation.columns)
        return part

    def column(self, lineage: Lineage, name: Hashable) -> Lineage:
        part = self.read(lineage, [name])
        # `lineage.part` stands for a frame's rows where it has no source of its own, as after a merge.
        part = part if part.columns or part.elsewhere else lineage.part
        return replace(lineage, fields=None, part=part, is_row=False)

    def cite(self, lineage: Lineage) -> tuple[Citation, ...]:
        return lineage.detached(self.read(lineage) | lineage.part | lineage.labels).elsewhere

    def blend(self, lineages: Iterable[Lineage]) -> Lineage:
        """The result of a step that may have used anything in its inputs."""
        return Lineage(part=union(Part(elsewhere=self.cite(lineage)) for lineage in lineages))

    def part_within(self, frame: Lineage, value: Lineage) -> Part:
        """What `value` brings when it is laid alongside the rows of `frame`."""
        return value.part if value.fields is None and frame.in_step_with(value) else self.blend([value]).part

    def row_by_row(self, operands: Sequence[Lineage], seen: Seen, others: Sequence[Lineage] = ()) -> Lineage:
        """Each item of the result comes from the same item of `operands`, and from anything in `others`."""
        lead = next((each for each in operands if each.aligned and each.fields is None), None)
        if lead is None or lead.rows is None or seen.kind == "frame" or seen.length != len(lead.rows):
            return self.blend([*operands, *others])
        if lead.index is not None and seen.index is not None and not lead.index.equals(seen.index):
            return self.blend([*operands, *others])
        part = union(self.part_within(lead, each) for each in operands) | self.blend(others).part
        keeps_index = lead.index is not None and seen.index is not None
        return replace(lead, part=part, index=lead.index if keeps_index else seen.index)
