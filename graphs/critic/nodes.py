"""TableCritic's stages."""

import asyncio

from graphs.agreement import Group, agree
from graphs.candidate import Candidate
from graphs.context import Context
from graphs.critic import prompts
from graphs.critic.excerpts import Selection
from graphs.critic.plugins import installed
from graphs.critic.reading import Reader
from graphs.critic.settings import settings_for
from graphs.critic.state import CriticState
from graphs.critic.tools import ToolRun
from graphs.decide import decide, ranked
from graphs.showing import feedback_on
from graphs.state import Update, merged
from graphs.tokens import clip
from graphs.validator.prompted import MAX_ANSWERS, judge, verdicts_text
from graphs.values import value_text
from llms.errors import ContextOverflow
from llms.records import Request

REVIEW_TOKENS = 400


async def choose_tools(state: CriticState, context: Context) -> Update:
    found = await asyncio.to_thread(installed)
    settings = settings_for(context, state["question"], found.plugins, has_earlier=bool(state["candidates"]))
    tools = (
        f"Tools: {', '.join(settings.tools) or 'none'}; n = {settings.n}; rounds: up to {settings.rounds}."
    )
    start = {"round": 0, "failures": {}, "winner": None, "held": False, "accepted": False}
    return {**start, "settings": settings, "summary": " ".join([tools, *found.faults])}


async def first_answer(state: CriticState, context: Context) -> Update:
    reader = Reader(context, state["question"], state["settings"].examples)
    read = await reader.read(Selection(), "stated", Request([]))
    nothing = "None: the whole table couldn't be shown, or the reply held no answer."
    return {"candidates": read, "summary": _worded(read[0]) if read else nothing}


async def criticise(state: CriticState, context: Context) -> Update:
    """Rules first, which cost no call. Then a model sees the answers side by side."""
    settings, candidates = state["settings"], state["candidates"]
    groups = await asyncio.to_thread(ranked, candidates)
    leader, is_first_answer = groups[0][0], settings.first_answer and state["round"] == 0
    if leader.failed("fault"):
        return {"summary": f"Sent back, since the check {leader.failed('fault')[0].name} failed."}
    if is_first_answer and leader.type == "number":
        return {"summary": "Numerical reasoning goes to a tool."}
    if is_first_answer and not (leader.type and settings.model_critic and settings.first_answer_stands):
        return {"summary": "The first answer must be confirmed."}

    judged: list[Candidate] = []
    if settings.model_critic and any(candidate.approved is None for candidate in candidates):
        guidance = prompts.guidance(_reviews(groups), settings.examples)
        try:
            judged = await judge(context, "reasoner", state["question"], groups, "critic", guidance)
        except ContextOverflow:
            return {"summary": "The work was too long to show to the critic."}
    conclusion = await asyncio.to_thread(decide, merged(candidates, judged))
    assert conclusion.chosen is not None
    if state["round"] == 0 and not is_first_answer:
        # Other methods' candidates came for want of confirmation, which approval alone doesn't give.
        accepted = conclusion.is_settled and state["question"].effort != "thorough"
    else:
        lacks = {check.name for check in conclusion.chosen.failed("fault", "doubt")}
        # With no verdict to act on, another round would learn nothing.
        is_mute = state["round"] > 0 and bool(judged) and all(c.approved is None for c in judged)
        accepted = is_mute or lacks <= {"agreement", "computed"}
    return {
        "candidates": judged,
        "accepted": accepted,
        "summary": verdicts_text(judged) or "No model was asked.",
    }


async def refine(state: CriticState, context: Context) -> Update:
    groups = await asyncio.to_thread(ranked, state["candidates"])
    rejected = [group[0] for group in groups[:MAX_ANSWERS] if not any(member.is_sound for member in group)]
    objections = [feedback_on(candidate, schema_only=context.schema_only) for candidate in rejected]
    runs = [
        ToolRun(name, context, state["question"], state["settings"], objections, state["failures"].get(name))
        for name in state["settings"].tools
    ]
    await asyncio.gather(*(run.run() for run in runs))
    found = [candidate for run in runs for candidate in run.found]
    return {
        "round": state["round"] + 1,
        "candidates": found,
        "found_any": bool(found),
        "failures": {run.name: run.failure for run in runs if run.failure and not run.found},
        "stops": [run.stop for run in runs if run.stop][:1],
        "summary": " ".join(run.summary for run in sorted(runs, key=lambda run: not run.fault)),
    }


async def vote(state: CriticState, context: Context) -> Update:
    if not state["found_any"]:
        return {"summary": "No tool gave an answer."}
    groups = await asyncio.to_thread(ranked, state["candidates"])
    held = state["winner"] is not None and await asyncio.to_thread(agree, state["winner"], groups[0][0])
    counts = "; ".join(f"{len(group)} for {_worded(group[0])}" for group in groups[:MAX_ANSWERS])
    return {"winner": groups[0][0], "held": held, "summary": f"{counts}.{' It has held twice.' * held}"}


def _reviews(groups: list[Group]) -> list[str]:
    """What to check in the work of each tool that speaks for an answer."""
    reviews = []
    for candidate in (group[0] for group in groups[:MAX_ANSWERS]):
        reviews.append(
            prompts.REVIEWS.get(candidate.program.language if candidate.program else candidate.route)
        )
        if (plugin := installed().plugins.get(candidate.route)) and plugin.review:
            reviews.append(clip(plugin.review, REVIEW_TOKENS))
    return list(dict.fromkeys(filter(None, reviews)))


def _worded(candidate: Candidate) -> str:
    return "not in the table" if candidate.lacking else value_text(candidate.value)[:100]
