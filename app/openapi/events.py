"""The types of a stream's events."""

from app.openapi.walking import Json

EVENT_STREAM = "text/event-stream"
# Each event's name, the schema of its data, and when it comes.
_EVENTS = {
    "step": ("Step", "A step has ended."),
    "progress": ("Progress", "What is going on now. It is sent only with `progress=true`."),
    "answer": ("Answer", "The last event of a question that was answered."),
    "error": ("Problem", "The last event of a question that failed."),
}


def describe_stream(document: Json, reply: Json) -> None:
    document["components"]["schemas"]["StreamEvent"] = {
        "description": "A server-sent event. Its `event` says what JSON its `data` holds.",
        "oneOf": [_event(name, *about) for name, about in _EVENTS.items()],
    }
    data = [model for model, _ in _EVENTS.values()]
    reply["description"] = f"Server-sent events, each a StreamEvent. Their data is one of {', '.join(data)}."
    # OpenAPI 3.1 leaves this schema's subject open. Tools take it for an event, its data, or all the text.
    readings = [*map(_reference, ["StreamEvent", *data]), {"type": "string"}]
    reply["content"][EVENT_STREAM] = {"schema": {"anyOf": readings}}


def _event(name: str, model: str, meaning: str) -> Json:
    data = {"type": "string", "contentMediaType": "application/json", "contentSchema": _reference(model)}
    return {
        "title": f"{name.title()}Event",
        "description": meaning,
        "type": "object",
        "required": ["event", "data"],
        "properties": {"event": {"type": "string", "const": name}, "data": data},
    }


def _reference(model: str) -> Json:
    return {"$ref": f"#/components/schemas/{model}"}
