"""Models end a program with a print or an assignment as often as with an expression. Any gives the value."""

import ast
from collections.abc import Iterator

from graphs.coding.edits import edited


def with_a_value(code: str) -> str:
    """The program, changed as little as it must be for the sandbox to find its value."""
    body = _statements(code)
    edits: dict[ast.stmt, str] = {}
    for last in _last_statements(body):
        source = ast.get_source_segment(code, last)
        # Only a top-level expression is a value; from a branch it must come through `result`.
        into = "" if last in body else "result = "
        match last:
            case ast.Expr(ast.Call(ast.Name("print"), arguments)):
                if printed := _printed(code, arguments):
                    edits[last] = into + printed
            case ast.Expr() if into:
                edits[last] = f"{into}{source}"
            case (
                ast.Assign([ast.Name(name), *_])
                | ast.AnnAssign(ast.Name(name))
                | ast.AugAssign(ast.Name(name))
            ):
                if name != "result":
                    edits[last] = f"{source}; {into}{name}" if into else f"{source}\n{name}"
            case ast.Assign([ast.Tuple() as names]) if not into:
                edits[last] = f"{source}\n{ast.unparse(names)}"
    return edited(code, edits) if edits else code


def for_a_look(code: str) -> str:
    """What a look prints is enough, so the lack of a value must not be an error."""
    match _statements(code)[-1:]:
        case [ast.Expr(ast.Call(ast.Name("print")))]:
            return f"{code}\nNone"
        case [ast.Expr()] | []:
            return code
    return f"{code}\nNone"


def _statements(code: str) -> list[ast.stmt]:
    try:
        return ast.parse(code).body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return []


def _last_statements(body: list[ast.stmt]) -> Iterator[ast.stmt]:
    for last in body[-1:]:
        if isinstance(last, ast.If):
            yield from _last_statements(last.body)
            yield from _last_statements(last.orelse)
        else:
            yield last


def _printed(code: str, arguments: list[ast.expr]) -> str | None:
    """What was computed, without the words around it. Words alone are the value."""
    computed = []
    for argument in arguments:
        if isinstance(argument, ast.JoinedStr):
            computed += [ast.unparse(p.value) for p in argument.values if isinstance(p, ast.FormattedValue)]
        elif isinstance(argument, ast.Starred):
            computed.append(f"list({ast.unparse(argument.value)})")
        elif not isinstance(argument, ast.Constant):
            source = ast.get_source_segment(code, argument) or ""
            computed.append(f"({source})" if "\n" in source else source)
    parts = computed or [ast.unparse(argument) for argument in arguments]
    return f"[{', '.join(parts)}]" if len(parts) > 1 else next(iter(parts), None)
