"""Templates of questions: `[a|b]` is a choice and `{slot}` is a phrase that a language supplies."""

import re
import tomllib
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from random import Random

from evals.generated.conditions import Unsuitable
from evals.generated.queries import Query
from evals.generated.tables import Column

SUBJECT = "\0"
"""Marks where a phrase takes the subject that follows its slot, as in `{ask}<the {best} {row}>`."""

_WRAPPED = re.compile(r"\{(\w+)\}<([^>]*)>")
_CHOICE = re.compile(r"\[([^\[\]]*)\]")
_SLOT = re.compile(r"\{(\w+)\}")
_STATE_CONDITIONS = {"rows", "row", "which", "scope", "short", "lead", "are", "is", "is_a", "are_all"}
_TRIES = 40


@cache
def load_templates(language: str, task: str) -> dict[str, list[str]]:
    """By kind of question."""
    text = Path(__file__).with_name(f"phrasings_{language}.toml").read_text(encoding="utf-8")
    entries = tomllib.loads(text)[task]
    return {kind: lines.strip().splitlines() for kinds, lines in entries.items() for kind in kinds.split()}


def expand(template: str, rng: Random) -> str:
    changed = 1
    while changed:
        template, changed = _CHOICE.subn(lambda found: rng.choice(found[1].split("|")), template)
    return template


def fill(templates: Sequence[str], slots: Mapping[str, str], query: Query) -> str:
    """A template is passed over if it needs a phrase that this query lacks, or leaves out its conditions."""
    for _ in range(_TRIES):
        template = expand(query.rng.choice(templates), query.rng)
        wanted = set(_SLOT.findall(template))
        if wanted <= slots.keys() and (not query.conditions or wanted & _STATE_CONDITIONS):
            template = _WRAPPED.sub(lambda found: slots[found[1]].replace(SUBJECT, found[2]), template)
            text = " ".join(template.format_map(slots).split())
            return re.sub(r" ([?.,:])", r"\1", text)
    raise Unsuitable


def noun_for(column: Column, rng: Random) -> str:
    """Mostly the header's own word."""
    return column.noun if rng.random() < 0.8 else rng.choice(column.attribute.nouns)


def as_typed(text: str, rng: Random) -> str:
    """Capitals and closing marks, which people often leave out."""
    chance = rng.random()
    if chance < 0.15:
        text = text.lower()
        return text.strip("¿?.") if chance < 0.09 else text
    if text[-1] not in "?." and chance < 0.55:
        return text
    return re.sub(r"\w", lambda first: first[0].upper(), text, count=1)
