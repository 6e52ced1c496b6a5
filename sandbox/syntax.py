"""What a pandas program's text alone shows about it."""

import ast
import builtins

from sandbox.words import words

_REFLECTION = words("""
    eval exec globals locals vars builtins gc inspect importlib sys duckdb sandbox setattr delattr
""")
MUTATORS = words("""
    add append appendleft clear discard extend fill insert isetitem pipe pop popitem put remove reverse
    setdefault sort update write
""")


def is_reflective(tree: ast.AST) -> bool:
    """Whether the program might reach a frame by a way that its text does not show."""
    for node in ast.walk(tree):
        for name in (getattr(node, field, None) for field in ("id", "attr", "module", "name")):
            if isinstance(name, str) and (
                name in _REFLECTION or (name.startswith("__") and name != "__name__")
            ):
                return True
    return False


def is_print(node: ast.AST) -> bool:
    return isinstance(node, ast.Call) and isinstance(node.func, ast.Name) and node.func.id == "print"


def may_have_effect(node: ast.AST) -> bool:
    match node:
        case ast.Call(ast.Attribute(_, name)):
            return name in MUTATORS
        case ast.Call(function):
            return not hasattr(builtins, getattr(function, "id", ""))
    return isinstance(node, ast.NamedExpr) or (
        isinstance(node, ast.keyword) and node.arg in ("file", "inplace")
    )
