"""Which models are weak, and the switches that suit them where the operator left those null."""

import asyncio
from dataclasses import replace
from typing import TypeVar

from pydantic import BaseModel

from graphs.context import Context
from graphs.critic.options import CODE_TOOLS
from graphs.critic.plugins import installed
from graphs.question import Question
from llms.records import ModelInfo

SAMPLING_TEMPERATURE = 0.7
MID_SIZED_BELOW_PARAMETERS = 10e9

Options = TypeVar("Options", bound=BaseModel)


def is_mid_sized(model: ModelInfo) -> bool:
    """Only where it is slow: on a GPU, such a model can afford a capable one's attempts and judge."""
    return model.slow and not model.small and 0 < (model.parameters or 0) < MID_SIZED_BELOW_PARAMETERS


def is_weak(model: ModelInfo) -> bool:
    return model.small or is_mid_sized(model)


async def switches_for(context: Context, question: Question, *, has_earlier: bool) -> Context:
    """Its prose costs more than its code and misleads it, and it echoes criticism rather than act on it."""
    switches, thorough = context.switches, question.effort == "thorough"
    agent, smart, critic = switches.agent, switches.smart, switches.critic
    if not thorough:
        agent = _filled(agent, repairs=0, plans=1)
    critic = _filled(critic, rounds=2 if thorough else 1, n=2 if thorough else 1)
    if has_earlier or critic.n != 1:
        critic = _filled(critic, temperature=SAMPLING_TEMPERATURE)
    if is_weak(await context.models.info("reasoner")):
        smart = _filled(smart, flattening=False, understanding=False)
        # It can't judge its own first answer, so the tools would be called whatever it said.
        critic = _filled(critic, model_critic=False, first_answer=thorough or critic.rounds == 0)
        # Nor can it cut out a sub-table.
        plugins = (await asyncio.to_thread(installed)).plugins
        offered = [name for name, plugin in plugins.items() if question.task in plugin.tasks]
        is_hurried = question.effort == "fast" or (has_earlier and not thorough)
        tools = CODE_TOOLS if is_hurried else (*CODE_TOOLS, *offered)
        critic = _filled(critic, question_tools=tools, claim_tools=tools)
    # Its code prompts have worked examples of their own.
    critic = _filled(critic, examples=0)
    return replace(
        context, switches=switches.model_copy(update={"agent": agent, "smart": smart, "critic": critic})
    )


def _filled(options: Options, **defaults: object) -> Options:
    return options.model_copy(update={k: v for k, v in defaults.items() if getattr(options, k) is None})
