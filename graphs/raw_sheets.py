"""Shows a model the top of a raw sheet, where the reading of it as a table is in doubt."""

from collections import defaultdict
from collections.abc import Sequence

from graphs.known_table import KnownTable
from graphs.tables import quoted
from llms.tokens import estimate_tokens
from tabular.addresses import Area
from tabular.words import clipped

MAX_TOKENS = 8000
CELL_CHARACTERS = 400
_LAYOUT_DOUBTS = {
    "ambiguous_extent",
    "ambiguous_header",
    "ambiguous_sections",
    "blank_labels",
    "filled_labels",
    "irregular_layout",
    "merged_values",
    "ragged_rows",
}


def in_doubt(tables: Sequence[KnownTable]) -> list[KnownTable]:
    """One table for each such sheet."""
    doubted: dict[object, KnownTable] = {}
    for known in tables:
        description = known.table.description
        if _LAYOUT_DOUBTS & {warning.code for warning in description.warnings} and known.contents.raw:
            doubted.setdefault((description.source.sheet, str(known.contents.raw["cells"][:50])), known)
    return list(doubted.values())


def raw_text(known: KnownTable, tokens: int, *, is_first: bool) -> str:
    raw = known.contents.raw
    assert raw
    ends = {(top, left): (bottom, right) for top, left, bottom, right in raw["merged"]}
    rows: dict[int, list[str]] = defaultdict(list)
    for row, column, text, number in raw["cells"]:
        shown = quoted(clipped(text, CELL_CHARACTERS)) if number is None else f"{number:.15g}"
        shown += "%" * (number is not None and text.endswith("%"))
        rows[row].append(f"{Area(row, column, *ends.get((row, column), (row, column)))} {shown}")
    name = "sheet" if is_first else f"sheets[{quoted(known.name)}]"
    lines = [f"The layout of {quoted(known.name)} may have been misread. This is its raw sheet, `{name}`:"]
    room = min(tokens, MAX_TOKENS)
    for row, cells in rows.items():
        line = " | ".join(cells)
        if (room := room - estimate_tokens(line)) < 0:
            return "\n".join([*lines, f"Rows {row + 1} to {max(rows) + 1} are not shown."])
        lines.append(line)
    return "\n".join(lines)
