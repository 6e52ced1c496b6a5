"""The agent's tasks for exploring and planning, where those have calls of their own."""

_PROBE = """\
Before anyone answers, look at the data: how the things that the question names are spelt, coded and \
formatted, and what is odd about them. Reply with one fenced block of {}. Keep its output short, and don't \
answer the question yet."""

PROBE = {
    "pandas": _PROBE.format('Python that prints it (`df` is the first table, `tables["name"]` any table)'),
    "sql": _PROBE.format("DuckDB SQL that shows it (`df` is the first table; name any other in quotes)"),
}

PLAN = """\
Plan how to compute the answer, in a few numbered steps of plain words, with no code. Name the exact columns \
and cell values, and say how to treat units, text that holds numbers, and missing values where they matter. \
The last step says what is returned. If the table lacks what is asked about, say so instead. Don't work out \
the answer yourself."""
