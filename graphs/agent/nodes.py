"""The agent's four stages."""

from dataclasses import replace
from typing import Any

from langgraph.runtime import Runtime

from graphs.agent import prompts
from graphs.agent.state import AgentState
from graphs.coding.attempt import feedback, try_draft
from graphs.coding.forms import form_for, language_of
from graphs.coding.writer import RETRY_TEMPERATURE, Setback, write_programs
from graphs.conclusion import best_of
from graphs.context import Context
from graphs.prompting import ask_about_tables
from graphs.replies import code_in
from graphs.schema import clip
from graphs.state import study_in
from graphs.study import Study
from graphs.switches import chosen
from graphs.validation.verdict import validate as validate_with_model
from graphs.values import value_text
from llms.records import Request

Update = dict[str, Any]

MAX_PROBES = 2
FINDING_TOKENS = 400
PLAN_TOKENS = 600
SMALL_REPLY_TOKENS = 80


async def explore(state: AgentState, runtime: Runtime[Context]) -> Update:
    """Links the question to the table, and settles which stages get a model call of their own."""
    context, question = runtime.context, state["question"]
    study = await study_in(state, context)

    # A small model's prose costs more than its code and misleads it, so it plans only when thorough.
    small = (await context.models.info("reasoner")).small
    staged = question.effort == "thorough" or (question.effort == "balanced" and not small)
    is_first = state.get("language", "pandas") == "pandas"
    options = context.switches.agent

    probes = chosen(
        options.probes, staged and is_first and _leaves_doubt(study, question.effort == "thorough")
    )
    small_coder = (await context.models.info("coder")).small
    # A validator that the operator gave a model of its own is worth asking, whatever writes the code.
    validator = question.effort != "fast" and (staged or not small_coder or context.own_validator)
    plans, repairs = (3, 1) if question.effort == "thorough" else (2, 1)
    if small_coder and question.effort != "thorough":
        plans, repairs = (2 if is_first else 1), 0
    return {
        "study": study,
        "probes_left": MAX_PROBES if probes and not context.schema_only else 0,
        "plans_with_model": chosen(options.planning, staged and is_first),
        "validates_with_model": chosen(options.validator, validator and is_first),
        "findings": [],
        "setbacks": [],
        "candidates": [],
        "plans_left": options.plans or plans,
        "repairs_per_plan": chosen(options.repairs, repairs),
    }


def _leaves_doubt(study: Study, thorough: bool) -> bool:
    best = study.tables[0]
    inexact = any(link.match != "exact" for link in best.values)
    return thorough or inexact or bool(study.absent_names) or not (best.columns or best.values)


async def probe(state: AgentState, runtime: Runtime[Context]) -> Update:
    context = runtime.context
    language = language_of(form_for(context.tables, "pandas"))
    text = await _ask_reasoner(state, context, prompts.PROBE[language], state["findings"])
    code = code_in(text)
    if prompts.ENOUGH in code or not code:
        context.journal.step("probe", "Nothing more to look at.")
        return {"probes_left": 0}
    result = await context.run(language, code)
    shown = result.printed or (result.failure.message if result.failure else value_text(result.value))
    finding = (
        f"A look at the data:\n```\n{clip(code, FINDING_TOKENS)}\n```\ngave: {clip(shown, FINDING_TOKENS)}"
    )
    context.journal.step("probe", finding)
    return {"probes_left": state["probes_left"] - 1, "findings": [*state["findings"], finding]}


async def plan(state: AgentState, runtime: Runtime[Context]) -> Update:
    context = runtime.context
    update = {"plans_left": state["plans_left"] - 1, "repairs": 0}
    if not state["plans_with_model"]:
        small = (await context.models.info("coder")).small
        return {**update, "plan": "" if small else prompts.PLAN_IN_COMMENTS}
    setbacks = [
        f"An earlier plan led to this program:\n```\n{setback.written}\n```\n{setback.problem}\nPlan afresh."
        for setback in state["setbacks"][-1:]
    ]
    steps = await _ask_reasoner(state, context, prompts.PLAN, [*state["findings"], *setbacks])
    context.journal.step("plan", steps)
    return {**update, "plan": f"Plan:\n{steps}"}


async def _ask_reasoner(state: AgentState, context: Context, instructions: str, notes: list[str]) -> str:
    small = (await context.models.info("reasoner")).small
    [reply] = await ask_about_tables(
        context,
        "reasoner",
        state["question"],
        state["study"],
        instructions=instructions,
        addition="\n\n".join(notes),
        options=Request([], max_tokens=SMALL_REPLY_TOKENS if small else PLAN_TOKENS),
    )
    return reply.text.strip()


async def code(state: AgentState, runtime: Runtime[Context]) -> Update:
    context, setbacks = runtime.context, state["setbacks"]
    [draft] = await write_programs(
        context,
        state["question"],
        state["study"],
        form_for(context.tables, state.get("language", "pandas")),
        guidance="\n\n".join(filter(None, [state["plan"], *state["findings"]])),
        setbacks=setbacks,
        temperature=RETRY_TEMPERATURE if _repeats_itself(setbacks) else 0.0,
    )
    context.journal.step(
        "code", draft.program.code if draft.program else "The table seems to lack the answer."
    )
    return {"draft": draft}


def _repeats_itself(setbacks: list[Setback]) -> bool:
    return len({setback.written for setback in setbacks}) < len(setbacks)


async def run(state: AgentState, runtime: Runtime[Context]) -> Update:
    context = runtime.context
    form = form_for(context.tables, state.get("language", "pandas"))
    attempt = await try_draft(context, state["question"], state["study"], state["draft"], "agent", form)
    context.journal.step("run", attempt.summary)
    if attempt.candidate is None:
        setbacks = [*state["setbacks"], attempt.setback]
        return {"attempt": attempt, "setbacks": setbacks, "repairs": state["repairs"] + 1}
    # Kept before it is judged, so that a budget that ends during validation doesn't lose it.
    context.journal.keep(attempt.candidate)
    return {"attempt": attempt}


async def validate(state: AgentState, runtime: Runtime[Context]) -> Update:
    context, attempt = runtime.context, state["attempt"]
    candidate = attempt.candidate
    assert candidate is not None
    if candidate.type and not candidate.faults and state["validates_with_model"]:
        verdict = await validate_with_model(
            context, state["question"], state["study"], candidate, attempt.draft.written
        )
        candidate = context.journal.keep(candidate.with_checks(verdict))
        # The validator saw nothing that the planner may not, so its reason is passed on even in private.
        attempt = replace(attempt, candidate=candidate, problem=feedback(candidate.faults, schema_only=False))
    doubts = " ".join(check.detail or check.name for check in candidate.failed_checks)
    context.journal.step("validate", candidate.lacking or doubts or "Every check passed.")
    return {
        "attempt": attempt,
        "candidates": [*state["candidates"], candidate],
        "setbacks": [*state["setbacks"], attempt.setback] if attempt.problem else state["setbacks"],
    }


async def finish(state: AgentState) -> Update:
    return {"candidate": best_of(state["candidates"])}
