"""The agent's stages."""

from graphs.agent import prompts
from graphs.agent.state import AgentState, stages_for
from graphs.asking import Prompt, ask, earlier_try
from graphs.candidate import ONE_READING, Candidate, Feedback, Program
from graphs.coding.forms import language_of
from graphs.coding.running import look_at, summary_of, try_draft
from graphs.coding.writer import RETRY_TEMPERATURE, Assignment, write_programs
from graphs.context import Context
from graphs.replies import code_in
from graphs.showing import feedback_on
from graphs.state import Update
from graphs.validator.first_attempt import validate_first_attempt
from llms.records import Request

PLAN_TOKENS = 600


async def explore(state: AgentState, context: Context) -> Update:
    """The profile and the links come ready-made, so the model probes here only where a switch says so."""
    stages = stages_for(state, context)
    update: Update = {"stages": stages, "findings": [], "plans": 0, "feedback": state.get("feedback", [])}
    if not stages.probes:
        return update
    language = language_of(stages.form)
    [reply] = await ask(context, "reasoner", state["question"], Prompt(prompts.PROBE[language]))
    finding = await look_at(context, Program(language, code_in(reply.text)), stages.form)
    return {**update, "findings": [finding], "summary": finding}


async def plan(state: AgentState, context: Context) -> Update:
    update: Update = {"plans": state["plans"] + 1, "repairs": 0, "plan": ""}
    if not state["stages"].planning:
        return update
    prompt = Prompt(prompts.PLAN, [*state["findings"], *map(earlier_try, state["feedback"][-1:])])
    [reply] = await ask(context, "reasoner", state["question"], prompt, Request([], PLAN_TOKENS))
    return {**update, "plan": f"Plan:\n{reply.text.strip()}", "summary": reply.text.strip()}


async def code(state: AgentState, context: Context) -> Update:
    feedback = state["feedback"]
    repeats_itself = len({earlier.work for earlier in feedback}) < len(feedback)
    # A slow model has no time to show first that it would write the same again.
    varies = repeats_itself or (bool(feedback) and (await context.models.info("coder")).slow)
    assignment = Assignment(
        state["question"],
        state["stages"].form,
        notes=[*state["findings"], *filter(None, [state["plan"]])],
        feedback=feedback,
        may_look=len(state["findings"]) < state["stages"].looks,
        temperature=RETRY_TEMPERATURE if varies else 0.0,
    )
    [draft] = await write_programs(context, assignment)
    return {
        "draft": draft,
        "summary": draft.program.code if draft.program else "The table seems to lack the answer.",
    }


async def probe(state: AgentState, context: Context) -> Update:
    program = state["draft"].program
    assert program is not None
    finding = await look_at(context, program, state["stages"].form)
    return {"findings": [*state["findings"], finding], "summary": finding}


async def run(state: AgentState, context: Context) -> Update:
    found = await try_draft(context, state["question"], state["draft"], "agent", state["stages"].form)
    update: Update = {"summary": summary_of(found)}
    if isinstance(found, Feedback):
        return {
            **update,
            "latest": None,
            "feedback": [*state["feedback"], found],
            "repairs": state["repairs"] + 1,
        }
    return {**update, "latest": found, "candidates": [found]}


async def validate(state: AgentState, context: Context) -> Update:
    candidate = state["latest"]
    assert candidate is not None
    if state["stages"].validator and candidate.type and not candidate.failed("fault"):
        candidate = await validate_first_attempt(context, state["question"], candidate)
    found = " ".join(check.detail or check.name for check in candidate.failed())
    feedback = (
        [feedback_on(candidate, schema_only=context.schema_only)] if goes_back(state, candidate) else []
    )
    return {
        "latest": candidate,
        "candidates": [candidate],
        "feedback": [*state["feedback"], *feedback],
        "summary": candidate.lacking or found or "Every check passed.",
    }


def goes_back(state: AgentState, candidate: Candidate) -> bool:
    """Whether its writer should hear of what stands against it."""
    doubts = {check.name for check in candidate.failed("doubt")} - {ONE_READING}
    return bool(
        candidate.failed("fault") or (doubts & {"validator"} if state.get("judged_later") else doubts)
    )
