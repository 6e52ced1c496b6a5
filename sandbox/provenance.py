"""What a value was computed from, in a form that can be followed back through joins and groups.

A join or a grouping makes rows of its own. Their columns are `Link`s, which say how to find the rows behind
them. Links are followed only at the end, for the rows that are still in play by then.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import numpy.typing as npt
import pandas as pd

from sandbox.citations import Cited, Role
from sandbox.frames import Source

Mask = npt.NDArray[np.bool_]
NO_ROWS = pd.RangeIndex(0)
_WEAKEST_LAST: tuple[Role, ...] = ("value", "condition", "aside")


class MadeRows:
    """Stands for the source of rows that a step made, numbered from 0."""


Origin = Source | MadeRows


@dataclass(frozen=True, eq=False)
class Pairing:
    """Which rows of another frame lie behind some of this one's."""

    own_rows: "pd.Index[Any]"
    source: Origin
    rows: "pd.Index[Any]"
    behind: Callable[[Mask], Any]
    """From a mask over `own_rows`, to a mask or positions in `rows`."""
    _found: dict[int, Any] = field(default_factory=dict)

    def rows_behind(self, own: "pd.Index[Any] | None") -> "pd.Index[Any]":
        if own is None:
            return self.rows
        if id(own) not in self._found:
            self._found[id(own)] = own, self.rows[self.behind(self._mask(own))] if len(own) else NO_ROWS
        found: pd.Index[Any] = self._found[id(own)][1]
        return found

    def _mask(self, own: "pd.Index[Any]") -> Mask:
        if own is self.own_rows:
            return np.ones(len(own), bool)
        marked = np.zeros(max(own.max(), self.own_rows.max()) + 1, bool)
        marked[own.to_numpy(np.intp)] = True
        return marked[self.own_rows.to_numpy(np.intp)]


@dataclass(frozen=True, eq=False)
class Link:
    """A column whose items come from the rows that are paired with them."""

    pairing: Pairing
    part: "Part"
    role: Role = "value"
    is_aggregate: bool = False

    @cached_property
    def pools(self) -> bool:
        return self.is_aggregate or self.part.pools


@dataclass(frozen=True, eq=False)
class Citation:
    source: Origin
    rows: "pd.Index[Any] | None"
    """Row positions in any order, or None where they are not known."""
    columns: frozenset[str | Link] = frozenset()
    role: Role = "value"


@dataclass(frozen=True, eq=False)
class Part:
    """What a column or a scalar was computed from."""

    columns: frozenset[str | Link] = frozenset()
    """Source columns and links, taken in the row that the value stands for."""
    elsewhere: tuple[Citation, ...] = ()

    def __or__(self, other: "Part") -> "Part":
        return Part(self.columns | other.columns, tuple(dict.fromkeys(self.elsewhere + other.elsewhere)))

    def __bool__(self) -> bool:
        return bool(self.columns or self.elsewhere)

    @cached_property
    def pools(self) -> bool:
        """Whether it holds a group's figure."""
        sets = [self.columns, *(each.columns for each in self.elsewhere if each.role == "value")]
        return any(link.pools for columns in sets for link in links_in(columns) if link.role == "value")

    def in_role(self, role: Role) -> "Part":
        """Its links and citations. A frame's own columns are cited with the rows that they chose."""

        def cast(each: Any) -> Any:
            return each if _weaker(each.role, role) == each.role else replace(each, role=role)

        return Part(frozenset(map(cast, links_in(self.columns))), tuple(map(cast, self.elsewhere)))


def union(parts: Iterable[Part]) -> Part:
    parts = list(parts)
    elsewhere = dict.fromkeys(citation for part in parts for citation in part.elsewhere)
    return Part(frozenset().union(*(part.columns for part in parts)), tuple(elsewhere))


def links_in(columns: Iterable[str | Link]) -> Iterator[Link]:
    return (each for each in columns if isinstance(each, Link))


def _weaker(one: Role, other: Role) -> Role:
    return max(one, other, key=_WEAKEST_LAST.index)


def followed(citations: Iterable[Citation]) -> list[Cited]:
    """The same citations, in the rows of the tables themselves."""
    found: list[Cited] = []
    done: dict[tuple[object, ...], Citation] = {}

    def follow(citation: Citation) -> None:
        key = citation.source, id(citation.rows), citation.columns, citation.role
        if key in done:
            return
        done[key] = citation
        if isinstance(citation.source, Source):
            names = frozenset(each for each in citation.columns if isinstance(each, str))
            found.append(Cited(citation.source, citation.rows, names, citation.role))
        for each in _behind(citation):
            follow(each)

    for citation in citations:
        follow(citation)
    return found


def _behind(citation: Citation) -> Iterator[Citation]:
    parts: dict[tuple[Pairing, Role], list[Part]] = {}
    for link in links_in(citation.columns):
        parts.setdefault((link.pairing, _weaker(link.role, citation.role)), []).append(link.part)
    is_empty = citation.rows is not None and citation.rows.empty
    for (pairing, role), linked in parts.items():
        part, rows = union(linked), pairing.rows_behind(citation.rows)
        if rows.empty and not is_empty and role != "value":
            rows = pairing.rows  # That a row has no match is shown only by all the others.
        yield Citation(pairing.source, rows, part.columns, role)
        for each in part.elsewhere:
            yield replace(each, role=_weaker(each.role, role), rows=NO_ROWS if is_empty else each.rows)
