"""Completes FastAPI's account of the API, so that people and client generators can both use it."""

from typing import Any

from fastapi import FastAPI
from fastapi.openapi.utils import get_openapi

from app.openapi.errors import declare_errors
from app.openapi.events import EVENT_STREAM, describe_stream
from app.openapi.examples import add_examples
from app.openapi.walking import FORM, Json, operations, resolved

DESCRIPTION = """\
Start with **POST /v1/ask**: one file and one question. To ask many questions, upload the file with \
**POST /v1/tables** and name its id in **POST /v1/answers**.

Trust an answer by its `status`. Replies may gain fields, and their strings may gain values, \
except `status`. Errors are RFC 9457 problem documents with a stable `code`."""
TAGS = {
    "answers": "Ask a question, and get a value with its cells, its program and a status.",
    "tables": "Store, find, read and delete tables.",
    "runs": "Run your own pandas or SQL, with no model.",
    "jobs": "Answer many questions in the background.",
    "health": "Probes, which need no key, and metrics.",
}
_REPLIES = {"200": "Done.", "201": "Stored.", "202": "Accepted.", "204": "Deleted."}


def openapi_document(app: FastAPI) -> Json:
    document = get_openapi(
        title=app.title,
        summary=app.summary,
        description=DESCRIPTION,
        version=app.version,
        routes=app.routes,
        tags=[{"name": name, "description": text} for name, text in TAGS.items()],
        separate_input_output_schemas=False,
    )
    for path, operation in operations(document):
        _plain_inputs(document, operation)
        _describe_replies(document, operation)
        for parameter in operation.get("parameters", ()):
            if parameter["in"] == "path":
                parameter.setdefault("description", f"The {path.split('/')[2].removesuffix('s')}'s id.")
    declare_errors(document)
    add_examples(document)
    return document


def _plain_inputs(document: Json, operation: Json) -> None:
    """Forms, queries and headers have no null, and a generated client would send the word."""
    form = operation.get("requestBody", {}).get("content", {}).get(FORM)
    fields = resolved(document, form["schema"])["properties"].values() if form else ()
    for schema in (*fields, *(parameter["schema"] for parameter in operation.get("parameters", ()))):
        kinds = [kind for kind in schema.pop("anyOf", ()) if kind != {"type": "null"}]
        if kinds:
            (kind,) = kinds
            schema.update(kind)
        # OpenAPI 3.1 dropped this format, and generators still know a file by it.
        if "contentMediaType" in (content := schema.get("items", schema)):
            content["format"] = "binary"


def _describe_replies(document: Json, operation: Json) -> None:
    for status, reply in operation["responses"].items():
        content: dict[str, Any] = reply.get("content", {})
        if EVENT_STREAM in content:
            describe_stream(document, reply)
        elif status in _REPLIES:
            schema = resolved(document, content.get("application/json", {}).get("schema", {}))
            reply["description"] = schema.get("description", _REPLIES[status])
