"""Reads the facts of a pandas program from its syntax tree."""

import ast
import copy
from collections.abc import Iterator
from dataclasses import replace

from graphs.coding.facts import Comparison, Facts, Search
from graphs.python_text import parse_python
from sandbox.protocol import NAMED_PARTS

TABLE_NAMES = frozenset({"df", "totals", "tables", "sheet", "sheets"})

_OPERATORS = {ast.Eq: "==", ast.NotEq: "!=", ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">="}
_BY_POSITION = {"iloc", "iat", "values", "array", "tolist", "to_list", "to_numpy", "unique"}
_LOOSENING = {"lower", "upper", "casefold", "strip", "title"}
_FILTERS = {"isin", "eq", "contains", "startswith", "between", "query"}
_SEARCHES = {"contains", "count", "extract", "find", "findall", "fullmatch", "match", "search", "compile"}
_MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<="}
_OPERATION_OF = {
    name: operation
    for operation, names in {
        "mean": "mean average describe",
        "median": "median quantile percentile",
        "sum": "sum cumsum",
        "distinct": "nunique unique drop_duplicates set is_unique duplicated",
        "count": "len count size shape value_counts mode",
        "any": "any all empty",
        "group": "groupby value_counts mode pivot_table",
        "largest": "max idxmax nlargest argmax",
        "smallest": "min idxmin nsmallest argmin",
        "sort": "sort_values sorted rank sort_index argsort value_counts mode",
        "subtract": "diff sub subtract pct_change",
        "shift": "shift",
        "scale": "mul div multiply divide",
        "statistic": "corr corrcoef cov var skew kurt kurtosis pvalue statistic stats sm smf fit polyfit",
    }.items()
    for name in names.split()
}


def pandas_facts(code: str) -> Facts:
    if (tree := parse_python(code)) is None:
        return Facts()
    facts = Facts(from_table=_value_comes_from_table(tree), other_match=_other_match(tree))
    own = facts.reassigned = reassigned_columns(tree)
    negated = {
        inner
        for node in ast.walk(tree)
        if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Invert | ast.Not)
        for inner in ast.walk(node)
    }
    for node in _walk_with_queries(tree):
        if isinstance(node, ast.Constant) and isinstance(node.value, str):
            facts.strings.add(node.value)
            facts.operations.update(_operations(node.value))
        elif (number := _literal(node)) is not None and not isinstance(number, str):
            facts.numbers.add(number)
        elif isinstance(node, ast.Attribute | ast.Name):
            facts.operations.update(_operations(node.attr if isinstance(node, ast.Attribute) else node.id))
        elif isinstance(node, ast.BinOp) and isinstance(node.op, ast.Sub):
            facts.operations.add("subtract")
        elif isinstance(node, ast.BinOp) and isinstance(node.op, ast.Mult | ast.Div | ast.FloorDiv):
            facts.operations.add("scale")
        facts.comparisons += [
            replace(test, operator="!=") if node in negated and test.operator == "==" else test
            for test, _ in comparisons_at(node)
            if test.column not in own
        ]
        if isinstance(node, ast.Call) and _method(node) == "get" and node.args:
            facts.defaulted_labels.add(str(_literal(node.args[0])))
        facts.operations.update(_sorted_end(node))
        facts.searches += _searches_at(node)
        if isinstance(node, ast.Call) and getattr(node.func, "id", "") == NAMED_PARTS and node.args:
            parts = map(_literal, getattr(node.args[0], "values", ()))
            facts.typed_in += [part for part in parts if isinstance(part, float)]
        if isinstance(node, ast.List | ast.Tuple | ast.Set | ast.Dict | ast.Assign):
            items = node.values if isinstance(node, ast.Dict) else ast.iter_child_nodes(node)
            facts.listed_strings.update(text for text in map(_literal, items) if isinstance(text, str))
    return facts


def _searches_at(node: ast.AST) -> Iterator[Search]:
    match node:
        case ast.Call(ast.Attribute(ast.Attribute(_, "str") | ast.Name("re") as owner, name), [pattern, *_]):
            if name in _SEARCHES:
                texts = [str(each.value) for each in ast.walk(pattern) if isinstance(each, ast.Constant)]
                is_whole = not any(isinstance(each, ast.Name) for each in ast.walk(pattern))
                yield Search(_column(owner), " ".join(texts) if is_whole else None)
        # `word in text`, but not `cell in [...]`, which matches whole cells.
        case ast.Compare(word, [ast.In() | ast.NotIn()], [ast.Name() | ast.Call() | ast.Subscript()]):
            if isinstance(text := _literal(word), str) or isinstance(word, ast.Name):
                yield Search(None, text if isinstance(text, str) else None)


def comparisons_at(node: ast.AST) -> Iterator[tuple[Comparison, ast.expr]]:
    """The tests of a bare column against a literal that this node makes, each with the literal's node."""
    if isinstance(node, ast.Compare) and type(node.ops[0]) in _OPERATORS:
        operator, left, right = _OPERATORS[type(node.ops[0])], node.left, node.comparators[0]
        if _literal(left) is not None:
            operator, left, right = _MIRRORED.get(operator, operator), right, left
        column, literal = _column(left), _literal(right)
        if column and literal is not None:
            yield Comparison(column, operator, literal, _is_loosened(left)), right
    elif isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute) and node.args:
        method, argument = node.func.attr, node.args[0]
        column = _column(node.func.value)
        if column and method in ("isin", "eq", "contains"):
            for item in argument.elts if isinstance(argument, ast.List | ast.Tuple | ast.Set) else [argument]:
                if (literal := _literal(item)) is not None:
                    operator = "contains" if method == "contains" else "=="
                    yield Comparison(column, operator, literal, _is_loosened(node.func.value)), item


