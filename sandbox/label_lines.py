"""The labels that a program carries, as comments at its end, so that it runs again with no model."""

import json
from collections.abc import Mapping

_HEADING = "\n\n# The labels that label_texts gives. A model chose them, and you may correct them."

Labels = dict[str, dict[str, str]]
"""For each instruction, the label of each text."""


def with_labels(code: str, labels: Mapping[str, Mapping[str, str]]) -> str:
    lines: list[object] = []
    for instruction, by_text in labels.items():
        lines += [instruction, *sorted([label, text] for text, label in by_text.items())]
    comments = "".join(f"\n# {json.dumps(line, ensure_ascii=False)}" for line in lines)
    return without_labels(code) + (_HEADING + comments) * bool(lines)


def without_labels(code: str) -> str:
    return code.replace("\r\n", "\n").partition(_HEADING)[0] if _HEADING.strip() in code else code


def labels_in(code: str) -> Labels:
    """Raises ValueError for a line that was spoilt in editing."""
    labels: Labels = {}
    current: dict[str, str] = {}
    for line in code.replace("\r\n", "\n").partition(_HEADING)[2].split("\n"):
        if line.startswith(('# "', "# [")):
            match json.loads(line[2:]):
                case str(instruction):
                    current = labels.setdefault(instruction, {})
                case [str(label), str(text)]:
                    current[text] = label
                case _:
                    raise ValueError('A line of labels must be ["label", "text"].')
    return labels
