"""Notices the steps in a pandas program that drop, fill, blank or merge data, and can leave them undone."""

import ast
import contextlib
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from sandbox.observation import call_hook
from sandbox.protocol import MAX_CLEANINGS, MAX_EXAMPLE_CHARS, MAX_EXAMPLES
from sandbox.records import Cleaning, CleaningKind
from sandbox.words import words

CLEANER = "_tablewright_clean"
_GROUPS = (pd.api.typing.DataFrameGroupBy, pd.api.typing.SeriesGroupBy)
_CASE_AND_SPACE = words("capitalize casefold lower strip title upper")
_MATCHING = words("contains fullmatch isin map match startswith")
_UNLIKE_ANY_CELL = "\u200b"


@dataclass(frozen=True)
class _Change:
    kind: CleaningKind
    count: int
    undone: Callable[[], Any]
    """What the call gives when it is left undone."""
    columns: list[Any] = field(default_factory=list)
    examples: list[list[Any]] = field(default_factory=list)


@dataclass(frozen=True)
class _Call:
    name: str
    subject: Any
    """The frame, series or groups that it works on, as they were before it."""
    arguments: tuple[Any, ...]
    options: dict[str, Any]
    result: Any

    @property
    def columns(self) -> list[Any]:
        """Those that the call names, or the series' own."""
        if isinstance(self.subject, pd.Series):
            return [self.subject.name]
        named = self.options.get("subset", self.arguments[0] if self.arguments else None)
        return [named] if isinstance(named, str) else named if isinstance(named, list) else []


def _repeats(call: _Call) -> _Change | None:
    columns = call.columns or list(call.subject)
    if call.name == "duplicated":
        return _Change("repeats", int(call.result.sum()), lambda: call.result & False, columns)
    return _Change("repeats", len(call.subject) - len(call.result), lambda: call.subject, columns)


def _one_of_each_group(call: _Call) -> _Change | None:
    if not isinstance(call.subject, _GROUPS) or len(call.result) != call.subject.ngroups:
        return None
    rows, keys = call.subject.obj, call.subject.keys
    columns = keys if isinstance(keys, list) else [keys]
    return _Change("repeats", len(rows) - len(call.result), lambda: rows, columns)


def _gaps(call: _Call) -> _Change | None:
    return _Change("gaps", len(call.subject) - len(call.result), lambda: call.subject, call.columns)


def _filled(call: _Call) -> _Change | None:
    count = np.sum(call.subject.isna().to_numpy()) - np.sum(call.result.isna().to_numpy())
    columns = call.columns if call.subject.ndim == 1 else []
    return _Change("filled", int(count), lambda: call.subject, columns)


def _unread(call: _Call) -> _Change | None:
    lost = call.subject.notna() & call.result.isna()
    # Such cells have no value to put back. One that is out of range shows whether they matter.
    step = pd.Timedelta(days=400) if call.name == "to_datetime" else call.result.abs().max() + 1
    examples = [call.subject[lost].unique().tolist()]

    def undone() -> Any:
        return call.result.mask(lost, call.result.max() + step)

    return _Change("unread", int(lost.sum()), undone, call.columns, examples)


def _replaced(call: _Call) -> _Change | None:
    lost = call.subject.notna().to_numpy() & call.result.isna().to_numpy()
    if not lost.any():
        return _spellings(call)
    examples = [pd.unique(call.subject.to_numpy()[lost]).tolist()]
    columns = call.columns if call.subject.ndim == 1 else []
    return _Change("blanked", int(lost.sum()), lambda: call.subject, columns, examples)


def _spellings(call: _Call) -> _Change | None:
    """Texts that differ only in case, spaces or stops, and that the step treats as one."""
    texts, result = call.subject, call.result
    if texts.ndim != 1 or not isinstance(texts.dtype, pd.StringDtype):
        return None
    is_mask = result.dtype.kind == "b"
    if not is_mask and result.nunique() == texts.nunique():
        return None
    pairs = pd.DataFrame({"text": texts.array, "result": result.array})
    pairs = (pairs[pairs["result"].fillna(False)] if is_mask else pairs).value_counts().reset_index()
    pairs["key"] = pairs["text"].str.lower().str.replace(r"[\s.,]+", "", regex=True)
    pairs = pairs[~pairs["key"].str.isdigit()]  # 1.5 is no spelling of 15.
    if call.name == "replace" and isinstance(next(iter(call.arguments), None), dict):
        pairs["key"] = ""
    rarer = pairs[pairs.duplicated(["key", "result"])]
    if rarer.empty:
        return None
    shared = pairs.merge(rarer[["key", "result"]].drop_duplicates().head(MAX_EXAMPLES))
    examples = shared.groupby(["key", "result"], sort=False)["text"].agg(list).tolist()

    def undone() -> Any:
        apart = texts.isin(rarer["text"])
        return result.mask(apart, False if is_mask else texts + _UNLIKE_ANY_CELL)

    return _Change("spellings", int(rarer["count"].sum()), undone, call.columns, examples)


