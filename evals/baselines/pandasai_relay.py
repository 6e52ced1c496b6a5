"""PandasAI in a process and an environment of its own, with its model calls made here."""

import asyncio
import json
import os
import tempfile
from pathlib import Path
from typing import Any

import pyarrow.parquet as pq

from evals.baselines.prompted import Attempt
from evals.baselines.stated import stated_value
from evals.baselines.tables import PlainTable, question_text
from evals.errors import EvalError
from evals.questions import Inputs
from evals.service_process import stop
from llms.budget import Budget
from llms.models import ModelClient
from llms.records import Message, Request

SMALL_MODEL_REPLY_TOKENS = 2048
START_SECONDS = 300
CODE_SECONDS = 120
MAX_MESSAGE_BYTES = 2**26
# Left alone, PandasAI answers in sentences, which exact scoring would fail.
VALUE_ONLY = "Give only the value, not a sentence."
_CHILD = Path(__file__).with_name("pandasai_child.py")


class PandasAI:
    """One question. `start` loads PandasAI and the tables, which is not part of the question's time."""

    def __init__(self, python: Path, models: ModelClient) -> None:
        self._python = python
        self._models = models
        self._folder = tempfile.TemporaryDirectory(prefix="tablewright-pandasai-")
        self._child: asyncio.subprocess.Process | None = None

    async def start(self, inputs: Inputs, tables: list[PlainTable]) -> None:
        folder = Path(self._folder.name)
        paths = [str(folder / f"{position}.parquet") for position in range(len(tables))]
        for table, path in zip(tables, paths, strict=True):
            await asyncio.to_thread(pq.write_table, table.rows, path)
        # PandasAI looks upwards for a project's root, and loads the .env that it finds there.
        (folder / "requirements.txt").touch()
        log = folder / "log"
        with log.open("wb") as errors:
            self._child = await asyncio.create_subprocess_exec(
                *(self._python, "-I", _CHILD),
                cwd=folder,
                env={"DO_NOT_TRACK": "true", "HOME": str(folder), "MPLBACKEND": "Agg", "PATH": os.defpath},
                stdin=asyncio.subprocess.PIPE,
                stdout=asyncio.subprocess.PIPE,
                stderr=errors,
                limit=MAX_MESSAGE_BYTES,
            )
        orders = {"tables": paths, "question": f"{question_text(inputs, tables)}\n{VALUE_ONLY}"}
        if "ready" not in await self._exchange(orders, START_SECONDS):
            printed = log.read_text(errors="replace")[-1000:].strip()
            raise EvalError(f"PandasAI 3 didn't start under {self._python}. It printed:\n{printed}")

    async def attempt(self, budget: Budget) -> Attempt:
        room = SMALL_MODEL_REPLY_TOKENS if (await self._models.info("coder")).small else None
        replies = []
        message = await self._exchange(None, CODE_SECONDS)
        while "prompt" in message:
            request = Request([Message("user", message["prompt"])], max_tokens=room)
            [reply] = await self._models.complete("coder", request, budget)
            replies.append(reply.text)
            message = await self._exchange(reply.text, CODE_SECONDS)
        value = stated_value(message["value"]) if isinstance(message["value"], str) else message["value"]
        return Attempt(value, "\n---\n".join([*replies, message["note"]]))

    async def aclose(self) -> None:
        if self._child:
            await stop(self._child)
        self._folder.cleanup()

    async def _exchange(self, sent: Any, seconds: float) -> dict[str, Any]:
        assert self._child and self._child.stdin and self._child.stdout
        if sent is not None:
            self._child.stdin.write(json.dumps(sent).encode() + b"\n")
        try:
            return dict(json.loads(await asyncio.wait_for(self._child.stdout.readline(), seconds)))
        except TimeoutError:
            return {"value": None, "note": f"PandasAI gave no word for {seconds} seconds."}
        except ValueError:
            return {"value": None, "note": "PandasAI ended, or its result was too large."}
