"""The lineage of the pandas methods and attributes that programs use most. A rule declines with None."""

import re
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, replace

import pandas as pd

from sandbox.lineage import Ledger, Lineage, Part, union
from sandbox.observation import Seen
from sandbox.words import words

ACCESSORS = words("str dt cat")
_PAIRWISE = words("add sub mul div truediv floordiv mod pow eq ne lt le gt ge between clip where mask fillna")
_ITEMWISE = words("""
    abs apply astype convert_dtypes copy isin isna isnull map notna notnull replace round to_list
    to_numpy tolist
""")
_COLUMNWISE = words("abs astype convert_dtypes copy fillna isna isnull notna notnull replace round")
_ACROSS_COLUMNS = words("all any apply count idxmax idxmin max mean median min prod std sum")
_GROUP_REDUCTIONS = words("count first last max mean median min nunique std sum var")


@dataclass(frozen=True)
class Argument:
    lineage: Lineage
    seen: Seen


@dataclass(frozen=True)
class Call:
    name: str
    receiver: Lineage
    target: Seen
    positional: list[Argument]
    named: dict[str, Argument]
    result: Seen

    @property
    def arguments(self) -> list[Argument]:
        return [*self.positional, *self.named.values()]

    @property
    def inputs(self) -> list[Lineage]:
        return [argument.lineage for argument in self.arguments]

    def argument(self, name: str, position: int | None = None) -> Argument | None:
        if position is not None and position < len(self.positional):
            return self.positional[position]
        return self.named.get(name)


def _named_fields(lineage: Lineage, argument: Argument | None) -> list[Hashable] | None:
    """The fields that an argument such as `by` names; None if it may mean any of them."""
    if argument is None or argument.seen.value is None or argument.seen.kind not in ("scalar", "sequence"):
        return None
    names = argument.seen.value if argument.seen.kind == "sequence" else [argument.seen.value]
    return [name for name in names if name in (lineage.fields or {})]


def _choose_rows(ledger: Ledger, call: Call, names: Iterable[Hashable] | None) -> Lineage | None:
    lineage = call.receiver
    if "axis" in call.named or len(call.positional) > 2 or lineage.is_row or lineage.is_grouped:
        return None
    if call.result.index is None:
        return None
    ledger.read(lineage, names)
    ledger.blend(call.inputs)
    if "ignore_index" in call.named:
        return lineage.loosened() if call.result.length else lineage.emptied()
    return lineage.following(call.result)


def _by(name: str, position: int) -> Callable[[Ledger, Call], Lineage | None]:
    return lambda ledger, call: _choose_rows(
        ledger, call, _named_fields(call.receiver, call.argument(name, position))
    )


def _by_place(ledger: Ledger, call: Call) -> Lineage | None:
    return _choose_rows(ledger, call, [])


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
    kept = _by_place(ledger, replace(call, named={}, positional=[]))
    ledger.blend(call.inputs)
    if kept is None or kept.fields is None or call.result.columns is None:
        return kept
    return kept.narrowed(call.result.columns)


def _reset_index(ledger: Ledger, call: Call) -> Lineage | None:
    lineage, result = call.receiver, call.result
    if lineage.is_row or isinstance(call.target.index, pd.MultiIndex):
        return None
    moved = replace(lineage.relabelled(result), labels=Part())
    if result.columns is None:
        return moved
    if lineage.fields is None:
        return None
    return replace(moved, fields={name: lineage.fields.get(name, lineage.labels) for name in result.columns})


def _set_index(ledger: Ledger, call: Call) -> Lineage | None:
    lineage, names = call.receiver, _named_fields(call.receiver, call.argument("keys", 0))
    if not names or call.result.columns is None:
        return None
    ledger.blend(call.inputs)
    labelled = replace(lineage.relabelled(call.result), labels=lineage.labels | ledger.read(lineage, names))
    return labelled.narrowed(call.result.columns)


def _rename(ledger: Ledger, call: Call) -> Lineage | None:
    fields, columns = call.receiver.fields, call.result.columns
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


