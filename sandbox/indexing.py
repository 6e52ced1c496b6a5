"""The lineage of `x[key]`, and of `.loc`, `.iloc`, `.at` and `.iat`."""

from dataclasses import dataclass, replace

import pandas as pd

from sandbox.lineage import Ledger, Lineage
from sandbox.observation import Seen
from sandbox.provenance import Part

INDEXERS = {"loc", "iloc", "at", "iat"}


@dataclass(frozen=True)
class Lookup:
    indexer: str | None
    target: Seen
    keys: list[Seen]
    """One for each axis. A slice of plain bounds is a scalar whose value is the slice."""
    result: Seen

    @property
    def by_position(self) -> bool:
        return self.indexer in ("iloc", "iat")


def _is_single(key: Seen) -> bool:
    return key.kind == "scalar" and not isinstance(key.value, slice)


def look_up(ledger: Ledger, lineage: Lineage, lookup: Lookup) -> Lineage | None:
    """None where the lookup is not understood. The keys choose cells, so their own rows are not cited."""
    target, key = lookup.target, lookup.keys[0]
    if any(each.kind == "function" for each in lookup.keys):
        lineage = ledger.chosen(lineage, lineage.with_part(ledger.read(lineage) | lineage.part))
    if lookup.by_position or target.kind == "sequence" or isinstance(key.value, slice):
        lineage = lineage.by_place()
    if isinstance(target.index, pd.MultiIndex) and lookup.indexer is None and target.kind == "frame":
        return None if lineage.fields is None else _from_frame(ledger, lineage, lookup)
    if isinstance(target.index, pd.MultiIndex):
        return _from_levels(lineage, lookup)
    if lineage.is_grouped:
        return _from_groups(ledger, lineage, key)
    if lineage.is_row:
        return _from_row(ledger, lineage, lookup)
    if target.kind == "frame" and lineage.fields is not None:
        return _from_frame(ledger, lineage, lookup)
    if lineage.fields is not None or len(lookup.keys) > 1:
        return None
    if target.kind == "series" and lookup.result.kind == "series" and lineage.touches_table:
        return lineage.following(lookup.result)
    if not lineage.aligned:
        return None
    if target.kind == "series" and _is_single(key):
        return _one_row(lineage, lookup)
    if target.kind == "sequence" and (key.kind == "scalar" or key.mask is not None):
        return lineage.at(key.value if key.mask is None else key.mask)
    return None


def _from_levels(lineage: Lineage, lookup: Lookup) -> Lineage | None:
    """A series with several levels of labels, picked by the outer ones."""
    if lookup.target.kind != "series" or lineage.fields is not None or lookup.by_position:
        return None
    if not all(map(_is_single, lookup.keys)):
        return None
    labels = tuple(key.value for key in lookup.keys)
    return lineage.at_label(labels if len(labels) > 1 else labels[0])


def _one_row(lineage: Lineage, lookup: Lookup) -> Lineage:
    key = lookup.keys[0].value
    return lineage.at(key) if lookup.by_position else lineage.at_label(key)


def _from_groups(ledger: Ledger, lineage: Lineage, key: Seen) -> Lineage | None:
    if lineage.fields is None:
        return None
    if _is_single(key):
        return ledger.column(lineage, key.value)
    return lineage.narrowed(key.value) if key.kind == "sequence" and key.value else None


def _from_row(ledger: Ledger, lineage: Lineage, lookup: Lookup) -> Lineage | None:
    key, result = lookup.keys[0], lookup.result
    if _is_single(key):
        return ledger.column(
            lineage, list(lineage.fields or ())[key.value] if lookup.by_position else key.value
        )
    return None if result.index is None else lineage.narrowed(result.index)


def _from_frame(ledger: Ledger, lineage: Lineage, lookup: Lookup) -> Lineage | None:
    result, keys = lookup.result, lookup.keys
    if result.columns is not None:
        if keys[0].kind == "frame":  # df[df > 0] blanks cells instead of choosing rows.
            return None
        return lineage.following(result).narrowed(result.columns)
    if lookup.indexer is None:
        return ledger.column(lineage, result.value) if result.kind == "series" else None
    one_column = len(keys) == 2 and _is_single(keys[1])
    if one_column and result.kind == "series":
        return ledger.column(lineage.following(result), result.value)
    if not _is_single(keys[0]):
        return None
    row = replace(_one_row(lineage, lookup), is_row=True, labels=Part())
    if one_column:
        return _from_row(ledger, row, replace(lookup, keys=keys[1:]))
    return None if result.index is None else row.narrowed(result.index)
