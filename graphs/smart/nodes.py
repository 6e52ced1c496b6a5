"""SMART's stages."""

import asyncio
import uuid
from dataclasses import replace
from typing import Any

from langgraph.runtime import Runtime

from graphs.candidate import Candidate
from graphs.context import Context
from graphs.replies import MODEL_FOUND_NOTHING, declares_lacking
from graphs.schema import schema_budget
from graphs.smart import flattening, prompts, settling
from graphs.smart.answers import written_answer
from graphs.smart.coverage import overreach
from graphs.smart.guided import choosing
from graphs.smart.guided.writing import trace_of
from graphs.smart.requests import reasoning_messages, revision_messages, understanding_messages
from graphs.smart.sheet import sheet_for
from graphs.smart.state import SmartState
from graphs.smart.trace import read_trace, write_trace
from graphs.smart.verifier import Fault, Review, review_trace
from graphs.smart.view import View, view_within
from graphs.state import study_in
from graphs.switches import chosen
from graphs.values import value_text
from llms.errors import ContextOverflow
from llms.records import Message, Request

Update = dict[str, Any]

SHRINKS = 4
SMALL_UNDERSTANDING_TOKENS = 120


async def flatten(state: SmartState, runtime: Runtime[Context]) -> Update:
    """Labels the rows and columns, and settles which stages get a model call of their own."""
    context, question, options = runtime.context, state["question"], runtime.context.switches.smart
    if context.schema_only:
        context.journal.step("flatten", "SMART shows cells to the model, which this service doesn't allow.")
        return {"view": None, "candidate": None}
    study = await study_in(state, context)

    model = await context.models.info("reasoner")
    guided = chosen(options.guided, model.small)
    staged = question.effort != "fast" and not model.small
    sheet = await asyncio.to_thread(sheet_for, context.table(study.tables[0].table), study)
    labels = await flattening.flatten(context, sheet, with_model=chosen(options.flattening, staged))
    tokens = schema_budget(model)
    view = View(sheet, labels, sheet.rows, tuple(sheet.columns))
    if not guided:
        view = await asyncio.to_thread(view_within, sheet, labels, question.text, study, tokens)
    usable = bool(view.rows) and (options.filtering or not (view.hides_rows or view.hides_columns))
    context.journal.step(
        "flatten",
        f"{len(view.rows)} of {sheet.row_count} rows and {len(view.columns)} of {len(sheet.columns)} columns "
        f"are in view; the model worded {labels.worded} labels." + ("" if usable else " That is too little."),
    )
    return {
        "study": study,
        "view": view if usable else None,
        "tokens": tokens,
        "guided": guided,
        "understands": chosen(options.understanding, staged),
        "guidance": "",
        "doubts": [],
        "revisions": 0,
        "candidate": None,
        "candidate_id": uuid.uuid4().hex,
    }


async def understand(state: SmartState, runtime: Runtime[Context]) -> Update:
    context = runtime.context
    messages = await asyncio.to_thread(
        understanding_messages, _view(state), state["question"], state["tokens"]
    )
    request = _request(context, messages)
    if state["guided"]:
        request = replace(request, max_tokens=SMALL_UNDERSTANDING_TOKENS)
    try:
        [reply] = await context.complete("reasoner", request)
    except ContextOverflow:
        context.journal.step("understand", "Left out: the headers are too long for the model.")
        return {}
    context.journal.step("understand", reply.text.strip())
    return {"guidance": reply.text.strip()}


async def reason(state: SmartState, runtime: Runtime[Context]) -> Update:
    update = await _write_trace(state, runtime.context, None)
    runtime.context.journal.step("reason", _summary(update))
    return update


async def choose(state: SmartState, runtime: Runtime[Context]) -> Update:
    """A small model's `reason`: it picks among the readings that fit, and the service writes the trace."""
    context, question, study, view = runtime.context, state["question"], state["study"], _view(state)
    shortlist = await asyncio.to_thread(choosing.shortlist_for, view, question, study)
    update: Update = {"steps": [], "cut_off": False, "lacking": shortlist.lacking}
    if shortlist.lacking or not shortlist.readings:
        context.journal.step(
            "choose", shortlist.lacking or "None of the guided operations fits the question."
        )
        return update
    reading, how = shortlist.readings[0], "One reading fits best."
    if len(shortlist.options) > 1:
        temperature = context.switches.smart.temperature
        request = choosing.choice_request(shortlist, question, state["guidance"], temperature)
        try:
            [reply] = await context.complete("reasoner", request)
        except ContextOverflow:
            how = "The options were too long for the model, so the best fit was taken."
        else:
            reading = choosing.chosen_reading(shortlist, reply.text)
            how = f"The model picked one of {len(shortlist.options)} readings."
    update["steps"] = await asyncio.to_thread(trace_of, reading, view)
    update["doubts"] = await asyncio.to_thread(choosing.doubts_about, reading, shortlist, view)
    # The shortlist has weighed these names, and `doubts` holds what became of them.
    update["study"] = replace(study, absent_names=())
    context.journal.step("choose", f"{how}\n{write_trace(update['steps'])}")
    return update


