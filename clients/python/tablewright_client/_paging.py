"""Goes through a listing that comes in pages."""

from collections.abc import Callable, Iterable
from typing import Protocol, TypeVar

from tablewright_client._plans import Emit, Flow, Plan


class Page(Protocol):
    @property
    def next(self) -> str | None: ...


P = TypeVar("P", bound=Page)
T = TypeVar("T")


def every_item(page_at: Callable[[str | None], Plan[P]], items_of: Callable[[P], Iterable[T]]) -> Flow[T]:
    """`page_at` fetches the page of a cursor, or with None the first."""
    cursor = None
    while True:
        page = yield from page_at(cursor)
        for item in items_of(page):
            yield Emit(item)
        if (cursor := page.next) is None:
            return
