"""Parses Python that a model wrote, and edits it in place so that its comments survive."""

import ast
import threading
from collections.abc import Mapping
from itertools import accumulate
from typing import TypeVar

Node = TypeVar("Node", bound=ast.expr | ast.stmt)

_PARSING = threading.Lock()


def parse_python(code: str) -> ast.Module | None:
    """None for what isn't Python, or is nested too deeply to read."""
    try:
        # Before 3.11.5, two threads that parse at once can raise SystemError.
        with _PARSING:
            return ast.parse(code)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


def parse_expression(code: str) -> ast.expr:
    """Raises ValueError for anything else."""
    match parse_python(code):
        case ast.Module([ast.Expr(expression)]):
            return expression
    raise ValueError("not an expression")


def edited(code: str, edits: Mapping[Node, str]) -> str:
    """The nodes must not overlap. Offsets in a syntax tree count UTF-8 bytes."""
    text = code.encode()
    starts = [0, 0, *accumulate(map(len, text.splitlines(keepends=True)))]
    for node in sorted(edits, key=lambda node: (node.lineno, node.col_offset), reverse=True):
        end = starts[node.end_lineno or 0] + (node.end_col_offset or 0)
        text = text[: starts[node.lineno] + node.col_offset] + edits[node].encode() + text[end:]
    return text.decode()
