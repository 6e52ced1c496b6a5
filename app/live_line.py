"""Shows on standard error what a command is busy with. Light to import, so that it appears at once."""

import re
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.live import Live
from rich.text import Text


class LiveLine:
    """A terminal has it redrawn in place. Elsewhere it is printed after each `quiet_seconds` of silence."""

    def __init__(self, console: Console | None = None, quiet_seconds: float = 15) -> None:
        self.activity = "Starting"
        self._console = console or Console(stderr=True)
        self._quiet_seconds = quiet_seconds
        self._started = self._printed = time.monotonic()

    @contextmanager
    def showing(self) -> Iterator["LiveLine"]:
        if self._console.is_interactive:
            with Live(console=self._console, get_renderable=self._now, transient=True, redirect_stdout=False):
                yield self
            return
        done = threading.Event()
        reminder = threading.Thread(target=self._break_silences, args=(done,))
        reminder.start()
        try:
            yield self
        finally:
            done.set()
            reminder.join()

    def print(self, text: str) -> None:
        """A line that stays, above the live one."""
        self._printed = time.monotonic()
        self._console.print(Text(plain(text)), soft_wrap=True)

    def print_aside(self, text: str) -> None:
        """The same, but dim, and cut to one line."""
        self._printed = time.monotonic()
        self._console.print(Text(plain(text), "dim"), no_wrap=True, overflow="ellipsis")

    def _now(self) -> Text:
        minutes, seconds = divmod(int(time.monotonic() - self._started), 60)
        so_far = f"{minutes} min {seconds} s" if minutes else f"{seconds} s"
        return Text.assemble(plain(self.activity), (f" ({so_far} so far)", "dim"))

    def _break_silences(self, done: threading.Event) -> None:
        while not done.wait(self._printed + self._quiet_seconds - time.monotonic()):
            if time.monotonic() - self._printed >= self._quiet_seconds:
                self.print(self._now().plain)


def plain(text: str) -> str:
    """Cells and replies must not reach the terminal as escape sequences."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", "\ufffd", text)
