"""Replies as a notebook shows them. All text from a table or a model is escaped."""

import sys
from collections.abc import Sequence
from html import escape
from typing import TYPE_CHECKING, Any

from tablewright_client import _wording

if TYPE_CHECKING:
    from tablewright_client._models.answers import Answer, Part, Run
    from tablewright_client._models.tables import Table

# Front ends that know only version 5 can draw these specs as well.
_CHART_TYPES = ("application/vnd.vegalite.v6+json", "application/vnd.vegalite.v5+json")
_COLOURS = {"verified": "#1a7f37", "unanswerable": "#57606a"}
_DOUBTFUL_COLOUR = "#9a6700"


def in_notebook() -> bool:
    ipython = sys.modules.get("IPython")
    return ipython is not None and hasattr(ipython.get_ipython(), "kernel")


def display(bundle: dict[str, Any], **options: Any) -> Any:
    return sys.modules["IPython.display"].display(bundle, raw=True, **options)


def show(bundle: dict[str, Any]) -> None:
    """As two outputs: of one bundle, a front end shows a single form, and the chart would hide the rest."""
    chart = {kind: bundle[kind] for kind in _CHART_TYPES if kind in bundle}
    display({kind: form for kind, form in bundle.items() if kind not in chart})
    if chart and in_notebook():
        display({**chart, "text/plain": "This front end can't draw the Vega-Lite spec in `.chart`."})


def chart_bundle(spec: dict[str, Any], doubt: str | None) -> dict[str, Any]:
    if doubt:
        title = spec.get("title")
        title = title if isinstance(title, dict) else {"text": title}
        spec = spec | {"title": title | ({"subtitle": doubt} if title.get("text") else {"text": doubt})}
    return dict.fromkeys(_CHART_TYPES, spec)


def answer_html(answer: "Answer") -> str:
    colour = _COLOURS.get(answer.status, _DOUBTFUL_COLOUR)
    status, _, meaning = _wording.verdict(answer).partition(": ")
    badge = f"background:{colour};color:#fff;border-radius:4px;padding:1px 6px"
    program = answer.program
    return _block(
        _value(answer, answer.text, answer.column_units),
        f'<p style="white-space:pre-wrap">{escape(answer.explanation)}</p>' if answer.explanation else "",
        f'<p><b style="{badge}">{escape(status)}</b> {escape(meaning)}</p>',
        _bullets(_wording.caveats(answer, answer)),
        _evidence(answer),
        _folded(f"Program ({program.language})", f"<pre>{escape(program.shown_code)}</pre>")
        if program
        else "",
    )


def run_html(run: "Run") -> str:
    return _block(
        _value(run, _wording.value_text(run)), _bullets(_wording.caveats(run, None)), _evidence(run)
    )


def table_html(table: "Table") -> str:
    columns = [[column.name, column.type, column.unit, column.scale] for column in table.columns]
    return _block(
        f"<p><b>{escape(table.caption or table.name)}</b>: {table.row_count:,} rows, "
        f"<code>{escape(table.id)}</code></p>",
        grid_html(["column", "type", "unit", "scale"], columns),
        _bullets([warning.message for warning in table.warnings]),
    )


def grid_html(columns: Sequence[str], rows: Sequence[Sequence[Any]]) -> str:
    shown = [list(map(_wording.cell_text, row)) for row in [columns, *rows[: _wording.MAX_ROWS_SHOWN]]]
    return _grid(shown, len(rows))


def _grid(shown: Sequence[Sequence[str]], row_count: int) -> str:
    def line(tag: str, texts: Sequence[str]) -> str:
        return "<tr>" + "".join(f"<{tag}>{escape(text)}</{tag}>" for text in texts) + "</tr>"

    body = "".join(line("td", row) for row in shown[1:])
    return _block(
        f"<table><thead>{line('th', shown[0])}</thead><tbody>{body}</tbody></table>",
        *(f"<p>{more}</p>" for more in _wording.more_rows(row_count)),
    )


def _block(*parts: str) -> str:
    # Without these classes, the text between two dollar signs is typeset as a formula.
    return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'


def _result_grid(table: dict[str, Any], units: Sequence[str | None] = (), count: int | None = None) -> str:
    return _grid(_wording.readable_grid(table["columns"], table["rows"], units), count or len(table["rows"]))


def _part(part: "Part", run: "Run", units: Sequence[str | None]) -> str:
    name = f"<b>{escape(part.name)}</b>"
    if part.type != "table":
        return f"<p>{name}: {escape(_wording.readable(part.value, part.unit, part.name))}</p>"
    is_main = part is _wording.main_part(run)
    grid = _result_grid(part.value, units, run.row_count) if is_main else _result_grid(part.value)
    return f"<p>{name}</p>{grid}"


def _value(run: "Run", text: str, units: Sequence[str | None] = ()) -> str:
    if run.parts:
        return "".join(_part(part, run, units) for part in run.parts)
    if run.type == "table":
        return _result_grid(run.value, units, run.row_count)
    return f'<p style="font-size:1.3em;white-space:pre-wrap">{escape(_wording.shortened(text, 2000))}</p>'


def _bullets(lines: Sequence[str]) -> str:
    return "<ul>" + "".join(f"<li>{escape(line)}</li>" for line in lines) + "</ul>" if lines else ""


def _folded(summary: str, html: str) -> str:
    return f"<details><summary>{escape(summary)}</summary>{html}</details>"


def _evidence(run: "Run") -> str:
    rows = []
    for item in run.evidence:
        cells = [[cell.address, cell.column, ", ".join(cell.labels), cell.text] for cell in item.cells]
        for cell in cells or [[item.range, ", ".join(item.columns), "", ""]]:
            rows.append([_wording.table_title(item), *cell, item.role])
    grid = grid_html(["table", "cell", "column", "row", "text", "role"], rows)
    return _folded("From " + "; ".join(_wording.first_citations(run)), grid) if rows else ""
