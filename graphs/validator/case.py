"""What a tuned validator is shown and what it says. Training and serving both use this, and nothing else."""

import ast
import re
from collections.abc import Sequence
from dataclasses import dataclass

from graphs.known_table import KnownTable
from graphs.links import LinkedQuestion, TableLinks
from graphs.tokens import clip
from graphs.values import value_text
from llms.records import Message
from sandbox.label_lines import without_labels
from sandbox.records import ValueType

PROMPT_VERSION = 2
"""Raise it with any change to the text: an adapter knows only the prompt that it was trained on."""
APPROVAL, REJECTION = "Yes", "No"

MAX_TABLES, MAX_LINKED_COLUMNS, MAX_DESCRIBED_COLUMNS, SHOWN_CELLS = 3, 3, 10, 2
CAPTION_TOKENS, NAMES_TOKENS, NAME_TOKENS, CELL_TOKENS = 24, 120, 30, 12
CONTEXT_TOKENS, QUESTION_TOKENS, CODE_TOKENS, RESULT_TOKENS = 300, 400, 2000, 40

_INSTRUCTIONS = f"Does the program answer the question? Say {APPROVAL}, or {REJECTION} and why."
_COMMENT_LINE = re.compile(r"^[ \t]*(?:#|--).*\n?", re.MULTILINE)


@dataclass(frozen=True)
class Case:
    tables: str
    """Each one's size, title and column names."""
    question: str
    columns: tuple[str, ...]
    """The type and some cells of each that the question or the program names."""
    code: str
    result: str
    is_claim: bool = False
    context: str = ""

    def messages(self) -> list[Message]:
        """What differs between two programs for one question comes last, so the rest is read once."""
        lines = [
            self.tables,
            self.context and f"Context: {self.context}",
            f"{'Claim' if self.is_claim else 'Question'}: {self.question}",
            *self.columns,
            f"Program:\n{self.code}",
            f"Result: {self.result}",
        ]
        return [Message("system", _INSTRUCTIONS), Message("user", "\n".join(filter(None, lines)))]


def case_of(
    question: LinkedQuestion, tables: Sequence[KnownTable], code: str, value: object, kind: ValueType
) -> Case:
    """`tables` are in the request's order. Shown are `df`, the likeliest, and those that the code names."""
    code = _plain(without_labels(code))
    likeliest = question.links[0].table
    shown = [t for t in tables if t is tables[0] or t.name == likeliest or _names(code, t.name)][:MAX_TABLES]
    columns = [line for known in shown for line in _column_lines(known, question.links_to(known.name), code)]
    earlier = [turn.question for turn in question.earlier]
    return Case(
        tables="\n".join(_heading(known, "df" if known is tables[0] else known.name) for known in shown),
        question=clip(question.text, QUESTION_TOKENS),
        columns=tuple(columns[:MAX_DESCRIBED_COLUMNS]),
        code=clip(code, CODE_TOKENS),
        result=_describe_result(value, kind),
        is_claim=question.task == "verify",
        context=clip(" ".join([*earlier, question.context or ""]).strip(), CONTEXT_TOKENS),
    )


def reply_for(reason: str | None) -> str:
    """The verdict comes first, so that one token's probability decides."""
    return f"{REJECTION}: {reason}" if reason else APPROVAL


def _plain(code: str) -> str:
    """Comments say what was meant, and layout who wrote it. Neither tells whether the program is right."""
    try:
        return ast.unparse(ast.parse(code))
    except (SyntaxError, ValueError, RecursionError):  # SQL, mostly.
        return _COMMENT_LINE.sub("", code).strip()


def _names(code: str, name: str) -> bool:
    return repr(name) in code or re.search(rf"(?<!\w){re.escape(name)}(?!\w)", code) is not None


def _heading(known: KnownTable, name: str) -> str:
    title = f" {_short(known.caption, CAPTION_TOKENS)}" if known.caption else ""
    names = _short(", ".join(known.contents.columns), NAMES_TOKENS)
    return f"Table {_short(name, NAME_TOKENS)}, {known.table.data.num_rows} rows.{title}\nColumns: {names}"


def _column_lines(known: KnownTable, links: TableLinks, code: str) -> list[str]:
    linked = [link.column for link in links.values] + [link.column for link in links.columns if link.named]
    read = [name for name in known.contents.columns if _names(code, name)]
    relevant = dict.fromkeys([*list(dict.fromkeys(linked))[:MAX_LINKED_COLUMNS], *read])
    return [_column_line(known, links, name) for name in list(relevant)[:MAX_DESCRIBED_COLUMNS]]


def _column_line(known: KnownTable, links: TableLinks, name: str) -> str:
    column, profile = known.contents.columns[name], known.contents.column_profiles[name]
    facts = [" ".join(filter(None, (column.type, column.scale, column.unit)))]
    if profile.minimum is not None:
        facts.append(f"{_figure(profile.minimum)} to {_figure(profile.maximum)}")
    else:
        named = [str(link.value) for link in links.values if link.column == name]
        cells = list(dict.fromkeys([*named, *profile.frequent]))[:SHOWN_CELLS]
        facts += [repr(_short(cell, CELL_TOKENS)) for cell in cells]
    return f"{_short(name, NAME_TOKENS)}: {', '.join(facts)}"


def _describe_result(value: object, kind: ValueType) -> str:
    size = f" of {len(value)}" if isinstance(value, list) else ""
    text = _short(_figure(value) if isinstance(value, bool | float) else value_text(value), RESULT_TOKENS)
    return f"a {kind}{size}: {text}" if kind in ("list", "table") else text


def _figure(value: object) -> str:
    return f"{value:.6g}" if isinstance(value, float) else str(value)


def _short(text: str, tokens: int) -> str:
    """On one line, so that no cell can pass for a line of the prompt."""
    return clip(" ".join(text.split()), tokens)
