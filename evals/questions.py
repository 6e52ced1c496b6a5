"""A file of questions with gold answers, and seeded samples of it."""

import hashlib
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from evals.errors import EvalError

MAX_FILE_BYTES = 2**30


class Inputs(BaseModel):
    """All that a method may see of an item."""

    table: str = Field(min_length=1)
    question: str
    task: Literal["answer", "verify"] = "answer"
    caption: str | None = None
    context: str | None = None
    choices: list[str] | None = None
    unit: str | None = None

    def full_context(self) -> str | None:
        """The service has no field for choices or a unit, so they follow the text around the table."""
        lines = [
            self.context,
            self.choices and f"The answer is one of: {'; '.join(self.choices)}",
            self.unit and f"The unit of the answer is: {self.unit}",
        ]
        return "\n".join(line for line in lines if line) or None


class Item(Inputs):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    id: str
    answer: Any
    type: str | None = None
    answer_text: str | None = None
    answer_canon: list[str] | None = None
    missing: str | None = None
    """An unanswerable question's own words for what the table lacks."""

    @property
    def unanswerable(self) -> bool:
        return self.answer is None and self.type == "unanswerable"

    def inputs(self) -> Inputs:
        return Inputs(**self.model_dump(include=set(Inputs.model_fields)))


def load_items(path: Path) -> list[Item]:
    if path.stat().st_size > MAX_FILE_BYTES:
        raise EvalError(f"{path} is larger than the limit of {MAX_FILE_BYTES:,} bytes.")
    items: dict[str, Item] = {}
    for number, line in enumerate(path.read_bytes().removeprefix(b"\xef\xbb\xbf").splitlines(), 1):
        if not line.strip():
            continue
        try:
            item = Item.model_validate_json(line)
        except ValidationError as error:
            raise EvalError(f"{path}, line {number}: {first_fault(error)}") from None
        if item.id in items:
            raise EvalError(f"{path}, line {number}: the id {item.id!r} is used twice.")
        if not (path.parent / item.table).is_file():
            raise EvalError(f"{path}, line {number}: there is no table file {path.parent / item.table}.")
        items[item.id] = item
    if not items:
        raise EvalError(f"{path} holds no questions.")
    return list(items.values())


def first_fault(error: ValidationError) -> str:
    fault = error.errors()[0]
    return ": ".join(filter(None, [".".join(map(str, fault["loc"])), fault["msg"]]))


def seeded_rank(seed: int, name: str) -> bytes:
    """Unlike `random`, a hash gives the same order in every version of Python."""
    return hashlib.sha256(f"{seed}:{name}".encode()).digest()


def sample(items: Iterable[Item], size: int | None, seed: int) -> list[Item]:
    """With one seed, a smaller sample is the start of a larger one."""
    return sorted(items, key=lambda item: seeded_rank(seed, item.id))[:size]


def by_table(items: Iterable[Item]) -> list[Item]:
    """A table's questions together, so that the model server's prefix cache is of use."""
    groups: dict[str, list[Item]] = {}
    for item in items:
        groups.setdefault(item.table, []).append(item)
    return [item for group in groups.values() for item in group]
