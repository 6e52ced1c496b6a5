"""Turns the command line and the environment into a run's options."""

import hashlib
import json
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from evals.errors import EvalError
from evals.questions import first_fault
from evals.results import Options
from evals.scoring.scorers import scorer_name
from graphs.switches import Switches

# The settings that can change an answer. Keys and URLs are left out, since reports get passed around.
_RECORDED_SETTINGS = (
    *("LLM_MODEL", "CODER_MODEL", "REASONER_MODEL", "VALIDATOR_MODEL", "LLM_KIND", "LLM_CONTEXT_TOKENS"),
    *("LLM_SMALL", "LLM_THINKING", "SCHEMA_ONLY", "MAX_SECONDS"),
)


def options_for(
    questions: Path,
    *,
    scorer: str | None = None,
    switches: Sequence[str] = (),
    remote: bool = False,
    **rest: Any,
) -> Options:
    """`remote` is for a service that is already running, whose settings are its own."""
    if remote and switches:
        raise EvalError("--switch can't reach a service that is already running. Leave out --url.")
    questions = questions.absolute()
    with questions.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()
    options = Options(
        questions=questions, questions_sha256=digest, scorer=scorer_name(questions, scorer), **rest
    )
    if not remote:
        names = [f"TABLEWRIGHT_{name}" for name in _RECORDED_SETTINGS]
        options.settings = {name: os.environ[name] for name in names if os.environ.get(name)}
        options.switches = {} if options.baseline else _switches(switches)
    return options


def _switches(assignments: Sequence[str]) -> dict[str, Any]:
    """Those of the environment, with each `method.name=value` put over them."""
    try:
        inherited = Switches.model_validate_json(os.environ.get("TABLEWRIGHT_SWITCHES") or "{}")
        switches = inherited.model_dump(exclude_unset=True)
        for assignment in assignments:
            path, equals, text = assignment.partition("=")
            method, _, name = path.partition(".")
            if not (equals and (name or method == "search")):
                raise EvalError(f"--switch {assignment} should look like agent.planning=false.")
            try:
                value = json.loads(text)
            except ValueError:
                value = text
            if name and isinstance(switches.setdefault(method, {}), dict):
                switches[method][name] = value
            else:
                switches[method] = {name: value} if name else value
        return Switches.model_validate(switches).model_dump(mode="json", exclude_unset=True)
    except ValidationError as error:
        raise EvalError(f"A switch is wrong: {first_fault(error)}") from None
