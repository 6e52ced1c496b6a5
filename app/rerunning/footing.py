"""What a program could take for granted on the tables that it was written for.

It is kept after those tables are deleted, so it holds digests in place of their cells.
"""

import re
from collections.abc import Iterator, Sequence
from typing import Literal

import pyarrow as pa
import pyarrow.compute as pc
from pydantic import BaseModel

from app.finding.gist import gist_of
from app.finding.periods import month_names
from app.finding.words import COMMON_TERMS, terms_in
from app.fingerprints import digest
from app.quoting import is_named_by
from app.stacks import stored_tables
from graphs.candidate import Candidate, Feedback
from graphs.checks.outcome import Outcome
from graphs.known_table import MAX_ROWS_BY_EYE, KnownTable
from tabular.profile import is_text
from tabular.table import cell_text

MAX_CATEGORIES = 60
MAX_SEARCHED_TEXTS = 200_000
MAX_LITERALS = 100
_BY_POSITION = re.compile(
    r"""(?:\bdf|\btotals|tables\[[^\]]+\])(?:\[["'][^\]]+\])?\.(?:iloc|iat|loc|at)\[\[?\s*\d"""
)

Fit = Literal["exactly", "loosely", "in part"]


class ColumnFooting(BaseModel):
    kind: str
    """Its type and unit, in words."""
    has_gaps: bool
    magnitudes: list[float] = []
    """Of its largest figure, roughly, in each of the stored tables that it is made of."""
    span: str | None = None
    """A digest of its first and last date."""
    literals: dict[str, Fit] = {}
    """The program's texts that match its cells."""
    categories: list[str] | None = None
    """Digests of all its texts, where the program filters by it and they are few."""


class TableFooting(BaseModel):
    columns: dict[str, ColumnFooting]
    """Those that the program read."""
    spans: str
    """A digest of the periods that it covers."""
    words: list[str]
    """The question's telling terms that its title, headers, row labels or periods hold."""
    has_repeats: bool
    finds_rows: bool
    row_units: list[str]
    order: str | None = None
    """A digest of its labels in order, where the program takes cells by their place."""


class Footing(BaseModel):
    tables: dict[str, TableFooting]
    """By the name that the program gives them."""
    failed: list[str]
    """The checks that failed on them too. Whoever accepted the program has settled the doubts among them."""

    def renamed(self, names: Sequence[str], tables: Sequence[KnownTable]) -> "Footing":
        """For the tables that stand in the places of those with these names."""
        pairs = zip(names, tables, strict=True)
        return Footing(
            tables={k.name: self.tables[name] for name, k in pairs if name in self.tables}, failed=self.failed
        )


def footing_of(outcome: Outcome, found: Candidate | Feedback) -> Footing:
    read: dict[str, set[str]] = {block.table: set() for block in outcome.result.raw_used}
    read |= outcome.columns_by_table
    return Footing(
        tables={name: table_footing(outcome, outcome.table(name), columns) for name, columns in read.items()},
        failed=[c.name for c in found.failed()] if isinstance(found, Candidate) else [],
    )


def table_footing(outcome: Outcome, known: KnownTable, columns: set[str]) -> TableFooting:
    gist, table = gist_of(known.contents.folder), known.table
    titles = [_title(outcome, each) for each in stored_tables([known])]
    periods = [
        word
        for word in re.findall(r"\d+|[^\W\d_]+", " ".join(titles).casefold())
        if word.isdigit() or word in month_names()
    ]
    is_report = not table.is_large and table.data.num_rows <= MAX_ROWS_BY_EYE
    units = {" ".join(filter(None, table.row_unit(row))) for row in range(table.data.num_rows * is_report)}
    by_place = any(block.table == known.name for block in outcome.result.raw_used) or _BY_POSITION.search(
        outcome.written
    )
    return TableFooting(
        columns={
            name: _column_footing(outcome, known, name)
            for name in sorted(columns & known.contents.columns.keys())
        },
        spans=digest([column.span for column in gist.columns if column.span], periods)[:16],
        words=sorted(
            (terms_in(outcome.question.text) - COMMON_TERMS)
            & terms_in(" ".join([*titles, *gist.labels, *known.contents.columns]))
        ),
        has_repeats=bool(known.contents.repeated_rows),
        finds_rows=all(used.rows != [] for used in outcome.result.used if used.table == known.name),
        row_units=sorted(units - {""}),
        order=digest(
            gist.labels, table.data.num_rows, table.description.source.range, list(known.contents.columns)
        )[:16]
        if by_place
        else None,
    )


