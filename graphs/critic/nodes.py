"""TableCritic's stages."""

import asyncio
from dataclasses import replace
from typing import Any

from langgraph.runtime import Runtime

from graphs.candidate import Candidate
from graphs.coding.attempt import feedback
from graphs.coding.writer import Setback
from graphs.context import Context
from graphs.critic.criticism import CHECK, Critic, Verdict
from graphs.critic.excerpts import Selection
from graphs.critic.plugins import installed
from graphs.critic.reading import Reader
from graphs.critic.settings import settings_for
from graphs.critic.state import Advice, Ballot, CriticState
from graphs.critic.tools import ToolRun, all_of
from graphs.critic.voting import agree, tally
from graphs.state import study_in
from graphs.values import value_text
from llms.records import Request

Update = dict[str, Any]


async def choose_tools(state: CriticState, runtime: Runtime[Context]) -> Update:
    context, question = runtime.context, state["question"]
    study = await study_in(state, context)
    found = await asyncio.to_thread(installed)
    standing = [_earlier_ballot(c, context) for c in state.get("earlier", ()) if c.type or c.lacking]
    settings = await settings_for(context, question, found.plugins, has_earlier=bool(standing))
    tools = (
        f"Tools: {', '.join(settings.tools) or 'none'}; n = {settings.n}; rounds: up to {settings.rounds}."
    )
    context.journal.step("choose_tools", " ".join([tools, *found.faults]))
    return {
        "study": study,
        "settings": settings,
        "round": 0,
        "standing": standing,
        "leaders": [],
        "voted": False,
        "held": False,
        "accepted": False,
        "advice": Advice(),
    }


def _earlier_ballot(candidate: Candidate, context: Context) -> Ballot:
    context.journal.keep(candidate)
    # The program has been mended, and may hold the text of cells.
    code = candidate.program.code if candidate.program and not context.schema_only else None
    return Ballot(candidate, code, feedback(candidate.faults, context.schema_only))


async def first_answer(state: CriticState, runtime: Runtime[Context]) -> Update:
    context = runtime.context
    reader = Reader(context, state["question"], state["study"], state["settings"].examples)
    ballots = await reader.read(Selection(), "stated", Request([]))
    for ballot in ballots:
        context.journal.keep(ballot.candidate)
    nothing = "None: the whole table couldn't be shown, or the reply held no answer."
    context.journal.step("first_answer", _worded(ballots[0]) if ballots else nothing)
    return {"leaders": ballots}


async def criticise(state: CriticState, runtime: Runtime[Context]) -> Update:
    """Judges each earlier candidate to begin with, and from then on the present answer."""
    context, is_opening = runtime.context, state["round"] == 0
    critic = Critic(context, state["question"], state["study"], state["settings"])
    of_earlier = is_opening and bool(state["standing"])
    groups = [[ballot] for ballot in state["standing"]] if of_earlier else [state["leaders"]]
    judged: dict[str, Ballot] = {}

    async def judge(group: list[Ballot]) -> Verdict:
        verdict = await critic.judge(group[0], is_first_answer=is_opening and not of_earlier)
        # The verdict is on the value. Were only one marked, its twins could still verify each other.
        for ballot in group[:1] if verdict.check and verdict.check.passed else group:
            if verdict.check and all(check.name != CHECK for check in ballot.candidate.checks):
                candidate = context.journal.keep(ballot.candidate.with_checks(verdict.check))
                problem = verdict.suggestion or ballot.problem
                judged[candidate.id] = replace(ballot, candidate=candidate, problem=problem)
        return verdict

    verdicts = await all_of(map(judge, groups))
    pairs = [(group[0], verdict) for group, verdict in zip(groups, verdicts, strict=True)]
    summary = " ".join(f"{_worded(ballot)} ({ballot.candidate.route}): {v.reason}" for ballot, v in pairs)
    context.journal.step("criticise", summary)
    # A small model copies the code that it is shown, and an earlier program has names that it can't use.
    shows_work = not (of_earlier and (await context.models.info("coder")).small)
    setbacks = {
        ballot.candidate.route: Setback(ballot.work, verdict.suggestion)
        for ballot, verdict in pairs
        if shows_work and ballot.work and verdict.suggestion
    }
    suggestions = tuple(dict.fromkeys(verdict.suggestion for verdict in verdicts if verdict.suggestion))
    return {
        "standing": [judged.get(ballot.candidate.id, ballot) for ballot in state["standing"]],
        "leaders": [judged.get(ballot.candidate.id, ballot) for ballot in state["leaders"]],
        # The earlier candidates came here for want of confirmation, which only the tools can give.
        "accepted": not of_earlier and verdicts[0].accepted,
        "advice": Advice(suggestions, state["advice"].setbacks | setbacks),
    }


async def refine(state: CriticState, runtime: Runtime[Context]) -> Update:
    context, settings, advice = runtime.context, state["settings"], state["advice"]
    runs = [
        ToolRun(name, context, state["question"], state["study"], settings, advice) for name in settings.tools
    ]
    await all_of(run.run() for run in runs)
    context.journal.step("refine", " ".join(run.summary for run in sorted(runs, key=lambda r: not r.fault)))
    setbacks = {run.name: run.setback for run in runs if run.setback and not run.ballots}
    return {
        "round": state["round"] + 1,
        "ballots": [ballot for run in runs for ballot in run.ballots],
        "advice": replace(advice, setbacks=setbacks),
    }


async def vote(state: CriticState, runtime: Runtime[Context]) -> Update:
    if not state["ballots"]:
        runtime.context.journal.step("vote", "No tool gave an answer.")
        return {}
    groups = await asyncio.to_thread(tally, [*state["standing"], *state["ballots"]])
    held = state["voted"] and await asyncio.to_thread(agree, state["leaders"][0], groups[0][0])
    counts = "; ".join(f"{len(group)} for {_worded(group[0])}" for group in groups[:4])
    runtime.context.journal.step("vote", f"{counts}.{' The answer has held twice.' if held else ''}")
    return {"leaders": groups[0], "held": held, "voted": True}


async def finish(state: CriticState, runtime: Runtime[Context]) -> Update:
    leaders = state["leaders"] or next(iter(await asyncio.to_thread(tally, state["standing"])), [])
    runtime.context.journal.step("finish", _worded(leaders[0]) if leaders else "No answer was found.")
    return {"candidate": leaders[0].candidate if leaders else None}


def _worded(ballot: Ballot) -> str:
    return "not in the table" if ballot.candidate.lacking else value_text(ballot.candidate.value)[:100]
