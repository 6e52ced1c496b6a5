"""One edit to a program's syntax tree, and the means to make it."""

import ast
import copy
from random import Random
from typing import NamedTuple

from finetune.examples import Fault
from graphs.known_table import KnownTable


class Edit(NamedTuple):
    replacement: ast.AST
    fault: Fault
    reason: str


def replaced(tree: ast.AST, node: ast.AST, replacement: ast.AST) -> str:
    # The memo makes the copy take the replacement for the node's own copy.
    return ast.unparse(copy.deepcopy(tree, {id(node): replacement}))


def expression(code: str) -> ast.expr:
    return ast.parse(code, mode="eval").body


def a_cell(known: KnownTable, name: str, rng: Random) -> str | float | None:
    cells = known.table.data[name]
    cell = cells[rng.randrange(len(cells))].as_py() if len(cells) else None
    return cell if isinstance(cell, str | int | float) and len(str(cell)) < 30 else None
