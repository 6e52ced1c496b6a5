"""Fits the ranking's weights: `python -m evals.finding.weights QUESTIONS.jsonl`.

Each half of the tables is a store of its own. The weights are printed for app/finding/ranking.py.
"""

import asyncio
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import log_softmax

from app.finding.ranking import Signs
from app.intake import Upload
from app.schemas.tables import TableFields
from app.service import Service
from app.settings import Settings
from app.storage.backend import Backend
from app.storage.store import Store
from evals.finding.benchmark import no_language_model
from evals.finding.pool import Pool

PENALTY = 5e-4
# Left free, a sign that overlaps another can turn against a table for holding the query's words.
BOUNDS = [(None, 0) if name in ("missing_years", "size") else (0, None) for name in Signs._fields]

Floats = NDArray[np.float64]
Example = tuple[Floats, int]
"""A row of signs for each candidate, and the right one's row."""


def fitted(examples: list[Example], bounds: Sequence[tuple[int | None, int | None]] = BOUNDS) -> Floats:
    """A softmax over each question's candidates."""

    def loss_and_slope(weights: Floats) -> tuple[float, Floats]:
        loss, slope = PENALTY * float(weights @ weights), 2 * PENALTY * weights
        for signs, right in examples:
            logs = log_softmax(signs @ weights)
            loss -= logs[right] / len(examples)
            slope += (np.exp(logs) @ signs - signs[right]) / len(examples)
        return loss, slope

    return np.asarray(minimize(loss_and_slope, np.zeros(len(bounds)), jac=True, bounds=bounds).x)


async def _examples(service: Service, store: Store, pool: Pool) -> tuple[list[Example], list[Example]]:
    """By words alone, and beside meaning."""
    ids = {}
    for path, caption in pool.captions.items():
        with path.open("rb") as file:
            added = await service.upload(store, Upload(file, path.name, TableFields(caption=caption)), None)
        ids[path] = added.tables[0].id
    while not (sense := await service.meanings.sense_of(store, "table")) or sense.lacking:  # noqa: ASYNC110
        await asyncio.sleep(2)
    examples: tuple[list[Example], list[Example]] = [], []
    for question, path in pool.questions:
        for own, sense in zip(
            examples, (None, await service.meanings.sense_of(store, question)), strict=True
        ):
            matches = store.tables.ranking(question, sense=sense).matches
            if ids[path] in (found := [match.table_id for match in matches]):
                own.append((np.array([match.weighed for match in matches]), found.index(ids[path])))
    return examples


async def _print_weights(pool: Pool, folder: Path) -> None:
    with no_language_model() as url:
        settings = Settings(
            data_dir=folder, database_url=None, storage_url=None, s3_endpoint_url=None, llm_base_url=url
        )
        async with (
            Service(settings).running() as service,
            Backend(settings, service.data).running() as backend,
        ):
            halves = [
                await _examples(service, backend.store(str(n)), pool.part(slice(n, None, 2)))
                for n in range(2)
            ]
    by_words, beside_meaning = (first + second for first, second in zip(*halves, strict=True))
    print("By words:", Signs(*fitted(by_words).round(2).tolist()))
    *signs, nearness = fitted(beside_meaning, [*BOUNDS, (0, None)]).round(2).tolist()
    print("Beside meaning:", Signs(*signs), "and for nearness", nearness)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        asyncio.run(_print_weights(Pool.of(Path(sys.argv[1])), Path(scratch)))
