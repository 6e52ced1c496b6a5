"""Makes the three files of examples. No table is in two of them."""

import asyncio
import tempfile
from collections import Counter
from collections.abc import Sequence
from itertools import cycle, groupby
from pathlib import Path

from evals.generated.writing import write_questions
from evals.local_tables import known_table
from evals.questions import seeded_rank
from finetune.errors import FinetuneError
from finetune.examples import SPLITS, Example, Split, write_examples
from finetune.making import ExampleMaker
from finetune.progress import progress
from finetune.sources import Task, tasks_in
from graphs.known_table import KnownTable
from sandbox.errors import IsolationError
from sandbox.runner import Sandbox
from tabular.errors import ReadError

QUESTIONS_PER_GENERATED_TABLE = 4
_DEAL: tuple[Split, ...] = (*SPLITS, *("train",) * 7)


def make_examples(
    sources: Sequence[Path],
    held_out: Sequence[Path],
    *,
    generated: int,
    most: int | None,
    changes: int,
    seed: int,
) -> dict[Split, list[Example]]:
    with tempfile.TemporaryDirectory() as scratch:
        tasks = [task for source in sources for task in tasks_in(source, most, seed)]
        if generated:
            tables = -(-generated // QUESTIONS_PER_GENERATED_TABLE)
            file = write_questions(Path(scratch) / "generated", tables, QUESTIONS_PER_GENERATED_TABLE, seed)
            tasks += tasks_in(file, generated, seed)
        kept_out = [task for source in held_out for task in tasks_in(source, most, seed)]
        splits = split_by_table(tasks, kept_out, seed)
        return asyncio.run(_examples(splits, Path(scratch), changes, seed))


def save_examples(examples: dict[Split, list[Example]], out: Path) -> None:
    for split in SPLITS:
        if len({example.wrong for example in examples[split]}) < 2:
            raise FinetuneError(
                f"The {split} split needs both right and wrong examples, and has {_tally(examples[split])}. "
                "Give more tables, or add some with --generated. Nothing was written."
            )
    for split in SPLITS:
        write_examples(out, split, examples[split])
        print(f"{out / split}.jsonl: {_tally(examples[split])}")


def split_by_table(tasks: list[Task], kept_out: list[Task], seed: int) -> list[tuple[Task, Split]]:
    """A fifth of the tables are held out, unless some are named; half of these choose the threshold."""
    named = {task.table for task in kept_out}

    shuffled = sorted({task.table for task in tasks}, key=lambda table: seeded_rank(seed, table))
    # Dealt in turn, since by chance a few tables could leave a split empty.
    dealt = dict(zip(shuffled, cycle(_DEAL), strict=False))

    def split_of(table: str) -> Split:
        if table in named:
            return "validation" if seeded_rank(seed, table)[1] % 2 else "test"
        return "train" if named else dealt[table]

    return [(task, split_of(task.table)) for task in sorted([*tasks, *kept_out], key=lambda task: task.table)]


async def _examples(
    tasks: list[tuple[Task, Split]], scratch: Path, changes: int, seed: int
) -> dict[Split, list[Example]]:
    found: dict[Split, dict[object, Example]] = {split: {} for split in SPLITS}
    sandbox = Sandbox()
    try:
        await sandbox.start()
        with progress("Running programs", len(tasks)) as advance:
            for table, group in groupby(tasks, lambda pair: pair[0].table):
                known = None
                for task, split in group:
                    known = known or _read(task, scratch / table)
                    maker = ExampleMaker(task, known, sandbox, seed)
                    for example in await maker.examples(changes, with_wrong_queries=split == "train"):
                        if split != "train" or not _looks_lucky(example):
                            found[split].setdefault((table, example.origin == "model", example.case), example)
                    advance()
    except IsolationError as error:
        raise FinetuneError(str(error)) from None
    finally:
        await sandbox.close()
    return {split: list(examples.values()) for split, examples in found.items()}


def _read(task: Task, store: Path) -> KnownTable:
    try:
        return known_table(task.file, store, task.item)
    except ReadError as error:
        raise FinetuneError(f"{task.file.parent / task.item.table}: {error}") from None


def _looks_lucky(example: Example) -> bool:
    """A faulty program that gave the gold answer would teach the validator to pass its like."""
    return example.fails_checks and not example.wrong


def _tally(examples: list[Example]) -> str:
    faults = Counter(example.fault for example in examples if example.fault)
    kinds = ", ".join(f"{count} {fault}" for fault, count in faults.most_common())
    return (
        f"{len(examples)} examples on {len({example.table for example in examples})} tables, "
        f"{sum(example.origin == 'model' for example in examples)} of them a model's; "
        f"{faults.total()} wrong ({kinds})"
    )