def _title(outcome: Outcome, known: KnownTable) -> str:
    """A name that the program uses is lent to whichever table takes that place, and so says nothing."""
    is_lent = is_named_by(outcome.written, outcome.program.language, known.name)
    names = [known.table.description.name, *[known.name] * (not is_lent)]
    return f"{' '.join(names)} {known.caption or ''} {list(known.metadata.values())}"


def texts_of(known: KnownTable, name: str) -> pa.Array:
    """Its different texts, or some of them where they are very many."""
    found = pa.array([], pa.large_string())
    for frame in (known.table.totals, known.table.data):
        for piece in frame[name].iterchunks():
            kind = piece.type.value_type if pa.types.is_dictionary(piece.type) else piece.type
            if (is_text(kind) or pa.types.is_primitive(kind)) and len(found) < MAX_SEARCHED_TEXTS:
                found = pc.unique(
                    pa.concat_arrays([found, pc.unique(piece).cast(pa.large_string()).drop_null()])
                )
    return found


def category_of(text: str, footing: ColumnFooting) -> str:
    """A program that matches only when case is ignored must be ignoring it."""
    return digest(text.strip().lower() if "loosely" in footing.literals.values() else text)[:12]


def _column_footing(outcome: Outcome, known: KnownTable, name: str) -> ColumnFooting:
    column, profile = known.contents.columns[name], known.contents.column_profiles[name]
    unit = " ".join(filter(None, (column.scale, column.unit)))
    footing = ColumnFooting(
        kind=f"{column.type} in {unit}" if unit else column.type, has_gaps=profile.missing > 0
    )
    tests = [test for test in outcome.facts.comparisons if test.column == name]
    texts = None
    if column.type == "date":
        footing.span = digest(profile.minimum, profile.maximum)[:16]
    elif column.type == "number":
        footing.magnitudes = sorted(filter(None, {_magnitude(each, name) for each in stored_tables([known])}))
        # Numbers that are tested for equality are codes.
        if codes := {cell_text(test.literal) for test in tests if test.operator in ("==", "!=")}:
            texts = texts_of(known, name)
            footing.literals = dict.fromkeys(sorted(codes.intersection(texts.to_pylist())), "exactly")
    elif column.type in ("text", "mixed"):
        texts = texts_of(known, name)
        footing.literals = dict(_fits(outcome, name, texts))
    is_filtered = (footing.literals or tests) and name not in _names_of_rows(known)
    if is_filtered and texts is not None and len(texts) <= MAX_CATEGORIES:
        footing.categories = sorted({category_of(text, footing) for text in texts.to_pylist()})
    return footing


def _magnitude(known: KnownTable, name: str) -> float:
    profile = known.contents.column_profiles[name]
    ends = (end for end in (profile.minimum, profile.maximum) if isinstance(end, int | float))
    return float(f"{max(map(abs, ends), default=0):.0e}")


def _names_of_rows(known: KnownTable) -> list[str]:
    """New rows bring new names, as a matter of course. In a short table any column may look like one."""
    return known.contents.row_names if known.table.data.num_rows > MAX_CATEGORIES // 3 else []


def _fits(outcome: Outcome, name: str, texts: pa.Array) -> Iterator[tuple[str, Fit]]:
    facts, plain = outcome.facts, pc.utf8_lower(pc.utf8_trim_whitespace(texts))
    tests = [test for test in facts.comparisons if test.column == name]
    loose = {test.literal for test in tests if test.loose}
    parts = {str(test.literal) for test in tests if test.operator == "contains"}
    parts |= {search.pattern for search in facts.searches if search.pattern and search.column == name}
    headers = {header for known in outcome.tables for header in known.contents.columns}
    compared = {test.literal for test in tests}
    for literal in sorted(text for text in facts.strings if text in compared or text not in headers)[
        :MAX_LITERALS
    ]:
        if literal not in loose and pc.any(pc.equal(texts, literal)).as_py():
            yield literal, "exactly"
        elif literal.strip() and pc.any(pc.equal(plain, literal.strip().lower())).as_py():
            yield literal, "loosely"
        elif literal in parts or literal.strip("% ") in parts:
            pieces = filter(None, re.split(r"[|%^$]", literal.lower()))
            if any(pc.any(pc.match_substring(plain, piece)).as_py() for piece in pieces):
                yield literal, "in part"
