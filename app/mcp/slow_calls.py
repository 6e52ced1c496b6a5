"""Desktop clients give up on a tool after a minute. A slower call goes on, for a repeat of it to take up."""

import asyncio
from collections.abc import Callable, Coroutine
from typing import Any

from mcp.server.mcpserver.exceptions import ToolError

KEPT_SECONDS = 600
STILL_WORKING = (
    "still_working: Nothing has failed, and the work goes on. "
    "Call this tool again now, with exactly the same arguments, to wait for its result."
)


class SlowCalls:
    """A repeat needs no handle, so one that reaches another process is only worked out again."""

    def __init__(self, wait_seconds: float) -> None:
        self._wait_seconds = wait_seconds
        self._unclaimed: dict[asyncio.Task[Any], str] = {}

    async def result(self, key: str, work: Callable[[], Coroutine[Any, Any, Any]]) -> Any:
        """`key` stands for the caller, the tool and the arguments."""
        earlier = next((task for task, its_key in self._unclaimed.items() if its_key == key), None)
        if earlier:
            del self._unclaimed[earlier]
        task = earlier or asyncio.create_task(work())
        try:
            await asyncio.wait([task], timeout=self._wait_seconds)
        except asyncio.CancelledError:
            task.cancel()
            raise
        if task.done():
            return task.result()
        self._unclaimed[task] = key
        if not earlier:
            task.add_done_callback(self._forget_later)
        raise ToolError(STILL_WORKING)

    def _forget_later(self, task: asyncio.Task[Any]) -> None:
        if not task.cancelled():
            task.exception()  # Otherwise a failure that nobody came back for is logged as a bug.
        task.get_loop().call_later(KEPT_SECONDS, self._unclaimed.pop, task, None)
