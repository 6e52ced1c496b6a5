"""Writes a reading out as a trace, with the cells' real values and the arithmetic done."""

import json

from graphs.small.traces.readings import Reading
from graphs.smart.calculator import Calculator, Miscalculation, read_expression
from graphs.smart.sheet import Cell
from graphs.smart.trace import Step
from graphs.smart.view import View

_FORMULAS = {
    "fall": "abs({0})",
    "difference": "{0} - {1}",
    "gap": "abs({0} - {1})",
    "change": "({0} - {1}) / abs({1}) * 100",
    "decline": "({1} - {0}) / abs({1}) * 100",
    "ratio": "{0} / {1}",
    "share": "{0} / {1} * 100",
}


def trace_of(reading: Reading, view: View) -> list[Step]:
    """Empty where the arithmetic has no value, as in a ratio to zero."""
    cells, operation = reading.cells, reading.operation
    values = [_value(view, cell) for cell in cells]
    rows = [view.labels.rows[row] for row in dict.fromkeys(cell.row for cell in cells)]
    columns = [view.labels.columns.get(name, name) for name in dict.fromkeys(cell.column for cell in cells)]
    read = _json(values[0] if len(values) == 1 else values)
    steps = [Step(1, "SELECT", f"rows={_json(rows)}, cols={_json(columns)}", "Read the cells.", "", read)]
    if operation in ("value", "values"):
        answer = read
    elif operation in ("largest", "smallest", "maximum", "minimum"):
        order = sorted(range(len(cells)), key=lambda index: values[index])
        ascending = _json([values[index] for index in order])
        steps.append(Step(2, "SORT", f"list_of_numbers={read}", "Put them in order.", ascending, ascending))
        ranked = order[::-1] if operation in ("largest", "maximum") else order
        names = rows if len(rows) > 1 else columns
        taken = values if operation in ("maximum", "minimum") else names
        chosen = [taken[ranked[place]] for place in reading.places]
        answer = _json(chosen[0] if len(chosen) == 1 else chosen)
    else:
        formula = _formula(reading, [_json(value) for value in values])
        try:
            answer = _json(Calculator(view.sheet).value(read_expression(formula)))
        except Miscalculation:
            return []
        equation = _json(f"{formula} = {answer}")
        steps.append(
            Step(2, "COMPUTE", f"expression={equation}", f"Work out: {operation}.", f"[{equation}]", answer)
        )
    return [*steps, Step(len(steps) + 1, "ANSWER", f"value={answer}", "The answer.", "", answer)]


def _formula(reading: Reading, figures: list[str]) -> str:
    if reading.operation in _FORMULAS:
        return _FORMULAS[reading.operation].format(*figures)
    if reading.operation in ("sum", "mean"):
        return f"sum([{', '.join(figures)}])" + (f" / {len(figures)}" if reading.operation == "mean" else "")
    other = figures[1] if reading.figure is None else _json(_plain(reading.figure))
    return f"{figures[0]} {reading.operation} {other}"


def _value(view: View, cell: Cell) -> float | str:
    number = view.sheet.number(cell)
    return view.sheet.text(cell) if number is None else _plain(number)


def _plain(number: float) -> float:
    return int(number) if number.is_integer() else number


def _json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)
