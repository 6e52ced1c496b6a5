"""Instructions and worked examples for the first answer, the sub-table tool and the critic."""

from typing import NamedTuple

from graphs.question import Task
from graphs.replies import NOT_IN_TABLE

NEEDS_ALL_ROWS = "NEEDS_ALL_ROWS"

READ = f"""\
You answer a question, or decide a claim, by reading a table. Think in a few short steps that quote the \
cells you rely on. End with a line of its own, "Answer: ...", that holds the answer and nothing else: \
true or false for a claim or a yes-or-no question, a figure, a cell's text as the table spells it, or a \
JSON list.
If the table and its context lack what is asked about, the answer is {NOT_IN_TABLE}.
If you are told that rows are left out and the answer could depend on them, as a count, a sum or a \
ranking does, the answer is {NEEDS_ALL_ROWS}."""

SMALL_READ: dict[Task, str] = {
    "answer": "Read the table and answer the question.",
    "verify": "Read the table and say whether the claim is true or false.",
}

SELECT = """\
You cut a table down to the part that a question needs. Don't answer the question. Reply with one JSON \
object:
{"columns": [...], "rows_containing": [...]}
"columns" names every column that is needed to find the rows and to give the answer. A row is kept when \
one of those columns holds any of the texts in "rows_containing", spelt as in the table. Leave that list \
empty to keep every row, as counting, adding up, ranking and questions about neighbouring rows require."""

_CRITIC = """\
You review an answer to a question, or a verdict on a claim, about a table. {task}
Reason briefly. End with a line of its own: "Verdict: ACCEPT" if the answer needs no change, or else \
"Verdict: REVISE" and, on that line, one or two sentences on what to do differently. Don't object to \
style, or to a lack of rounding."""

REVIEWS = {
    "stated": """\
The answer was read from the table by eye. Check each cell that the reasoning quotes, that no row or \
condition was overlooked, and that the answer follows. If it rests on arithmetic, counting or ranking, \
it must be revised with a tool.""",
    "subtable": """\
The answer was read from a part that was cut out of the table. Check that the part holds every row and \
column that matters, that the cells are quoted rightly, and that the answer follows. If something is \
missing, name the columns or rows to keep.""",
    "pandas": """\
The answer was computed with pandas. Check that the program reads the right columns, applies every \
condition, treats text, units and missing values rightly, and returns all that was asked for and no \
more. The arithmetic itself is right.""",
    "sql": """\
The answer was computed with DuckDB SQL. Check the columns, that WHERE holds every condition, the \
grouping, the direction of any ORDER BY, what LIMIT and NULL do to the result, and that it selects all \
that was asked for and no more. The arithmetic itself is right.""",
}
REVIEWS["sql_steps"] = REVIEWS["sql"]
OTHER_REVIEW = "Check that the work uses the right columns, applies every condition and gives what was asked."


def critic_instructions(review: str, examples: int) -> str:
    return "\n\n".join([_CRITIC.format(task=review), *_CRITIC_EXAMPLES[:examples]])


_CRITIC_EXAMPLES = (
    "Example. Question: Which open trail is longest?\nThe work takes the trail with the largest km, and "
    "gives Ridge.\nReview: The question is about open trails, and the work never looks at the status.\n"
    'Verdict: REVISE Keep only the rows whose status is "open" before taking the longest.',
    "Example. Question: What is the status of the Lake trail?\nThe work finds the row of Lake and gives its "
    "status, open.\nReview: It is the right row and the right column.\nVerdict: ACCEPT",
)


class Example(NamedTuple):
    question: str
    reasoning: str
    answer: str
    pandas: str
    sql: str
    selection: str


EXAMPLE_ROWS = "trail | km | status\nRidge | 12 | closed\nLake | 5 | open\nMill | 8 | open"

EXAMPLES: dict[Task, tuple[Example, ...]] = {
    "answer": (
        Example(
            "Question: What is the status of the Ridge trail?",
            "The row of Ridge has the status closed.",
            "closed",
            'df.loc[df["trail"] == "Ridge", "status"].item()',
            """SELECT "status" FROM df WHERE "trail" = 'Ridge'""",
            '{"columns": ["trail", "status"], "rows_containing": ["Ridge"]}',
        ),
        Example(
            "Question: How long are the open trails together?",
            "Lake (5) and Mill (8) are open, and 5 + 8 = 13.",
            "13",
            'df.loc[df["status"] == "open", "km"].sum()',
            """SELECT SUM("km") FROM df WHERE "status" = 'open'""",
            '{"columns": ["km", "status"], "rows_containing": []}',
        ),
    ),
    "verify": (
        Example(
            "Claim to decide as true or false: The Lake trail is closed.",
            "The row of Lake has the status open.",
            "false",
            '((df["trail"] == "Lake") & (df["status"] == "closed")).any()',
            """SELECT COUNT(*) > 0 FROM df WHERE "trail" = 'Lake' AND "status" = 'closed'""",
            '{"columns": ["trail", "status"], "rows_containing": ["Lake"]}',
        ),
        Example(
            "Claim to decide as true or false: Two trails are longer than 6 km.",
            "Ridge (12) and Mill (8) are longer than 6, and Lake (5) is not.",
            "true",
            '(df["km"] > 6).sum() == 2',
            'SELECT COUNT(*) = 2 FROM df WHERE "km" > 6',
            '{"columns": ["trail", "km"], "rows_containing": []}',
        ),
    ),
}


def worked_examples(task: Task, count: int, part: str) -> str:
    """`part` names the field of Example that stands as the reply."""
    pairs = [f"{example.question}\n{getattr(example, part)}" for example in EXAMPLES[task][:count]]
    return "\n".join([f"Examples, on another table:\n{EXAMPLE_ROWS}", *pairs]) if pairs else ""
