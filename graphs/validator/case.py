"""What a tuned validator is shown and what it says. Training and serving both use this, and nothing else."""

import re
from dataclasses import dataclass

from graphs.known_table import KnownTable
from graphs.links import LinkedQuestion
from graphs.tokens import clip
from graphs.values import value_text
from graphs.words import FILLER
from llms.records import Message
from sandbox.records import ValueType
from tabular.words import header_words, stem

PROMPT_VERSION = 1
"""Raise it with any change to the text: an adapter knows only the prompt that it was trained on."""
APPROVAL, REJECTION = "Yes", "No"

MAX_COLUMNS = 8
MAX_UNUSED_WORDS = 8
NAME_TOKENS, RESULT_TOKENS, CONTEXT_TOKENS, QUESTION_TOKENS, CODE_TOKENS = 30, 24, 400, 600, 2000

_INSTRUCTIONS = f"Does the code answer the question? Say {APPROVAL}, or {REJECTION} and why."
# Code does these under other names, so they are never listed as unused.
_OPERATION_WORDS = frozenset(
    """average mean avg promedio median mediana std count total sum combined altogether overall suma unique
    distinct different distintos distintas frequency difference diferencia percentage percent proportion
    fraction share ratio porcentaje highest largest biggest greatest most maximum max longest tallest heaviest
    deepest widest richest wealthiest hottest mayor lowest smallest least fewest minimum min shortest lightest
    cheapest poorest coldest rarest menor""".split()
)
_COMMENT_LINE = re.compile(r"^[ \t]*(?:#|--).*\n?", re.MULTILINE)
_TAG = re.compile(r"(?<=\S)<[a-z]+:\w+(?:\[\w+\])?>")


@dataclass(frozen=True)
class Case:
    columns: tuple[str, ...]
    question: str
    code: str
    result: str
    is_claim: bool = False
    context: str = ""

    def messages(self) -> list[Message]:
        """What differs between two programs for one question comes last, so the rest is read once."""
        lines = [
            self.context and f"Context: {self.context}",
            f"Columns: {', '.join(self.columns)}",
            f"{'Claim' if self.is_claim else 'Question'}: {self.question}",
            self.code,
            f"Gives {self.result}",
            (unused := self._unused_words()) and f"Unused: {' '.join(unused)}",
        ]
        text = _TAG.sub("", "\n".join(line for line in lines if line))
        return [Message("system", _INSTRUCTIONS), Message("user", text)]

    def _unused_words(self) -> list[str]:
        """A small model is slow to learn what is missing from a text, and code sees it at once."""
        asked, written = header_words([self.question, self.code])
        used = set(map(stem, written))
        unused = (word for word in asked if word not in FILLER and stem(word) not in used)
        return [word for word in dict.fromkeys(unused) if word not in _OPERATION_WORDS][:MAX_UNUSED_WORDS]


def case_of(question: LinkedQuestion, known: KnownTable, code: str, result: str) -> Case:
    """`known` is the likeliest table. Of a wide one, the columns nearest to the question are shown."""
    names = list(known.contents.columns)
    links = question.links[0]
    linked = [link.column for link in links.values] + [link.column for link in links.columns]
    room = MAX_COLUMNS if len(names) <= 2 * MAX_COLUMNS else min(MAX_COLUMNS, len(set(linked)) + 2)
    shown = list(dict.fromkeys([*linked, *names]))[:room]
    earlier = [turn.question for turn in question.earlier]
    return Case(
        columns=tuple(clip(name, NAME_TOKENS) for name in names if name in shown),
        question=clip(question.text, QUESTION_TOKENS),
        code=clip(_COMMENT_LINE.sub("", code).strip(), CODE_TOKENS),
        result=result,
        is_claim=question.task == "verify",
        context=clip(" ".join([*earlier, question.context or ""]).strip(), CONTEXT_TOKENS),
    )


def describe_result(value: object, kind: ValueType) -> str:
    size = f" of {len(value)}" if isinstance(value, list) else ""
    shown = str(value) if isinstance(value, bool) else f"{value:.6g}" if isinstance(value, float) else None
    text = clip(shown or " ".join(value_text(value).split()), RESULT_TOKENS)
    return f"a {kind}{size}: {text}" if kind in ("list", "table") else text


def reply_for(reason: str | None) -> str:
    """The verdict comes first, so that one token's probability decides."""
    return f"{REJECTION}: {reason}" if reason else APPROVAL
