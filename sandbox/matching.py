"""The lineage of steps that match one frame's rows with another's: joins, `isin` and `map`."""

from collections.abc import Callable, Hashable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from sandbox.calls import Argument, Call, named_fields
from sandbox.lineage import Keyed, Ledger, Lineage, made_rows
from sandbox.observation import Seen
from sandbox.provenance import Mask, Part, union


def merge(ledger: Ledger, call: Call) -> Lineage | None:
    other = call.argument("right" if call.name == "merge" else "other", 0)
    columns = call.result.columns
    if other is None or columns is None or not columns.is_unique or len(call.positional) > 1:
        return None
    left, right = _as_frame(ledger, Argument(call.receiver, call.target)), _as_frame(ledger, other)
    suffixes = _suffixes(call)
    if left is None or right is None or suffixes is None:
        return None
    shared = [name for name in left.fields or () if name in (right.fields or ())]
    merged = made_rows(call.result)
    fields: dict[Hashable, Part] = {}
    keys, labels = [], []
    for place, (side, suffix) in enumerate(zip((left, right), suffixes, strict=True)):
        key_names = _key_names(call, side, place, shared)
        key = ledger.read(side, key_names) | side.labels
        side = ledger.chosen(side, side.with_part(key))
        pairing = side.paired_with(merged, _taken(call.pairs[place])) if call.pairs else None
        keys.append(side.through(pairing, key | side.part | side.chosen_by))
        if side.labels and not isinstance(call.result.index, pd.RangeIndex):
            labels.append(side.through(pairing, side.labels))
        for name, part in (side.fields or {}).items():
            is_renamed = suffix and name in shared and f"{name}{suffix}" in columns
            names = [f"{name}{suffix}"] if is_renamed else []
            for own in [*names, name] if not names or name in (key_names or ()) else names:
                fields[own] = fields.get(own, Part()) | side.through(pairing, part)
    options = ledger.blend(argument.lineage for argument in call.arguments if argument is not other)
    chosen_by = (union(keys) | options.part).in_role("condition")
    # A column that neither side has, such as the indicator, is made from the keys.
    fields = {name: fields[name] if name in fields else union(keys) for name in columns}
    merged = replace(merged, fields=fields, labels=union(labels), chosen_by=chosen_by)
    return merged if call.result.length else merged.emptied()


def _taken(positions: Any) -> Callable[[Mask], Any]:
    return lambda wanted: positions[wanted & (positions >= 0)]


def _as_frame(ledger: Ledger, side: Argument) -> Lineage | None:
    lineage, seen = side.lineage, side.seen
    if seen.kind == "series" and not lineage.is_row:
        return replace(lineage, fields={seen.value: lineage.part}, part=Part())
    if seen.columns is None:
        return None
    if lineage.fields is None:
        blended = ledger.blend([lineage])
        return replace(blended, fields=dict.fromkeys(seen.columns, blended.part))
    return lineage


def _suffixes(call: Call) -> tuple[Any, ...] | None:
    if call.name == "join":
        return tuple((each := call.named.get(name)) and each.seen.value for name in ("lsuffix", "rsuffix"))
    suffixes: tuple[Any, ...] | None = ("_x", "_y")
    if "suffixes" in call.named:
        suffixes = call.named["suffixes"].seen.value
    return suffixes


def _key_names(call: Call, side: Lineage, place: int, shared: list[Hashable]) -> list[Hashable] | None:
    """Besides the side's index. None if any column may be a key."""
    if call.name == "join":
        return named_fields(side, call.named["on"]) if "on" in call.named and place == 0 else []
    which = ("left", "right")[place]
    if given := call.argument("on") or call.argument(f"{which}_on"):
        return named_fields(side, given)
    how = call.argument("how")
    return [] if how and how.seen.value == "cross" else shared


def keyed(lineage: Lineage, keys: Any) -> Keyed | None:
    if not lineage.aligned or lineage.fields is not None or lineage.rows is None or keys is None:
        return None
    return Keyed(lineage, keys) if len(keys) == len(lineage.rows) else None


def distinct(ledger: Ledger, lineage: Lineage, seen: Seen) -> Lineage:
    """`unique()` or `set(...)`, which `isin` may be given."""
    return replace(ledger.blend([lineage]), keyed=lineage.keyed or keyed(lineage, seen.kept))


def to_dict(ledger: Ledger, call: Call) -> Lineage:
    return replace(ledger.blend([call.receiver, *call.inputs]), keyed=keyed(call.receiver, call.target.index))


def zipped(ledger: Ledger, call: Call) -> Lineage | None:
    """`zip(keys, values)`, on its way to a dict that `map` may be given."""
    if len(call.positional) != 2 or not call.inputs[0].in_step_with(call.inputs[1]):
        return None
    keys, values = call.positional
    entries = replace(values.lineage, labels=keys.lineage.part | keys.lineage.chosen_by)
    return replace(ledger.blend(call.inputs), keyed=keyed(entries, keys.seen.kept))


def look_up_each(ledger: Ledger, call: Call) -> Lineage | None:
    """`isin` or `map`: each item rests on the other side's rows that have it for their key."""
    own, items = call.receiver, call.target.kept
    if len(call.arguments) != 1 or not own.aligned or own.fields is not None or items is None:
        return None
    given = call.arguments[0]
    keys = given.seen.kept if call.name == "isin" else given.seen.index
    other = given.lineage.keyed or keyed(given.lineage, keys)
    if other is None or (matches := equal_keys(items, other.keys)) is None:
        return None
    side = other.lineage
    side = ledger.chosen(side, side.with_part(side.labels | (side.part if call.name == "isin" else Part())))
    ledger.cite(side)
    pairing = side.paired_with(own, matches)
    found = side.through(pairing, side.part)
    chose = side.through(pairing, side.labels | side.chosen_by).in_role("condition")
    result = ledger.row_by_row([own], call.result)
    return replace(result, part=result.part | found | chose) if result.aligned else None


def equal_keys(own: Any, others: Any) -> Callable[[Mask], Any] | None:
    """None where pandas may convert one side to match the other, as it does text to dates."""
    own, others = (
        each if isinstance(each, pd.Series | pd.Index) else pd.Series(each) for each in (own, others)
    )
    kinds = {own.dtype.kind, others.dtype.kind}
    is_plain = not any(isinstance(each.dtype, pd.IntervalDtype | pd.PeriodDtype) for each in (own, others))
    has_levels = isinstance(own, pd.MultiIndex) or isinstance(others, pd.MultiIndex)
    if has_levels or not (kinds <= set("iuf") or (kinds == {"O"} and is_plain) or own.dtype == others.dtype):
        return None

    def matches(wanted: Mask) -> Mask:
        keys = pd.Index(own.array[wanted].unique())
        # Quicker than isin, which makes an object of each text that it is given.
        found = keys.get_indexer_for(pd.Index(others.array)) >= 0
        return np.asarray(found | (np.asarray(others.isna()) & keys.hasnans))

    return matches
