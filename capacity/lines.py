"""Reads what a child writes, a line at a time, and never more than is allowed."""

import asyncio
import socket


class LineReader:
    def __init__(self, channel: socket.socket) -> None:
        self._channel = channel
        self._buffer = bytearray()

    async def read(self, max_bytes: int) -> bytes | None:
        """The next line; None if the process ended first; ValueError if the line is too long."""
        searched = 0
        while (end := self._buffer.find(b"\n", searched)) < 0:
            searched = len(self._buffer)
            if searched > max_bytes:
                raise ValueError("the reply is too long")
            try:
                received = await asyncio.get_running_loop().sock_recv(self._channel, 2**18)
            except ConnectionError:
                return None
            if not received:
                return None
            self._buffer += received
            await asyncio.sleep(0)  # sock_recv does not yield while there is more to read.
        line = bytes(self._buffer[:end])
        del self._buffer[: end + 1]
        return line
