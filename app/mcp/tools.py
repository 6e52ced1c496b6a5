"""The tools for tables and questions. Their docstrings are what a calling model is told."""

import base64
import json
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Annotated, Any, BinaryIO, cast

from mcp.server.mcpserver.exceptions import ToolError
from pydantic import Field
from starlette.requests import Request

from app.mcp.arguments import (
    AnswerId,
    AnyContext,
    CallerOf,
    CollectionId,
    Cursor,
    Matching,
    PageRows,
    TableId,
    given,
    refuse_stacks,
)
from app.mcp.calls import Caller
from app.mcp.handing_over import Download, Format, SavedResults, link
from app.mcp.pages import CitedRows, LabelledRows
from app.mcp.results import (
    LABELS_LEFT_OUT,
    MAX_COLUMNS,
    AskResult,
    RunResult,
    TableBrief,
    TableBriefs,
    TableDetails,
    shortened,
)
from app.schemas.answers import Answer, Run
from app.schemas.tables import Table
from graphs.question import Effort, Task
from sandbox.label_lines import labels_in, with_labels
from sandbox.records import Language


class Tools:
    def __init__(self, caller_of: CallerOf, folders: Sequence[Path], saved: SavedResults | None) -> None:
        self._caller_of = caller_of
        self._folders = folders
        self._saved = saved

    async def add_table(
        self,
        ctx: AnyContext,
        content: Annotated[str | None, Field(description="CSV, Markdown, HTML or JSON text.")] = None,
        content_base64: Annotated[str | None, Field(description="The bytes of any table file.")] = None,
        path: Annotated[str | None, Field(description="A file in a folder that the server may read.")] = None,
        name: Annotated[str | None, Field(description="What programs call the table.")] = None,
        caption: Annotated[str | None, Field(description="Its title, which helps to find it.")] = None,
        metadata: Annotated[dict[str, Any] | None, Field(description="Repeated in citations.")] = None,
    ) -> TableBriefs:
        """Store every table of a file or text, and get their ids. Give one of the three sources."""
        if sum(source is not None for source in (content, content_base64, path)) != 1:
            raise ToolError("invalid_request: give exactly one of content, content_base64 and path")
        fields = {"name": name, "caption": caption, "metadata": metadata and json.dumps(metadata)}
        with ExitStack() as opened:
            file: tuple[str, bytes | BinaryIO]
            try:
                if path is not None:
                    file = Path(path).name, opened.enter_context(self._allowed(path).open("rb"))
                elif content is not None:
                    file, fields["encoding"] = ("table", content.encode()), "utf-8"
                else:
                    file = "table", base64.b64decode("".join((content_base64 or "").split()), validate=True)
            except (OSError, ValueError, RuntimeError) as error:
                raise ToolError(f"invalid_request: the table can't be read: {error}") from None
            added = await self._caller_of(ctx).call(
                "POST", "tables", files={"file": file}, data=given(fields)
            )
        return _briefs(added)

    async def search_tables(
        self,
        ctx: AnyContext,
        query: Annotated[str, Field(description="Words of a caption, header or cell, or a question.")] = "",
        metadata: Matching = None,
        collection_id: CollectionId | None = None,
        limit: Annotated[int, Field(ge=1, le=50)] = 5,
        cursor: Annotated[str | None, Field(description="The `next` of an earlier list.")] = None,
    ) -> TableBriefs:
        """Find stored tables, best first. With no query, list them, newest first."""
        wanted: dict[str, Any] = {
            "q": query,
            "metadata": metadata and json.dumps(metadata),
            "collection": collection_id,
        }
        wanted |= {"limit": limit, "cursor": cursor}
        return _briefs(await self._caller_of(ctx).call("GET", "tables", params=given(wanted)))

    async def describe_table(
        self, ctx: AnyContext, table_id: TableId, rows: Annotated[int, Field(ge=0, le=100)] = 5
    ) -> TableDetails:
        """Get a table's columns, types, units, warnings and first rows. Do this before writing code."""
        refuse_stacks([table_id])
        caller = self._caller_of(ctx)
        table = Table.model_validate(await caller.call("GET", f"tables/{table_id}"))
        page = await caller.call("GET", f"tables/{table_id}/rows", params={"limit": rows}) if rows else {}
        return TableDetails.of(
            table,
            column_count=len(table.columns),
            columns=table.columns[:MAX_COLUMNS],
            first_rows=shortened([row[:MAX_COLUMNS] for row in page.get("rows", ())]),
        )

    async def ask(
        self,
        ctx: AnyContext,
        question: Annotated[str, Field(description="One question, or a claim if `task` is `verify`.")],
        table_ids: Annotated[list[TableId] | None, Field(description="Leave out to search for them.")] = None,
        follows: Annotated[
            str | None, Field(description="The `id` of the answer that it builds on or replies to.")
        ] = None,
        metadata: Matching = None,
        collection_id: CollectionId | None = None,
        context: Annotated[str | None, Field(description="Text around the table, or a glossary.")] = None,
        task: Task = "answer",
        effort: Effort = "balanced",
        explain: Annotated[bool, Field(description="Add a short explanation, with checked figures.")] = False,
        max_seconds: Annotated[float | None, Field(description="Stop with the best value so far.")] = None,
    ) -> AskResult:
        """Answer a question about tables, with the cells and the program behind it. Heed the status."""
        if metadata and table_ids:
            raise ToolError("invalid_request: metadata narrows a search, so it can't go with table_ids")
        request = {
            "question": question,
            "tables": [{"id": id} for id in table_ids or ()],
            "follows": follows,
            "search": bool(metadata) or not (table_ids or follows),
            "search_metadata": metadata,
            "collection": collection_id,
            "context": context,
            "task": task,
            "effort": effort,
            "explain": explain,
        }
        reply = await self._caller_of(ctx).call(
            "POST", "answers", json=given(request) | {"max_seconds": max_seconds}
        )
        return AskResult.of_answer(Answer.model_validate(reply))

    async def run_code(
        self,
        ctx: AnyContext,
        table_ids: list[TableId] | None = None,
        code: str | None = None,
        language: Language | None = None,
        answer_id: AnswerId | None = None,
    ) -> RunResult:
        """Run pandas (the default) or DuckDB SQL on tables, in a sandbox with no files or network.

        `df` is the first table without its total rows, which are in `totals`. Any table is `tables[name]`, or
        in SQL its name. `pd` and `np` are there, and the last expression is the value.

        `answer_id` runs an answer's program, with its labels, on its tables. Add `code` to run an edit of it.
        """
        caller = self._caller_of(ctx)
        request = {"tables": [{"id": id} for id in table_ids or ()], "language": language, "code": code}
        if answer_id and table_ids:
            raise ToolError("invalid_request: for an answer's program on other tables, use rerun_answer")
        if answer_id:
            request = _run_of(await _stored(caller, answer_id), code, language)
        elif not (table_ids and code):
            raise ToolError("invalid_request: give table_ids and code, or an answer_id")
        elif LABELS_LEFT_OUT in code:
            raise ToolError("invalid_request: this program needs its labels, so give its answer_id too")
        return RunResult.of(Run.model_validate(await caller.call("POST", "runs", json=given(request))))

    async def list_evidence(
        self,
        ctx: AnyContext,
        answer_id: AnswerId,
        table_id: TableId | None = None,
        limit: PageRows = 20,
        cursor: Cursor = None,
    ) -> CitedRows:
        """Page through the rows that an answer cites, with their cells."""
        wanted = given({"table": table_id, "limit": limit, "cursor": cursor})
        return CitedRows.of(
            await self._caller_of(ctx).call("GET", f"answers/{answer_id}/evidence", params=wanted)
        )

    async def list_labels(
        self,
        ctx: AnyContext,
        answer_id: AnswerId,
        label: Annotated[str | None, Field(description="Only the rows that got this label.")] = None,
        limit: PageRows = 20,
        cursor: Cursor = None,
    ) -> LabelledRows:
        """Page through the rows whose text a model labelled, for an answer that has `labellings`."""
        wanted = given({"label": label, "limit": limit, "cursor": cursor})
        return LabelledRows.of(
            await self._caller_of(ctx).call("GET", f"answers/{answer_id}/labels", params=wanted)
        )

    async def download_answer(
        self,
        ctx: AnyContext,
        answer_id: AnswerId,
        format: Format = "xlsx",
        part: Annotated[str | None, Field(description="The name of one of the answer's parts.")] = None,
    ) -> Download:
        """Get the user an answer's whole result, uncut, as a file. Gives a link, or a saved file's path."""
        caller = self._caller_of(ctx)
        answer = await _stored(caller, answer_id)
        if answer.value is None:
            raise ToolError("invalid_request: this answer has no value")
        if part and part not in (names := [one.name for one in answer.parts]):
            raise ToolError(f"invalid_request: there is no such part. The parts are {json.dumps(names)}")
        if self._saved:
            return await self._saved.save(caller, answer.id, format, part)
        request = cast(Request, ctx.request_context.request)
        service_url = str(request.url.replace(query="")).rstrip("/").removesuffix("/mcp")
        return link(service_url, caller, answer.id, format, part)

    def _allowed(self, path: str) -> Path:
        """A model may have been talked into naming any file, so only the user's chosen folders are read."""
        if not self._folders:
            raise ToolError("forbidden: files are read only by `tablewright mcp --folder`. Send the content.")
        places = [(folder / Path(path).expanduser()).resolve() for folder in self._folders]
        for place in places:
            if any(place.is_relative_to(folder) for folder in self._folders) and place.is_file():
                return place
        raise ToolError(f"not_found: there is no such file within {', '.join(map(str, self._folders))}")


async def _stored(caller: Caller, answer_id: str) -> Answer:
    return Answer.model_validate(await caller.call("GET", f"answers/{answer_id}"))


def _run_of(answer: Answer, edit: str | None, language: Language | None) -> dict[str, Any]:
    if not (program := answer.program):
        raise ToolError("invalid_request: this answer has no program")
    tables = [{"id": table.id, "name": table.name} for table in answer.tables]
    code = with_labels(edit, labels_in(program.code)) if edit else program.code
    return {"tables": tables, "language": language if edit and language else program.language, "code": code}


def _briefs(reply: dict[str, Any]) -> TableBriefs:
    tables = [TableBrief.of(Table.model_validate(table)) for table in reply["tables"]]
    return TableBriefs(tables=tables, next=reply.get("next"))
