"""Work that many callers wait for, and that is done once."""

import asyncio
from collections.abc import Callable, Coroutine
from typing import Any, Generic, TypeVar

from llms.errors import ModelUnavailable

T = TypeVar("T")


class SharedTask(Generic[T]):
    """A caller that gives up leaves it running. After a failure, the next caller starts it again."""

    def __init__(self, work: Callable[[], Coroutine[Any, Any, T]]) -> None:
        self._work = work
        self._task: asyncio.Task[T] | None = None

    def start(self) -> asyncio.Task[T]:
        task = self._task
        if task is None or (task.done() and (task.cancelled() or task.exception())):
            task = self._task = asyncio.create_task(self._work())
            # Otherwise a failure that nobody waited for is logged as a bug.
            task.add_done_callback(lambda done: done.cancelled() or done.exception())
        return task

    async def result(self) -> T:
        task = self.start()
        if not task.done():
            await asyncio.wait([task])
        if task.cancelled():
            raise ModelUnavailable("the model's client was closed")
        return task.result()

    def forget(self) -> None:
        if self._task and self._task.done():
            self._task = None

    async def cancel(self) -> None:
        if self._task and self._task.cancel():
            await asyncio.wait([self._task])
