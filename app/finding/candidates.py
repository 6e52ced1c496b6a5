"""The tables that a capable model gets to choose from."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, zip_longest
from typing import TYPE_CHECKING

from app.finding.entry import layout_of
from app.finding.ranking import Ranking
from app.finding.words import COMMON_TERMS
from app.stacks import MAX_STACKED
from app.storage.records import Scope, StoredTable

if TYPE_CHECKING:
    from app.storage.tables import Tables

MAX_DESCRIBED = 15
MAX_DESCRIBED_ALIKE = 5
MAX_KINDS_LISTED = 3
MAX_LISTED = 80


@dataclass(frozen=True)
class Candidates:
    described: list[StoredTable]
    """Best first."""
    listed: list[StoredTable]
    """Further tables that have the columns of a described one, such as other months' files."""
    kinds: dict[str, list[StoredTable]]
    """By layout: all those in scope, the newest first, or one more than can be read together."""
    words: dict[str, list[str]]
    """By id: the question's telling words that the table holds."""

    @property
    def shown(self) -> list[StoredTable]:
        return [*self.described, *self.listed]


def candidates_among(
    tables: "Tables", scope: Scope, rankings: Sequence[Ranking], first: Sequence[str] = ()
) -> Candidates:
    """`first` are the ids of an earlier turn's tables. The rankings take turns."""
    matches = [match for match in chain(*zip_longest(*(each.matches for each in rankings))) if match]
    ids = list(dict.fromkeys([*first[:MAX_DESCRIBED_ALIKE], *(match.table_id for match in matches)]))
    by_id = {stored.table.id: stored for stored in tables.within(scope, ids=ids[: 4 * MAX_DESCRIBED])}
    found = [by_id[id] for id in ids if id in by_id]
    # Where few match at all, the model may still see that one is meant.
    found += tables.within(scope, limit=MAX_DESCRIBED) if len(found) < MAX_DESCRIBED else []
    described: list[StoredTable] = []
    counts: Counter[str] = Counter()
    for stored in without_copies(found):
        counts[layout := layout_of(stored.table)] += 1
        if counts[layout] <= MAX_DESCRIBED_ALIKE and len(described) < MAX_DESCRIBED:
            described.append(stored)
    kinds = {layout: kind_in(tables, scope, layout) for layout in list(counts)[:MAX_KINDS_LISTED]}
    near = [stored for stored in found if layout_of(stored.table) in kinds]
    listed = without_copies([*described, *near, *filter(None, chain(*zip_longest(*kinds.values())))])[
        len(described) :
    ]
    words: dict[str, list[str]] = {}
    for ranking in rankings[:1]:
        spelt = dict(zip(ranking.query.terms, ranking.query.words, strict=True))
        words = {
            m.table_id: [spelt[t] for t in spelt if t in m.terms - COMMON_TERMS] for m in ranking.matches
        }
    return Candidates(described, listed[:MAX_LISTED], kinds, words)


def kind_in(tables: "Tables", scope: Scope, layout: str) -> list[StoredTable]:
    found = tables.within(scope, layout=layout, limit=MAX_STACKED + 1)
    return found if len(found) > MAX_STACKED else without_copies(found)


def without_copies(tables: Sequence[StoredTable]) -> list[StoredTable]:
    """The first of each set of identical uploads."""
    distinct: dict[str, StoredTable] = {}
    for stored in tables:
        distinct.setdefault(stored.content_key, stored)
    return list(distinct.values())