async def revise(state: SmartState, runtime: Runtime[Context]) -> Update:
    update = await _write_trace(state, runtime.context, state["fault"])
    runtime.context.journal.step("revise", _summary(update))
    return {**update, "revisions": state["revisions"] + 1}


async def _write_trace(state: SmartState, context: Context, fault: Fault | None) -> Update:
    """A prompt that the server finds too long is sent again with half as much of the table."""
    question, view, tokens = state["question"], _view(state), state["tokens"]
    earlier = [step for step in state["steps"] if step.number <= fault.step] if fault else []

    def messages() -> list[Message]:
        revision = revision_messages(earlier, fault, tokens) if fault else []
        return reasoning_messages(view, question, state["guidance"], tokens) + revision

    for shrinks_left in reversed(range(SHRINKS + 1)):
        try:
            [reply] = await context.complete("reasoner", _request(context, await asyncio.to_thread(messages)))
            break
        except ContextOverflow:
            if not shrinks_left or not context.switches.smart.filtering:
                raise
            tokens = min(tokens, await asyncio.to_thread(View.size, view)) // 2
            view = await asyncio.to_thread(
                view_within, view.sheet, view.labels, question.text, state["study"], tokens
            )
    steps = await asyncio.to_thread(read_trace, reply.text, earlier)
    answer = written_answer(steps[-1]) if steps and steps[-1].action == "ANSWER" else reply.text
    lacks = isinstance(answer, str) and declares_lacking(answer)
    return {
        "view": view,
        "tokens": tokens,
        "steps": steps or earlier,
        "cut_off": reply.cut_off,
        "lacking": MODEL_FOUND_NOTHING if lacks else None,
    }


async def verify(state: SmartState, runtime: Runtime[Context]) -> Update:
    """Checks the trace and runs it. The result is kept at once, since the budget may end in a revision."""
    context, options = runtime.context, runtime.context.switches.smart
    question, study, view, steps = state["question"], state["study"], _view(state), state["steps"]
    if reason := state["lacking"]:
        if (view.hides_rows or view.hides_columns) and not (study.absent_names or study.absent_years):
            context.journal.step("verify", "The answer may lie in the part of the table that wasn't shown.")
            return {"fault": None}
        context.journal.step("verify", reason)
        return {"fault": None, "candidate": _keep(state, context, settling.lacking(reason))}

    review = await asyncio.to_thread(review_trace, steps, view, question, study, grounding=options.grounding)
    refusal = await asyncio.to_thread(overreach, review, view, study)
    if not (options.validation or state["guided"]):
        review = Review(None, None, review.selected)
    fault = review.fault
    if fault and state["cut_off"]:
        fault = replace(fault, hint=f"{fault.hint} {prompts.CUT_OFF}")
    candidate = (
        None if refusal else await settling.candidate_of(context, question, study, view, steps, review)
    )
    if candidate is None:
        context.journal.step("verify", str(fault or refusal or "The trace gives no answer."))
        return {"fault": fault}
    if not candidate.lacking:
        candidate = candidate.with_checks(*state["doubts"])
    outcome = candidate.lacking or f"The trace holds, and gives {value_text(candidate.value)}."
    context.journal.step("verify", str(fault or outcome))
    return {"fault": fault, "candidate": _keep(state, context, candidate)}


def _keep(state: SmartState, context: Context, candidate: Candidate) -> Candidate:
    return context.journal.keep(replace(candidate, id=state["candidate_id"]))


def _view(state: SmartState) -> View:
    view = state["view"]
    assert view is not None
    return view


def _request(context: Context, messages: list[Message]) -> Request:
    options = context.switches.smart
    return Request(messages, options.max_tokens, options.temperature)


def _summary(update: Update) -> str:
    return str(update["lacking"] or write_trace(update["steps"]) or "The reply holds no trace.")
