"""What a model is told when it writes a program, and hints for the errors that it meets."""

from graphs.coding.forms import Form
from graphs.replies import IF_UNSURE, NOT_IN_TABLE

_PYTHON = """\
`df` is the first table, `totals` its total rows, `tables["name"]` any table. There is only pandas 3 \
(`pd`), numpy (`np`) and the standard library. The last expression is the answer."""
_SQL = """\
`df` is the first table and `totals` its total rows; quote other tables' and columns' names. Select only \
the answer."""
_RULES = f"""\
Reply with one fenced block that opens with a brief plan in comments, or with {NOT_IN_TABLE} and what is \
missing. Read figures from the cells, and type in only those of the context or the question.
{IF_UNSURE} in a comment that starts `unsure:`."""

TASKS: dict[Form, str] = {
    "pandas": f"Answer with a Python program. {_PYTHON}\n{_RULES}",
    "sql": f"Answer with one DuckDB SELECT. {_SQL}\n{_RULES}",
    "sql_steps": f"Answer with one DuckDB SELECT, built in named steps with WITH: first keep the rows that "
    f"the question is about, then compute from those. {_SQL}\n{_RULES}",
}

OR_PYTHON = """\
`row_number() OVER ()` gives the rows' order. Use SQL whatever tools the question names; only if SQL can't \
do the work, write Python (`df`, `tables["name"]`, pandas, numpy; the last expression is the answer)."""

ON_LARGE_TABLES = """\
The table is very large. Name the columns that you need, and never select *. Rank with ORDER BY and LIMIT, \
or with RANK(), and not with arg_max, mode or row_number."""

MAY_LOOK = """\
If you need to see more of the data first, make the block's first line the comment `{} look`, and you will \
be shown its output."""

ANSWER_OBJECTION = "Mend the earlier try, or, if it was right, give it again with a comment that says why."

# Keyed on words of the error, for habits from older pandas and DuckDB.
ERROR_HINTS = {
    "ChainedAssignment": "Assign with df[column] = ... or df.loc[rows, column] = ..., never in place.",
    "KeyError: 0": "Take an item by its position with .iloc[0].",
    "applymap": "Use .map.",
    "'append'": "Use pd.concat.",
    "'method'": "Use .ffill() or .bfill().",
    "frequency": "The frequencies are ME, QE and YE.",
    "np.NaN": "Use np.nan.",
    "Invalid value": "Convert the column with .astype before putting another kind of value in it.",
    "dtype 'str'": "That column holds text: convert it with pd.to_numeric(..., errors='coerce').",
    "dtype str": "That column holds text: convert it with pd.to_numeric(..., errors='coerce').",
    "datetimelike": "That column isn't dates: convert it with pd.to_datetime(..., errors='coerce').",
    "truth value": "Join conditions with & and |, each in brackets.",
    "lambda": "Write lambdas as `lambda x: x + 1`.",
}
