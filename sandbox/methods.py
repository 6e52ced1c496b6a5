"""The lineage of the pandas methods and attributes that programs use most. A rule declines with None."""

import re
from collections.abc import Callable, Hashable, Iterable
from dataclasses import replace

import pandas as pd

from sandbox import grouping, matching
from sandbox.calls import Call, named_fields
from sandbox.lineage import Ledger, Lineage
from sandbox.observation import Seen
from sandbox.provenance import Part
from sandbox.words import words

ACCESSORS = words("str dt cat")
_PAIRWISE = words("add sub mul div truediv floordiv mod pow eq ne lt le gt ge between clip where mask fillna")
_ITEMWISE = words("""
    abs apply astype convert_dtypes copy isna isnull notna notnull replace round to_list
    to_numpy tolist
""")
_COLUMNWISE = words("abs astype convert_dtypes copy fillna isna isnull notna notnull replace round")
_ACROSS_COLUMNS = words("all any apply count idxmax idxmin max mean median min prod std sum")


def _choose_rows(ledger: Ledger, call: Call, names: Iterable[Hashable] | None) -> Lineage | None:
    lineage = call.receiver
    if "axis" in call.named or len(call.positional) > 2 or lineage.is_row or lineage.is_grouped:
        return None
    if call.result.index is None:
        return None
    key = ledger.read(lineage, names)
    if lineage.fields is None and names != []:
        key = lineage.part
    lineage = ledger.chosen(ledger.chosen(lineage, lineage.with_part(key)), ledger.blend(call.inputs))
    if "ignore_index" in call.named:
        return lineage.loosened() if call.result.length else lineage.emptied()
    return lineage.following(call.result)


def _by(name: str, position: int) -> Callable[[Ledger, Call], Lineage | None]:
    def choose(ledger: Ledger, call: Call) -> Lineage | None:
        # A name that is no column's is that of a level of the index.
        return _choose_rows(ledger, call, named_fields(call.receiver, call.argument(name, position)) or None)

    return choose


def _by_place(ledger: Ledger, call: Call) -> Lineage | None:
    return _choose_rows(ledger, replace(call, receiver=call.receiver.by_place()), [])


def _query(ledger: Ledger, call: Call) -> Lineage | None:
    expression = call.argument("expr", 0)
    if expression is None or not isinstance(text := expression.seen.value, str):
        return None
    mentioned = [
        name
        for name in call.receiver.fields or ()
        if "`" in str(name)
        or (str(name) in text and re.search(rf"(?<!\w){re.escape(str(name))}(?!\w)", text))
    ]
    return _choose_rows(ledger, call, mentioned)


def _drop(ledger: Ledger, call: Call) -> Lineage | None:
    if call.receiver.is_row and call.result.index is not None:
        return call.receiver.narrowed(call.result.index)
    lineage = ledger.chosen(call.receiver, ledger.blend(call.inputs))
    kept = _choose_rows(ledger, replace(call, receiver=lineage, named={}, positional=[]), [])
    if kept is None or kept.fields is None or call.result.columns is None:
        return kept
    return kept.narrowed(call.result.columns)


def _reset_index(ledger: Ledger, call: Call) -> Lineage | None:
    lineage, result = call.receiver, call.result
    keeps_levels = isinstance(call.target.index, pd.MultiIndex) and (call.positional or "level" in call.named)
    if lineage.is_row or keeps_levels:
        return None
    moved = replace(lineage.by_place().relabelled(result), labels=Part())
    if result.columns is None:
        return moved
    fields = lineage.fields
    if fields is None:
        if call.target.kind != "series" or lineage.source is None:
            return None
        fields, moved = {result.columns[-1]: lineage.part}, replace(moved, part=Part())
    return replace(moved, fields={name: fields.get(name, lineage.labels) for name in result.columns})


def _set_index(ledger: Ledger, call: Call) -> Lineage | None:
    lineage, names = call.receiver, named_fields(call.receiver, call.argument("keys", 0))
    if not names or call.result.columns is None:
        return None
    ledger.blend(call.inputs)
    labels = lineage.labels | ledger.read(lineage, names)
    lineage = ledger.chosen(lineage, lineage.with_part(labels))  # Labels are there to choose by.
    labelled = replace(lineage.relabelled(call.result), labels=labels)
    return labelled.narrowed(call.result.columns)


def _rename(ledger: Ledger, call: Call) -> Lineage | None:
    fields, columns = call.receiver.fields, call.result.columns
    if (
        fields is None
        and call.target.kind == "series"
        and not any(each.touches_table for each in call.inputs)
    ):
        return call.receiver.relabelled(call.result)
    if fields is None or columns is None or not columns.is_unique or call.positional:
        return None
    ledger.blend(call.inputs)
    renamed = dict(zip(columns, fields.values(), strict=True))
    return replace(call.receiver.relabelled(call.result), fields=renamed)


def _assign(ledger: Ledger, call: Call) -> Lineage | None:
    lineage = call.receiver
    if lineage.fields is None or any(argument.seen.kind == "function" for argument in call.arguments):
        return None
    fields = dict(lineage.fields)
    for name, argument in call.named.items():
        fields[name] = ledger.part_within(lineage, argument.lineage)
    return replace(lineage, fields=fields)


