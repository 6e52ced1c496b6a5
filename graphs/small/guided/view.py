"""The few columns that a small model is shown, under names that it can spell."""

import re
from dataclasses import dataclass
from functools import cache

import duckdb
import pyarrow as pa
import pyarrow.compute as pc
from sqlglot import exp

from graphs.candidate import Program
from graphs.coding.sql_facts import parse_sql
from graphs.known_table import KnownTable
from graphs.small.guided.sql_steps import keep_named_columns
from graphs.small.language.cues import is_cue
from graphs.small.parsing import ParsedLinks, ParsedQuestion
from graphs.words import FILLER
from tabular.description import ColumnType
from tabular.profile import ColumnProfile
from tabular.value_links import ValueLink

MAX_COLUMNS = 10
MAX_ALIAS_WORDS = 5
FEW_VALUES = 6


@dataclass(frozen=True, eq=False)
class ViewColumn:
    alias: str
    name: str
    type: ColumnType
    profile: ColumnProfile
    choices: tuple[str, ...]
    """Every value, where they are few and may be shown."""
    example: str | None
    linked: bool
    names_rows: bool
    is_flag: bool
    """It holds only 0 and 1."""


@dataclass(frozen=True)
class View:
    columns: tuple[ViewColumn, ...]
    values: tuple[ValueLink, ...]
    tables: tuple[str, ...]
    """One table, or two that are joined on `keys`."""
    keys: tuple[str, str] | None
    joined_columns: tuple[str, ...]
    """Those that come from the second table."""
    is_first_table: bool
    schema_only: bool

    @property
    def aliases(self) -> dict[str, str]:
        return {column.alias: column.name for column in self.columns}

    def on_real_tables(self, program: Program) -> Program:
        """The model wrote for one table called `df`; this makes its program run on the request's tables."""
        if program.language == "sql":
            return Program("sql", self._real_sql(program.code))
        if self.keys:
            left, right = (f"tables[{name!r}]" for name in self.tables)
            right += f"[{list(dict.fromkeys([self.keys[1], *self.joined_columns]))!r}]"
            on = f"left_on={self.keys[0]!r}, right_on={self.keys[1]!r}"
            return Program("pandas", f"df = {left}.merge({right}, how='left', {on})\n{program.code}")
        if self.is_first_table:
            return program
        return Program("pandas", f"df = tables[{self.tables[0]!r}]\n{program.code}")

    def _real_sql(self, code: str) -> str:
        tree = parse_sql(code)
        if tree is None:
            return code
        # pandas leaves missing values out of groups and rankings, and the two must agree.
        for select in list(tree.find_all(exp.Select)):
            parts = [select.args.get(part) for part in ("group", "order")]
            keys = [
                key.this if isinstance(key, exp.Ordered) else key for p in parts if p for key in p.expressions
            ]
            for key in keys + (select.expressions if select.args.get("distinct") else []):
                if any(
                    c.name == key.name and c.profile.missing
                    for c in self.columns
                    if isinstance(key, exp.Column)
                ):
                    select.where(exp.not_(key.copy().is_(exp.null())), copy=False)
        keep_named_columns(tree)
        first, *joined = (exp.to_identifier(name, quoted=True).sql("duckdb") for name in self.tables)
        source = None if self.is_first_table else first
        if self.keys:
            left, right = (exp.to_identifier(key, quoted=True).sql("duckdb") for key in self.keys)
            source = f"(SELECT * FROM {first} LEFT JOIN {joined[0]} ON {first}.{left} = {joined[0]}.{right})"
        for table in list(tree.find_all(exp.Table)):
            if source and table.name == "df" and (query := parse_sql(f"SELECT * FROM {source}")):
                table.replace(query.args["from_"].this)
        return tree.sql(dialect="duckdb")


