"""The fixed start of every prompt for a program: what a server reads once, and then has in its cache."""
# ruff: noqa: E501

from typing import NamedTuple

from graphs.coding.forms import Form
from graphs.replies import NOT_IN_TABLE
from graphs.small.guided.sql_steps import example_in_steps
from llms.records import Message


class Example(NamedTuple):
    question: str
    plan: str
    pandas: str = NOT_IN_TABLE
    sql: str = NOT_IN_TABLE


_TASKS: dict[Form, str] = {
    "pandas": "pandas code that answers a question about the DataFrame df",
    "sql": "a DuckDB query that answers a question about the table df",
    "sql_steps": "a DuckDB query that picks its rows first, and answers a question about the table df",
}
_INSTRUCTIONS = (
    "You write {task}. First say in a comment what to return and from which rows, then write the code. "
    f"If the table has no column for something that the question needs, reply {NOT_IN_TABLE}."
)

_TABLE = """\
df has 48 rows. Columns:
'Title': 'Dune', 'Solaris', 'Emma', ...
'Author': 'Frank Herbert', 'Jane Austen', ...
'Genre': 'Crime', 'Poetry', 'Novel'
'Pages': 412, 204
'Weight': '310 g', '180 g', ..."""

_EXAMPLES = (
    Example(
        "how many crime books have at least 300 pages?",
        "number of rows where 'Genre' is 'Crime' and 'Pages' >= 300",
        "len(df[(df['Genre'] == 'Crime') & (df['Pages'] >= 300)])",
        """SELECT COUNT(*) FROM df WHERE "Genre" = 'Crime' AND "Pages" >= 300""",
    ),
    Example(
        "who wrote more pages, herbert or austen?",
        "'Author' with the largest total 'Pages', of the two",
        "df[df['Author'].isin(['Frank Herbert', 'Jane Austen'])].groupby('Author')['Pages'].sum().idxmax()",
        """SELECT "Author" FROM df WHERE "Author" IN ('Frank Herbert', 'Jane Austen') GROUP BY ALL ORDER BY SUM("Pages") DESC LIMIT 1""",
    ),
    Example("What is the average price of the novels?", "no column holds a price"),
    Example(
        "Which genre is the most common?",
        "the most frequent 'Genre'",
        "df['Genre'].value_counts().idxmax()",
        'SELECT "Genre" FROM df GROUP BY ALL ORDER BY COUNT(*) DESC LIMIT 1',
    ),
    Example(
        "Are there any books with under 100 pages?",
        "True if any row has 'Pages' < 100",
        "(df['Pages'] < 100).any()",
        'SELECT COUNT(*) > 0 FROM df WHERE "Pages" < 100',
    ),
    Example(
        "Name the authors of the 3 shortest books.",
        "list of 'Author' of the 3 rows with the smallest 'Pages'",
        "df.nsmallest(3, 'Pages')['Author'].tolist()",
        'SELECT "Author" FROM df ORDER BY "Pages" LIMIT 3',
    ),
    Example(
        "what book is listed after solaris?",
        "'Title' of the row below the one where 'Title' is 'Solaris'",
        "df['Title'].shift(-1)[df['Title'] == 'Solaris'].iloc[0]",
        """SELECT below FROM (SELECT "Title", LEAD("Title") OVER () AS below FROM df) WHERE "Title" = 'Solaris'""",
    ),
    Example(
        "which book weighs the most?",
        "'Title' of the row with the largest figure in the text of 'Weight'",
        "df.loc[df['Weight'].str.extract(r'([\\d.]+)')[0].astype(float).idxmax(), 'Title']",
        """SELECT "Title" FROM df ORDER BY TRY_CAST(regexp_extract("Weight", '[\\d.]+') AS DOUBLE) DESC LIMIT 1""",
    ),
    Example(
        "Who wrote Emma?",
        "'Author' of the row where 'Title' is 'Emma'",
        "df.loc[df['Title'] == 'Emma', 'Author'].iloc[0]",
        """SELECT "Author" FROM df WHERE "Title" = 'Emma'""",
    ),
)


def brief_start(form: Form) -> list[Message]:
    messages = [Message("system", _INSTRUCTIONS.format(task=_TASKS[form]))]
    for position, example in enumerate(_EXAMPLES):
        asked = f"{_TABLE}\n" * (not position) + f"Question: {example.question}"
        code = example_in_steps(example.sql) if form == "sql_steps" else example.sql
        reply = f"# {example.plan}\n{example.pandas}" if form == "pandas" else f"-- {example.plan}\n{code}"
        messages += [Message("user", asked), Message("assistant", reply)]
    return messages


def table_turn(description: str) -> list[Message]:
    """A turn of its own, since some models' caches can go back only to where a user's message starts."""
    return [Message("user", f"A new table. {description}"), Message("assistant", "Ready.")]
