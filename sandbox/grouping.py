"""The lineage of grouped results, whose rows each stand for the rows of one group."""

from collections.abc import Callable, Hashable
from dataclasses import replace
from typing import Any

import numpy as np

from sandbox.calls import Call, named_fields
from sandbox.lineage import Groups, Ledger, Lineage, made_rows
from sandbox.matching import equal_keys
from sandbox.provenance import Link, Mask, Pairing, Part, union
from sandbox.words import words

_REDUCTIONS = words("all any count first last max mean median min nunique prod quantile sem size std sum var")


def group(ledger: Ledger, call: Call) -> Lineage | None:
    lineage, by = call.receiver, call.argument("by", 0)
    if lineage.is_row:
        return None
    names = [] if by and by.seen.kind == "series" else named_fields(lineage, by)
    keys = ledger.read(lineage, names) | union(ledger.part_within(lineage, each) for each in call.inputs)
    if names is None or "level" in call.named or not keys:
        keys |= lineage.labels
    lineage = ledger.chosen(lineage, lineage.with_part(keys))
    groups = Groups(lineage, call.result.kept, names or [])
    return replace(lineage.loosened(), labels=keys, groups=groups)


def call_on_groups(ledger: Ledger, call: Call) -> Lineage | None:
    lineage, groups = call.receiver, call.receiver.groups
    assert groups is not None
    if call.name in ("get_group", "head", "tail"):
        rows = replace(groups.before.by_place(), fields=lineage.fields, part=lineage.part)
        rows = ledger.chosen(rows, groups.before.with_part(lineage.labels))
        return ledger.chosen(rows, ledger.blend(call.inputs)).following(call.result)
    is_agg = call.name in ("agg", "aggregate")
    if not (is_agg or call.name in _REDUCTIONS) or call.result.index is None:
        return None
    inputs = _inputs(call) if is_agg else {}
    made = made_rows(call.result)
    pairing = groups.before.paired_with(made, _members(groups.groupby, call.result.length, is_agg))
    if groups.groupby is None:
        pairing = None
    options = ledger.blend(call.inputs).part
    keys = lineage.through(pairing, lineage.labels)

    def figure(names: list[Hashable] | None) -> Part:
        fields = lineage.fields or {}
        part = union(fields[name] for name in (fields if names is None else names)) | lineage.part
        return _pooled(lineage, pairing, Part() if call.name == "size" else part) | options

    chosen_by = lineage.through(pairing, lineage.labels | lineage.chosen_by).in_role("condition")
    made = replace(made, chosen_by=chosen_by)
    if call.result.columns is None:
        series = replace(made, part=figure(None), labels=keys)
        ledger.cite(series)  # It has no fields for a later step to read.
        return series
    has_key_columns = not getattr(groups.groupby, "as_index", True)
    every_input = None if not inputs else [name for names in inputs.values() for name in names]
    fields: dict[Hashable, Part] = {}
    for name in call.result.columns:
        if name in inputs:
            fields[name] = figure(inputs[name])
        elif has_key_columns and name in groups.key_names:
            fields[name] = keys
        elif not is_agg and name in (lineage.fields or ()):
            fields[name] = figure([name]) | (keys if has_key_columns and not groups.key_names else Part())
        else:
            fields[name] = figure(every_input) | (keys if has_key_columns else Part())
    return replace(made, fields=fields, labels=Part() if has_key_columns else keys)


def _pooled(lineage: Lineage, pairing: Pairing | None, part: Part) -> Part:
    if pairing is None:
        return lineage.detached(part)
    return Part(frozenset([Link(pairing, part, is_aggregate=True)]))


def _inputs(call: Call) -> dict[Hashable, list[Hashable]]:
    """The fields behind each column of agg({column: how}) or agg(name=(column, how)). Empty if unknown."""
    fields = call.receiver.fields or {}
    given = [each.seen for each in call.arguments]
    expected = "other" if call.positional else "sequence"
    if not fields or not all(each.kind == expected and each.value for each in given):
        return {}
    if call.positional:
        return {name: [name] for name in given[0].value if name in fields}
    inputs: dict[Hashable, list[Hashable]] = {name: [each.seen.value[0]] for name, each in call.named.items()}
    return inputs if all(names[0] in fields for names in inputs.values()) else {}


def _members(groupby: Any, count: int | None, may_keep_rows: bool) -> Callable[[Mask], Any]:
    def members(wanted: Mask) -> Any:
        if wanted.all():
            return slice(None)
        numbers = groupby.ngroup().fillna(-1).to_numpy(np.intp)
        # Empty groups or several rows for each would shift the numbers, and agg("cumsum") keeps its rows.
        if numbers.max(initial=-1) + 1 != count or (may_keep_rows and len(numbers) == count):
            return slice(None)
        return np.append(wanted, False)[numbers]

    return members


def value_counts(ledger: Ledger, call: Call) -> Lineage | None:
    lineage, items = call.receiver, call.target.kept
    # With `normalize` or `bins`, each figure rests on every row.
    if lineage.fields is not None or items is None or call.positional or set(call.named) - {"dropna"}:
        return None
    if (matches := equal_keys(call.result.index, items)) is None:
        return None
    made = made_rows(call.result)
    lineage = ledger.chosen(lineage, lineage)
    pairing = lineage.paired_with(made, lambda wanted: slice(None) if wanted.all() else matches(wanted))
    chosen_by = lineage.through(pairing, lineage.chosen_by).in_role("condition")
    counts, labels = _pooled(lineage, pairing, lineage.part), lineage.through(pairing, lineage.part)
    return replace(made, part=counts, labels=labels, chosen_by=chosen_by, is_ranked=True)
