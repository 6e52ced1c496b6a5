"""The operations that give an Answer or a Run."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, Literal, TypedDict, Unpack, cast

import httpx2
from pydantic_core import to_json

from tablewright_client._calls import (
    READING_SECONDS,
    Call,
    Settings,
    connection_error,
    fetch,
    id_of,
    parsed,
    send,
    tagged,
    unexpected,
)
from tablewright_client._errors import TooLarge, error_for
from tablewright_client._models.answers import Answer, Progress, Step
from tablewright_client._models.collections import Collection
from tablewright_client._models.reply import Problem
from tablewright_client._plans import Emit, Flow, NextEvent, Plan, computed, is_event_stream
from tablewright_client._sources import File, Tables, file_of, given, item_of, sources_of
from tablewright_client._tables import form_files

LONGEST_DEFAULT_BUDGET_SECONDS = 1800


class Options(TypedDict, total=False):
    """The options of a question. One that is left out, or None, has the service's default."""

    strategy: Literal["auto", "agent", "smart", "critic"] | None
    effort: Literal["fast", "balanced", "thorough"] | None
    task: Literal["answer", "verify"] | None
    answer_type: Literal["boolean", "number", "text", "date", "list", "table"] | None
    context: str | None
    """Text around the table, or a glossary."""
    follows: Answer | str | None
    """An earlier answer, whose tables serve if none are given."""
    search: bool | None
    """With no tables, find them among those uploaded."""
    search_metadata: Mapping[str, Any] | None
    """Look only among tables with this metadata. A value may be `{"$in": [...]}`, for any of several."""
    collection: Collection | str | None
    """Gives its definitions and approved programs, and with no tables, those to choose from."""
    chart: bool | None
    explain: bool | None
    """Add an `explanation`, which costs one more model call."""
    max_seconds: float | None
    max_llm_calls: int | None
    max_tokens: int | None
    store: bool | None
    cache: bool | None


def question_fields(question: str, options: Mapping[str, Any]) -> dict[str, Any]:
    if not isinstance(question, str):
        raise TypeError(f"The question comes first, as a str, not {type(question).__name__}.")
    fields = {"question": question, **given(options, Options)}
    return fields | {name: id_of(fields[name]) for name in ("follows", "collection") if name in fields}


@contextmanager
def advising_upload() -> Iterator[None]:
    try:
        yield
    except TooLarge as error:
        error.add_note("Files and frames went inside JSON. If they are large, upload() them first.")
        raise


def ask(settings: Settings, question: str, tables: Tables = None, **options: Unpack[Options]) -> Plan[Answer]:
    """Answer a question.

    `tables` is a path, a DataFrame, a table's id, a Table, bytes, an open file or a Source; or a list of
    these; or a dict of them by name. Leave it out with `collection=`, `search=True` or `follows=`.
    """
    fields = question_fields(question, options)
    form = yield from computed(lambda: _files_or_json(fields, tables))
    seconds = _patience(fields)
    if isinstance(form, bytes):
        call = Call("POST", "v1/answers", json=form, seconds=seconds, is_question=True)
        with advising_upload():
            return (yield from fetch(settings, call, Answer))
    with form_files(form) as files:
        fields |= form[0].fields
        call = Call("POST", "v1/ask", form=fields, files=files, seconds=seconds, is_question=True)
        return (yield from fetch(settings, call, Answer))


def _files_or_json(fields: dict[str, Any], tables: Tables) -> list[File] | bytes:
    """A form takes far larger files than JSON does, but no ids, and one set of fields for all its files."""
    sources = sources_of(tables)
    if not sources or any(source.id for source in sources):
        return json_with(fields, sources)
    files = list(map(file_of, sources))
    if all(file.fields == files[0].fields for file in files):
        return files
    return to_json(fields | {"tables": [file.inline() for file in files]})


def json_with(fields: dict[str, Any], tables: Tables) -> bytes:
    return to_json(fields | {"tables": list(map(item_of, sources_of(tables)))})


def _patience(fields: dict[str, Any]) -> float:
    return float(fields.get("max_seconds", LONGEST_DEFAULT_BUDGET_SECONDS)) + READING_SECONDS


def stream(
    settings: Settings, question: str, tables: Tables = None, **options: Unpack[Options]
) -> Flow[Step | Answer]:
    """Like `ask`, but give each Step as it ends, and then the Answer. Closing it cancels the question."""
    return cast(Flow[Step | Answer], _events(settings, question, tables, options, {}))


def watch(
    settings: Settings, question: str, tables: Tables = None, **options: Unpack[Options]
) -> Flow[Progress | Step | Answer]:
    """Like `stream`, but also give a Progress as each step starts, and wait for a model that is loading."""
    return _events(settings, question, tables, options, {"progress": "true"})


def _events(
    settings: Settings, question: str, tables: Tables, options: Options, query: Mapping[str, str]
) -> Flow[Progress | Step | Answer]:
    fields = question_fields(question, options)
    body = yield from computed(lambda: json_with(fields, tables))
    call = Call("POST", "v1/answers/stream", query, json=body, seconds=_patience(fields), is_question=True)
    with advising_upload():
        response = yield from send(settings, call)
    if not is_event_stream(response):
        raise unexpected(response, response.content)
    try:
        while event := (yield NextEvent()):
            if event.event == "step":
                yield Emit(parsed(Step, event.data, response))
            elif event.event == "progress" and query:
                yield Emit(parsed(Progress, event.data, response))
            elif event.event == "answer":
                yield Emit(parsed(Answer, event.data, response))
                return
            elif event.event == "error":
                raise tagged(error_for(parsed(Problem, event.data, response)), response)
        raise httpx2.ReadError("the stream ended before its answer")
    except httpx2.RequestError as cause:
        raise tagged(connection_error(settings, cause), response) from cause


def get_answer(settings: Settings, answer: Answer | str) -> Plan[Answer]:
    """A stored answer."""
    return fetch(settings, Call("GET", f"v1/answers/{id_of(answer)}"), Answer)
