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

_ROUNDS_AND_N: dict[Effort, tuple[int, int]] = {"fast": (1, 1), "balanced": (3, 3), "thorough": (3, 5)}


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


def settings_for(
    context: Context, question: Question, plugins: Mapping[str, Plugin], *, has_earlier: bool
) -> Settings:
    options, thorough = context.switches.critic, question.effort == "thorough"
    rounds, n = _ROUNDS_AND_N[question.effort]
    rounds, n = chosen(options.rounds, rounds), chosen(options.n, n)

    offered = [name for name, plugin in plugins.items() if question.task in plugin.tasks]
    named = options.claim_tools if question.task == "verify" else options.question_tools
    tools = chosen(named, CODE_TOOLS if question.effort == "fast" else (*BUILT_IN_TOOLS, *offered))
    tools = tools or (NO_TOOL,)
    usable = CODE_TOOLS if context.schema_only else (*BUILT_IN_TOOLS, NO_TOOL, *plugins)
    if any_large(context.tables):
        # No excerpt could stand for the table, and a plug-in is promised its rows in memory.
        tools = usable = LARGE_TABLE_TOOLS

    may_answer_first = options.criticism and not has_earlier and NO_TOOL in usable
    return Settings(
        rounds=rounds if options.criticism else 1,
        n=n,
        # At 0, the tools would only repeat the earlier attempts.
        temperature=chosen(options.temperature, SAMPLING_TEMPERATURE if n > 1 or has_earlier else 0.0),
        examples=chosen(options.examples, 2 if thorough else 0),
        tools=tuple(tool for tool in tools if tool in usable),
        criticism=options.criticism,
        model_critic=chosen(options.model_critic, True),
        first_answer=may_answer_first and chosen(options.first_answer, True),
        first_answer_stands=chosen(options.first_answer_stands, not thorough),
    )
