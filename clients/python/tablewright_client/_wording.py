"""Answers as plain text, for a person at the prompt. A notebook and a calling model get the same words."""

import json
import re
from collections.abc import Sequence
from itertools import starmap
from typing import TYPE_CHECKING, Any

from tablewright_client._figures import with_figures

if TYPE_CHECKING:
    from tablewright_client._models.answers import Answer, Assumption, Part, Run
    from tablewright_client._models.evidence import CitedRow, Evidence

MAX_ROWS_SHOWN = 20
MAX_RANGES_SHOWN = 10
MAX_CELL_CHARACTERS = 200
MAX_LABELS_SHOWN = 10
MAX_SOURCES_SHOWN = 12

_VERDICTS = {
    "verified": "VERIFIED: computed from the table, checked, and confirmed by a second attempt.",
    "unverified": "UNVERIFIED: this is the best value found, and it may be wrong.",
    "ambiguous": "AMBIGUOUS: sound attempts gave different values, so none is settled.",
    "unanswerable": "UNANSWERABLE: there is no value.",
}
# A cell can hold escape sequences, which a terminal would obey.
_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


def printable(text: str) -> str:
    """On one line, with control characters spelled out."""
    return _CONTROLS.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def shortened(text: str, limit: int) -> str:
    return text if len(text) <= limit else f"{text[:limit]}… ({len(text) - limit:,} more characters)"


def cell_text(value: Any) -> str:
    return shortened("" if value is None else str(value), MAX_CELL_CHARACTERS)


def value_text(run: "Run | Part") -> str:
    """Exact."""
    return run.value if isinstance(run.value, str) else json.dumps(run.value, ensure_ascii=False)


def readable(value: Any, unit: str | None = None, name: str = "", units: Sequence[str | None] = ()) -> str:
    """Any value on one line, with its figures as a person would write them. `units` are a table's."""
    if isinstance(value, dict) and "rows" in value:
        names, *rows = readable_grid(value["columns"], value["rows"], units)
        if len(rows) == 1:
            return ", ".join(map(" ".join, zip(names, rows[0], strict=True)))
        return "; ".join(map(" ".join, rows)) + ("; …" if len(value["rows"]) > len(rows) else "")
    if isinstance(value, list):
        items = map(cell_text, with_figures(value[:MAX_ROWS_SHOWN], unit, name))
        return "; ".join(items) + ("; …" if len(value) > MAX_ROWS_SHOWN else "") or "(none)"
    if isinstance(value, bool):
        return "Yes" if value else "No"
    return "(empty)" if value is None else shortened(str(with_figures([value], unit, name)[0]), 2000)


def readable_grid(
    columns: Sequence[str], rows: Sequence[Sequence[Any]], units: Sequence[str | None] = ()
) -> list[list[str]]:
    """The header, and the rows that are shown."""

    def column(place: int, name: str) -> list[Any]:
        # A heading such as "revenue [$]" has said it.
        unit = units[place] if len(units) == len(columns) and not name.endswith("]") else None
        return [name, *with_figures([row[place] for row in rows[:MAX_ROWS_SHOWN]], unit, name)]

    return [list(map(cell_text, row)) for row in zip(*starmap(column, enumerate(columns)), strict=True)] or [
        []
    ]


def main_part(run: "Run") -> "Part | None":
    """The part that `value`, `row_count` and `column_units` describe."""
    return next((part for part in run.parts if part.type in ("list", "table")), None)


def more_rows(row_count: int) -> list[str]:
    return [f"… {row_count - MAX_ROWS_SHOWN:,} more rows"] if row_count > MAX_ROWS_SHOWN else []


def verdict(answer: "Answer") -> str:
    return _VERDICTS.get(answer.status, f"NOT VERIFIED ({answer.status}): the value may be wrong.")


def cut_notice(run: "Run", answer: "Answer | None") -> str:
    size = f" It has {run.row_count:,} rows." if run.row_count else ""
    # A service that gives no row count has no downloads either.
    way = " client.download_frame(answer) or client.download(answer, path) gets them all."
    return f"The value was cut to the size limit.{size}{way if answer and size else ''}"


def assumption_text(assumption: "Assumption", answer: "Answer | None") -> str:
    if assumption.otherwise is None:
        return assumption.text
    unit, units = (answer.unit, answer.column_units) if answer else (None, [])
    otherwise = readable(assumption.otherwise, unit, units=units)
    return f"{assumption.text} Otherwise: {shortened(otherwise, 500)}"


def assumptions(answer: "Answer") -> list[str]:
    return [f"Assumed: {assumption_text(assumption, answer)}" for assumption in answer.assumptions]


