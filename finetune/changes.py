"""Small changes that turn a right pandas program into one with a mistake of the kind that models make."""

import ast
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from random import Random

from finetune import slips
from finetune.edits import Edit, a_cell, expression, replaced
from finetune.examples import Fault
from graphs.known_table import KnownTable

_OPPOSITES = {"max": "min", "idxmax": "idxmin", "nlargest": "nsmallest", "head": "tail", "any": "all"}
_OPPOSITES |= {second: first for first, second in _OPPOSITES.items()}
_SUMMARIES = ("sum", "mean", "max", "min", "median", "nunique", "count")
_OTHER_TESTS: dict[type[ast.cmpop], tuple[type[ast.cmpop], ...]] = {
    ast.Gt: (ast.Lt, ast.Eq),
    ast.Lt: (ast.Gt, ast.Eq),
    ast.GtE: (ast.LtE, ast.Eq),
    ast.LtE: (ast.GtE, ast.Eq),
    ast.Eq: (ast.NotEq,),
    ast.NotEq: (ast.Eq,),
}
_LOST_CONDITION = "a condition is missing."


@dataclass(frozen=True)
class Change:
    code: str
    fault: Fault
    reason: str


def changes_of(code: str, known: KnownTable, rng: Random) -> Iterator[Change]:
    """Shuffled, with each sort of change taking its turn. Some won't run, and some keep the answer."""
    try:
        tree = ast.parse(code)
    except SyntaxError:
        return
    editors: list[Callable[[ast.AST], Iterator[Edit]]] = [
        lambda node: _other_column(node, known, rng),
        lambda node: _other_value(node, known, rng),
        lambda node: _other_summary(node, rng),
        lambda node: _other_test(node, rng),
        lambda node: _other_count(node, rng),
        _other_type,
        _flipped_order,
        _lost_filter,
        lambda node: slips.other_column_throughout(node, known, rng),
        lambda node: slips.other_pattern(node, known, rng),
        slips.lost_statement,
        slips.lost_step,
        slips.earlier_variable,
        slips.off_by_one,
    ]
    by_editor = [[(node, edit) for node in ast.walk(tree) for edit in editor(node)] for editor in editors]
    by_editor.append(list(_added_filter(tree, known, rng)))
    turns = [
        (turn + rng.random(), node, edit)
        for edits in by_editor
        for turn, (node, edit) in enumerate(rng.sample(edits, len(edits)))
    ]
    for _, node, edit in sorted(turns, key=lambda each: each[0]):
        yield Change(replaced(tree, node, edit.replacement), edit.fault, edit.reason)


def inlined(code: str) -> str:
    """Without the variables that are used once, as a model writes it, so that style tells nothing."""
    tree = ast.parse(code)
    uses = Counter(node.id for node in ast.walk(tree) if isinstance(node, ast.Name))
    for statement in tree.body[:-1]:
        match statement:
            case ast.Assign(targets=[ast.Name(id=name) as target], value=value) if uses[name] == 2:
                use = next(
                    node
                    for node in ast.walk(tree)
                    if isinstance(node, ast.Name) and node.id == name and node is not target
                )
                tree.body.remove(statement)
                return inlined(replaced(tree, use, value))
    return ast.unparse(tree)


def _other_column(node: ast.AST, known: KnownTable, rng: Random) -> Iterator[Edit]:
    columns = known.contents.columns
    match node:
        case ast.Constant(value=str(name)) if name in columns:
            alike = [
                other for other in columns if other != name and columns[other].type == columns[name].type
            ]
            for other in rng.sample(alike, min(len(alike), 2)):
                yield Edit(ast.Constant(other), "column", f"use {name!r}.")


def _other_value(node: ast.AST, known: KnownTable, rng: Random) -> Iterator[Edit]:
    match node:
        case ast.Compare(
            left=ast.Subscript(slice=ast.Constant(value=str(name))) as left,
            comparators=[ast.Constant(value=str() | int() | float() as value)],
        ) if name in known.contents.columns:
            other = a_cell(known, name, rng)
            if other is not None and other != value and isinstance(other, str) == isinstance(value, str):
                yield Edit(ast.Compare(left, node.ops, [ast.Constant(other)]), "logic", f"use {value!r}.")


def _other_summary(node: ast.AST, rng: Random) -> Iterator[Edit]:
    match node:
        case ast.Call(func=ast.Attribute(value=owner, attr=name), args=[]) if name in _SUMMARIES:
            other = rng.choice([f"{each}()" for each in _SUMMARIES if each != name] + ["iloc[0]"])
            yield Edit(expression(f"({ast.unparse(owner)}).{other}"), "logic", f"use {name}.")
        case ast.Subscript(value=ast.Attribute(value=owner, attr="iloc"), slice=ast.Constant(value=0)):
            other = rng.choice(("nunique()", "count()", "value_counts().idxmax()"))
            yield Edit(expression(f"({ast.unparse(owner)}).{other}"), "logic", "look the value up.")
        case ast.BinOp(left=left, op=ast.Sub() | ast.Div() | ast.Add(), right=right):
            yield Edit(rng.choice((left, right)), "logic", "a step of arithmetic is missing.")


