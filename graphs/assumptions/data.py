"""The choices that a program makes by taking its tables as they are."""

import re
from collections.abc import Iterator
from itertools import permutations

import pyarrow.compute as pc
from sqlglot import exp

from graphs.assumptions.choice import Choice, counted, were
from graphs.candidate import Candidate, Program
from graphs.coding.facts import Facts
from graphs.coding.sql_facts import parse_sql
from graphs.known_table import KnownTable, cited_rows
from graphs.tables import quoted

_SEES_REPEATS = re.compile(r"\.(?:drop_duplicates\(\)|duplicated\()|DISTINCT \*", re.IGNORECASE)


def data_choices(
    chosen: Candidate, program: Program, facts: Facts, tables: list[KnownTable]
) -> Iterator[Choice]:
    is_tally = (chosen.adds_up or "count" in facts.operations) and not chosen.wants_prose
    yield from _repeated_keys(chosen, tables) if is_tally else ()
    for known in tables:
        used = [cells for cells in chosen.used if (cells.table, cells.frame) == (known.name, "df")]
        if (
            used
            and is_tally
            and not _SEES_REPEATS.search(program.code)
            and (count := known.contents.repeated_rows)
        ):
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


def _repeated_keys(chosen: Candidate, tables: list[KnownTable]) -> Iterator[Choice]:
    """A table that is looked up by a key, such as customers by id, may hold a key twice."""
    by_name = {known.name: known for known in tables if not known.table.is_large}
    used = [cells for cells in chosen.used if cells.table in by_name and cells.frame == "df"]
    for own, other in permutations(used, 2):
        known, lookup = by_name[own.table], by_name[other.table]
        for key in set(own.columns) & set(other.columns) if known is not lookup and own.value_columns else ():
            profile, keys = lookup.contents.column_profiles[key], lookup.table.data[key].drop_null()
            cells = known.table.data[key].take(cited_rows(own.rows)) if own.rows else known.table.data[key]
            is_looked_up = known.contents.column_profiles[key].distinct < 0.8 * known.table.data.num_rows
            if not (
                is_looked_up and 0.8 * len(keys) <= profile.distinct < len(keys) and cells.type == keys.type
            ):
                continue
            counts = pc.value_counts(keys)
            twice = counts.field("values").filter(pc.greater(counts.field("counts"), 1))
            if count := pc.sum(pc.is_in(twice, pc.unique(cells))).as_py():
                times = (
                    "once for each" if chosen.run.joins and chosen.run.joins[0].many_to_many else "only once"
                )
                yield Choice(
                    f"{quoted(lookup.name)} has more than one row for {counted(count, 'value')} of "
                    f"{quoted(key)}. Their rows of {quoted(known.name)} were counted {times}."
                )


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
