"""One tenant's index of words and meanings. The database only adds up integers, so both kinds rank alike."""

import hashlib
import statistics
from collections.abc import Collection

import numpy as np
from sqlalchemy import BigInteger, Connection, Select, case, cast, delete, func, insert, select

from app.finding.entry import FULL_WEIGHT, MARK, Entry
from app.finding.meaning import LEAST_NEARNESS, Sense
from app.finding.ranking import Match, Query, Ranking
from app.storage.database import Database
from app.storage.metadata_filters import limits_of
from app.storage.records import Scope
from app.storage.schema import index_entries, postings
from app.storage.vectors import Vectors

CANDIDATES, NEAREST = 100, 50
_QUERY_WEIGHT_STEPS = 10_000


class TableIndex:
    def __init__(self, database: Database, vectors: Vectors, tenant: str) -> None:
        self._database = database
        self._vectors = vectors
        self._tenant = tenant
        self._tenant_hash = hashlib.blake2b(f"{tenant}\0".encode(), digest_size=8)

    def enter(self, connection: Connection, table_id: str, reading_id: str, entry: Entry) -> None:
        """It goes when its table does."""
        row = {
            "table_id": table_id,
            "tenant": self._tenant,
            "reading_id": reading_id,
            "terms": len(entry.weights),
            "title_terms": entry.title_terms,
            "layout": entry.layout,
            "marks": entry.marks.tobytes(),
        }
        number = connection.scalar(insert(index_entries).returning(index_entries.c.number), row)
        weights = dict(sorted((self._key(term), weight) for term, weight in entry.weights.items()))
        if not weights:
            return
        # Thousands of rows, for which SQLAlchemy's own work would take longer than the database's.
        into = "INSERT INTO postings (term, entry, weight)"
        if self._database.is_sqlite:
            rows = [(key, number, weight) for key, weight in weights.items()]
            connection.exec_driver_sql(f"{into} VALUES (?, ?, ?)", rows)
        else:
            unnested = "SELECT unnest(%s::bigint[]), %s::bigint, unnest(%s::smallint[])"
            connection.exec_driver_sql(f"{into} {unnested}", (list(weights), number, list(weights.values())))

    def remove(self, connection: Connection, table_id: str) -> None:
        connection.execute(delete(index_entries).where(index_entries.c.table_id == table_id))

    def rank(
        self, connection: Connection, text: str, scope: Scope, sense: Sense | None, limit: int = CANDIDATES
    ) -> Ranking:
        """The scope narrows the results, and changes no score."""

        def holding(terms: Collection[str]) -> dict[str, int]:
            by_key = {self._key(term): term for term in terms}
            counts = select(postings.c.term, func.count()).where(postings.c.term.in_(by_key))
            return {by_key[key]: n for key, n in connection.execute(counts.group_by(postings.c.term))}

        entries = index_entries.c
        total = connection.scalar(select(func.count()).where(entries.tenant == self._tenant))
        query = Query.of(text, total or 0, holding)
        allowed = [
            select(entries.number).where(entries.table_id.in_(ids)) for ids in limits_of(self._tenant, scope)
        ]
        count = max(limit, CANDIDATES)
        scores = self._bm25(connection, query, allowed, count)
        nearness: dict[int, float] = {}
        if sense:
            nearness = self._nearness(connection, sense, allowed, list(scores), max(limit, NEAREST))
            others = [number for number in nearness if number not in scores]
            scores |= dict.fromkeys(others, 0.0) | self._bm25(connection, query, [], count, others)
        # One that has no vector yet is taken to be as near as is usual among the others.
        usual = statistics.median(nearness.values()) if nearness else None
        matches = []
        for row in connection.execute(select(index_entries).where(entries.number.in_(scores))):
            if row.tenant == self._tenant:  # Two tenants' terms may have one digest, however unlikely.
                fit = query.compare(
                    scores[row.number], np.frombuffer(row.marks, MARK), row.terms, row.title_terms
                )
                matches.append(Match(row.table_id, row.reading_id, *fit, nearness.get(row.number, usual)))
        matches.sort(key=lambda match: (match.log_odds, match.table_id), reverse=True)
        return Ranking(query, matches[:limit])

    def _bm25(
        self,
        connection: Connection,
        query: Query,
        allowed: list[Select[int]],
        count: int,
        only: list[int] | None = None,
    ) -> dict[int, float]:
        """Of the best entries, by their numbers."""
        if not query.weights or only == []:
            return {}
        weights = {self._key(term): round(w * _QUERY_WEIGHT_STEPS) for term, w in query.weights.items()}
        bm25 = func.sum(cast(postings.c.weight, BigInteger) * case(weights, value=postings.c.term))
        sums = select(postings.c.entry, bm25.label("bm25")).where(postings.c.term.in_(weights))
        grouped = (
            (sums.where(postings.c.entry.in_(only)) if only else sums).group_by(postings.c.entry).subquery()
        )
        # `IS TRUE` makes it a look-up in a set. As a join, stale statistics can make it take seconds.
        best = select(grouped).where(*(grouped.c.entry.in_(numbers).is_(True) for numbers in allowed))
        rows = connection.execute(best.order_by(grouped.c.bm25.desc(), grouped.c.entry.desc()).limit(count))
        return {row.entry: int(row.bm25) / (FULL_WEIGHT * _QUERY_WEIGHT_STEPS) for row in rows}

    def _nearness(
        self, connection: Connection, sense: Sense, allowed: list[Select[int]], found: list[int], count: int
    ) -> dict[int, float]:
        """Of the entries that words have found, and of the nearest."""
        held = self._vectors.held(connection, sense.model)
        if not len(held.entries):
            return {}
        near = sense.nearness(held.matrix)
        is_eligible = near >= LEAST_NEARNESS
        for numbers in allowed:
            is_eligible &= np.isin(held.entries, np.array(connection.scalars(numbers).all(), np.int64))
        eligible = np.flatnonzero(is_eligible)
        nearest = eligible[np.lexsort((held.entries[eligible], near[eligible]))[-count:]]
        rows = np.union1d(nearest, np.flatnonzero(np.isin(held.entries, found)))
        return dict(zip(held.entries[rows].tolist(), near[rows].tolist(), strict=True))

    def _key(self, term: str) -> int:
        hashed = self._tenant_hash.copy()
        hashed.update(term.encode())
        return int.from_bytes(hashed.digest(), signed=True)