def _other_test(node: ast.AST, rng: Random) -> Iterator[Edit]:
    match node:
        case ast.Compare(left=left, ops=[test], comparators=others) if type(test) in _OTHER_TESTS:
            other = rng.choice(_OTHER_TESTS[type(test)])()
            yield Edit(ast.Compare(left, [other], others), "logic", "the comparison is wrong.")
        case ast.BinOp(left=left, op=ast.BitAnd(), right=right):
            yield Edit(ast.BinOp(left, ast.BitOr(), right), "logic", "both conditions must hold.")


def _flipped_order(node: ast.AST) -> Iterator[Edit]:
    reason = "the order is reversed."
    match node:
        case ast.Attribute(value=owner, attr=name) if name in _OPPOSITES:
            flipped = ast.Attribute(owner, _OPPOSITES[name])
            yield Edit(flipped, "logic", f"use {name}." if name in ("any", "all") else reason)
        case ast.keyword(arg="ascending", value=ast.Constant(value=ascending)):
            yield Edit(ast.keyword("ascending", ast.Constant(not ascending)), "logic", reason)
        case ast.BinOp(left=left, op=ast.Div() | ast.Sub() as operator, right=right):
            yield Edit(ast.BinOp(right, operator, left), "logic", reason)


def _is_condition(node: ast.AST) -> bool:
    match node:
        case ast.Compare() | ast.BinOp(op=ast.BitAnd() | ast.BitOr()) | ast.UnaryOp(op=ast.Invert()):
            return True
        case ast.Call(func=ast.Attribute(attr="isin" | "contains" | "between" | "startswith")):
            return True
    return False


def _lost_filter(node: ast.AST) -> Iterator[Edit]:
    match node:
        case ast.BinOp(left=left, op=ast.BitAnd(), right=right):
            yield from (Edit(kept, "logic", _LOST_CONDITION) for kept in (left, right))
        case ast.Subscript(
            value=ast.Attribute(value=frame, attr="loc"), slice=ast.Tuple(elts=[rows, column])
        ) if _is_condition(rows):
            yield Edit(ast.Subscript(frame, column), "logic", _LOST_CONDITION)
        case ast.Subscript(value=frame, slice=rows) if _is_condition(rows):
            yield Edit(frame, "logic", _LOST_CONDITION)


def _added_filter(tree: ast.AST, known: KnownTable, rng: Random) -> Iterator[tuple[ast.AST, Edit]]:
    name = rng.choice(list(known.contents.columns))
    cell = a_cell(known, name, rng)
    frames = [node for node in ast.walk(tree) if isinstance(node, ast.Name) and node.id == "df"]
    if cell is not None and len(frames) == 1:
        filtered = expression(f"df[df[{name!r}] == {cell!r}]")
        yield frames[0], Edit(filtered, "logic", f"don't filter on {name!r}.")


def _other_type(node: ast.AST) -> Iterator[Edit]:
    label = "give the label, not its figure."
    match node:
        case ast.Attribute(value=owner, attr="idxmax" | "idxmin" as name):
            yield Edit(ast.Attribute(owner, name.removeprefix("idx")), "type", label)
        case ast.Attribute(value=owner, attr="index"):
            yield Edit(owner, "type", label)
        case ast.Call(func=ast.Attribute(value=owner, attr="nunique"), args=[]):
            yield Edit(expression(f"({ast.unparse(owner)}).unique().tolist()"), "type", "give a count.")
        case ast.Module(body=[*earlier, ast.Expr(value=last)]):
            for value, reason in _other_endings(last):
                yield Edit(ast.Module([*earlier, ast.Expr(value)], []), "type", reason)


def _other_endings(last: ast.expr) -> Iterator[tuple[ast.expr, str]]:
    match last:
        case ast.Compare(left=left):
            yield left, "give true or false."
        case ast.Call(func=ast.Attribute(value=owner, attr="any")):
            yield expression(f"({ast.unparse(owner)}).sum()"), "give true or false."
        case ast.Call(func=ast.Name(id="len")):
            yield expression(f"{ast.unparse(last)} > 0"), "give a count."
        case ast.Call(func=ast.Attribute(attr="tolist")):
            yield expression(f"len({ast.unparse(last)})"), "give the items, not their count."


def _other_count(node: ast.AST, rng: Random) -> Iterator[Edit]:
    missing = "some items are missing."
    match node:
        case ast.Call(
            func=ast.Attribute(attr="nlargest" | "nsmallest" | "head" | "tail"),
            args=[ast.Constant(value=int(size)), *rest],
        ) if size > 1:
            other = ast.Constant(rng.choice([each for each in (size - 1, size + 1, 5) if each != size]))
            yield Edit(ast.Call(node.func, [other, *rest], node.keywords), "count", f"give {size} items.")
        case ast.Call(func=ast.Attribute(value=owner, attr="tolist"), args=[]):
            cut = rng.choice(("iloc[0]", "head(1).tolist()", "head(3).tolist()"))
            yield Edit(expression(f"({ast.unparse(owner)}).{cut}"), "count", missing)
        case ast.Call(func=ast.Attribute(value=owner, attr="unique" | "drop_duplicates")):
            yield Edit(owner, "count", "items are repeated.")
        case ast.List(elts=[_, _, *_] as items) if all(isinstance(item, ast.Constant) for item in items):
            yield Edit(ast.List(items[:-1]), "count", missing)