def _operations(name: str) -> set[str]:
    if name in ("value_counts", "mode"):
        return {"count", "group", "sort"}
    found = {_OPERATION_OF[name]} if name in _OPERATION_OF else set()
    return found | {"statistic"} if name in ("rank", "describe", "pct_change") else found


def _walk_with_queries(tree: ast.AST) -> Iterator[ast.AST]:
    for node in ast.walk(tree):
        yield node
        if _method(node) == "query" and isinstance(node, ast.Call) and node.args:
            query = parse_python(str(_literal(node.args[0])).replace("@", ""))
            yield from ast.walk(_NamesAsColumns().visit(query)) if query else ()


class _NamesAsColumns(ast.NodeTransformer):
    def visit_Name(self, node: ast.Name) -> ast.expr:
        return ast.Subscript(ast.Name("df"), ast.Constant(node.id))


def _literal(node: ast.AST) -> str | float | None:
    if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.USub):
        number = _literal(node.operand)
        return -number if isinstance(number, float) else None
    if not isinstance(node, ast.Constant) or isinstance(node.value, bool):
        return None
    if isinstance(node.value, int | float) and abs(node.value) < 1e300:
        return float(node.value)
    return node.value if isinstance(node.value, str) else None


def _is_loosened(node: ast.expr) -> bool:
    return any(_method(inner) in _LOOSENING for inner in ast.walk(node))


def _column(node: ast.expr) -> str | None:
    if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute) and node.func.attr in _LOOSENING:
        return _column(node.func.value)
    if isinstance(node, ast.Attribute) and node.attr == "str":
        return _column(node.value)
    if isinstance(node, ast.Attribute) and isinstance(node.value, ast.Name):
        return node.attr
    name = _literal(node.slice) if isinstance(node, ast.Subscript) else None
    return name if isinstance(name, str) else None


def _method(node: ast.AST) -> str | None:
    return node.func.attr if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute) else None


def _sorted_end(node: ast.AST) -> set[str]:
    """Which end of a sort `head`, `tail` or a position takes."""
    if isinstance(node, ast.Call) and _method(node) in ("head", "tail"):
        last, source = _method(node) == "tail", node.func
    elif isinstance(node, ast.Subscript) and _literal(node.slice) in (0, -1):
        last, source = _literal(node.slice) == -1, node.value
    else:
        return set()
    for inner in ast.walk(source):
        if isinstance(inner, ast.Call) and _method(inner) in ("sort_values", "value_counts"):
            given = next((word.value for word in inner.keywords if word.arg == "ascending"), None)
            if given is not None and not isinstance(given, ast.Constant):
                return set()
            ascending = bool(given.value) if given else _method(inner) == "sort_values"
            return {"smallest" if ascending != last else "largest"}
    return set()


def _value_comes_from_table(tree: ast.Module) -> bool:
    """Follows assignments in order. Whatever a loop or branch that reads a table sets counts too."""
    derived = set(TABLE_NAMES)

    def reads_table(node: ast.AST) -> bool:
        return any(
            isinstance(inner, ast.Name) and isinstance(inner.ctx, ast.Load) and inner.id in derived
            for inner in ast.walk(node)
        )

    for statement in tree.body:
        names = {node.id for node in ast.walk(statement) if isinstance(node, ast.Name)}
        if isinstance(statement, ast.FunctionDef):
            names = {statement.name}
        elif isinstance(statement, ast.Assign):
            targets = [node for target in statement.targets for node in ast.walk(target)]
            names = {node.id for node in targets if isinstance(node, ast.Name)}
        if reads_table(statement):
            derived |= names - {"pd", "np", "print", "len", "int", "float", "str", "round", "list"}
        elif isinstance(statement, ast.Assign) and all(isinstance(t, ast.Name) for t in statement.targets):
            derived -= names
    last = tree.body[-1] if tree.body else None
    return reads_table(last) if isinstance(last, ast.Expr) else "result" in derived


def _other_match(tree: ast.Module) -> str | None:
    nodes = list(ast.walk(tree))
    called = {_OPERATION_OF.get(name or "") for name in set(map(_method, nodes)) - {"max", "min"}}
    filters = any(isinstance(node, ast.Compare) or _method(node) in _FILTERS for node in nodes)
    # The rows that equal a maximum are matches like any others, but a ranking puts its rows in order.
    if called & {"sort", "largest", "smallest"} or not filters:
        return None
    changed = copy.deepcopy(tree)
    firsts = [
        node
        for node in ast.walk(changed)
        if isinstance(node, ast.Subscript)
        and _literal(node.slice) == 0
        and (getattr(node.value, "attr", None) or _method(node.value)) in _BY_POSITION
    ]
    for node in firsts:
        node.slice = ast.Constant(-1)
    return ast.unparse(changed) if firsts else None


def reassigned_columns(tree: ast.AST) -> set[str]:
    """Their cells are the program's own, so what the table holds says nothing of them."""
    stored = (n for n in ast.walk(tree) if isinstance(n, ast.Subscript) and isinstance(n.ctx, ast.Store))
    names = {str(n.value) for node in stored for n in ast.walk(node.slice) if isinstance(n, ast.Constant)}
    calls = (node for node in ast.walk(tree) if isinstance(node, ast.Call) and _method(node) == "assign")
    return names | {word.arg for call in calls for word in call.keywords if word.arg}
