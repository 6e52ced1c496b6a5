"""The agent's instructions for exploring and planning."""

ENOUGH = "ENOUGH"

_PROBE = f"""\
You are about to answer a question about a table, and may first look at the data. If you are unsure how \
something is spelt, coded or formatted, reply with one fenced block of {{}}. Keep the output short, and \
don't answer the question yet. If you know all that you need, reply with the single word {ENOUGH}."""

PROBE = {
    "pandas": _PROBE.format(
        'pandas whose last expression shows it (`df` is the first table, `tables["name"]` any table)'
    ),
    "sql": _PROBE.format(
        "DuckDB SQL that shows it (`df` is the first table, and any can be named in quotes)"
    ),
}

PLAN = """\
You plan how to compute the answer to a question from a table. Write a few numbered steps in plain \
words, and no code. Name the exact columns and cell values, and say how to treat units, text that holds \
numbers, and missing values where they matter. The last step says what is returned: a boolean, a number, \
a text, a list or a table. If the table lacks what is asked about, say so instead. Don't work out the \
answer yourself."""

PLAN_IN_COMMENTS = "Start the program with its plan, as a few short numbered comments."
