"""Shortlists readings, has a weak model pick one, and says what is left in doubt."""

import asyncio
import json
from dataclasses import dataclass, replace
from typing import NamedTuple

from rapidfuzz import fuzz, process

from graphs.asking import send
from graphs.candidate import Check
from graphs.context import Context
from graphs.question import Question
from graphs.small.defaults import is_mid_sized
from graphs.small.language.words import is_year, words_of
from graphs.small.parsing import ParsedQuestion
from graphs.small.traces.excerpt import (
    READ_BY_MODEL,
    SIDE_TEXT_TOKENS,
    excerpt_for,
    is_stated,
    reading_request,
)
from graphs.small.traces.matching import Matcher
from graphs.small.traces.ranking import Axis, Fit, Key
from graphs.small.traces.readings import Reading, readings_for
from graphs.small.traces.writing import trace_of
from graphs.smart.nodes import view_of
from graphs.smart.sheet import Cell, Path
from graphs.smart.state import SmartState
from graphs.smart.trace import write_trace
from graphs.smart.view import View
from graphs.state import Update
from graphs.tokens import clip
from llms.errors import ContextOverflow
from llms.records import Message, Request

# Margins below the best score, in log odds. A small model breaks near ties, and does harm beyond them.
OFFERED_MARGIN = 0.5
RIVAL_MARGIN = 1.5
# A mid-sized model reads the answer for itself, and may prefer a reading within this margin.
READ_MARGIN = 2.5
MAX_OFFERED = 3
LABEL_CHARACTERS = 70
REPLY_TOKENS = 100

_INSTRUCTIONS = "Each option names cells of a table. Copy the option that answers the question."
_LESSONS = (
    (
        ["value: pears; imports", "value: pears; exports"],
        "How many tonnes of pears were sold abroad?",
        "value: pears; exports",
    ),
    (
        ["value: all ages; total", "value: all ages; evening", "value: under 18; total"],
        "How many people visited the museum?",
        "value: all ages; total",
    ),
    (
        ["value: paid leave; 2019", "value: total staff costs; 2019", "value: salaries; 2019"],
        "What did the firm pay its workers in 2019, before benefits?",
        "value: salaries; 2019",
    ),
    (
        ["largest: bus, train; delays", "largest: bus, train; passengers"],
        "Which was late more often, the bus or the train?",
        "largest: bus, train; delays",
    ),
    (
        ["difference: north, south; rented", "difference: north, south; owned"],
        "How many more homeowners are there in the north than in the south?",
        "difference: north, south; owned",
    ),
)


@dataclass(frozen=True)
class Shortlist:
    matcher: Matcher
    readings: list[Reading]
    """Best first."""
    options: dict[str, Reading]
    """Those that fit about equally well, by the line that the model sees and writes."""
    lacking: str | None = None
    strangers: tuple[str, ...] = ()
    """Names that the table lacks, but that may only be saying whose table it is."""


class Pick(NamedTuple):
    reading: Reading
    how: str
    checks: tuple[Check, ...] = ()


async def write_chosen_trace(state: SmartState, context: Context) -> Update:
    """In place of SMART's `reason`: the model picks a reading that fits, and code writes the trace."""
    question, view = state["question"], view_of(state)
    assert isinstance(question, ParsedQuestion)
    shortlist = await asyncio.to_thread(shortlist_for, view, question)
    update: Update = {"steps": [], "cut_off": False, "lacking": shortlist.lacking}
    if shortlist.lacking or not shortlist.readings:
        return {**update, "summary": shortlist.lacking or "None of the guided operations fits the question."}
    pick = _pick_by_reading if is_mid_sized(await context.models.info("reasoner")) else _pick_an_option
    try:
        reading, how, checks = await pick(state, context, shortlist)
    except ContextOverflow:
        reading, how, checks = Pick(
            shortlist.readings[0], "The prompt was too long, so the best fit was taken."
        )
    doubts = await asyncio.to_thread(doubts_about, reading, shortlist, view)
    steps = await asyncio.to_thread(trace_of, reading, view)
    return {
        **update,
        "steps": steps,
        "doubts": [*doubts, *checks],
        # The shortlist has weighed these names, and `doubts` holds what became of them.
        "question": replace(question, absent_names=()),
        "summary": f"{how}\n{write_trace(steps)}",
    }


