"""One call to the service: its time limit, its retries, and the reading of its reply."""

import math
import random
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import IO, Any, Protocol, TypeVar

import httpx2
from pydantic import ValidationError
from pydantic_core import to_json

from tablewright_client._errors import (
    ConnectionFailed,
    ModelUnavailable,
    Stopping,
    TablewrightError,
    TimedOut,
    UnexpectedReply,
    error_for,
)
from tablewright_client._models.reply import Problem, Reply
from tablewright_client._plans import Plan, Send, Sleep

R = TypeVar("R", bound=Reply)

CONNECT_SECONDS = 10
# Each is somewhat over what the service allows itself by default, time in its queue included.
LOOKUP_SECONDS = 180
READING_SECONDS = 900
FIRST_PAUSE_SECONDS = 0.5
LONGEST_PAUSE_SECONDS = 120

_NEVER_SENT = (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.PoolTimeout)


@dataclass(frozen=True)
class Settings:
    url: str
    api_key: str | None = field(repr=False)
    timeout: float | None
    retries: int
    http_options: Mapping[str, Any] = field(repr=False)


@dataclass(frozen=True)
class Call:
    method: str
    path: str
    query: Mapping[str, Any] = field(default_factory=dict)
    json: bytes | None = None
    form: Mapping[str, Any] = field(default_factory=dict)
    files: list[tuple[str, tuple[str, Any]]] | None = None
    """httpx2 rewinds each file whenever it sends it."""
    headers: Mapping[str, str] = field(default_factory=dict)
    seconds: float = LOOKUP_SECONDS
    repeatable: bool = False
    """Whether the service may safely do it twice. A GET always is."""
    is_question: bool = False
    into: IO[bytes] | None = None


class HasId(Protocol):
    @property
    def id(self) -> str: ...


def id_of(thing: HasId | str) -> str:
    """Checked, since an id becomes part of a path."""
    found = thing if isinstance(thing, str) else getattr(thing, "id", None)
    if not isinstance(found, str) or not re.fullmatch(r"[\w-]+", found, re.ASCII):
        raise ValueError(f"{thing!r:.100} is not an id.")
    return found


def send(settings: Settings, call: Call) -> Plan[httpx2.Response]:
    seconds = settings.timeout or call.seconds
    arguments = {
        "params": _flat(call.query),
        "content": call.json,
        "data": _flat(call.form) or None,
        "files": call.files,
        "headers": {**call.headers, **({"Content-Type": "application/json"} if call.json else {})},
        "timeout": httpx2.Timeout(seconds, connect=min(seconds, CONNECT_SECONDS)),
    }
    tries = 0
    while True:
        try:
            response: httpx2.Response = yield Send(call.method, call.path, arguments, call.into)
        except httpx2.RequestError as cause:
            error: TablewrightError = connection_error(settings, cause)
        else:
            if response.is_success:
                return response
            error = _refusal(response)
        if tries >= settings.retries or not _may_repeat(call, error):
            raise error
        if (error.retry_after or 0) > LONGEST_PAUSE_SECONDS:
            raise error
        backoff = min(FIRST_PAUSE_SECONDS * 2 ** min(tries, 10), LONGEST_PAUSE_SECONDS)
        pause = backoff if error.retry_after is None else error.retry_after
        # Callers that were turned away together must not all come back together.
        yield Sleep(pause * random.uniform(1, 1.25))
        tries += 1


def fetch(settings: Settings, call: Call, model: type[R]) -> Plan[R]:
    response = yield from send(settings, call)
    return parsed(model, response.content, response)


def delete(settings: Settings, path: str) -> Plan[None]:
    response = yield from send(settings, Call("DELETE", path))
    if response.status_code != 204:
        raise unexpected(response, response.content)


def parsed(model: type[R], content: bytes | str, response: httpx2.Response) -> R:
    try:
        return model.model_validate_json(content)
    except ValidationError as cause:
        raise unexpected(response, content) from cause


def connection_error(settings: Settings, cause: httpx2.RequestError) -> ConnectionFailed:
    url = httpx2.URL(settings.url).copy_with(userinfo=b"")
    reason = str(cause) or type(cause).__name__
    if isinstance(cause, _NEVER_SENT):
        message = f"Tablewright can't be reached at {url}: {reason}. Is `tablewright serve` running there?"
    else:
        message = f"No whole reply came from {url}: {reason}. The request may have been carried out."
    error = TimedOut(message) if isinstance(cause, httpx2.TimeoutException) else ConnectionFailed(message)
    error.__cause__ = cause
    return error


def unexpected(response: httpx2.Response, content: bytes | str) -> TablewrightError:
    start = content[:300] if isinstance(content, str) else content[:300].decode(errors="replace")
    said = f"a redirect to {response.headers['location']}" if response.has_redirect_location else repr(start)
    request = f"{response.request.method} {response.url.copy_with(userinfo=b'', query=None)}"
    message = f"{request} gave HTTP {response.status_code}, in a reply that isn't Tablewright's: {said}"
    error = tagged(UnexpectedReply(message), response)
    error.status = response.status_code
    return error


def tagged(error: TablewrightError, response: httpx2.Response) -> TablewrightError:
    error.request_id = response.headers.get("x-request-id")
    error.retry_after = _retry_after(response.headers)
    return error


def _refusal(response: httpx2.Response) -> TablewrightError:
    try:
        return tagged(error_for(Problem.model_validate_json(response.content)), response)
    except ValidationError:
        return unexpected(response, response.content)


def _may_repeat(call: Call, error: TablewrightError) -> bool:
    if isinstance(error.__cause__, _NEVER_SENT) or error.status == 429:
        return True
    if call.repeatable or call.method == "GET":
        return isinstance(error, ConnectionFailed) or error.status in (408, 502, 503, 504)
    # These two say that the work was given up before there was an answer.
    return call.is_question and isinstance(error, ModelUnavailable | Stopping)


def _retry_after(headers: httpx2.Headers) -> float | None:
    text = headers.get("retry-after", "")
    try:
        seconds = float(text)
    except ValueError:
        if (when := _date(text)) is None:
            return None
        # By the server's clock, which ours may not match.
        seconds = (when - (_date(headers.get("date", "")) or datetime.now(UTC))).total_seconds()
    return max(seconds, 0) if math.isfinite(seconds) else None


def _date(text: str) -> datetime | None:
    try:
        when = parsedate_to_datetime(text)
    except (ValueError, OverflowError):
        return None
    return when if when.tzinfo else when.replace(tzinfo=UTC)


def _flat(fields: Mapping[str, Any]) -> dict[str, Any]:
    """In a query or a form, objects go as JSON text."""
    return {
        name: to_json(dict(value)).decode() if isinstance(value, Mapping) else value
        for name, value in fields.items()
        if value is not None
    }
