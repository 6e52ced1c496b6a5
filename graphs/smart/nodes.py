"""SMART's stages."""

import asyncio
import uuid
from dataclasses import replace

from graphs.asking import Prompt, ask, earlier_try
from graphs.candidate import Candidate, Feedback
from graphs.checks.run_checks import own_doubt
from graphs.context import Context
from graphs.known_table import MAX_ROWS_BY_EYE
from graphs.replies import MODEL_FOUND_NOTHING, declares_lacking
from graphs.showing import is_shown_whole
from graphs.smart import flattening, prompts
from graphs.smart.answers import written_answer
from graphs.smart.coverage import overreach, unseen_rows
from graphs.smart.settling import candidate_of
from graphs.smart.sheet import sheet_for
from graphs.smart.state import SmartState
from graphs.smart.trace import read_trace, write_trace
from graphs.smart.verifier import Fault, Review, review_trace
from graphs.smart.view import View, view_within
from graphs.state import Update
from graphs.switches import chosen
from graphs.tokens import table_room
from graphs.values import value_text
from llms.errors import ContextOverflow
from llms.records import Request

SHRINKS = 4


async def flatten(state: SmartState, context: Context) -> Update:
    """Labels the rows and columns, and settles which stages get a model call of their own."""
    question, options = state["question"], context.switches.smart
    if context.schema_only:
        return {"view": None, "summary": "SMART shows cells to the model, which this service doesn't allow."}
    # Beside another attempt, one call must do.
    staged = question.effort == "thorough" or (question.effort, question.strategy) == ("balanced", "smart")
    staged = staged and not state.get("feedback")
    sheet = await asyncio.to_thread(sheet_for, context.table(question.links[0].table), question)
    labels = await flattening.flatten(context, question, sheet, with_model=chosen(options.flattening, staged))
    tokens = table_room(await context.models.info("reasoner"))
    view = View(sheet, labels, sheet.rows, tuple(sheet.columns))
    if not context.aids.write_trace:
        most_rows = MAX_ROWS_BY_EYE if options.filtering else sheet.row_count
        view = await asyncio.to_thread(view_within, sheet, labels, question, tokens, most_rows)
    usable = bool(view.rows) and (options.filtering or not (view.hides_rows or view.hides_columns))
    return {
        "view": view if usable else None,
        "tokens": tokens,
        "understands": chosen(options.understanding, staged),
        "guidance": "",
        "doubts": [],
        "revisions": 0,
        "candidate_id": uuid.uuid4().hex,
        "summary": f"{len(view.rows)} of {sheet.row_count} rows and {len(view.columns)} of "
        f"{len(sheet.columns)} columns are in view; the model worded {labels.worded} labels."
        + " That is too little."
        * (not usable),
    }


async def understand(state: SmartState, context: Context) -> Update:
    [reply] = await ask(context, "reasoner", state["question"], Prompt(prompts.UNDERSTAND), _options(context))
    return {"guidance": reply.text.strip(), "summary": reply.text.strip()}


async def reason(state: SmartState, context: Context) -> Update:
    if context.aids.write_trace:
        return await context.aids.write_trace(state, context)
    return await _write_trace(state, context, None)


async def revise(state: SmartState, context: Context) -> Update:
    return {**await _write_trace(state, context, state["fault"]), "revisions": state["revisions"] + 1}


