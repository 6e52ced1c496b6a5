"""Describes a model call's span by OpenTelemetry's conventions for generative AI. No message is recorded."""

from urllib.parse import urlsplit

from opentelemetry.trace import Span

from llms.call_notes import CallNotes
from llms.records import Request

OPERATION = "chat"
# A server of no known kind is named for the API that it speaks. Other kinds keep their own names.
_PROVIDERS = {"auto": "openai", "azure": "azure.ai.openai", "gemini": "gcp.gemini"}


def describe_call(span: Span, request: Request, notes: CallNotes) -> None:
    server = urlsplit(notes.base_url or "")
    attributes = {
        "gen_ai.operation.name": OPERATION,
        "gen_ai.provider.name": _PROVIDERS.get(notes.kind, notes.kind),
        "gen_ai.request.model": notes.model,
        "gen_ai.request.choice.count": request.n if request.n != 1 else None,
        "server.address": server.hostname,
        "server.port": server.port or {"http": 80, "https": 443}.get(server.scheme),
    }
    if usages := notes.usages:
        attributes |= {
            "gen_ai.response.model": usages[-1].model,
            "gen_ai.usage.input_tokens": sum(usage.input_tokens for usage in usages),
            "gen_ai.usage.cache_read.input_tokens": sum(usage.cached_tokens for usage in usages),
            "gen_ai.usage.output_tokens": sum(usage.output_tokens for usage in usages),
        }
    span.set_attributes({name: value for name, value in attributes.items() if value is not None})
    if notes.model:
        span.update_name(f"{OPERATION} {notes.model}")
