"""Finds the steps of a SQL query that drop, fill, skip or merge data. A pandas run notices its own."""

from collections.abc import Callable, Iterator

from sqlglot import exp

from graphs.assumptions.choice import Choice, counted, listed, were
from graphs.assumptions.cleanings import merged_text
from graphs.candidate import Candidate
from graphs.coding.sql_facts import comparisons_at, parse_sql
from graphs.context import Context
from graphs.known_table import KnownTable
from graphs.tables import quoted
from tabular.words import fold

MAX_CASTS_COUNTED = 3
_LOOSENING = (exp.Lower, exp.Upper, exp.Trim)

Edit = Callable[[exp.Expr], object]


def sql_choices(chosen: Candidate, code: str, tables: list[KnownTable]) -> Iterator[Choice]:
    tree = parse_sql(code)
    for place, node in enumerate(tree.walk() if tree else ()):
        if tree and (found := _step(node, chosen, tables)):
            text, sign, undo = found
            changed = tree.copy()
            undo(list(changed.walk())[place])
            yield Choice(text, changed.sql(dialect="duckdb"), sign=sign)


def _step(node: exp.Expr, chosen: Candidate, tables: list[KnownTable]) -> tuple[str, str, Edit] | None:
    column = node.find(exp.Column)
    if isinstance(node, exp.Distinct) and isinstance(select := node.parent, exp.Select):
        if select.is_star and not node.args.get("on"):
            return "Repeated rows were counted once.", "distinct", _remove
        if chosen.adds_up and select.parent:
            return "Of rows that say the same, one was kept.", "distinct", _remove
    if isinstance(node, exp.Qualify) and chosen.adds_up and (window := node.find(exp.Window)):
        keys = [key.name for key in window.args.get("partition_by") or ()]
        if keys and all(keys):
            return f"Of rows with the same {listed(keys)}, one was kept.", "qualify", _remove
    if isinstance(node, exp.Coalesce | exp.Nullif) and isinstance(node.this, exp.Column):
        name, is_filling = quoted(node.this.name), isinstance(node, exp.Coalesce)
        text = f"Empty cells of {name} were filled in."
        if not is_filling:
            text = f"Cells of {name} that hold {node.expression.sql()} were taken as missing."
        return text, node.key, lambda twin: twin.replace(twin.this)
    if column and isinstance(node, exp.EQ) and chosen.adds_up and (keys := _numbered_by(column)):
        return f"Of rows with the same {listed(keys)}, one was kept.", column.name, _always
    if column and isinstance(node, exp.EQ | exp.ILike):
        return _loose_match(node, column, tables)
    is_outermost = isinstance(node, _LOOSENING) and not isinstance(node.parent, _LOOSENING)
    if column and is_outermost and not node.find_ancestor(exp.Predicate, exp.Group, exp.Order):
        text = f"In {quoted(column.name)}, spellings that differ only in case or spaces were taken as one."
        return text, node.key, _unloosen
    return None


def _numbered_by(column: exp.Column) -> list[str]:
    """The keys within which this column numbers the rows, if it is a row_number()."""
    for alias in column.root().find_all(exp.Alias):
        if alias.alias == column.name and isinstance(alias.this, exp.Window) and alias.find(exp.RowNumber):
            return [key.name for key in alias.this.args.get("partition_by") or () if key.name]
    return []


def _always(node: exp.Expr) -> None:
    node.replace(exp.true())


def _remove(node: exp.Expr) -> None:
    node.pop()


def _unloosen(node: exp.Expr) -> None:
    """Wherever the query has it, since a group's key must be the same in each place."""
    for same in [each for each in node.root().find_all(type(node)) if each == node]:
        inner = same
        while isinstance(inner, _LOOSENING):
            inner = inner.this
        same.replace(inner)


def _loose_match(
    node: exp.Expr, column: exp.Column, tables: list[KnownTable]
) -> tuple[str, str, Edit] | None:
    test = next((test for test, _ in comparisons_at(node) if test.loose or isinstance(node, exp.ILike)), None)
    known = next((known for known in tables if column.name in known.contents.columns), None)
    if not (known and test and isinstance(test.literal, str)):
        return None
    spellings = known.contents.value_index.spellings_of(column.name, fold(test.literal))
    if len(spellings) < 2:
        return None
    frequent = known.contents.column_profiles[column.name].frequent
    usual = next((text for text in frequent if text in spellings), spellings[0])
    exact = exp.EQ(this=column.copy(), expression=exp.Literal.string(usual))
    return merged_text((column.name,), [[usual, *spellings]]), node.this.key, lambda twin: twin.replace(exact)


async def skipped_in_casts(context: Context, code: str) -> list[Choice]:
    """TRY_CAST skips what it can't read. Those cells are counted among the rows of its SELECT."""
    tree, choices = parse_sql(code), []
    casts = dict.fromkeys(tree.find_all(exp.TryCast)) if tree else {}
    for cast in list(casts)[:MAX_CASTS_COUNTED]:
        names = {column.name for column in cast.find_all(exp.Column)}
        known = next((known for known in context.tables if names <= known.contents.columns.keys()), None)
        if known is None or len(names) != 1:
            continue
        column, bare = exp.column(names.pop(), quoted=True), cast.copy()
        for each in bare.find_all(exp.Column):
            each.set("table", None)
        table = exp.table_("df" if known is context.tables[0] else known.name, quoted=True)
        lost = exp.and_(column.is_(exp.null()).not_(), bare.is_(exp.null()))
        select = cast.find_ancestor(exp.Select)
        is_plain = select is tree and tree and len(list(tree.find_all(exp.Table))) == 1
        if is_plain and select and (where := select.args.get("where")) and not where.find(exp.TryCast):
            table, lost = next(select.find_all(exp.Table)).copy(), exp.and_(lost, where.this.copy())
        query = (
            exp.select("count(*)", exp.func("min", column), exp.func("max", column)).from_(table).where(lost)
        )
        found = await context.run("sql", query.sql(dialect="duckdb"))
        if found.type == "table" and (count := found.value["rows"][0][0]):
            cells = listed(str(cell)[:60] for cell in found.value["rows"][0][1:])
            text = f"{counted(count, 'cell')} of {quoted(column.name)} ({cells}) couldn't be read, and"
            choices.append(Choice(f"{text} {were(count)} taken as missing."))
    return choices
