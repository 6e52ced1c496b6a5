"""Instructions and worked examples for the first answer, the sub-table tool and the critic."""

from typing import NamedTuple

from graphs.question import Task
from graphs.replies import NOT_IN_TABLE

NEEDS_ALL_ROWS = "NEEDS_ALL_ROWS"

READ = f"""\
Answer by reading the rows. Think in a few short steps that quote the cells you rely on. End with a line of \
its own, "Answer: ...", that holds the answer and nothing else: true or false, a figure, a cell's text as \
the table spells it, a JSON list, or {NOT_IN_TABLE}.
If rows are left out and the answer could depend on them, as a count, a sum or a ranking does, the answer \
is {NEEDS_ALL_ROWS}."""

SELECT = """\
Cut the table down to the part that the question needs. Don't answer the question. Reply with one JSON \
object:
{"columns": [...], "rows_containing": [...]}
"columns" names every column that is needed to find the rows and to give the answer. A row is kept when \
one of those columns holds any of the texts in "rows_containing", spelt as in the table. Leave that list \
empty to keep every row, as counting, adding up, ranking and questions about neighbouring rows require."""

REVIEWS = {
    "stated": """\
Where an answer was read from the table by eye, check each cell that the reasoning quotes, and that no row \
or condition was overlooked. If it rests on arithmetic, counting or ranking, it is WRONG.""",
    "subtable": """\
Where an answer was read from a part of the table, check that the part holds every row and column that \
matters, and that the cells are quoted rightly. If something is missing, name the columns or rows to keep.""",
    "pandas": "In Python, check how text, units and missing values are treated.",
    "sql": "In SQL, check the grouping, the direction of any ORDER BY, and what LIMIT and NULL do.",
}


def guidance(reviews: list[str], examples: int) -> str:
    return "".join(f"\n{text}" for text in (*reviews, *_CRITIC_EXAMPLES[:examples]))


_CRITIC_EXAMPLES = (
    "Example. Question: Which open trail is longest?\nThe work takes the trail with the largest km, and "
    "gives Ridge.\nReview: The question is about open trails, and the work never looks at the status.\n"
    'A: WRONG, keep only the rows whose status is "open" before taking the longest.',
    "Example. Question: What is the status of the Lake trail?\nThe work finds the row of Lake and gives its "
    "status, open.\nReview: It is the right row and the right column.\nA: RIGHT",
)


class Example(NamedTuple):
    question: str
    reasoning: str
    answer: str
    pandas: str
    sql: str
    selection: str

    @property
    def reading(self) -> str:
        return f"{self.reasoning}\nAnswer: {self.answer}"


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


def worked_examples(task: Task, count: int, part: str) -> list[str]:
    """`part` names the field of Example that stands as the reply."""
    pairs = [f"{example.question}\n{getattr(example, part)}" for example in EXAMPLES[task][:count]]
    return [f"Examples, on another table:\n{EXAMPLE_ROWS}", *pairs] if pairs else []
