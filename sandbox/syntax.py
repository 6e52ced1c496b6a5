"""What a pandas program's text alone shows about it."""

import ast
import builtins

from sandbox.words import words

_REFLECTION = words("""
    eval exec globals locals vars builtins gc inspect importlib sys duckdb sandbox setattr delattr
""")
_STATISTICS = words("scipy sklearn statsmodels")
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


def statistics_imports(tree: ast.AST) -> set[str]:
    """The names that it takes from libraries whose functions leave their arguments as they were."""
    return {
        alias.asname or alias.name
        for node in ast.walk(tree)
        if isinstance(node, ast.ImportFrom) and (node.module or "").partition(".")[0] in _STATISTICS
        for alias in node.names
    }


def parameters(node: ast.AST) -> set[str]:
    """The names that, all through a function's text, are its own."""
    if not isinstance(node, ast.Lambda | ast.FunctionDef):
        return set()
    outside = [node.args, *getattr(node, "decorator_list", ())]
    named = {each.id for part in outside for each in ast.walk(part) if isinstance(each, ast.Name)}
    named |= {name for each in ast.walk(node) if isinstance(each, ast.Global) for name in each.names}
    return {each.arg for each in node.args.args} - named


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
