"""Subtle mistakes for programs of several steps: each leaves code that reads as well as the right one."""

import ast
import copy
from collections.abc import Iterator
from random import Random

from finetune.edits import Edit, a_cell
from graphs.known_table import KnownTable

_NEEDED_STEPS = {
    "sort_values": "sort first.",
    "dropna": "leave out missing values.",
    "fillna": "missing values count too.",
    "drop_duplicates": "count repeats once.",
    "abs": "give the size, without its sign.",
    "explode": "take the items one by one.",
}
_NEIGHBOURS: dict[type[ast.cmpop], ast.cmpop] = {
    ast.Gt: ast.GtE(),
    ast.GtE: ast.Gt(),
    ast.Lt: ast.LtE(),
    ast.LtE: ast.Lt(),
}


def other_column_throughout(node: ast.AST, known: KnownTable, rng: Random) -> Iterator[Edit]:
    """In every place, since a change to one of several would give itself away."""
    if not isinstance(node, ast.Module):
        return
    columns = known.contents.columns
    for name, column in columns.items():
        places = [each for each in ast.walk(node) if isinstance(each, ast.Constant) and each.value == name]
        if len(places) > 1:
            alike = [other for other in columns if other != name and columns[other].type == column.type]
            for other in rng.sample(alike, min(len(alike), 1)):
                changed = copy.deepcopy(node, {id(place): ast.Constant(other) for place in places})
                yield Edit(changed, "column", f"use {name!r}.")


def other_pattern(node: ast.AST, known: KnownTable, rng: Random) -> Iterator[Edit]:
    match node:
        case ast.Call(
            func=ast.Attribute(
                attr="contains" | "startswith",
                value=ast.Attribute(value=ast.Subscript(slice=ast.Constant(value=str(name)))),
            ),
            args=[ast.Constant(value=str(text)), *rest],
        ) if name in known.contents.columns:
            if isinstance(other := a_cell(known, name, rng), str):
                call = ast.Call(node.func, [ast.Constant(other), *rest], node.keywords)
                yield Edit(call, "logic", f"use {text!r}.")


def lost_statement(node: ast.AST) -> Iterator[Edit]:
    """One that refines what is there already, such as `rows = rows[...]`, so that the rest still runs."""
    if not isinstance(node, ast.Module):
        return
    for statement in node.body:
        match statement:
            case ast.Assign(targets=[target], value=value) if ast.unparse(target) in ast.unparse(value):
                rest = [other for other in node.body if other is not statement]
                yield Edit(ast.Module(rest, []), "logic", "a step is missing.")


def lost_step(node: ast.AST) -> Iterator[Edit]:
    match node:
        case ast.Call(func=ast.Attribute(value=owner, attr=name)) if name in _NEEDED_STEPS:
            yield Edit(owner, "logic", _NEEDED_STEPS[name])


def earlier_variable(node: ast.AST) -> Iterator[Edit]:
    """The program works something out, and then goes on with what it had before."""
    if not isinstance(node, ast.Module):
        return
    defined = ["df"]
    for statement in node.body:
        for use in ast.walk(statement):
            if isinstance(use, ast.Name) and isinstance(use.ctx, ast.Load) and use.id in defined[1:]:
                before = ast.Name(defined[defined.index(use.id) - 1])
                yield Edit(copy.deepcopy(node, {id(use): before}), "logic", f"use {use.id}.")
        match statement:
            case ast.Assign(targets=[ast.Name(id=name)]) if name not in defined:
                defined.append(name)


def off_by_one(node: ast.AST) -> Iterator[Edit]:
    match node:
        case ast.Compare(left=left, ops=[test], comparators=others) if type(test) in _NEIGHBOURS:
            yield Edit(ast.Compare(left, [_NEIGHBOURS[type(test)]], others), "logic", "the bound is wrong.")
        case ast.BinOp(left=left, op=ast.Add() | ast.Sub() as operator, right=ast.Constant(value=1) as one):
            other = ast.Sub() if isinstance(operator, ast.Add) else ast.Add()
            yield Edit(ast.BinOp(left, other, one), "logic", "the order is reversed.")
        case ast.Subscript(
            value=ast.Attribute(attr="iloc" | "index") as rows,
            slice=ast.Constant(value=int()) | ast.UnaryOp(operand=ast.Constant(value=int())) as place,
        ):
            for other_place in sorted({0, 1, -1} - {ast.literal_eval(place)}):
                yield Edit(ast.Subscript(rows, ast.Constant(other_place)), "logic", "the row is wrong.")
