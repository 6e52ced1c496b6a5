"""The few rows and columns of a report that fit a question, for a model to read the answer from."""

from dataclasses import replace

from graphs.question import Question
from graphs.replies import NOT_IN_TABLE
from graphs.sameness import same_value
from graphs.small.traces.matching import Matcher
from graphs.small.traces.readings import Reading
from graphs.smart.calculator import Calculator, Miscalculation, read_expression, split_equation
from graphs.smart.sheet import Sheet
from graphs.smart.view import View
from graphs.stated import says
from graphs.tokens import clip
from llms.records import Message, Request

READ_BY_MODEL = "read_by_model"
ROWS, COLUMNS = 6, 4
MAX_ROWS, MAX_COLUMNS = 12, 8
REPLY_TOKENS = 80
SIDE_TEXT_TOKENS = 60

_INSTRUCTIONS = (
    "Answer each question from its table. First name the rows and columns that it asks about. "
    "Then, on a line of its own, give the answer: a cell, a label, or arithmetic on cells. "
    f"If they are missing, reply {NOT_IN_TABLE}."
)
_TABLE = """\
Museum visitors
| age | day > number | day > % | evening > number | evening > % |
| - | - | - | - | - |
| members > under 18 | 410 | 82 | 90 | 18 |
| members > 18 and over | 960 | 64 | 540 | 36 |
| others > under 18 | 225 | 75 | 75 | 25 |
| others > 18 and over | 330 | 44 | 420 | 56 |
"""
_LESSONS = (
    (
        "How many more adult members came by day than young members?",
        "members > 18 and over, members > under 18 | day > number\nAnswer: 960 - 410",
    ),
    (
        "Among members, which age group was less likely to come in the evening?",
        "members > under 18, members > 18 and over | evening > %\nAnswer: under 18",
    ),
    ("How many members came on a Sunday?", NOT_IN_TABLE),
    (
        "What percentage of the adults who aren't members came at night?",
        "others > 18 and over | evening > %\nAnswer: 56",
    ),
    ("How many young members visited in the daytime?", "members > under 18 | day > number\nAnswer: 410"),
)


def excerpt_for(view: View, matcher: Matcher, best: Reading) -> View:
    """In the table's order, so that the model doesn't learn which cell the ranking prefers."""
    needed_rows = list(dict.fromkeys(cell.row for cell in best.cells))[:MAX_ROWS]
    needed_columns = list(dict.fromkeys(cell.column for cell in best.cells))[:MAX_COLUMNS]
    rows = sorted(matcher.row_fits, key=lambda row: -matcher.row_fits[row].score)
    columns = sorted(view.columns, key=lambda name: -matcher.column_fits[name].score)
    kept_rows = list(dict.fromkeys([*needed_rows, *rows]))[: max(ROWS, len(needed_rows))]
    kept_columns = list(dict.fromkeys([*needed_columns, *columns]))[: max(COLUMNS, len(needed_columns))]
    return replace(
        view,
        rows=tuple(row for row in view.rows if row in kept_rows),
        columns=tuple(name for name in view.columns if name in kept_columns),
    )


def excerpt_start() -> list[Message]:
    messages = [Message("system", _INSTRUCTIONS)]
    for position, (asked, answer) in enumerate(_LESSONS):
        messages += [
            Message("user", _TABLE * (not position) + f"Question: {asked}"),
            Message("assistant", answer),
        ]
    return messages


def reading_request(excerpt: View, question: Question) -> Request:
    notes = [question.context or "", *(f"Before: {turn.question}" for turn in question.earlier[-1:])]
    lines = [
        "A new table. " + clip(excerpt.labels.caption, SIDE_TEXT_TOKENS),
        excerpt.markdown,
        *(clip(note, SIDE_TEXT_TOKENS) for note in notes),
        f"Question: {question.text}",
    ]
    return Request(
        [*excerpt_start(), Message("user", "\n".join(filter(None, lines)))], REPLY_TOKENS, stop=("\n\n",)
    )


def is_stated(value: object, reply: str, sheet: Sheet) -> bool:
    """A sign is passed over, as the size of a fall is given with it or without."""
    text, _ = split_equation(reply.partition("Answer:")[2].strip().partition("\n")[0])
    if not isinstance(value, int | float):
        return bool(text) and says((text,), value)
    try:
        stated = Calculator(sheet).value(read_expression(text.removesuffix("%")))
    except Miscalculation:
        return False
    return isinstance(stated, int | float) and same_value(abs(stated), abs(value))
