"""Look into a server's JSON, which may have any shape."""

from typing import Any


def field_at(document: Any, *path: str) -> Any:
    for key in path:
        document = document.get(key) if isinstance(document, dict) else None
    return document


def count_at(document: Any, *path: str) -> int | None:
    value = field_at(document, *path)
    return value if isinstance(value, int) and value > 0 else None


def items_at(document: Any, *path: str) -> list[dict[str, Any]]:
    items = field_at(document, *path)
    return [item for item in items if isinstance(item, dict)] if isinstance(items, list) else []
