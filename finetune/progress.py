"""Progress on standard error: a bar in a terminal, and a line now and then in a log."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Protocol

from tqdm import tqdm

LOGGED_EVERY_SECONDS = 30


class Advance(Protocol):
    def __call__(self, news: str = "") -> None: ...


@contextmanager
def progress(title: str, total: int, done: int = 0) -> Iterator[Advance]:
    seconds = 0.5 if sys.stderr.isatty() else LOGGED_EVERY_SECONDS
    with tqdm(desc=title, total=total, initial=done, mininterval=seconds, maxinterval=60, smoothing=0) as bar:

        def advance(news: str = "") -> None:
            bar.set_postfix_str(news, refresh=False)
            bar.update()

        yield advance
