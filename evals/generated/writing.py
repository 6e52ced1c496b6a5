"""Draws questions for random tables, and writes both in the format that the evaluations read."""

import json
from dataclasses import replace
from pathlib import Path
from random import Random
from typing import Any

import numpy as np
import pandas as pd

from evals.errors import EvalError
from evals.generated.conditions import Unsuitable, absent_value, pick
from evals.generated.domains import load_domains
from evals.generated.english import english_slots
from evals.generated.kinds import KINDS
from evals.generated.phrasing import as_typed, fill, load_templates
from evals.generated.queries import Query
from evals.generated.spanish import contracted, spanish_slots
from evals.generated.tables import Sheet, distinctive_part, invent_name, make_sheet

MAX_TABLES = 100_000
MAX_PER_TABLE = 200
_SPANISH_EVERY = 16
_LACKING_COLUMN_SHARE = 0.09
_LACKING_VALUE_SHARE = 0.06
_CLAIM_SHARE = 0.4
"""Of the yes/no kinds."""
_DRAWS_PER_KIND = 20


def write_questions(folder: Path, tables: int, per_table: int, seed: int) -> Path:
    """Writes `tables/*.csv` and `questions.jsonl`, and returns the latter's path.

    An answerable line has a `program`, one pandas expression over `df`. An unanswerable one has `lacks`:
    the `column` that isn't in the table, or the `value` that isn't in that column. Both have their `kind`.
    With one seed, fewer tables are the start of more.
    """
    if not (1 <= tables <= MAX_TABLES and 1 <= per_table <= MAX_PER_TABLE):
        raise EvalError(f"Ask for 1 to {MAX_TABLES:,} tables, with 1 to {MAX_PER_TABLE} questions each.")
    (folder / "tables").mkdir(parents=True, exist_ok=True)
    path = folder / "questions.jsonl"
    with path.open("w", encoding="utf-8", newline="\n") as lines:
        for number in range(1, tables + 1):
            rng = Random(f"{seed}:{number}")
            language = "en" if number % _SPANISH_EVERY else "es"
            name, domain = rng.choice(
                [each for each in load_domains().items() if each[1].language == language]
            )
            sheet, table = make_sheet(domain, rng), f"tables/{name}_{number}.csv"
            (folder / table).write_bytes(sheet.csv().encode())
            for place, question in enumerate(_questions(sheet, per_table, rng), 1):
                line = {"id": f"{seed}-{number}-{place}", "table": table, **question}
                lines.write(json.dumps(line, ensure_ascii=False, allow_nan=False) + "\n")
    return path


def _questions(sheet: Sheet, count: int, rng: Random) -> list[dict[str, Any]]:
    found: dict[str, dict[str, Any]] = {}
    while len(found) < count:
        question = _question(sheet, rng)
        found.setdefault(question["question"].lower(), question)
    return list(found.values())


def _question(sheet: Sheet, rng: Random) -> dict[str, Any]:
    shares = [_LACKING_COLUMN_SHARE, _LACKING_VALUE_SHARE, 1 - _LACKING_COLUMN_SHARE - _LACKING_VALUE_SHARE]
    lacks = rng.choices(["column", "value", None], shares)[0]
    language = sheet.domain.language
    kinds = [
        kind for kind in load_templates(language, "answer") if lacks != "value" or KINDS[kind].needs_rows
    ]
    while True:
        # The kind and the truth are kept for many draws, or those that are easy to draw would crowd in.
        kind, truth = rng.choices(kinds, [KINDS[each].weight for each in kinds])[0], rng.random() < 0.5
        is_claim = not lacks and kind in load_templates(language, "verify") and rng.random() < _CLAIM_SHARE
        for _ in range(_DRAWS_PER_KIND):
            query = Query(sheet, rng, truth=truth, high=rng.random() < 0.62)
            try:
                outcome = _outcome(query, kind, lacks)
                task = "verify" if is_claim else "answer"
                return {"question": _worded(query, kind, task), "task": task, **outcome, "kind": kind}
            except Unsuitable:
                continue


def _outcome(query: Query, kind: str, lacks: str | None) -> dict[str, Any]:
    if lacks == "column":
        query.lacking = query.rng.choice(query.sheet.hidden)
    program = KINDS[kind].draw(query)
    if query.lacking:
        if query.lacking not in query.used:
            raise Unsuitable
        return {"answer": None, "type": "unanswerable", "lacks": {"column": query.lacking.header}}
    if lacks:
        return {"answer": None, "type": "unanswerable", "lacks": _swap_in_absent_value(query)}
    answer = as_gold(query.evaluate(program))
    if KINDS[kind].is_yes_no and answer != query.truth:
        raise Unsuitable
    return {"answer": answer, "type": kind, "program": program}


def _swap_in_absent_value(query: Query) -> dict[str, Any]:
    rng, sheet = query.rng, query.sheet
    if query.names:
        column, value = sheet.names, invent_name(sheet.domain, rng)
        if distinctive_part(value) in map(distinctive_part, column.cells):
            raise Unsuitable
        query.names[rng.randrange(len(query.names))] = value
    elif query.groups and query.subject:
        column, value = query.subject, absent_value(query.subject, rng)
        query.groups[rng.randrange(len(query.groups))] = value
    else:
        places = [
            place
            for place, condition in enumerate(query.conditions)
            if condition.test == "==" and condition.column.kind in ("category", "year", "date")
        ]
        (place,) = pick(places, 1, rng)
        column = query.conditions[place].column
        value = absent_value(column, rng)
        query.conditions[place] = replace(query.conditions[place], values=(value,))
    return {"column": column.header, "value": value}


def _worded(query: Query, kind: str, task: str) -> str:
    language = query.sheet.domain.language
    templates = load_templates(language, task)[kind]
    if language == "es":
        return as_typed(contracted(fill(templates, spanish_slots(query), query)), query.rng)
    return as_typed(fill(templates, english_slots(query), query), query.rng)


def as_gold(value: Any) -> Any:
    """A program's value as JSON. Floats are rounded to six decimals, and dates are ISO days."""
    if isinstance(value, list):
        return [as_gold(each) for each in value]
    if isinstance(value, pd.Timestamp):
        return value.date().isoformat()
    if isinstance(value, np.generic):
        value = value.item()
    return round(value, 6) if isinstance(value, float) else value