async def verify(state: SmartState, context: Context) -> Update:
    """Checks the trace and runs it. The result is kept at once, since the budget may end in a revision."""
    question, view, steps, options = state["question"], view_of(state), state["steps"], context.switches.smart
    if reason := state["lacking"]:
        if (view.hides_rows or view.hides_columns) and not question.absent_names:
            return {
                "fault": None,
                "summary": "The answer may lie in the part of the table that wasn't shown.",
            }
        lacking = Candidate("smart", "trace", work=reason, lacking=reason, id=state["candidate_id"])
        return {"fault": None, "candidates": [lacking], "summary": reason}

    review = await asyncio.to_thread(review_trace, steps, view, question, grounding=options.grounding)
    refusal = await asyncio.to_thread(overreach, review, view, question)
    if not (options.validation or context.aids.write_trace):
        review = Review(None, None, review.selected)
    fault = review.fault
    if fault and state["cut_off"]:
        fault = replace(fault, hint=f"{fault.hint} {prompts.CUT_OFF}")
    candidate = None if refusal else await candidate_of(context, question, view, steps, review)
    if candidate is None:
        return {"fault": fault, "summary": str(fault or refusal or "The trace gives no answer.")}
    candidate = replace(
        candidate.with_checks(*state["doubts"], *unseen_rows(review, view)), id=state["candidate_id"]
    )
    outcome = candidate.lacking or f"The trace holds, and gives {value_text(candidate.value)}."
    return {"fault": fault, "candidates": [candidate], "summary": str(fault or outcome)}


def view_of(state: SmartState) -> View:
    view = state["view"]
    assert view is not None
    return view


async def _write_trace(state: SmartState, context: Context, fault: Fault | None) -> Update:
    """A prompt that the server finds too long is sent again with half as much of the table."""
    question, view, tokens = state["question"], view_of(state), state["tokens"]
    earlier = [step for step in state["steps"] if step.number <= fault.step] if fault else []
    notes = [f"Guidance:\n{state['guidance']}"] * bool(state["guidance"])
    notes += map(earlier_try, state.get("feedback", []))
    if fault:
        revision = prompts.REVISE.format(fault=fault, step=fault.step)
        notes.append(earlier_try(Feedback(write_trace(earlier) or "(no steps)", revision)))

    for shrinks_left in reversed(range(SHRINKS + 1)):
        try:
            prompt = await asyncio.to_thread(_reasoning_prompt, context, view, tokens, notes)
            [reply] = await ask(context, "reasoner", question, prompt, _options(context))
            break
        except ContextOverflow:
            if not shrinks_left or not context.switches.smart.filtering:
                raise
            tokens = min(tokens, await asyncio.to_thread(View.size, view)) // 2
            view = await asyncio.to_thread(
                view_within, view.sheet, view.labels, question, tokens, MAX_ROWS_BY_EYE
            )
    steps = await asyncio.to_thread(read_trace, reply.text, earlier)
    answer = written_answer(steps[-1]) if steps and steps[-1].action == "ANSWER" else reply.text
    lacking = MODEL_FOUND_NOTHING if isinstance(answer, str) and declares_lacking(answer) else None
    return {
        "view": view,
        "tokens": tokens,
        "steps": steps or earlier,
        "cut_off": reply.cut_off,
        "doubts": own_doubt(reply.text),
        "lacking": lacking,
        "summary": lacking or write_trace(steps or earlier) or "The reply holds no trace.",
    }


def _reasoning_prompt(context: Context, view: View, tokens: int, notes: list[str]) -> Prompt:
    """The table is shown again, under its labels, only where the prompt's start doesn't give those."""
    is_plain = view.has_plain_labels and len(context.tables) == 1
    if is_plain and is_shown_whole(context, view.sheet.known, tokens):
        task, rows = prompts.REASON.format(naming=prompts.NAMES_IN_THE_TABLE), ""
    else:
        task = prompts.REASON.format(naming=prompts.NAMES_IN_THE_VIEW)
        rows = "\n".join(filter(None, [view.labels.caption, view.markdown]))
    if view.hides_rows or view.hides_columns:
        shown = {"rows": len(view.rows), "columns": len(view.columns)}
        rows += "\n" + prompts.FILTERED.format(
            **shown, all_rows=view.sheet.row_count, all_columns=len(view.sheet.columns)
        )
    return Prompt(task, notes, rows, small_reply_tokens=context.switches.smart.max_tokens)


def _options(context: Context) -> Request:
    return Request([], context.switches.smart.max_tokens, context.switches.smart.temperature)
