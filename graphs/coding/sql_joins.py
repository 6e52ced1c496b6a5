"""Finds the joins in a SQL query that repeat rows, by counting them. A pandas run notices its own."""

import asyncio

from sqlglot import exp

from graphs.coding.sql_facts import parse_sql
from graphs.context import Context
from sandbox.records import Join

MAX_JOINS_COUNTED = 3


async def joins_in(context: Context, code: str) -> list[Join]:
    columns = {known.name.casefold(): list(known.contents.columns) for known in context.tables}
    columns["df"] = list(context.tables[0].contents.columns)
    joins = []
    for query, tables in await asyncio.to_thread(_counting_queries, code):
        counted = await context.run("sql", query)
        if counted.type == "table" and any(repeats := counted.value["rows"][0]):
            repeated = [table for table, is_repeated in zip(tables, repeats, strict=True) if is_repeated]
            names = [name for table in repeated for name in columns.get(table.casefold(), ())]
            joins.append(Join(names, many_to_many=all(repeats)))
    return joins


def _counting_queries(code: str) -> list[tuple[str, list[str]]]:
    """For each SELECT with a join: one that tells whether each source's rows repeat, and their names."""
    tree = parse_sql(code)
    if tree is None or not tree.find(exp.AggFunc):
        return []
    queries = []
    for select in [s for s in tree.find_all(exp.Select) if s.args.get("joins")][:MAX_JOINS_COUNTED]:
        parts = {part: select.args.get(part) for part in ("from_", "joins", "where")}
        counting = exp.Select(**parts, with_=tree.args.get("with_")).copy()
        tables = []
        for place, holder in enumerate([counting.args["from_"], *counting.args["joins"]]):
            source, row = holder.this, f"_row_{place}"
            tables.append(source.name if isinstance(source, exp.Table) else "")
            numbered = exp.select("*", f"row_number() OVER () AS {row}").from_(source.copy())
            alias = exp.to_identifier(source.alias_or_name or f"_source_{place}", quoted=True)
            holder.set("this", numbered.subquery(alias))
            counting.select(f"count({row}) > count(DISTINCT {row})", copy=False)
        queries.append((counting.sql(dialect="duckdb"), tables))
    return queries
