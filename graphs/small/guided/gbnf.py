"""Writes GBNF from templates in which {name} stands for a rule."""

import json
import re
from collections.abc import Iterable

_SLOT = re.compile(r"\{([a-z0-9-]+)\}")
# Marks braces that came from a cell, so that they are never read as a slot.
_OPEN_BRACE = "\0"


def verbatim(text: str) -> str:
    return text.replace(_OPEN_BRACE, "").replace("{", _OPEN_BRACE)


class Grammar:
    def __init__(self) -> None:
        self._rules: dict[str, list[str]] = {}

    def rule(self, name: str, templates: Iterable[str]) -> str:
        """Defines a rule and gives its slot. A template that uses an empty or unknown rule is dropped."""
        self._rules[name] = [
            template
            for template in dict.fromkeys(templates)
            if all(self._rules.get(slot) for slot in _SLOT.findall(template))
        ]
        return f"{{{name}}}"

    def has(self, name: str) -> bool:
        return bool(self._rules.get(name))

    def __str__(self) -> str:
        return "\n".join(
            f"{name} ::= {' | '.join(map(_sequence, templates))}"
            for name, templates in self._rules.items()
            if templates
        )


def _sequence(template: str) -> str:
    parts = [
        part if position % 2 else json.dumps(part.replace(_OPEN_BRACE, "{"), ensure_ascii=False)
        for position, part in enumerate(_SLOT.split(template))
        if part
    ]
    return " ".join(parts) or '""'