def _get(ledger: Ledger, call: Call) -> Lineage | None:
    lineage, key = call.receiver, call.argument("key", 0)
    if lineage.fields is not None or lineage.index is None or key is None or key.seen.kind != "scalar":
        return None
    lineage = ledger.chosen(lineage, key.lineage)
    if call.target.index is not None and key.seen.value in call.target.index:
        return lineage.at_label(key.seen.value)
    return ledger.blend([lineage.emptied(), *call.inputs])


def _look_up_each(ledger: Ledger, call: Call) -> Lineage | None:
    if call.receiver.fields is not None:
        return None
    return matching.look_up_each(ledger, call) or ledger.row_by_row([call.receiver], call.result, call.inputs)


def _extreme_label(ledger: Ledger, call: Call) -> Lineage | None:
    lineage = call.receiver
    if (
        not lineage.aligned
        or lineage.fields is not None
        or call.result.kind != "scalar"
        or lineage.part.pools
    ):
        return None
    row = ledger.chosen(lineage, lineage).at_label(call.result.value)
    return replace(row, part=lineage.labels if lineage.labels.columns else lineage.part)


def count_true(ledger: Ledger, lineage: Lineage, seen: Seen) -> Lineage | None:
    """A mask that is summed, or asked for any, stands for the rows that it marks."""
    if seen.mask is None or lineage.fields is not None:
        return None
    if not lineage.aligned or lineage.part.pools:
        return None if seen.mask.any() else lineage.emptied()
    marked = ledger.chosen(lineage, lineage).at(seen.mask)
    return replace(marked.loosened(), part=Part(lineage.part.columns), labels=Part())


def row_count(lineage: Lineage) -> Lineage:
    return replace(lineage.loosened(), fields=None, is_row=False)


_RULES: dict[str, Callable[[Ledger, Call], Lineage | None]] = {
    "head": _by_place,
    "tail": _by_place,
    "sort_index": lambda ledger, call: _choose_rows(ledger, call, []),
    "sample": lambda ledger, call: _choose_rows(ledger, call, None),
    "sort_values": _by("by", 0),
    "nlargest": _by("columns", 1),
    "nsmallest": _by("columns", 1),
    "dropna": _by("subset", 0),
    "drop_duplicates": _by("subset", 0),
    "query": _query,
    "drop": _drop,
    "reset_index": _reset_index,
    "set_index": _set_index,
    "rename": _rename,
    "assign": _assign,
    "groupby": grouping.group,
    "value_counts": grouping.value_counts,
    "merge": matching.merge,
    "join": matching.merge,
    "isin": _look_up_each,
    "map": _look_up_each,
    "unique": lambda ledger, call: matching.distinct(ledger, call.receiver, call.target),
    "to_dict": matching.to_dict,
    "get": _get,
    "idxmax": _extreme_label,
    "idxmin": _extreme_label,
    "sum": lambda ledger, call: count_true(ledger, call.receiver, call.target),
    "any": lambda ledger, call: count_true(ledger, call.receiver, call.target),
}


def call_method(ledger: Ledger, call: Call) -> Lineage | None:
    lineage = call.receiver
    if lineage.is_grouped:
        return grouping.call_on_groups(ledger, call)
    if call.name in ("tolist", "to_list") and lineage.keyed:
        return lineage
    if call.target.kind not in ("frame", "series", "sequence"):
        return None
    axis = call.named.get("axis")
    if (
        axis
        and axis.seen.value in (1, "columns")
        and call.name in _ACROSS_COLUMNS
        and lineage.fields is not None
    ):
        part = ledger.read(lineage) | ledger.blend(call.inputs).part
        return (
            replace(lineage, fields=None, part=lineage.part | part) if call.result.kind == "series" else None
        )
    if call.name in _RULES:
        return _RULES[call.name](ledger, call)
    if lineage.fields is not None:
        simple = call.name in _COLUMNWISE and not any(each.touches_table for each in call.inputs)
        return lineage if simple and "axis" not in call.named and not lineage.is_row else None
    if call.name in _PAIRWISE:
        return ledger.row_by_row([lineage, *call.inputs], call.result)
    if call.name in _ITEMWISE:
        return ledger.row_by_row([lineage], call.result, call.inputs)
    return None


def read_attribute(ledger: Ledger, lineage: Lineage, name: str, target: Seen, result: Seen) -> Lineage | None:
    if lineage.fields is None:
        if name in ("values", "array"):
            return ledger.row_by_row([lineage], result)
        if name == "index" and target.kind == "series" and lineage.aligned:
            return replace(lineage, part=lineage.labels, index=None)
        return None
    if lineage.is_row:
        is_field = name in lineage.fields and not hasattr(pd.Series, name) and name != "name"
    elif lineage.is_grouped:
        is_field = name in lineage.fields and not hasattr(pd.api.typing.DataFrameGroupBy, name)
    else:
        is_field = name in lineage.fields and not hasattr(pd.DataFrame, name)
    if is_field:
        return ledger.column(lineage, name)
    if name in ("shape", "empty", "size", "ngroups", "name"):
        return row_count(lineage)
    if name == "index" and target.kind == "frame":
        return replace(lineage, fields=None, part=lineage.part | lineage.labels, index=None)
    if name == "columns":
        return ledger.blend([replace(row_count(lineage), rows=None)])
    return None
