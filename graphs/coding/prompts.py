"""What a capable model is told when it writes a program, and hints for the errors that it meets."""

from graphs.coding.forms import Form
from graphs.replies import NOT_IN_TABLE

_SHARED_RULES = f"""\
- Compute the answer from the table. Never type in a figure that you read from the rows shown, and never \
rebuild the table from literals: you may be seeing only some of it. A figure that only the context gives \
may be typed in.
- Give just what is asked: a boolean for a yes-or-no question or a claim, one number, one cell's text, a \
list, or a small table. Give names rather than ids or counts when the question asks which or who.
- Don't round or format unless asked. A value shown as 12.5% is stored as 12.5, and a scale such as \
"millions" is not multiplied in.
- Apply every condition in the question, and match cell text exactly as the table spells it.
- If the table lacks what is asked about (a column, a name, a year), don't settle for something near it: \
reply with the single word {NOT_IN_TABLE}. A count of things that aren't there is simply 0, and "is \
there any" is false."""

INSTRUCTIONS: dict[Form, str] = {
    "pandas": f"""\
You answer a question about a table by writing Python with pandas 3. Reply with one fenced code block.
- `pd` and `np` are imported. `df` is the first table, `totals` holds its total rows, and \
`tables["name"]` is any table. There are no files and no network.
- The value of the last expression is the answer. Don't print it.
{_SHARED_RULES}""",
    "sql": f"""\
You answer a question about a table by writing one DuckDB SELECT statement. Reply with one fenced code \
block.
- `df` is the first table, `totals` holds its total rows, and any table can be named in double quotes. \
Put column names in double quotes too.
- One row of one column is a single answer, and one column is a list. Select nothing that wasn't asked \
for.
{_SHARED_RULES}""",
}
INSTRUCTIONS["sql_steps"] = f"""\
{INSTRUCTIONS["sql"]}
- Build the statement in named steps, with WITH: first keep the rows that the question is about, then \
compute from those, and select the answer last."""

ON_LARGE_TABLES = """
- The table is very large. Name the columns that you need, and never select *. Rank with ORDER BY and \
LIMIT, or with RANK(), and not with arg_max, mode or row_number. Comments start with --."""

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
