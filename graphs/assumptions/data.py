"""The choices that a program makes by taking its tables as they are."""

from collections.abc import Iterator

import pyarrow.compute as pc
from sqlglot import exp

from graphs.assumptions.choice import Choice, counted, were
from graphs.candidate import Candidate, Program
from graphs.coding.facts import Facts
from graphs.coding.sql_facts import parse_sql
from graphs.known_table import KnownTable, cited_rows
from graphs.tables import quoted


def data_choices(
    chosen: Candidate, program: Program, facts: Facts, tables: list[KnownTable]
) -> Iterator[Choice]:
    for known in tables:
        used = [cells for cells in chosen.used if (cells.table, cells.frame) == (known.name, "df")]
        is_tally = chosen.adds_up or "count" in facts.operations
        if used and is_tally and not chosen.wants_prose and (count := known.contents.repeated_rows):
            where = f" of {quoted(known.name)}" * (len(tables) > 1)
            text = f"{counted(count, 'repeated row')}{where} {were(count)} kept, and counted each time."
            yield Choice(text, _without_repeats(program, known, known is tables[0]))
        for warning in known.table.description.warnings:
            if warning.code == "unreadable_cells" and any(
                name in cells.columns
                and (name not in cells.value_columns or _may_be_empty(known, name, cells.rows))
                for cells in used
                for name in warning.columns
            ):
                yield Choice(f"{warning.message} They were skipped.")


def _may_be_empty(known: KnownTable, name: str, rows: list[tuple[int, int]] | None) -> bool:
    if not rows or known.table.is_large:
        return True
    return bool(pc.any(known.table.data[name].take(cited_rows(rows)).is_null()).as_py())


def _without_repeats(program: Program, known: KnownTable, is_first: bool) -> str | None:
    if program.language == "pandas":
        start = f"tables = {{**tables, {known.name!r}: tables[{known.name!r}].drop_duplicates()}}\n"
        return start + "df = df.drop_duplicates()\n" * is_first + program.code
    tree = parse_sql(program.code)
    names = {known.name.casefold(), *["df"] * is_first}
    for table in [t for t in tree.find_all(exp.Table) if t.name.casefold() in names] if tree else ():
        distinct = exp.select("*").distinct().from_(exp.table_(table.name, quoted=True))
        table.replace(distinct.subquery(exp.to_identifier(table.alias_or_name, quoted=True)))
    return tree.sql(dialect="duckdb") if tree else None
