"""A table in few tokens. The table's own text never depends on the question, so it can be read ahead."""

from collections.abc import Iterator
from dataclasses import dataclass

from graphs.known_table import KnownTable
from graphs.links import is_unexplained
from graphs.small.language.cues import is_cue
from graphs.small.parsing import ParsedQuestion
from graphs.tokens import clip
from graphs.words import FILLER, STOP_WORDS
from llms.tokens import estimate_tokens
from tabular.value_links import ValueLink
from tabular.words import clipped, fold

FEW_VALUES = 6
EXAMPLE_CHARACTERS = 32
ROWS_FOR_EXAMPLES = 50
MAX_LIKELY_COLUMNS, MAX_CELL_HINTS, MAX_WORD_SEARCHES = 5, 6, 6
CAPTION_TOKENS = 40


@dataclass(frozen=True)
class Description:
    text: str
    detailed: bool
    """It shows values of every column, and not only names."""


def describe(known: KnownTable, tokens: int, *, is_first: bool, with_cells: bool) -> Description:
    lines = [f"df has {known.table.data.num_rows} rows"]
    if with_cells and known.caption:
        lines[0] += f", about {clip(' '.join(known.caption.split()), CAPTION_TOKENS)!r}"
    lines[0] += ". Columns:"
    names = list(known.contents.columns)
    totals = list(_totals(known)) if is_first and with_cells else []
    for examples in (3, 2, 1) if 3 * len(names) < tokens else ():
        columns = [column_line(known, name, examples * with_cells) for name in names]
        if estimate_tokens(text := "\n".join([*lines, *columns, *totals])) <= tokens:
            return Description(text, detailed=True)
    listed = clip(", ".join(map(repr, names[:tokens])), tokens)
    return Description("\n".join([*lines, listed, *totals]), detailed=False)


def column_line(known: KnownTable, name: str, examples: int) -> str:
    """Values as Python writes them, which shows their type. With no examples, the type in a word."""
    column, profile = known.contents.columns[name], known.contents.column_profiles[name]
    unit = " ".join(filter(None, (column.scale, column.unit)))
    label = f"{name!r} (in {unit})" if unit and unit not in name else repr(name)
    if examples and column.type == "date" and profile.minimum is not None:
        return f"{label}: datetime, {profile.minimum} to {profile.maximum}"
    is_shown = examples and column.type != "date"
    cells = known.table.data.select([name])[:ROWS_FOR_EXAMPLES][name].to_pylist() if is_shown else []
    values = list(dict.fromkeys(_written(cell) for cell in cells if cell is not None and cell == cell))
    if not values:
        return f"{label}: {column.type}"
    if (profile.mean_length or 0) > EXAMPLE_CHARACTERS:
        values = values[:1]
    elif column.type == "text" and profile.distinct <= FEW_VALUES:
        values = list(map(_written, profile.frequent))
    else:
        values = values[: examples - (column.type == "number" and examples > 2)]
    return f"{label}: {', '.join(values)}" + ", ..." * (
        column.type != "number" and len(values) < profile.distinct
    )


def hints(
    known: KnownTable, question: ParsedQuestion, shown: Description, *, with_cells: bool
) -> Iterator[str]:
    """What the question seems to point at, and the description leaves out."""
    links, text = question.links_to(known.name), shown.text
    if not shown.detailed:
        likely = [*(link.column for link in links.values[:2]), *(link.column for link in links.columns)]
        # A weak model would filter on a column that holds one value throughout.
        least = min(2, known.table.data.num_rows)
        varied = (name for name in likely if known.contents.column_profiles[name].distinct >= least)
        names = list(dict.fromkeys(varied))[:MAX_LIKELY_COLUMNS]
        lines = [column_line(known, name, 2 * with_cells) for name in names]
        text += "".join(lines)
        yield from lines
    cells: dict[str, list[str]] = {}
    for link in [*links.values, *_partly_named(known, question)][:MAX_CELL_HINTS]:
        written = repr(link.value if with_cells else link.phrase)
        if written not in text and written not in cells.get(link.column, ()):
            cells.setdefault(link.column, []).append(written)
    yield from (f"{column!r} has {', '.join(values)}" for column, values in cells.items())


def _partly_named(known: KnownTable, question: ParsedQuestion) -> Iterator[ValueLink]:
    """Cells that hold a word of the question, as "Ann Smith" holds "smith"."""
    links = question.links_to(known.name)
    words = [
        word for word in fold(question.text).split() if len(word) > 3 and word not in FILLER | STOP_WORDS
    ]
    loose = [w for w in words if not is_cue(w) and is_unexplained(w, links.columns, links.values)]
    for word in loose[:MAX_WORD_SEARCHES]:
        for link in known.contents.value_index.containing(word)[:2]:
            if (known.contents.column_profiles[link.column].mean_length or 0) <= EXAMPLE_CHARACTERS:
                yield link


def _totals(known: KnownTable) -> Iterator[str]:
    table = known.table
    if table.has_mixed_levels:
        yield "Some rows are totals of other rows."
    if table.totals.num_rows:
        yield "Total rows are not in df, but in totals."


def _written(cell: object) -> str:
    if isinstance(cell, float):
        return f"{cell:.5g}"
    return (
        repr(clipped(cell, EXAMPLE_CHARACTERS))
        if isinstance(cell, str)
        else clipped(str(cell), EXAMPLE_CHARACTERS)
    )
