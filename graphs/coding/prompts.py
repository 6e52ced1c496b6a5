"""What a model is told when it writes a program, and hints for the errors that it meets."""

from graphs.coding.forms import Form
from graphs.replies import NOT_IN_TABLE

_LIBRARIES = "pandas 3 (`pd`), numpy (`np`), scipy, statsmodels, scikit-learn and the standard library"
_PYTHON = f"""\
`df` is the first table, `totals` its total rows, `tables["name"]` any table. There is {_LIBRARIES}. \
The last expression is the answer. For several results end with a dict, in which a name may close with a \
unit, as in "Growth [%]"."""
_SQL = """\
`df` is the first table and `totals` its total rows; quote other tables' and columns' names. Select only \
the answer."""


def _rules(mark: str) -> str:
    return f"""\
Reply with one fenced block that opens with a brief plan in comments, or with {NOT_IN_TABLE} and what is \
missing. Read figures from the cells, and type in only those of the context or the question.
Mark each choice that the asker didn't dictate and would want to know of, such as rows left out, spellings \
merged, units converted or a term given a meaning. Skipping blanks and the like needs no mark, and most \
questions have none.
{mark} assume: the choice, in a plain sentence in the question's language, with no counts
the lines that make it
{mark} otherwise: one line of code to run in their place without that choice (omit only if none can)
If another reading is about as likely, add `{mark} unsure:` with a question to the asker.
If the question asks for prose (why, how, a summary, a review), add the line `{mark} explain` and give up to \
ten named figures for it to rest on, changes and shares included, each defined in the plan. Write no prose: \
that is done later.
For a forecast, add `{mark} forecast method:` and the method, and give the bounds of its 95% interval too."""


TASKS: dict[Form, str] = {
    "pandas": f"Answer with a Python program. {_PYTHON}\n{_rules('#')}",
    "sql": f"Answer with one DuckDB SELECT. {_SQL}\n{_rules('--')}",
    "sql_steps": f"Answer with one DuckDB SELECT, built in named steps with WITH: first keep the rows that "
    f"the question is about, then compute from those. {_SQL}\n{_rules('--')}",
}

OR_PYTHON = """\
`row_number() OVER ()` gives the rows' order. Use SQL whatever tools the question names. But for a \
statistical test, a fitted model, or whatever else SQL has no function for, write Python (`df`, \
`tables["name"]`, pandas, scipy, statsmodels, scikit-learn; the last expression is the answer, a dict if it \
has several parts)."""

MAY_LABEL = """\
Never guess at what free text means or is about from keywords. In Python, \
`label_texts(df["column"], "instruction", ["label", ...])` has a model read each text, and gives a Series of \
labels. Make the instruction whole in itself, and let the labels cover every text."""

MAY_READ_RAW = """\
Where a raw sheet is shown, read it in place of its tables, in Python: `sheet["C5"]` is a cell's value, and \
`sheet["A5:F20"]` a frame whose columns are letters and whose index is the row numbers. A merged text stands \
in each of its cells. Read just the cells that the answer needs."""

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