def _group(ledger: Ledger, call: Call) -> Lineage | None:
    lineage, by = call.receiver, call.argument("by", 0)
    if lineage.is_row:
        return None
    names = [] if by and by.seen.kind == "series" else _named_fields(lineage, by)
    keys = ledger.read(lineage, names) | union(ledger.part_within(lineage, each) for each in call.inputs)
    return replace(lineage.loosened(), labels=keys, is_grouped=True)


def _merge(ledger: Ledger, call: Call) -> Lineage | None:
    other, columns = call.argument("right", 0), call.result.columns
    if other is None or columns is None or call.receiver.fields is None or other.lineage.fields is None:
        return None
    if len(call.positional) > 1 or not set(call.named) <= {"right", "on", "left_on", "right_on", "how"}:
        return None
    left, right = call.receiver, other.lineage
    shared = [name for name in call.receiver.fields if name in other.lineage.fields]
    fields: dict[Hashable, Part] = {}
    keys = []
    for side, suffix, option in ((left, "_x", "left_on"), (right, "_y", "right_on")):
        given = call.argument("on") or call.argument(option)
        names = _named_fields(side, given) if given else shared
        keys.append(Part(elsewhere=ledger.cite(side.narrowed(side.fields or () if names is None else names))))
        for name, part in (side.fields or {}).items():
            merged_name = f"{name}{suffix}" if name in shared and name not in columns else name
            fields[merged_name] = fields.get(merged_name, Part()) | side.detached(part)
    ledger.blend(argument.lineage for argument in call.arguments if argument is not other)
    merged = Lineage(part=union(keys), fields=fields).narrowed(columns)
    return merged if call.result.length else merged.emptied()


def _extreme_label(ledger: Ledger, call: Call) -> Lineage | None:
    lineage = call.receiver
    if not lineage.aligned or lineage.fields is not None or call.result.kind != "scalar":
        return None
    row = lineage.at_label(call.result.value)
    return replace(row, part=lineage.labels if lineage.labels.columns else lineage.part)


def count_true(lineage: Lineage, seen: Seen) -> Lineage | None:
    """A mask that is summed, or asked for any, stands for the rows that it marks."""
    if seen.mask is None or lineage.fields is not None:
        return None
    if not lineage.aligned:
        return None if seen.mask.any() else lineage.emptied()
    return replace(lineage.at(seen.mask).loosened(), part=Part(lineage.part.columns), labels=Part())


def row_count(lineage: Lineage) -> Lineage:
    return replace(lineage.loosened(), fields=None, is_row=False)


_RULES: dict[str, Callable[[Ledger, Call], Lineage | None]] = {
    "head": _by_place,
    "tail": _by_place,
    "sort_index": _by_place,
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
    "groupby": _group,
    "merge": _merge,
    "idxmax": _extreme_label,
    "idxmin": _extreme_label,
    "sum": lambda _, call: count_true(call.receiver, call.target),
    "any": lambda _, call: count_true(call.receiver, call.target),
}


def call_method(ledger: Ledger, call: Call) -> Lineage | None:
    lineage = call.receiver
    if lineage.is_grouped:
        return _call_on_groups(ledger, call)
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


def _call_on_groups(ledger: Ledger, call: Call) -> Lineage | None:
    lineage, columns = call.receiver, call.result.columns
    if call.name == "size":
        return ledger.blend([row_count(lineage)])
    if lineage.fields is None or columns is None:
        return None
    if call.name in _GROUP_REDUCTIONS and not call.arguments:
        return replace(lineage, is_grouped=False).narrowed(name for name in columns if name in lineage.fields)
    if call.name not in ("agg", "aggregate"):
        return None
    # Either agg({column: how}) or agg(name=(column, how)).
    expected = "other" if call.positional else "sequence"
    if not all(each.seen.kind == expected and each.seen.value for each in call.arguments):
        return None
    names = [name for each in call.arguments for name in each.seen.value if name in lineage.fields]
    return ledger.blend([lineage.narrowed(names), *call.inputs])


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