def labellings(answer: "Answer") -> list[str]:
    lines = []
    for one in answer.labellings:
        counts = ", ".join(f"{count.label} {count.rows:,}" for count in one.counts[:MAX_LABELS_SHOWN])
        counts += ", …" if len(one.counts) > MAX_LABELS_SHOWN else ""
        lines.append(f"Labelled by a model: {shortened(one.instruction, 300)} Rows: {counts}")
    return lines


def run_warnings(run: "Run") -> list[str]:
    return [f"Warning: {text}" for text in run._warning_texts()]


def caveats(run: "Run", answer: "Answer | None") -> list[str]:
    found = [cut_notice(run, answer)] if run.truncated else []
    if answer is None:
        return found + run_warnings(run)
    asked = [f"Question for you: {answer.clarify}"] if answer.clarify else []
    return [*found, *assumptions(answer), *doubts(answer), *labellings(answer), *asked]


def doubts(answer: "Answer") -> list[str]:
    found = [f"Possible answer: {shortened(other.text, 500)}" for other in answer.alternatives]
    failed = [check for check in answer.checks if not check.passed]
    found += [f"Failed check {c.name}" + (f": {c.detail}" if c.detail else "") for c in failed]
    said = {check.detail for check in failed}
    return found + [f"Warning: {w.message}" for w in answer.warnings if w.message not in said]


def table_title(evidence: "Evidence | CitedRow") -> str:
    on_sheet = evidence.sheet and evidence.sheet != evidence.table_name
    title = f"{evidence.table_name}, sheet {evidence.sheet}" if on_sheet else evidence.table_name
    return f"{title}, page {evidence.page}" if evidence.page else title


def citations(run: "Run", *, with_metadata: bool = False) -> list[str]:
    """A line for each table that the value came from, and in a document for each page."""
    by_table: dict[tuple[str, str, int | None], list[Evidence]] = {}
    for item in run.evidence:
        if item.role == "value":
            by_table.setdefault((item.table, item.table_name, item.page), []).append(item)
    lines = []
    for items in by_table.values():
        ranges = [item.range for item in items[:MAX_RANGES_SHOWN]]
        ranges += [f"and {len(items) - len(ranges)} more"] if len(items) > len(ranges) else []
        line = f"{table_title(items[0])}: {', '.join(ranges)}"
        if with_metadata and items[0].metadata:
            line += " " + shortened(json.dumps(items[0].metadata, ensure_ascii=False), 500)
        lines.append(line)
    return lines


def first_citations(run: "Run") -> list[str]:
    """A stack may cite hundreds of tables."""
    lines = citations(run)
    more = len(lines) - MAX_SOURCES_SHOWN
    return lines[:MAX_SOURCES_SHOWN] + ([f"{more:,} more, which `evidence` lists"] if more > 0 else [])


def printed(answer: "Answer") -> str:
    lines = [answer.text] if answer.type == "text" else answer.text.split("\n")
    lines[-1] += f" ({answer.status})"
    notes = assumptions(answer) + (answer.explanation or "").splitlines()
    notes += [f"Warning: {text}" for text in answer.drift]
    notes += [f"Question for you: {answer.clarify}"] if answer.clarify else []
    return "\n".join(map(printable, [*lines, *(f"  {note}" for note in notes)]))


def at_the_prompt(run: "Run", answer: "Answer | None") -> str:
    units = answer.column_units if answer else []
    if run.parts:
        lines = [line for part in run.parts for line in _part_lines(part, run, units)]
    elif run.type == "table":
        lines = _grid(run.value, units, run.row_count)
    else:
        text = shortened(answer.text if answer else value_text(run), 2000)
        lines = [text] if run.type == "text" else text.split("\n")
    lines += (answer.explanation or "").splitlines() if answer else []
    details = [verdict(answer)] if answer else []
    details += caveats(run, answer) + [f"From {line}" for line in first_citations(run)]
    if answer and answer.program:
        details += [f"{answer.program.language}> {line}" for line in answer.program.shown_code.splitlines()]
    return "\n".join(map(printable, [*lines, *(f"  {line}" for line in details)]))


def _part_lines(part: "Part", run: "Run", units: Sequence[str | None]) -> list[str]:
    if part.type != "table":
        return [f"{part.name}: {readable(part.value, part.unit, part.name)}"]
    grid = _grid(part.value, units, run.row_count) if part is main_part(run) else _grid(part.value, (), None)
    return [f"{part.name}:", *grid]


def _grid(table: dict[str, Any], units: Sequence[str | None], row_count: int | None) -> list[str]:
    shown = [list(map(printable, row)) for row in readable_grid(table["columns"], table["rows"], units)]
    widths = [max(map(len, column)) for column in zip(*shown, strict=True)]
    lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in shown]
    return lines + more_rows(row_count or len(table["rows"]))
