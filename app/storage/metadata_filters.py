"""Chooses tables by their metadata. Digests are compared, so any JSON value works in either database."""

from typing import Any

from sqlalchemy import CompoundSelect, Connection, Select, delete, func, insert, intersect, select, union

from app.fingerprints import digest
from app.schemas.tables import alternatives_in
from app.storage.records import Scope
from app.storage.schema import members, metadata_pairs

Ids = Select[str] | CompoundSelect[str] | list[str]


def enter_metadata(connection: Connection, tenant: str, table_id: str, metadata: dict[str, Any]) -> None:
    pairs = {_equal(tenant, key, value) for key, value in metadata.items()}
    for key, value in metadata.items():
        if isinstance(value, list):
            pairs.update(_holding(tenant, key, item) for item in value)
    if pairs:
        connection.execute(insert(metadata_pairs), [{"pair": pair, "table_id": table_id} for pair in pairs])


def remove_metadata(connection: Connection, table_id: str) -> None:
    connection.execute(delete(metadata_pairs).where(metadata_pairs.c.table_id == table_id))


def ids_matching(tenant: str, wanted: dict[str, Any]) -> Select[str] | CompoundSelect[str]:
    """Of the uploaded tables that satisfy every key. An empty filter matches none."""
    alternatives = alternatives_in(wanted)
    conditions = [
        _having([pair(tenant, key, value) for value in values for pair in (_equal, _holding)], at_least=1)
        for key, values in alternatives.items()
    ]
    exact = [_equal(tenant, key, value) for key, value in wanted.items() if key not in alternatives]
    if exact or not conditions:
        conditions.append(_having(exact, at_least=len(exact)))
    return intersect(*conditions) if len(conditions) > 1 else conditions[0]


def limits_of(tenant: str, scope: Scope) -> list[Ids]:
    """A table is in the scope if its id is in each."""
    limits: list[Ids] = [ids_matching(tenant, scope.metadata)] if scope.metadata else []
    if collection := scope.collection:
        listed = select(members.c.table_id).where(members.c.collection_id == collection.id)
        matching = select(ids_matching(tenant, collection.metadata).subquery())
        limits.append(union(listed, matching) if collection.metadata else listed)
    return limits + ([list(scope.among)] if scope.among is not None else [])


def _having(pairs: list[str], at_least: int) -> Select[str]:
    return (
        select(metadata_pairs.c.table_id)
        .where(metadata_pairs.c.pair.in_(pairs))
        .group_by(metadata_pairs.c.table_id)
        .having(func.count() >= at_least)
    )


def _equal(tenant: str, key: str, value: object) -> str:
    return digest(tenant, key, _canonical(value))


def _holding(tenant: str, key: str, item: object) -> str:
    """Apart from `_equal`, so that a plain filter never matches, or deletes, by an array's item."""
    return digest(tenant, key, "item", _canonical(item))


def _canonical(value: object) -> object:
    """JSON has one kind of number, and a client may write 1 as 1.0."""
    if isinstance(value, float) and value.is_integer():
        return int(value)
    if isinstance(value, list):
        return [_canonical(item) for item in value]
    if isinstance(value, dict):
        return {key: _canonical(item) for key, item in value.items()}
    return value
