"""The agent's working state, and which of its stages get a model call of their own."""

from dataclasses import dataclass

from graphs.candidate import Candidate
from graphs.coding.forms import Form, form_for
from graphs.coding.writer import Draft
from graphs.context import Context
from graphs.state import MethodState
from graphs.switches import chosen
from sandbox.records import Language

MAX_LOOKS, MAX_LOOKS_WHEN_FAST = 8, 3


class AgentState(MethodState, total=False):
    language: Language
    """pandas unless given. That attempt is the first, and only it has the optional stages."""
    judged_later: bool
    """A judge will see this attempt's doubts beside another's work, so the writer needn't."""
    stages: "Stages"
    findings: list[str]
    plan: str
    plans: int
    repairs: int
    draft: Draft
    latest: Candidate | None


@dataclass(frozen=True)
class Stages:
    form: Form
    probes: bool
    looks: int
    planning: bool
    validator: bool
    plans: int
    repairs: int


def stages_for(state: AgentState, context: Context) -> Stages:
    options, effort = context.switches.agent, state["question"].effort
    language, answers_objection = state.get("language", "pandas"), bool(state.get("feedback"))
    is_first = language == "pandas" and not answers_objection
    staged = is_first and effort == "thorough"
    may_look = options.probes is not False and not context.schema_only
    return Stages(
        form=form_for(context.tables, language),
        probes=may_look and is_first and chosen(options.probes, staged),
        looks=may_look * (MAX_LOOKS_WHEN_FAST if effort == "fast" else MAX_LOOKS),
        planning=is_first and chosen(options.planning, staged),
        validator=is_first
        and chosen(options.validator, staged or (context.own_validator and effort != "fast")),
        plans=1 if answers_objection else chosen(options.plans, 3 if effort == "thorough" else 2),
        repairs=chosen(options.repairs, 1),
    )
