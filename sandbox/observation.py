"""Instruments a program so that a run notes the outline of each sub-expression's value.

Only code that runs at most once is instrumented, so the cost is bounded by the program's length. No frame or
series is kept: that would hold memory, and pandas detects chained assignment by counting references. The keys
by which rows are matched or grouped are the exception, and a series of them is kept as a shallow copy.
"""

import ast
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, Literal, TypeVar

import numpy as np
import numpy.typing as npt
import pandas as pd

OBSERVER = "_tablewright_observe"
COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
FOLLOWED_STATEMENTS = (ast.Expr, ast.Assign, ast.AugAssign, ast.AnnAssign, ast.If)

_MAX_KEY_ITEMS = 20_000
_UNWRAPPED = (ast.Constant, ast.Slice, ast.Starred, ast.FormattedValue)

Value = TypeVar("Value")


@dataclass(frozen=True, eq=False)
class Seen:
    kind: Literal["frame", "series", "sequence", "scalar", "function", "other"]
    identity: int = 0
    length: int | None = None
    index: "pd.Index[Any] | None" = None
    columns: "pd.Index[Any] | None" = None
    value: Any = None
    """A scalar itself, a series' name, a short sequence's items, or a dict's keys."""
    mask: npt.NDArray[np.bool_] | None = None
    kept: Any = None
    """Its items, if they are keys to be matched; or the groups themselves."""


def outline(value: Any) -> Seen:
    if isinstance(value, pd.DataFrame):
        return Seen("frame", id(value), len(value), value.index, value.columns)
    if isinstance(value, pd.Series):
        is_mask = value.dtype.kind == "b"
        mask = value.to_numpy(dtype=bool, na_value=False, copy=True) if is_mask else None
        return Seen("series", id(value), len(value), value.index, value=value.name, mask=mask)
    is_array = isinstance(value, np.ndarray | pd.Index | pd.api.extensions.ExtensionArray) and value.ndim == 1
    if is_array or type(value) in (list, tuple):
        may_be_labels = not is_array or value.dtype.kind == "O"
        items = tuple(value) if may_be_labels and len(value) <= _MAX_KEY_ITEMS else None
        if items and not all(map(pd.api.types.is_scalar, items)):
            items = None
        mask = value.copy() if isinstance(value, np.ndarray) and value.dtype == bool else None
        return Seen("sequence", id(value), len(value), value=items, mask=mask)
    if pd.api.types.is_scalar(value):
        return Seen("scalar", value=value)
    if callable(value):
        return Seen("function")
    return Seen("other", id(value), value=tuple(value) if type(value) is dict else None)


def _holding_keys(nodes: list[ast.AST]) -> Iterator[ast.AST]:
    for node in nodes:
        match node:
            case ast.Call(ast.Attribute(_, "groupby")):
                yield node
            case ast.Call(ast.Attribute(owner, "isin" | "map" | "unique" | "value_counts"), arguments):
                yield from (owner, *arguments[:1])
            case ast.Call(ast.Name("set" | "zip"), arguments):
                yield from arguments[:1]


def _keys(value: Any) -> Any:
    if isinstance(value, pd.Series):
        return value.copy(deep=False)
    if isinstance(value, list | np.ndarray | pd.api.extensions.ExtensionArray):
        return value.copy()
    is_groups = isinstance(value, pd.api.typing.DataFrameGroupBy | pd.api.typing.SeriesGroupBy)
    return value if is_groups or isinstance(value, pd.Index) else None


class Observations:
    """What was seen at each node of `tree`, an untouched parse of the program."""

    def __init__(self, tree: ast.Module) -> None:
        self._nodes = list(ast.walk(tree))
        self._seen: dict[ast.AST, Seen] = {}
        self._holding_keys = set(_holding_keys(self._nodes))

    def instrument(self, twin: ast.Module) -> None:
        """Rewrites `twin`, a second parse of the same program, to call this object as OBSERVER."""
        _Instrumenter({node: number for number, node in enumerate(ast.walk(twin))}).visit(twin)

    def __call__(self, number: int, value: Value) -> Value:
        try:
            seen = outline(value)
            if self._nodes[number] in self._holding_keys:
                seen = replace(seen, kept=_keys(value))
        except Exception:  # The run must not fail for the sake of its evidence.
            seen = Seen("other")
        self._seen[self._nodes[number]] = seen
        return value

    def __getitem__(self, node: ast.AST) -> Seen:
        return outline(node.value) if isinstance(node, ast.Constant) else self._seen.get(node, Seen("other"))

    def ran(self, node: ast.AST) -> bool:
        return node in self._seen or isinstance(node, _UNWRAPPED)


def call_hook(name: str, number: int, node: ast.expr) -> ast.expr:
    function, constant = ast.Name(name, ast.Load()), ast.Constant(number)
    call = ast.Call(ast.copy_location(function, node), [ast.copy_location(constant, node), node], [])
    return ast.copy_location(call, node)


class _Instrumenter(ast.NodeTransformer):
    def __init__(self, numbers: dict[ast.AST, int]) -> None:
        self._numbers = numbers

    def visit(self, node: ast.AST) -> ast.AST:
        if isinstance(node, ast.stmt) and not isinstance(node, FOLLOWED_STATEMENTS):
            return node
        if isinstance(node, COMPREHENSIONS):
            node.generators[0].iter = self._expression(node.generators[0].iter)
        elif isinstance(node, ast.Call):
            # A method stays bare, for the rewriting of ranks to find.
            if isinstance(node.func, ast.Attribute):
                self.generic_visit(node.func)
            else:
                node.func = self._expression(node.func)
            node.args = [self._expression(argument) for argument in node.args]
            for keyword in node.keywords:
                self.generic_visit(keyword)
        elif isinstance(node, ast.FormattedValue):
            node.value = self._expression(node.value)
            if node.format_spec:
                self.generic_visit(node.format_spec)
        elif isinstance(node, ast.If):
            self.generic_visit(node)
            for branch in filter(None, (node.body, node.orelse)):
                self._note_entry(branch)
        elif not isinstance(node, ast.Lambda):
            self.generic_visit(node)
        is_read = isinstance(node, ast.expr) and isinstance(getattr(node, "ctx", ast.Load()), ast.Load)
        if isinstance(node, ast.expr) and is_read and not isinstance(node, _UNWRAPPED):
            return call_hook(OBSERVER, self._numbers[node], node)
        return node

    def _expression(self, node: ast.expr) -> ast.expr:
        rewritten = self.visit(node)
        assert isinstance(rewritten, ast.expr)
        return rewritten

    def _note_entry(self, branch: list[ast.stmt]) -> None:
        first = branch[0]
        call = call_hook(OBSERVER, self._numbers[first], ast.copy_location(ast.Constant(None), first))
        branch.insert(0, ast.copy_location(ast.Expr(call), first))
