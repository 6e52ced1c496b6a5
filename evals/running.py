"""One run: the questions that a folder still lacks are asked, scored and written as they come."""

import asyncio
import json
import os
import tempfile
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from pathlib import Path

import httpx2

from evals.asking import ServiceAsker
from evals.errors import EvalError
from evals.progress import RunProgress
from evals.questions import Item, by_table, load_items, sample
from evals.results import Answerer, Options, Result, RunFolder
from evals.scoring.scorers import score
from evals.service_process import connect, own_service, wait_until_ready
from evals.shuffling import write_shuffled

SERVER_READY_SECONDS = 60
# The embedded model may have to be downloaded first.
EMBEDDED_READY_SECONDS = 3600


@dataclass(frozen=True)
class Setup:
    """How a run is carried out. None of it changes the answers."""

    url: str | None = None
    api_key: str | None = None
    reply_cache: Path | None = None
    parallel: int = 1
    retry_failed: bool = False
    pandasai_python: Path | None = None


async def run(options: Options, folder: RunFolder, setup: Setup) -> None:
    if setup.url and setup.reply_cache:
        raise EvalError("--reply-cache can't reach a service that is already running. Leave out --url.")
    items = by_table(sample(load_items(options.questions), options.sample, options.seed))
    with folder.locked(), tempfile.TemporaryDirectory(prefix="tablewright-eval-") as scratch:
        folder.check(options)
        done = [result for result in folder.results() if not (setup.retry_failed and result.error)]
        done_ids = {result.item.id for result in done}
        waiting = [item for item in items if item.id not in done_ids]
        if not waiting:
            return
        files = _table_files(waiting, options, Path(scratch))
        try:
            with RunProgress(len(items), done) as progress:
                async with _answerer(options, folder, setup, progress) as (answer, model):
                    folder.begin(options.model_copy(update={"model": model}))
                    folder.rewrite(done)
                    queue = iter(waiting)

                    async def work() -> None:
                        for item in queue:
                            outcome = await answer(item.inputs(), files[item.table])
                            verdict = score(options.scorer, item, outcome.answer)
                            result = Result(item=item, verdict=verdict, **dict(outcome))
                            folder.add(result)
                            progress.add(result)

                    await _together(work, setup.parallel)
        except httpx2.TransportError as error:
            raise EvalError(
                f"The service can't be reached ({str(error) or type(error).__name__}). "
                f"Run again with --out {folder.path} to go on."
            ) from None


async def _together(work: Callable[[], Awaitable[None]], count: int) -> None:
    workers = [asyncio.ensure_future(work()) for _ in range(count)]
    try:
        await asyncio.gather(*workers)
    finally:
        for worker in workers:
            worker.cancel()
        await asyncio.wait(workers)


def _table_files(items: Sequence[Item], options: Options, scratch: Path) -> dict[str, Path]:
    files = {item.table: options.questions.parent / item.table for item in items}
    if options.shuffle_columns:
        for position, (table, source) in enumerate(files.items()):
            files[table] = scratch / str(position) / source.name
            files[table].parent.mkdir()
            write_shuffled(source, files[table], options.seed)
    return files


@asynccontextmanager
async def _answerer(
    options: Options, folder: RunFolder, setup: Setup, progress: RunProgress
) -> AsyncIterator[tuple[Answerer, str]]:
    """What answers the questions, and its model's name."""
    async with AsyncExitStack() as stack:
        if options.baseline:
            # Imported late: the model client takes seconds to load, and only baselines need it here.
            from evals.baselines.answering import baseline_answerer

            yield await stack.enter_async_context(
                baseline_answerer(options, setup.reply_cache, setup.pandasai_python)
            )
            return
        if setup.url:
            http = await stack.enter_async_context(connect(setup.url, setup.api_key))
        else:
            settings = {"TABLEWRIGHT_SWITCHES": json.dumps(options.switches)}
            if setup.reply_cache:
                settings["TABLEWRIGHT_LLM_REPLY_CACHE"] = str(setup.reply_cache)
            http = await stack.enter_async_context(own_service(settings, folder.path / "service.log"))
        served = setup.url or os.environ.get("TABLEWRIGHT_LLM_BASE_URL")
        model = await wait_until_ready(
            http, SERVER_READY_SECONDS if served else EMBEDDED_READY_SECONDS, progress.tell
        )
        asker = ServiceAsker(http, options)
        if setup.url:
            stack.push_async_callback(asker.delete_tables)
        yield asker.answer, model
