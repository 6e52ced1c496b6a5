"""The two clients. Their methods are made from the same plans, signatures and docstrings included."""

import functools
import inspect
import os
from collections.abc import AsyncGenerator, Callable, Coroutine, Generator, Mapping
from typing import Any, ClassVar, Concatenate, Generic, ParamSpec, Self, TypeVar

import httpx2

from tablewright_client import (
    _collections,
    _downloads,
    _history,
    _jobs,
    _programs,
    _questions,
    _reviewing,
    _tables,
)
from tablewright_client._calls import Settings
from tablewright_client._plans import Flow, Plan, as_flow, drive, drive_async

P = ParamSpec("P")
T = TypeVar("T")
Http = TypeVar("Http", httpx2.Client, httpx2.AsyncClient)

DEFAULT_URL = "http://127.0.0.1:8000"
# Idle connections are dropped before the service drops them, or a request could meet one as it closes.
_LIMITS = httpx2.Limits(max_connections=100, keepalive_expiry=2)


class _Client(Generic[Http]):
    _http_class: ClassVar[Any]

    def __init__(
        self,
        url: str | None = None,
        api_key: str | None = None,
        *,
        timeout: float | None = None,
        retries: int = 3,
        http_options: Mapping[str, Any] | None = None,
    ) -> None:
        """`url` and `api_key` default to TABLEWRIGHT_URL and TABLEWRIGHT_API_KEY.

        `timeout` is the longest silence in seconds; by default each call gets what the service may need.
        `http_options` go to httpx2's client, such as `verify`, `proxy`, `headers` or `transport`.
        """
        url = url or os.environ.get("TABLEWRIGHT_URL") or DEFAULT_URL
        api_key = (os.environ.get("TABLEWRIGHT_API_KEY", "") if api_key is None else api_key).strip()
        if not url.lower().startswith(("http://", "https://")):
            raise ValueError(f"The service's URL must start with http:// or https://, as {DEFAULT_URL} does.")
        if not (api_key.isascii() and api_key.isprintable()):
            raise ValueError("The API key holds a character that can't be sent in a header.")
        self._settings = Settings(url, api_key, timeout, retries, dict(http_options or {}))
        # A proxy that the environment names can't reach this machine's loopback.
        is_local = httpx2.URL(url).host in ("127.0.0.1", "localhost", "::1")
        options = {"limits": _LIMITS, "trust_env": not is_local, **self._settings.http_options}
        self._http: Http = self._http_class(base_url=url, **options)
        if api_key:
            self._http.headers["Authorization"] = f"Bearer {api_key}"

    @classmethod
    def like(cls, other: "Tablewright | AsyncTablewright") -> Self:
        """A new client with the settings of another, of either kind."""
        old = other._settings
        return cls(
            old.url, old.api_key, timeout=old.timeout, retries=old.retries, http_options=old.http_options
        )

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self._http.base_url.copy_with(userinfo=b'')}>"


def _described_as(operation: Callable[..., Any], method: Callable[..., Any]) -> None:
    """So that help() shows the operation's parameters, and not that it is a plan."""
    functools.update_wrapper(method, operation, ("__name__", "__doc__"))
    signature = inspect.signature(operation).replace(return_annotation=inspect.Signature.empty)
    vars(method)["__signature__"] = signature


def _blocking(
    operation: Callable[Concatenate[Settings, P], Plan[T]],
) -> Callable[Concatenate["Tablewright", P], T]:
    def method(self: "Tablewright", /, *args: P.args, **kwargs: P.kwargs) -> T:
        [result] = drive(as_flow(operation(self._settings, *args, **kwargs)), self._http)
        return result

    _described_as(operation, method)
    return method


def _iterating(
    operation: Callable[Concatenate[Settings, P], Flow[T]],
) -> Callable[Concatenate["Tablewright", P], Generator[T, None, None]]:
    def method(self: "Tablewright", /, *args: P.args, **kwargs: P.kwargs) -> Generator[T, None, None]:
        return drive(operation(self._settings, *args, **kwargs), self._http)

    _described_as(operation, method)
    return method