_RULES: dict[str, Callable[[_Call], _Change | None]] = {
    **dict.fromkeys(("drop_duplicates", "duplicated"), _repeats),
    **dict.fromkeys(("first", "last", "head", "tail"), _one_of_each_group),
    **dict.fromkeys(("fillna", "ffill", "bfill", "interpolate"), _filled),
    **dict.fromkeys(("to_numeric", "to_datetime"), _unread),
    **dict.fromkeys(_CASE_AND_SPACE | _MATCHING, _spellings),
    "dropna": _gaps,
    "replace": _replaced,
}


def _place(node: ast.expr) -> tuple[int | None, ...]:
    return node.lineno, node.col_offset, node.end_lineno, node.end_col_offset


def sites_in(tree: ast.Module) -> list[ast.Attribute]:
    """The methods to watch. A site's number is its place in this list."""
    nodes = list(ast.walk(tree))
    inverted = {node.operand for node in nodes if isinstance(node, ast.UnaryOp)}
    names = {node.id for node in inverted if isinstance(node, ast.Name)}
    inverted |= {
        node.value
        for node in nodes
        if isinstance(node, ast.Assign) and getattr(node.targets[0], "id", "") in names
    }
    return [
        call.func
        for call in nodes
        if isinstance(call, ast.Call)
        and isinstance(call.func, ast.Attribute)
        and call.func.attr in _RULES
        # To count repeats is not to drop them.
        and (call.func.attr != "duplicated" or call in inverted)
        # pandas detects chained assignment by counting references, which a hook would add to.
        and (isinstance(call.func.value, ast.Name) or all(word.arg != "inplace" for word in call.keywords))
    ]


def instrument(twin: ast.Module, sites: list[ast.Attribute]) -> None:
    numbers = {_place(site): number for number, site in enumerate(sites)}
    for call in [node for node in ast.walk(twin) if isinstance(node, ast.Call)]:
        if isinstance(call.func, ast.Attribute) and _place(call.func) in numbers:
            call.func = call_hook(CLEANER, numbers[_place(call.func)], call.func)


class Cleanings:
    def __init__(self, sites: list[ast.Attribute], undo: Collection[int] = ()) -> None:
        self.found: dict[int, Cleaning] = {}
        self._sites, self._undo = sites, undo
        self._calls = [0] * len(sites)

    def __call__(self, site: int, method: Any) -> Any:
        owner = getattr(method, "__self__", None)
        if type(owner).__name__ == "StringMethods":
            owner = getattr(owner, "_orig", None)
        is_conversion = method is pd.to_numeric or method is pd.to_datetime
        if not (is_conversion or isinstance(owner, (pd.DataFrame, pd.Series, *_GROUPS))):
            return method
        self._calls[site] += 1
        # In a loop, a look at every call could cost more than the program.
        if site not in self._undo and (site in self.found or self._calls[site] > MAX_CLEANINGS):
            return method

        def watched(*arguments: Any, **options: Any) -> Any:
            in_place = options.get("inplace")
            before = owner.copy(deep=False) if in_place and owner is not None else owner
            result = method(*arguments, **options)
            change = None
            with contextlib.suppress(Exception):  # Watching must never fail the run.
                subject, rest = (arguments[0], arguments[1:]) if is_conversion else (before, arguments)
                name = self._sites[site].attr
                change = _RULES[name](_Call(name, subject, rest, options, owner if in_place else result))
            if change is None or change.count <= 0:
                return result
            if site not in self._undo:
                self._note(site, change)
                return result
            if not in_place:
                return change.undone()
            owner._update_inplace(change.undone())  # type: ignore[union-attr]
            return result

        return watched

    def _note(self, site: int, change: _Change) -> None:
        if len(self.found) < MAX_CLEANINGS:
            method = self._sites[site]
            examples = [
                [_shown(cell) for cell in group[:MAX_EXAMPLES]] for group in change.examples[:MAX_EXAMPLES]
            ]
            columns = [name for name in change.columns if isinstance(name, str)]
            self.found[site] = Cleaning(change.kind, site, method.attr, change.count, columns, examples)


def _shown(cell: Any) -> str:
    return (f"{cell:.15g}" if isinstance(cell, float) else str(cell))[:MAX_EXAMPLE_CHARS]
