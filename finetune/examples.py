"""An example for the validator, and the files that hold them."""

from collections.abc import Iterable
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ValidationError

from evals.questions import MAX_FILE_BYTES, first_fault
from finetune.errors import FinetuneError
from graphs.validator.case import Case

Split = Literal["train", "validation", "test"]
SPLITS: tuple[Split, ...] = ("train", "validation", "test")
Fault = Literal["column", "type", "logic", "count"]
UNEXPLAINED = "the steps don't follow the question."


class Example(BaseModel):
    case: Case
    fault: Fault | None
    """None for a program that gave the gold answer."""
    reason: str | None
    origin: Literal["correct", "changed", "search", "model"]
    """A program known to be right, a change to one, a wrong query of the search's, or a model's own."""
    writer: str | None
    """The model that wrote the program, or the right one that it is a change to."""
    fails_checks: bool
    """The checks in code keep it from `verified` by themselves."""
    source: str
    table: str
    """A hash of the table's file, so that a copy lands in the same split."""

    @property
    def wrong(self) -> bool:
        return self.fault is not None

    @property
    def is_yes_or_no(self) -> bool:
        """A wrong program gives the right yes or no half of the time, so such a label says little."""
        return self.case.result in ("True", "False")


class _OfAnyRelease(BaseModel):
    case: dict[str, object]
    fault: Fault | None


def write_examples(folder: Path, split: Split, examples: Iterable[Example]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    draft = folder / f"{split}.draft"
    draft.write_text("".join(example.model_dump_json() + "\n" for example in examples), "utf-8")
    draft.replace(folder / f"{split}.jsonl")


def check_replaceable(folder: Path) -> None:
    """Benchmarks name their files as we do."""
    for path in (folder / f"{split}.jsonl" for split in SPLITS):
        if path.exists():
            with path.open("rb") as file:
                try:
                    _OfAnyRelease.model_validate_json(file.readline())
                except ValidationError:
                    raise FinetuneError(
                        f"{path} holds something else than examples. Choose another --out."
                    ) from None


def read_examples(folder: Path, split: Split) -> list[Example]:
    path = folder / f"{split}.jsonl"
    if not path.is_file():
        raise FinetuneError(f"There is no {path}. Make it with `tablewright-finetune data --out {folder}`.")
    if path.stat().st_size > MAX_FILE_BYTES:
        raise FinetuneError(f"{path} is larger than the limit of {MAX_FILE_BYTES:,} bytes.")
    examples = []
    for number, line in enumerate(path.read_bytes().splitlines(), 1):
        try:
            examples += [Example.model_validate_json(line)] if line.strip() else []
        except ValidationError as error:
            raise FinetuneError(
                f"{path}, line {number}: {first_fault(error)}. "
                "If an earlier release made it, run `tablewright-finetune data` again."
            ) from None
    if len({example.wrong for example in examples}) < 2:
        raise FinetuneError(f"{path} needs both right and wrong examples. Make it from more tables.")
    return examples