def _awaiting(
    operation: Callable[Concatenate[Settings, P], Plan[T]],
) -> Callable[Concatenate["AsyncTablewright", P], Coroutine[Any, Any, T]]:
    async def method(self: "AsyncTablewright", /, *args: P.args, **kwargs: P.kwargs) -> T:
        flow = as_flow(operation(self._settings, *args, **kwargs))
        [result] = [item async for item in drive_async(flow, self._http)]
        return result

    _described_as(operation, method)
    return method


def _iterating_async(
    operation: Callable[Concatenate[Settings, P], Flow[T]],
) -> Callable[Concatenate["AsyncTablewright", P], AsyncGenerator[T, None]]:
    def method(self: "AsyncTablewright", /, *args: P.args, **kwargs: P.kwargs) -> AsyncGenerator[T, None]:
        return drive_async(operation(self._settings, *args, **kwargs), self._http)

    _described_as(operation, method)
    return method


class Tablewright(_Client[httpx2.Client]):
    """A client of the service. Threads may share one."""

    _http_class = httpx2.Client

    ask = _blocking(_questions.ask)
    stream = _iterating(_questions.stream)
    watch = _iterating(_questions.watch)
    get_answer = _blocking(_questions.get_answer)
    list_answers = _iterating(_history.list_answers)
    give_feedback = _blocking(_history.give_feedback)
    download = _blocking(_downloads.download)
    download_frame = _blocking(_downloads.download_frame)
    list_evidence = _iterating(_reviewing.list_evidence)
    evidence_page = _blocking(_reviewing.evidence_page)
    list_labels = _iterating(_reviewing.list_labels)
    label_page = _blocking(_reviewing.label_page)
    run = _blocking(_programs.run)
    rerun = _blocking(_programs.rerun)
    upload = _blocking(_tables.upload)
    get_table = _blocking(_tables.get_table)
    list_tables = _iterating(_tables.list_tables)
    search_tables = _blocking(_tables.search_tables)
    rows = _blocking(_tables.rows)
    delete_table = _blocking(_tables.delete_table)
    delete_tables = _blocking(_tables.delete_tables)
    create_collection = _blocking(_collections.create_collection)
    list_collections = _iterating(_collections.list_collections)
    get_collection = _blocking(_collections.get_collection)
    update_collection = _blocking(_collections.update_collection)
    delete_collection = _blocking(_collections.delete_collection)
    submit = _blocking(_jobs.submit)
    wait = _blocking(_jobs.wait)
    get_job = _blocking(_jobs.get_job)
    cancel_job = _blocking(_jobs.cancel_job)

    def close(self) -> None:
        self._http.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


class AsyncTablewright(_Client[httpx2.AsyncClient]):
    """The same client for asyncio. Cancelling a call cancels its work in the service."""

    _http_class = httpx2.AsyncClient

    ask = _awaiting(_questions.ask)
    stream = _iterating_async(_questions.stream)
    watch = _iterating_async(_questions.watch)
    get_answer = _awaiting(_questions.get_answer)
    list_answers = _iterating_async(_history.list_answers)
    give_feedback = _awaiting(_history.give_feedback)
    download = _awaiting(_downloads.download)
    download_frame = _awaiting(_downloads.download_frame)
    list_evidence = _iterating_async(_reviewing.list_evidence)
    evidence_page = _awaiting(_reviewing.evidence_page)
    list_labels = _iterating_async(_reviewing.list_labels)
    label_page = _awaiting(_reviewing.label_page)
    run = _awaiting(_programs.run)
    rerun = _awaiting(_programs.rerun)
    upload = _awaiting(_tables.upload)
    get_table = _awaiting(_tables.get_table)
    list_tables = _iterating_async(_tables.list_tables)
    search_tables = _awaiting(_tables.search_tables)
    rows = _awaiting(_tables.rows)
    delete_table = _awaiting(_tables.delete_table)
    delete_tables = _awaiting(_tables.delete_tables)
    create_collection = _awaiting(_collections.create_collection)
    list_collections = _iterating_async(_collections.list_collections)
    get_collection = _awaiting(_collections.get_collection)
    update_collection = _awaiting(_collections.update_collection)
    delete_collection = _awaiting(_collections.delete_collection)
    submit = _awaiting(_jobs.submit)
    wait = _awaiting(_jobs.wait)
    get_job = _awaiting(_jobs.get_job)
    cancel_job = _awaiting(_jobs.cancel_job)

    async def aclose(self) -> None:
        await self._http.aclose()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.aclose()