async def _pick_an_option(state: SmartState, context: Context, shortlist: Shortlist) -> Pick:
    if len(shortlist.options) < 2:
        return Pick(shortlist.readings[0], "One reading fits best.")
    temperature = context.switches.smart.temperature
    request = choice_request(shortlist, state["question"], state["guidance"], temperature)
    [reply] = await send(context, "reasoner", request)
    return Pick(
        chosen_reading(shortlist, reply.text), f"The model picked one of {len(shortlist.options)} readings."
    )


async def _pick_by_reading(state: SmartState, context: Context, shortlist: Shortlist) -> Pick:
    """The model isn't told the readings, so its arriving at one's value is worth more than a choice."""
    view, best = view_of(state), shortlist.readings[0]
    close = [reading for reading in shortlist.readings if reading.score > best.score - READ_MARGIN]
    values = await asyncio.to_thread(lambda: [_value_of(reading, view) for reading in close])
    if all(value == values[0] for value in values):
        return Pick(best, "One reading fits best.")
    excerpt = excerpt_for(view, shortlist.matcher, best)
    request = await asyncio.to_thread(reading_request, excerpt, state["question"])
    [reply] = await send(context, "reasoner", request)
    for reading, value in zip(close, values, strict=True):
        if is_stated(value, reply.text, view.sheet):
            # Between cells that the same words fit, the model could only have guessed.
            rivals = (other for other, its in zip(close, values, strict=True) if its != value)
            is_clear = _words_for(reading, shortlist) not in [_words_for(r, shortlist) for r in rivals]
            checks = [Check.of(name, "limit") for name in (READ_BY_MODEL, "clear_reading")] * is_clear
            return Pick(reading, "The model read the same value from the table.", tuple(checks))
    return Pick(best, "The model read none of the likely values, so the best fit was taken.")


def _words_for(reading: Reading, shortlist: Shortlist) -> set[str]:
    return {word for cell in reading.cells for word in shortlist.matcher.matched(cell)}


def _value_of(reading: Reading, view: View) -> object:
    return next((json.loads(step.output) for step in trace_of(reading, view)[-1:]), None)


def shortlist_for(view: View, parsed: ParsedQuestion) -> Shortlist:
    matcher = Matcher(view.sheet, parsed, is_claim=parsed.cues.types == ("boolean",))
    readings = readings_for(matcher, parsed.cues)
    if not readings:
        return Shortlist(matcher, [], {})
    close = [reading for reading in readings if reading.score >= readings[0].score - OFFERED_MARGIN]
    options: dict[str, Reading] = {}
    for reading in close[:MAX_OFFERED]:
        options.setdefault(_line(reading, view, close[:MAX_OFFERED]), reading)
    matched = {word for cell in readings[0].cells for word in matcher.matched(cell)}
    strangers = tuple(name for name in parsed.absent_names if not set(words_of(name)) <= matched)
    lacking = _what_is_lacking(matcher, readings[0], strangers, parsed)
    return Shortlist(matcher, readings, options, lacking, strangers)


def _what_is_lacking(
    matcher: Matcher, best: Reading, strangers: tuple[str, ...], parsed: ParsedQuestion
) -> str | None:
    rows, columns = {cell.row for cell in best.cells}, {cell.column for cell in best.cells}
    open_row = len(rows) == 1 and _is_open(matcher.rows, matcher.row_fits[best.cells[0].row])
    open_column = len(columns) == 1 and _is_open(matcher.columns, matcher.column_fits[best.cells[0].column])
    if strangers and (open_row or open_column):
        return f"The table doesn't mention {strangers[0]!r}."
    known = {*matcher.matched(best.cells[0]), *words_of(matcher.sheet.known.caption or "")}
    known |= {*matcher.rows.rarity, *matcher.columns.rarity}
    subject = {word for word in matcher.query.words if not word.isdecimal()}
    if (open_row or open_column) and subject and not subject & known and not matcher.query.wants_name:
        return "No row or column is about what the question asks."
    if parsed.absent_years and (matcher.rows.latest_year or matcher.columns.latest_year):
        asked = set(filter(is_year, matcher.query.words))
        if len(asked) == len(parsed.absent_years) or matcher.query.wants_change:
            return f"The table holds nothing for {parsed.absent_years[0]}."
    if best.operation == "value" and not matcher.sheet.text(best.cells[0]).strip():
        return "The cell that the question asks about is empty."
    return None


