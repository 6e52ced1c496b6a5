"""Puts a value into words."""

from typing import Any

MAX_TEXT_ITEMS = 50


def value_text(value: Any, unit: str | None = None) -> str:
    """The value in words. No model writes it, so every figure in it was computed."""
    if isinstance(value, dict) and "rows" in value:
        lines = [value["columns"], *value["rows"][:MAX_TEXT_ITEMS]]
        more = "\n…" if len(value["rows"]) > MAX_TEXT_ITEMS else ""
        return "\n".join(" | ".join(value_text(cell) for cell in line) for line in lines) + more
    if isinstance(value, list):
        more = ", …" if len(value) > MAX_TEXT_ITEMS else ""
        return ", ".join(value_text(item, unit) for item in value[:MAX_TEXT_ITEMS]) + more or "(none)"
    if value is None:
        return "(empty)"
    if isinstance(value, bool):
        return "Yes" if value else "No"
    if isinstance(value, int | float):
        figure = str(value) if isinstance(value, int) else f"{value:.15g}"
        if unit and unit[0] in "$€£¥":
            return f"{'-' * (value < 0)}{unit[0]}{figure.lstrip('-')}{unit[1:]}"
        return figure if not unit else f"{figure}{'' if unit == '%' else ' '}{unit}"
    return str(value)