def view_for(tables: list[KnownTable], parsed: ParsedQuestion, *, schema_only: bool) -> View:
    by_name = {table.name: table for table in tables}
    sources = [(by_name[parsed.links[0].table], parsed.links[0])]
    keys = None
    if parsed.spans_tables:
        other = (by_name[parsed.links[1].table], parsed.links[1])
        for pair in ([sources[0], other], [other, sources[0]]):
            if keys := join_keys(pair[0][0], pair[1][0]):
                sources = pair
                break
    columns: list[ViewColumn] = []
    for known, links in sources:
        taken = set(sources[0][0].contents.columns) if columns else set()
        for name in _shortlist(known, links, MAX_COLUMNS // len(sources)):
            if name not in taken:
                columns.append(_view_column(known, links, name, columns, schema_only))
    shown = {column.name for column in columns}
    values = tuple(
        link
        for known, links in sources
        for link in links.values
        if link.column in shown and (link.phrase in links.required or not _labels_a_total(known, link))
    )
    return View(
        columns=tuple(columns),
        values=values,
        tables=tuple(known.name for known, _ in sources),
        keys=keys,
        joined_columns=tuple(c.name for c in columns if c.name not in sources[0][0].contents.columns),
        is_first_table=sources[0][0] is tables[0],
        schema_only=schema_only,
    )


def _labels_a_total(known: KnownTable, link: ValueLink) -> bool:
    """The "total" of "total sales" is no filter: its row is not in `df`, so it would match nothing."""
    return is_cue(link.phrase) and link.value in known.table.totals[link.column].unique().to_pylist()


def join_keys(many: KnownTable, one: KnownTable) -> tuple[str, str] | None:
    """A column that identifies the rows of `one`, and the column of `many` that refers to it."""
    for key in [] if one.table.is_large else list(one.contents.columns)[:3]:
        ids = one.table.data[key]
        own_words = set(one.contents.column_index.words[key])
        for name, words in many.contents.column_index.words.items():
            if not own_words <= set(words) or (words == ["id"] and own_words == {"id"}):
                continue
            cells = many.table.data[name]
            if many.table.is_large:
                cells = next(cells.iterchunks(), ids[:0])
            try:
                refers = pc.mean(pc.is_in(cells.drop_null(), ids)).as_py() or 0
                if refers >= 0.8 and len(pc.unique(ids)) == len(ids):
                    return name, key
            except pa.ArrowException:
                continue
    return None


def _shortlist(known: KnownTable, links: ParsedLinks, size: int) -> list[str]:
    """In the table's order."""
    contents = known.contents
    names = list(contents.columns)
    labels = [name for name in names if contents.columns[name].role == "label"]
    required = [link.column for link in links.values if link.phrase in links.required]
    linked = [link.column for link in links.columns]
    order = [
        *required,
        *sorted(links.focus)[:2],
        *linked[:4],
        *contents.row_names[:1],
        *labels,
        *(link.column for link in links.values),
        *linked,
    ]
    chosen = set(list(dict.fromkeys([*order, *names]))[:size])
    return [name for name in names if name in chosen]


def _view_column(
    known: KnownTable, links: ParsedLinks, name: str, earlier: list[ViewColumn], schema_only: bool
) -> ViewColumn:
    kind, profile = known.contents.columns[name].type, known.contents.column_profiles[name]
    texts = [] if schema_only or kind not in ("text", "mixed") else profile.frequent
    few = profile.distinct <= FEW_VALUES and all(len(text) <= 24 for text in texts)
    return ViewColumn(
        alias=_alias(known.contents.column_index.spelt[name], {column.alias for column in earlier}),
        name=name,
        type=kind,
        profile=profile,
        choices=tuple(texts) if few else (),
        example=texts[0] if texts and len(texts[0]) <= 24 else None,
        linked=any(link.column == name for link in links.columns),
        names_rows=name in known.contents.row_names,
        is_flag=not schema_only and (profile.minimum, profile.maximum, profile.distinct) == (0, 1, 2),
    )


def _alias(words: list[str], taken: set[str]) -> str:
    plain = [
        word for word in words if re.fullmatch(r"[a-z0-9]+", word) and word not in FILLER - {"name"}
    ] or words
    if len(plain) > MAX_ALIAS_WORDS:
        plain = plain[:2] + plain[2 - MAX_ALIAS_WORDS :]
    alias = "_".join(plain)[:40] or "value"
    if alias[0].isdigit():
        alias = f"in_{alias}"
    if alias in _reserved_words():
        alias += "_name"
    candidates = (alias if number == 1 else f"{alias}_{number}" for number in range(1, len(taken) + 2))
    return next(candidate for candidate in candidates if candidate not in taken)


@cache
def _reserved_words() -> frozenset[str]:
    with duckdb.connect() as connection:
        kinds = "('reserved', 'type_function')"
        query = f"SELECT keyword_name FROM duckdb_keywords() WHERE keyword_category IN {kinds}"
        return frozenset(word for (word,) in connection.execute(query).fetchall())
