"""Models end a program with a print or an assignment as often as with an expression. Any gives the value."""

import ast
from collections.abc import Iterable, Iterator
from itertools import takewhile

from graphs.python_text import edited, parse_python
from sandbox.protocol import MAX_PARTS, NAMED_PARTS


def with_a_value(code: str) -> str:
    """The program, changed as little as it must be for the sandbox to find its value."""
    body = _statements(code)
    endings = list(_endings(body))
    if _leaves_a_result(body, endings):
        return code
    edits: dict[ast.stmt, str] = {}
    for ending in endings:
        last, source = ending[-1], ast.get_source_segment(code, ending[-1])
        # Only a top-level expression is a value; from a branch it must come through `result`.
        into = "" if last in body else "result = "
        match last:
            case ast.Expr() if _print_arguments(last) is not None:
                if printed := _printed(
                    code, [part for line in ending for part in _print_arguments(line) or ()]
                ):
                    edits |= dict.fromkeys(ending, "pass") | {last: into + printed}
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


def with_named_parts(code: str) -> str:
    """A closing dict whose keys are spelt out holds several results, where another dict is data."""
    body = _statements(code)
    match body[-1:]:
        case [ast.Expr(value)]:
            last, line = value, None
        case [ast.Assign([ast.Name("result")], _)]:
            last, line = ast.Name("result"), "result"
        case _:
            return code
    source = last
    if isinstance(last, ast.Name):
        stores = [n for n in body if isinstance(n, ast.Assign) and ast.unparse(n.targets[0]) == last.id]
        source = stores[-1].value if stores else last
    match source:
        case ast.Dict(keys):
            is_named = any(isinstance(key, ast.Constant) and isinstance(key.value, str) for key in keys)
            is_named = is_named and len(keys) <= MAX_PARTS
        case ast.Call(ast.Name("dict"), [], [_, *_]):
            is_named = True
        case _:
            is_named = False
    if not is_named:
        return code
    if line:
        return f"{code}\n{NAMED_PARTS}({line})"
    return edited(code, {last: f"{NAMED_PARTS}({ast.get_source_segment(code, last)})"})


def for_a_look(code: str) -> str:
    """What a look prints is enough, so the lack of a value must not be an error."""
    last = _statements(code)[-1:]
    has_value = all(isinstance(line, ast.Expr) and _print_arguments(line) is None for line in last)
    return code if has_value else f"{code}\nNone"


def _statements(code: str) -> list[ast.stmt]:
    tree = parse_python(code)
    return tree.body if tree else []


def _endings(body: list[ast.stmt]) -> Iterator[list[ast.stmt]]:
    """For each way through the closing branches: the last statement, or the last run of prints."""
    if body and isinstance(body[-1], ast.If):
        yield from _endings(body[-1].body)
        yield from _endings(body[-1].orelse)
    elif body:
        prints = list(takewhile(lambda line: _print_arguments(line) is not None, body[::-1]))
        yield prints[::-1] or body[-1:]


def _leaves_a_result(body: list[ast.stmt], endings: list[list[ast.stmt]]) -> bool:
    """Whether it sets `result`, and ends with something else that doesn't work on from there."""

    def names(lines: Iterable[ast.AST], use: type[ast.expr_context]) -> set[str]:
        nodes = (node for line in lines for node in ast.walk(line))
        return {node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, use)}

    from_result = {"result"}
    for line in body:
        from_result |= names([line], ast.Store) if from_result & names([line], ast.Load) else set()
    last = [line for ending in endings for line in ending]
    only_changes = any(isinstance(line, ast.Expr) and _print_arguments(line) is None for line in last)
    return "result" in names(body, ast.Store) and (only_changes or not from_result & names(last, ast.Load))


def _print_arguments(line: ast.stmt) -> list[ast.expr] | None:
    match line:
        case ast.Expr(ast.Call(ast.Name("print"), arguments)):
            return arguments
    return None


def _formatted(part: ast.FormattedValue) -> str:
    is_percentage = part.format_spec is not None and "%'" in ast.unparse(part.format_spec)
    return f"({ast.unparse(part.value)}) * 100" if is_percentage else ast.unparse(part.value)


def _printed(code: str, arguments: list[ast.expr]) -> str | None:
    """What was computed, without the words around it. Words alone are the value."""
    computed = []
    for argument in arguments:
        if isinstance(argument, ast.JoinedStr):
            computed += [_formatted(part) for part in argument.values if isinstance(part, ast.FormattedValue)]
        elif isinstance(argument, ast.Starred):
            computed.append(f"list({ast.unparse(argument.value)})")
        elif not isinstance(argument, ast.Constant):
            source = ast.get_source_segment(code, argument) or ""
            computed.append(f"({source})" if "\n" in source else source)
    parts = computed or [ast.unparse(argument) for argument in arguments]
    return f"[{', '.join(parts)}]" if len(parts) > 1 else next(iter(parts), None)
