"""The request that gets one line of code from a small model."""

from dataclasses import replace

from graphs.coding.forms import Form, example_in_steps, language_of
from graphs.guided.conditions import conditions_for
from graphs.guided.examples import LESSONS, Kind
from graphs.guided.grammar import grammar_for
from graphs.guided.view import View, ViewColumn
from graphs.language.cues import Cues
from graphs.question import Question
from graphs.schema import clip
from graphs.study import Study
from llms.records import Message, Request

MAX_REPLY_TOKENS = 120
MAX_ADVICE_TOKENS = 150
MAX_CONTEXT_TOKENS = 200

_INSTRUCTIONS: dict[Form, str] = {
    "pandas": "Answer each question about the DataFrame df with one line of pandas.",
    "sql": "Answer each question about the table df with one line of SQL.",
    "sql_steps": "Answer each question about the table df with one line of SQL that picks its rows first.",
}


def guided_request(
    view: View,
    question: Question,
    study: Study,
    form: Form,
    guidance: str,
    options: Request,
    *,
    constrained: bool,
) -> Request:
    messages = [Message("system", _INSTRUCTIONS[form])]
    for lesson in LESSONS[_kind(study.cues)]:
        for position, example in enumerate(lesson.examples):
            columns = "" if position else f"Columns: {lesson.columns}\n"
            messages.append(Message("user", columns + example.question))
            code = getattr(example, language_of(form))
            messages.append(Message("assistant", example_in_steps(code) if form == "sql_steps" else code))

    lines = ["Columns: " + ", ".join(_describe(view, column) for column in view.columns)]
    lines += [clip(question.context, MAX_CONTEXT_TOKENS)] if question.context else []
    lines += [f"Before: {clip(turn.question, MAX_ADVICE_TOKENS)}" for turn in question.earlier[-1:]]
    lines.append(question.text)
    lines += [clip(guidance, MAX_ADVICE_TOKENS)] if guidance else []
    messages.append(Message("user", "\n".join(lines)))

    conditions = conditions_for(view, study, question.text)
    grammar = grammar_for(view, study.cues, conditions, form) if constrained else None
    return replace(options, messages=messages, max_tokens=MAX_REPLY_TOKENS, grammar=grammar, stop=("\n\n",))


def _kind(cues: Cues) -> Kind:
    first = cues.types[0] if cues.types else None
    return first if first in ("boolean", "number", "list") else "item"


def _describe(view: View, column: ViewColumn) -> str:
    linked = [
        link.phrase if view.schema_only else link.value for link in view.values if link.column == column.name
    ]
    if column.type == "boolean":
        holds = "True/False"
    elif column.is_flag:
        holds = "0/1"
    elif column.type in ("number", "date"):
        holds = column.type
    elif column.choices and (column.linked or linked or len(column.choices) <= 2):
        holds = ", ".join(map(repr, column.choices))
    elif shown := linked[:3] or (
        [column.example] if column.example and (column.linked or column.names_rows) else []
    ):
        holds = ", ".join(map(repr, shown)) + ", ..."
    else:
        holds = "text"
    return f"{column.alias} ({holds})"
