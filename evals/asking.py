"""Asks the service over HTTP, and runs each answer's program again."""

import asyncio
import json
import math
from contextlib import suppress
from pathlib import Path
from typing import Any

import httpx2

from evals.errors import EvalError
from evals.questions import Inputs
from evals.results import GivenAnswer, Options, Outcome


class RequestFailed(Exception):
    """The service answered with a problem."""


async def post(http: httpx2.AsyncClient, path: str, **content: Any) -> Any:
    response = await http.post(path, **content)
    if response.status_code in (401, 403):
        raise EvalError(f"The service refused the request ({response.status_code}). Check --api-key.")
    try:
        body = response.json()
        if response.is_success:
            return body
        cause = f"{body['code']}: {body['detail']}"
    except (ValueError, KeyError, TypeError):
        cause = response.text[:200]
    raise RequestFailed(f"{path} gave {response.status_code} {cause}")


class ServiceAsker:
    def __init__(self, http: httpx2.AsyncClient, options: Options) -> None:
        self._http = http
        self._fields = options.model_dump(include={"strategy", "effort", "max_seconds"}, exclude_none=True)
        self._uploads: dict[tuple[Path, str | None], asyncio.Task[list[str]]] = {}
        self._table_ids: list[str] = []

    async def answer(self, inputs: Inputs, file: Path) -> Outcome:
        key = (file, inputs.caption)
        if key not in self._uploads:
            self._uploads[key] = asyncio.create_task(self._upload(*key))
        question = {"question": inputs.question, "task": inputs.task, "context": inputs.full_context()}
        try:
            tables = [{"id": id} for id in await self._uploads[key]]
            request = {**question, **self._fields, "tables": tables, "store": False, "cache": False}
            answer = await post(self._http, "/v1/answers", json=request)
        except RequestFailed as error:
            return Outcome(error=str(error))
        outcome = Outcome(answer=GivenAnswer.model_validate(answer))
        if answer["program"]:
            tables = [{"id": table["id"], "name": table["name"]} for table in answer["tables"]]
            try:
                run = await post(self._http, "/v1/runs", json={"tables": tables, **answer["program"]})
            except RequestFailed as error:
                outcome.rerun, outcome.rerun_detail = "failed", str(error)
            else:
                outcome.rerun = "same" if identical(run["value"], answer["value"]) else "different"
                outcome.rerun_detail = json.dumps(run["value"]) if outcome.rerun == "different" else None
        return outcome

    async def delete_tables(self) -> None:
        with suppress(httpx2.TransportError):
            for id in self._table_ids:
                await self._http.delete(f"/v1/tables/{id}", timeout=30)

    async def _upload(self, file: Path, caption: str | None) -> list[str]:
        with file.open("rb") as content:
            fields = {"caption": caption} if caption else {}
            stored = await post(self._http, "/v1/tables", files={"file": (file.name, content)}, data=fields)
        ids = [table["id"] for table in stored["tables"]]
        self._table_ids += ids
        return ids


def identical(first: Any, second: Any) -> bool:
    """Order and letter case count. Only the last bits of a float, which depend on a sum's order, don't."""
    if isinstance(first, dict) and isinstance(second, dict):
        return identical(list(map(list, first.items())), list(map(list, second.items())))
    if isinstance(first, list) and isinstance(second, list):
        return len(first) == len(second) and all(map(identical, first, second))
    if isinstance(first, float) and isinstance(second, float):
        return math.isclose(first, second, rel_tol=1e-12)
    return bool(first == second) and isinstance(first, bool) == isinstance(second, bool)
