"""Gives each row and column one label in place of its path of headers."""

import asyncio
import json
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from graphs.asking import Prompt, ask
from graphs.context import Context
from graphs.links import LinkedQuestion
from graphs.smart import prompts
from graphs.smart.sheet import Path, Row, Sheet, shared_levels
from graphs.smart.trace import read_literal
from graphs.tokens import table_room
from llms.errors import ContextOverflow
from llms.records import Request
from llms.tokens import estimate_tokens

MAX_LABEL_CHARACTERS = 300


@dataclass(frozen=True)
class Labels:
    rows: Mapping[Row, str]
    columns: Mapping[str, str]
    caption: str
    """The table's own, followed by the headers that span everything."""
    worded: int
    """How many of the labels are the model's."""


async def flatten(context: Context, question: LinkedQuestion, sheet: Sheet, *, with_model: bool) -> Labels:
    phrases: dict[Path, str] = {}
    if with_model:
        model = await context.models.info("reasoner")
        axes = await asyncio.to_thread(_nested_paths, sheet)
        for axis, paths in axes.items():
            key = ("smart headers", model.name, axis)
            if paths and key not in sheet.known.contents.memo:
                sheet.known.contents.memo[key] = await _worded(context, question, paths, table_room(model))
            phrases |= sheet.known.contents.memo.get(key, {})
    return await asyncio.to_thread(labels_for, sheet, phrases)


def labels_for(sheet: Sheet, phrases: Mapping[Path, str]) -> Labels:
    over_columns, column_paths = _without_shared(list(sheet.columns.values()))
    over_rows, row_paths = _without_shared([row.path for row in sheet.rows])
    totals_before = 0
    rows = []
    for row, path in zip(sheet.rows, row_paths, strict=True):
        totals_before += row.frame == "totals"
        unnamed = f"total {totals_before}" if row.frame == "totals" else f"row {row.position + 1}"
        rows.append(phrases.get(path) or " > ".join(path) or unnamed)
    columns = [phrases.get(path) or " > ".join(path) for path in column_paths]
    caption = [sheet.known.caption or ""]
    caption += [f"Every column is about: {level}." for level in over_columns]
    caption += [f"Every row is about: {level}." for level in over_rows]
    return Labels(
        dict(zip(sheet.rows, _distinct(rows), strict=True)),
        dict(zip(sheet.columns, _distinct(columns), strict=True)),
        " ".join(filter(None, caption)),
        sum(path in phrases for path in (*row_paths, *column_paths)),
    )


def _without_shared(paths: list[Path]) -> tuple[Path, list[Path]]:
    shared = shared_levels(paths)
    return shared, [tuple(level for level in path if level not in shared) for path in paths]


def _nested_paths(sheet: Sheet) -> dict[str, list[Path]]:
    # Which rows of a long table are at hand depends on the question, so their wording couldn't be kept.
    rows = [row.path for row in sheet.rows] if len(sheet.rows) == sheet.row_count else []
    return {
        axis: [path for path in dict.fromkeys(_without_shared(paths)[1]) if len(path) > 1]
        for axis, paths in {"columns": list(sheet.columns.values()), "rows": rows}.items()
    }


async def _worded(
    context: Context, question: LinkedQuestion, paths: list[Path], tokens: int
) -> dict[Path, str]:
    """Empty where the paths are too many for one reply, or the reply doesn't match them one to one."""
    options = context.switches.smart
    listed = json.dumps(paths, ensure_ascii=False)
    if await asyncio.to_thread(estimate_tokens, listed) > min(tokens, options.max_tokens):
        return {}
    # The wordings are kept for later questions, so the model must not see this one.
    prompt = Prompt(
        prompts.FLATTEN,
        rows=f"{len(paths)} paths: {listed}",
        with_question=False,
        small_reply_tokens=options.max_tokens,
    )
    try:
        request = Request([], options.max_tokens, options.temperature)
        [reply] = await ask(context, "reasoner", question, prompt, request)
    except ContextOverflow:
        return {}
    for start in [found.start() for found in re.finditer(r"\[\s*[\"']", reply.text)][::-1][:3]:
        phrases = read_literal(reply.text[start : reply.text.rfind("]") + 1])
        if isinstance(phrases, list) and _one_to_one(paths, phrases):
            return dict(zip(paths, phrases, strict=True))
    return {}


def _one_to_one(paths: list[Path], phrases: list[object]) -> bool:
    """A phrase that lost one of its path's figures has most likely slipped to a neighbour's place."""
    texts = [phrase for phrase in phrases if isinstance(phrase, str) and phrase.strip()]
    return len(phrases) == len(set(texts)) == len(paths) and all(
        set(re.findall(r"\d{2,}", " ".join(path))) <= set(re.findall(r"\d{2,}", text))
        for path, text in zip(paths, texts, strict=True)
    )


def _distinct(labels: Sequence[str]) -> list[str]:
    seen: Counter[str] = Counter()
    distinct = []
    for label in labels:
        label = base = " ".join(label.replace("|", "/").split())[:MAX_LABEL_CHARACTERS]
        while seen[label]:
            seen[base] += 1
            label = f"{base} #{seen[base]}"
        seen[label] = 1
        distinct.append(label)
    return distinct
