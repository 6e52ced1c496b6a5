"""Makes the three files of examples. No table is in two of them."""

import asyncio
import tempfile
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import cycle, groupby
from operator import attrgetter
from pathlib import Path

from evals.generated.writing import write_questions
from evals.local_tables import known_table
from evals.questions import seeded_rank
from finetune.errors import FinetuneError
from finetune.examples import SPLITS, Example, Split, write_examples
from finetune.labels import without_lucky_guesses
from finetune.making import ExampleMaker
from finetune.progress import progress
from finetune.sources import Task, tasks_in
from graphs.known_table import KnownTable
from sandbox.errors import IsolationError
from sandbox.runner import Sandbox
from tabular.errors import ReadError

QUESTIONS_PER_GENERATED_TABLE = 4
_DEAL: tuple[Split, ...] = (*SPLITS, *("train",) * 7)
_ALL_FOR_TRAINING: tuple[Split, ...] = ("train",)


def make_examples(
    sources: Sequence[Path],
    held_out: Sequence[Path],
    marked: Sequence[Example] = (),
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
        tables_met = [task.table for task in tasks] + [example.table for example in marked]
        splits = split_tables(tables_met, (t.table for t in kept_out), seed)
        made = asyncio.run(_examples([*tasks, *kept_out], splits, Path(scratch), changes, seed))
    found: dict[Split, dict[object, Example]] = {split: {} for split in SPLITS}
    for example in [*marked, *without_lucky_guesses(made)]:
        split = splits[example.table]
        if split != "train" or not _looks_lucky(example):
            found[split].setdefault((example.table, example.writer, example.case), example)
    return {split: list(examples.values()) for split, examples in found.items()}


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


def split_tables(tables: Iterable[str], kept_out: Iterable[str], seed: int) -> dict[str, Split]:
    """A fifth are held out, unless some are named; half of these choose the threshold."""
    named: dict[str, Split] = {
        table: "validation" if seeded_rank(seed, table)[1] % 2 else "test" for table in kept_out
    }
    shuffled = sorted(set(tables), key=lambda table: seeded_rank(seed, table))
    # Dealt in turn, since by chance a few tables could leave a split empty.
    return dict(zip(shuffled, cycle(_ALL_FOR_TRAINING if named else _DEAL), strict=False)) | named


async def _examples(
    tasks: list[Task], splits: dict[str, Split], scratch: Path, changes: int, seed: int
) -> list[Example]:
    examples: list[Example] = []
    sandbox = Sandbox()
    try:
        await sandbox.start()
        with progress("Running programs", len(tasks)) as advance:
            for table, group in groupby(sorted(tasks, key=attrgetter("table")), attrgetter("table")):
                known = None
                for task in group:
                    known = known or _read(task, scratch / table)
                    maker = ExampleMaker(task, known, sandbox, seed)
                    examples += await maker.examples(changes, with_wrong_queries=splits[table] == "train")
                    advance()
    except IsolationError as error:
        raise FinetuneError(str(error)) from None
    finally:
        await sandbox.close()
    return examples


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
