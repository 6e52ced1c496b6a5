"""Spreads whole requests and replies over the document, down to each field.

examples.json has each operation's `requests` and `reply`, recorded from a running service or taken from the
operation that it is `like`, and `fields`, for the fields and parameters that none of them fills in.
A borrowed reply may have `changes`, or be `listed_as` the one item of a page.
"""

import json
from pathlib import Path
from typing import Any

from app.openapi.walking import Json, operations, resolved


def add_examples(document: Json) -> None:
    examples = json.loads(Path(__file__).with_name("examples.json").read_bytes())
    fields = examples["fields"]
    for path, operation in operations(document):
        own = examples["operations"].get(operation["operationId"], {})
        own = examples["operations"].get(own.get("like"), {}) | own
        if "changes" in own:
            own["reply"] = own["reply"] | own["changes"]
        if "listed_as" in own:
            own["reply"] = {own["listed_as"]: [own["reply"]], "next": None}
        for body in operation.get("requestBody", {}).get("content", {}).values():
            requests = own.get("requests", {})
            body["examples"] = {name: {"summary": name, "value": value} for name, value in requests.items()}
            for value in requests.values():
                _spread(document, body["schema"], value)
        for status, reply in operation["responses"].items():
            for body in (
                reply.get("content", {}).values() if status.startswith("2") and "reply" in own else ()
            ):
                body["example"] = own["reply"]
                _spread(document, body["schema"], own["reply"])
        for parameter in operation.get("parameters", ()):
            name = f"{path.split('/')[2]}.id" if parameter["in"] == "path" else parameter["name"]
            if name in fields and "examples" not in parameter:
                parameter["schema"].setdefault("examples", [fields[name]])
    for model, schema in document["components"]["schemas"].items():
        for name, field in schema.get("properties", {}).items():
            value = fields.get(f"{model}.{name}", fields.get(name))
            if value is not None and "examples" not in field:
                field["examples"] = [value]
                _spread(document, field, value)


def _spread(document: Json, schema: Json, value: Any) -> None:
    """Each field keeps the first value that it is shown, unless that is empty."""
    schema = resolved(document, schema)
    for kind in schema.get("anyOf", ()):
        _spread(document, kind, value)
    if isinstance(value, list) and "items" in schema:
        for item in value:
            _spread(document, schema["items"], item)
    elif isinstance(value, dict):
        for name, field in schema.get("properties", {}).items():
            if value.get(name) not in (None, "", [], {}):
                field.setdefault("examples", [value[name]])
                _spread(document, field, value[name])
