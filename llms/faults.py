"""What a server's error means. Each provider has its own shape and words, and proxies pass them on."""

import json
import re
from dataclasses import dataclass
from typing import Any, Literal

from llms.documents import count_at, field_at, items_at

Cause = Literal["overflow", "starved", "no credit", "daily limit", "other"]

CHARACTERS_READ = 4000
_PHRASES: dict[Cause, tuple[str, ...]] = {
    "no credit": (
        "insufficient_quota",  # OpenAI
        "credit balance is too low",  # Anthropic
        "limit: 0,",  # Gemini, for a model outside the account's tier
    ),
    "daily limit": ("perdayperproject",),  # Gemini
    "starved": ("could not finish the message because max_tokens",),  # OpenAI and Azure
    "overflow": (
        "context length",  # vLLM, Ollama, LM Studio and OpenRouter
        "context size",  # llama.cpp
        "context limit",  # Anthropic
        "context window",
        "context_length_exceeded",  # OpenAI and Azure
        "exceed_context_size",  # llama.cpp
        "maximum model length",  # vLLM
        "prompt is too long",  # Anthropic
        "input is too long",
        "exceeds the maximum number of tokens",  # Gemini
        "request too large",  # OpenAI, for more tokens than the account gets in a minute
    ),
}
_CONTEXT_LENGTH = re.compile(
    r'(?:"n_ctx": |maximum (?:context|model) length (?:is|of) |length of only '
    r"|tokens allowed \(|tokens > )(\d{3,9})\b"
)
_DELAY = re.compile(r"\d{1,9}(?:\.\d+)?(?=s)")


@dataclass(frozen=True)
class Fault:
    status: int
    said: str
    cause: Cause
    parameter: str
    """The one at fault, where the server has a field for it."""
    context_tokens: int | None
    retry_seconds: float | None


def read_fault(status: int, body: Any) -> Fault:
    error = error_in(body) or body
    whole = (error if isinstance(error, str) else json.dumps(error))[:CHARACTERS_READ]
    said = str(field_at(error, "message") or whole)
    if upstream := field_at(
        error, "metadata", "raw"
    ):  # OpenRouter's own message only says that there is one.
        said = f"{said}: {upstream}"
    if status == 200:
        code = count_at(error, "code")
        status = code if code and 400 <= code < 600 else 502
    cause = _cause(status, whole.lower())
    length = _CONTEXT_LENGTH.search(whole) if cause == "overflow" else None
    delays = (_DELAY.match(str(detail.get("retryDelay"))) for detail in items_at(error, "details"))
    return Fault(
        status,
        said[:CHARACTERS_READ],
        cause,
        parameter=str(field_at(error, "param") or ""),
        context_tokens=int(length[1]) if length else None,
        retry_seconds=next((float(delay[0]) for delay in delays if delay), None),
    )


def error_in(body: Any) -> Any:
    """Gemini wraps it in a list. OpenRouter puts it in the choice, if the model failed on the way."""
    body = body[0] if isinstance(body, list) and body else body
    places = [body, *items_at(body, "choices")[:1]]
    return next(filter(None, (field_at(place, "error") for place in places)), None)


def _cause(status: int, text: str) -> Cause:
    for cause, phrases in _PHRASES.items():
        if any(phrase in text for phrase in phrases):
            return cause
    return "no credit" if status == 402 else "overflow" if status == 413 else "other"