def _is_open(axis: Axis[Key], fit: Fit) -> bool:
    """Whether the question had to pick a row or column here, and none of its words did."""
    choices = [heading for heading in axis.headings.values() if heading.role != "label"]
    return len(choices) > 1 and not fit.matched and "latest year" not in fit.features


def _line(reading: Reading, view: View, offered: list[Reading]) -> str:
    """Leaves out the levels that every option shares: each token costs a small model time."""

    def side(paths: list[Path], everywhere: list[Path]) -> str:
        own = [
            [level for level in path if not all(level in p for p in everywhere)] or path[-1:]
            for path in paths
        ]
        names = list(dict.fromkeys(" ".join(" ".join(levels).split())[-LABEL_CHARACTERS:] for levels in own))
        return ", ".join(names if len(names) <= 2 else [*names[:2], "..."])

    def row(cell: Cell) -> Path:
        return cell.row.path or (view.labels.rows[cell.row],)

    def column(cell: Cell) -> Path:
        return view.sheet.columns.get(cell.column, (cell.column,))

    every = [cell for other in offered for cell in other.cells]
    sides = (side([*map(path, reading.cells[:3])], [*map(path, every)]) for path in (row, column))
    return f"{reading.operation}: {'; '.join(sides)}"


def choice_request(shortlist: Shortlist, question: Question, guidance: str, temperature: float) -> Request:
    messages = [Message("system", _INSTRUCTIONS)]
    for options, asked, answer in _LESSONS:
        messages += [Message("user", _asking(options, asked)), Message("assistant", answer)]
    notes = [
        question.context or "",
        guidance,
        *(f"Before: {turn.question}" for turn in question.earlier[-1:]),
    ]
    text = "\n".join([*(clip(note, SIDE_TEXT_TOKENS) for note in notes if note), clip(question.text, 150)])
    messages.append(Message("user", _asking(list(shortlist.options), text)))
    grammar = "root ::= " + " | ".join(json.dumps(option, ensure_ascii=False) for option in shortlist.options)
    return Request(messages, REPLY_TOKENS, temperature, grammar=grammar)


def _asking(options: list[str], question: str) -> str:
    return "\n".join([*options, f"Question: {question}"])


def chosen_reading(shortlist: Shortlist, reply: str) -> Reading:
    """With no grammar the reply may be loose, or no option at all; then the best score decides."""
    written = reply.strip().strip("`").strip()
    if written in shortlist.options:
        return shortlist.options[written]
    found = process.extractOne(written, list(shortlist.options), scorer=fuzz.partial_ratio, score_cutoff=90)
    return shortlist.options[found[0]] if found else shortlist.readings[0]


def doubts_about(chosen: Reading, shortlist: Shortlist, view: View) -> list[Check]:
    close = (other for other in shortlist.readings if other.score > chosen.score - RIVAL_MARGIN)
    value = _value_of(chosen, view)
    rival = next((other for other in close if _value_of(other, view) != value), None)
    detail = f"The question fits {_line(rival, view, [chosen, rival])!r} about as well." if rival else None
    checks = [Check("clear_reading", rival is None, detail, "limit")]
    if shortlist.strangers:
        detail = f"{shortlist.strangers[0]!r} is not in the table, and was taken to describe all of it."
        checks.append(Check("known_names", False, detail, "limit"))
    return checks
