"""Where a value in a pandas program came from, and how selecting and combining values changes that.

Columns are kept sound by one rule: a frame's cells can get out of it only through `Ledger.read`, and anything
that is not understood reads all of them. Rows are narrowed only by steps known to keep their order or labels.
"""

from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from sandbox.frames import Source
from sandbox.observation import Seen
from sandbox.provenance import NO_ROWS, Citation, Link, MadeRows, Mask, Origin, Pairing, Part, union


class Groups(NamedTuple):
    before: "Lineage"
    groupby: Any
    key_names: list[Hashable]


class Keyed(NamedTuple):
    """The rows that a set or dict was made from, with the key of each."""

    lineage: "Lineage"
    keys: Any


@dataclass(frozen=True, eq=False)
class Lineage:
    source: Origin | None = None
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
    chosen_by: Part = field(default_factory=Part)
    """The rows of other frames that let these rows stay."""
    is_ranked: bool = False
    """Whether its rows are groups in the order of their figures, so that a place rests on them all."""
    groups: Groups | None = None
    keyed: Keyed | None = None

    @property
    def is_grouped(self) -> bool:
        return self.groups is not None

    @property
    def touches_table(self) -> bool:
        return bool(self.source or self.part.elsewhere or self.fields)

    def loosened(self) -> "Lineage":
        """The same rows, but no longer in step with the value."""
        return replace(self, aligned=False, index=None)

    def with_part(self, part: Part) -> "Lineage":
        """A series over the same rows."""
        return replace(self, fields=None, part=part)

    def by_place(self) -> "Lineage":
        """Before a step that picks rows by their places."""
        return self.loosened() if self.is_ranked else self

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
            return replace(part, elsewhere=tuple(replace(each, rows=NO_ROWS) for each in part.elsewhere))

        fields = self.fields and {name: empty(part) for name, part in self.fields.items()}
        parts: dict[str, Any] = {"part": empty(self.part), "labels": empty(self.labels), "fields": fields}
        return replace(self.loosened(), rows=NO_ROWS, **parts)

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

    def paired_with(self, own: "Lineage", behind: Callable[[Mask], Any]) -> Pairing | None:
        """How these rows lie behind those of `own`. None where they are no longer in step with the value."""
        if not self.aligned or self.source is None or self.rows is None or own.rows is None:
            return None
        return Pairing(own.rows, self.source, self.rows, behind)

    def through(self, pairing: Pairing | None, part: Part) -> Part:
        """One of this value's parts, in the frame that its rows are paired with."""
        return self.detached(part) if pairing is None else Part(frozenset([Link(pairing, part)]))

    def in_step_with(self, other: "Lineage") -> bool:
        """Whether item n of each stands for the same source row, and pandas would pair them so."""
        if not (self.aligned and other.aligned and self.source == other.source):
            return False
        assert self.rows is not None and other.rows is not None
        paired = self.index is None or other.index is None or self.index.equals(other.index)
        return paired and self.rows.equals(other.rows)


NOTHING = Lineage()


def made_rows(seen: Seen) -> Lineage:
    """For a result whose rows are its own, such as a join's."""
    rows = pd.RangeIndex(seen.length or 0)
    is_numbered = isinstance(seen.index, pd.RangeIndex) and seen.index.equals(rows)
    return Lineage(MadeRows(), rows, aligned=True, index=rows if is_numbered else seen.index)


class Ledger:
    """The columns that the program has read so far, whether or not they reach the value."""

    def __init__(self) -> None:
        self.columns: dict[Source, set[str]] = {}
        self._links: set[Link] = set()

    def read(self, lineage: Lineage, names: Iterable[Hashable] | None = None) -> Part:
        """Reads the given fields, or all of them."""
        fields = lineage.fields or {}
        part = union(fields.values() if names is None else (fields[name] for name in names))
        self._note(lineage.source, part)
        return part

    def _note(self, source: Origin | None, part: Part) -> None:
        for origin, columns in [
            (source, part.columns),
            *((each.source, each.columns) for each in part.elsewhere),
        ]:
            names = self.columns.setdefault(origin, set()) if isinstance(origin, Source) else set()
            for column in columns:
                if isinstance(column, str):
                    names.add(column)
                elif column not in self._links:
                    self._links.add(column)
                    self._note(column.pairing.source, column.part)

    def column(self, lineage: Lineage, name: Hashable) -> Lineage:
        # `lineage.part` stands for a frame's rows where it has no source of its own.
        return replace(lineage, fields=None, part=self.read(lineage, [name]) or lineage.part, is_row=False)

    def cite(self, lineage: Lineage) -> tuple[Citation, ...]:
        rest = lineage.part | lineage.labels | lineage.chosen_by
        self._note(lineage.source, rest)
        return lineage.detached(self.read(lineage) | rest).elsewhere

    def chosen(self, lineage: Lineage, key: Lineage) -> Lineage:
        """Before `key` picks among its rows. The rows that a filter turns down are not cited for that.

        Groups that are picked by their figures are the exception: the rows of them all were weighed.
        """
        if not key.touches_table:
            return lineage
        part = self.part_within(lineage, key)
        if not part.pools:
            brought = Part(part.columns).in_role("condition") | Part(elsewhere=part.elsewhere).in_role(
                "aside"
            )
            return replace(lineage, chosen_by=lineage.chosen_by | brought)
        weighed = self.blend([key]).part.in_role("condition")
        kept = lineage.loosened() if isinstance(lineage.source, MadeRows) else lineage
        return replace(kept, chosen_by=lineage.chosen_by | weighed)

    def blend(self, lineages: Iterable[Lineage]) -> Lineage:
        """The result of a step that may have used anything in its inputs."""
        return Lineage(part=union(Part(elsewhere=self.cite(lineage)) for lineage in lineages))

    def part_within(self, frame: Lineage, value: Lineage) -> Part:
        """What `value` brings when it is laid alongside the rows of `frame`."""
        own = value.part if value.chosen_by is frame.chosen_by else value.part | value.chosen_by
        if value.fields is None and frame.in_step_with(value):
            return own
        are_made = isinstance(frame.source, MadeRows) and isinstance(value.source, MadeRows)
        if are_made and value.fields is None and frame.index is not None and frame.index.equals(value.index):
            # Two results for the same groups, as in a rate for each.
            return value.through(value.paired_with(frame, lambda wanted: wanted), own)
        return self.blend([value]).part

    def row_by_row(self, operands: Sequence[Lineage], seen: Seen, others: Sequence[Lineage] = ()) -> Lineage:
        """Each item of the result comes from the same item of `operands`, and from anything in `others`."""
        lead = next((each for each in operands if each.aligned and each.fields is None), None)
        if lead is None or lead.rows is None or seen.kind == "frame" or seen.length != len(lead.rows):
            return self.blend([*operands, *others])
        if lead.index is not None and seen.index is not None and not lead.index.equals(seen.index):
            return self.blend([*operands, *others])
        part = union(self.part_within(lead, each) for each in operands) | self.blend(others).part
        keeps_index = lead.index is not None and seen.index is not None
        index = lead.index if keeps_index else seen.index
        return replace(lead, part=part, index=index, is_ranked=any(each.is_ranked for each in operands))
