"""Edits Python in place, so that its comments survive."""

import ast
from collections.abc import Mapping
from itertools import accumulate
from typing import TypeVar

Node = TypeVar("Node", bound=ast.expr | ast.stmt)


def edited(code: str, edits: Mapping[Node, str]) -> str:
    """The nodes must not overlap. Offsets in a syntax tree count UTF-8 bytes."""
    text = code.encode()
    starts = [0, 0, *accumulate(map(len, text.splitlines(keepends=True)))]
    for node in sorted(edits, key=lambda node: (node.lineno, node.col_offset), reverse=True):
        end = starts[node.end_lineno or 0] + (node.end_col_offset or 0)
        text = text[: starts[node.lineno] + node.col_offset] + edits[node].encode() + text[end:]
    return text.decode()
