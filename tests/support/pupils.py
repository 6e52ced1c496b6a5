"""A script for a capable model that knows which stage is asking."""

from tests.support.scripted_server import in_turn

_STAGES = {
    "pandas": "Answer with a Python program",
    "sql": "Answer with one DuckDB",
    "trace": "Answer with a trace",
    "probe": "Before anyone answers",
    "plan": "Plan how",
    "validator": "Judge each answer",
    "explanation": "Write what the asker",
    "choice": "Choose the tables",
    "labels": "Instruction:",
}


def task_of(body):
    return body["messages"][-1]["content"].rpartition("Task: ")[2]


def stage_of(body):
    return next((stage for stage, opening in _STAGES.items() if task_of(body).startswith(opening)), "other")


def by_stage(**replies):
    """Each stage's reply, its replies in turn, or a function. An unnamed judge approves of every answer."""
    defaults = {
        "probe": "len(df)",
        "plan": "1. Compute it.",
        "validator": "A: RIGHT\nB: RIGHT\nC: RIGHT\nD: RIGHT",
        **dict.fromkeys(("sql", "trace", "choice", "other"), "?"),
    }
    scripts = {
        stage: reply if callable(reply) else in_turn(*reply) if isinstance(reply, list) else in_turn(reply)
        for stage, reply in (defaults | replies).items()
    }
    return lambda body: scripts[stage_of(body)](body)


def stages_asked(server):
    """In order of arrival, which attempts side by side don't fix: sort them, or pick one attempt's."""
    return [stage_of(body) for body in server.requests]


def asked(server, stage):
    """The last message of each request that this stage made."""
    return [body["messages"][-1]["content"] for body in server.requests if stage_of(body) == stage]
