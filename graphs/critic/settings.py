"""The options as they stand for one question, with every default filled in."""

from collections.abc import Mapping
from dataclasses import dataclass

from graphs.context import Context
from graphs.critic.options import BUILT_IN_TOOLS, CODE_TOOLS
from graphs.critic.plugins import Plugin
from graphs.known_table import any_large
from graphs.question import Effort, Question
from graphs.switches import chosen

NO_TOOL = "stated"
"""Stands in for the tools where there are none: the model answers again, step by step."""

LARGE_TABLE_TOOLS = ("sql", "sql_steps")

SAMPLING_TEMPERATURE = 1.0
SMALL_SAMPLING_TEMPERATURE = 0.7

_ROUNDS_AND_N: dict[Effort, tuple[int, int]] = {"fast": (1, 1), "balanced": (3, 3), "thorough": (3, 5)}
_SMALL_ROUNDS_AND_N: dict[Effort, tuple[int, int]] = {"fast": (1, 1), "balanced": (1, 1), "thorough": (2, 2)}


@dataclass(frozen=True)
class Settings:
    rounds: int
    n: int
    temperature: float
    examples: int
    tools: tuple[str, ...]
    criticism: bool
    model_critic: bool
    first_answer: bool
    first_answer_stands: bool


async def settings_for(
    context: Context, question: Question, plugins: Mapping[str, Plugin], *, has_earlier: bool
) -> Settings:
    options, thorough = context.switches.critic, question.effort == "thorough"
    small_coder = (await context.models.info("coder")).small
    small_reasoner = (await context.models.info("reasoner")).small
    rounds, n = (_SMALL_ROUNDS_AND_N if small_coder else _ROUNDS_AND_N)[question.effort]
    rounds, n = chosen(options.rounds, rounds), chosen(options.n, n)
    sampling = SMALL_SAMPLING_TEMPERATURE if small_coder else SAMPLING_TEMPERATURE

    hurried = question.effort == "fast" or (small_reasoner and has_earlier and not thorough)
    offered = [name for name, plugin in plugins.items() if question.task in plugin.tasks]
    named = options.claim_tools if question.task == "verify" else options.question_tools
    tools = chosen(named, CODE_TOOLS if hurried else (*BUILT_IN_TOOLS, *offered)) or (NO_TOOL,)
    usable = CODE_TOOLS if context.schema_only else (*BUILT_IN_TOOLS, NO_TOOL, *plugins)
    if is_large := any_large(context.tables):
        # No excerpt could stand for the table, and a plug-in is promised its rows in memory.
        tools = usable = LARGE_TABLE_TOOLS

    # A small model can't judge its own first answer, so the tools would be called whatever it said.
    first_answer = chosen(options.first_answer, not small_reasoner or thorough or rounds == 0)
    return Settings(
        rounds=rounds if options.criticism else 1,
        n=n,
        # At 0, the tools would only repeat the earlier attempts.
        temperature=chosen(options.temperature, sampling if n > 1 or has_earlier else 0.0),
        examples=chosen(options.examples, 2 if small_reasoner or thorough else 0),
        tools=tuple(tool for tool in tools if tool in usable),
        criticism=options.criticism,
        model_critic=chosen(options.model_critic, not small_reasoner),
        first_answer=first_answer
        and options.criticism
        and not has_earlier
        and not (context.schema_only or is_large),
        first_answer_stands=chosen(options.first_answer_stands, not thorough),
    )
