"""How one piece of logic serves both clients.

An operation is a generator, a *plan*, that does no waiting itself. It yields what has to be done, and is
sent the outcome. `drive` and `drive_async` are the only code that is written twice.
"""

import asyncio
import time
from collections.abc import AsyncGenerator, Callable, Generator
from contextlib import AsyncExitStack, ExitStack, aclosing, closing
from dataclasses import dataclass
from typing import IO, Any, Generic, TypeAlias, TypeVar

import httpx2

T = TypeVar("T")

MAX_EVENT_BYTES = 2**28


@dataclass(frozen=True)
class Send:
    """Gives the response. Its body has been read, unless it is a stream of events."""

    method: str
    path: str
    arguments: dict[str, Any]
    into: IO[bytes] | None = None
    """A file for the body of a success, which then is never all in memory."""


class NextEvent:
    """Gives the next event of the last response, or None at its end."""


@dataclass(frozen=True)
class Sleep:
    seconds: float


@dataclass(frozen=True)
class Compute:
    """Gives the result of work that is too slow for an event loop."""

    work: Callable[[], object]


@dataclass(frozen=True)
class Emit(Generic[T]):
    """Hands an item to the caller."""

    item: T


Effect: TypeAlias = Send | NextEvent | Sleep | Compute
Plan: TypeAlias = Generator[Effect, Any, T]
Flow: TypeAlias = Generator[Effect | Emit[T], Any, None]
"""A plan that gives many items, where a Plan gives one result."""


def computed(work: Callable[[], T]) -> Plan[T]:
    result: T = yield Compute(work)
    return result


def as_flow(plan: Plan[T]) -> Flow[T]:
    yield Emit((yield from plan))


def is_event_stream(response: httpx2.Response) -> bool:
    return response.is_success and response.headers.get("content-type", "").startswith("text/event-stream")


def _emptied(file: IO[bytes]) -> IO[bytes]:
    """A try that was cut off has left its start there."""
    file.seek(0)
    file.truncate()
    return file


def _resume(flow: Flow[T], outcome: object) -> Effect | Emit[T] | None:
    try:
        return flow.throw(outcome) if isinstance(outcome, httpx2.RequestError) else flow.send(outcome)
    except StopIteration:
        return None


def drive(flow: Flow[T], http: httpx2.Client) -> Generator[T, None, None]:
    outcome: object = None
    with closing(flow), ExitStack() as opened:
        while effect := _resume(flow, outcome):
            outcome = None
            try:
                match effect:
                    case Send(method, path, arguments, into):
                        opened.close()
                        outcome = response = opened.enter_context(http.stream(method, path, **arguments))
                        events = iter(httpx2.EventSource(response, MAX_EVENT_BYTES))
                        if into and response.is_success:
                            _emptied(into).writelines(response.iter_bytes())
                        elif not is_event_stream(response):
                            response.read()
                    case NextEvent():
                        outcome = next(events, None)
                    case Sleep(seconds):
                        time.sleep(seconds)
                    case Compute(work):
                        outcome = work()
                    case Emit(item):
                        yield item
            except httpx2.RequestError as error:
                outcome = error


async def drive_async(flow: Flow[T], http: httpx2.AsyncClient) -> AsyncGenerator[T, None]:
    outcome: object = None
    async with AsyncExitStack() as opened:
        with closing(flow):
            while effect := _resume(flow, outcome):
                outcome = None
                try:
                    match effect:
                        case Send(method, path, arguments, into):
                            await opened.aclose()
                            sending = http.stream(method, path, **arguments)
                            outcome = response = await opened.enter_async_context(sending)
                            events = await opened.enter_async_context(aclosing(_events_of(response)))
                            if into and response.is_success:
                                await _save(response, _emptied(into))
                            elif not is_event_stream(response):
                                await response.aread()
                        case NextEvent():
                            outcome = await anext(events, None)
                        case Sleep(seconds):
                            await asyncio.sleep(seconds)
                        case Compute(work):
                            outcome = await asyncio.to_thread(work)
                        case Emit(item):
                            yield item
                except httpx2.RequestError as error:
                    outcome = error


async def _save(response: httpx2.Response, file: IO[bytes]) -> None:
    async for chunk in response.aiter_bytes():
        file.write(chunk)


async def _events_of(response: httpx2.Response) -> AsyncGenerator[httpx2.ServerSentEvent, None]:
    async for event in httpx2.EventSource(response, MAX_EVENT_BYTES):
        yield event
