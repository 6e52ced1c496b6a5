"""Digests that tell whether earlier work can be used again."""

import hashlib
import json
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from importlib.metadata import version
from pathlib import Path

_PACKAGES = Path(__file__).parents[1]
_LIBRARIES = ("duckdb", "pandas", "pyarrow")


def digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True, default=str).encode()).hexdigest()


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def folder_stamp(folder: Path) -> list[tuple[str, int, int]]:
    """Changes when a file does, and is quick however large they are."""
    with suppress(OSError):
        return sorted((p.name, (stat := p.stat()).st_size, stat.st_mtime_ns) for p in folder.iterdir())
    return []


@cache
def code_digest(*packages: str) -> str:
    """Of the source itself, prompts included, so that nobody has to remember to raise a number."""
    sources = {str(p.relative_to(_PACKAGES)): file_digest(p) for name in packages for p in _sources(name)}
    return digest(sources, list(map(version, _LIBRARIES)))


def _sources(package: str) -> Iterable[Path]:
    paths = (_PACKAGES / package).rglob("*")
    return (path for path in paths if path.parent.name != "__pycache__" and path.is_file())
