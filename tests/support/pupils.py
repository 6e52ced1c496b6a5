"""A script for a capable model that knows which stage is asking."""

from tests.support.scripted_server import in_turn

_STAGES = {
    "pandas": "by writing Python",
    "sql": "by writing one DuckDB",
    "probe": "may first look at the data",
    "plan": "You plan how",
    "validator": "You review a program that was written",
}


def stage_of(body):
    instructions = body["messages"][0]["content"]
    return next((stage for stage, sign in _STAGES.items() if sign in instructions), "other")


def by_stage(**replies):
    """Each stage's reply, or a list of its replies in turn. Unnamed stages are agreeable."""
    defaults = {"probe": "ENOUGH", "plan": "1. Compute it.", "validator": "CORRECT", "sql": "?", "other": "?"}
    scripts = {
        stage: in_turn(*reply) if isinstance(reply, list) else in_turn(reply)
        for stage, reply in (defaults | replies).items()
    }
    return lambda body: scripts[stage_of(body)](body)


def stages_asked(server):
    return [stage_of(body) for body in server.requests]
