"""Why a file could not become a table."""

import errno
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Literal

ReadErrorCode = Literal[
    "no_table_found",
    "unreadable_file",
    "unsupported_format",
    "invalid_request",
    "too_large",
    "time_limit",
    "memory_limit",
]
_FAULTS_OF_THE_MACHINE = (errno.ENOSPC, errno.EDQUOT, errno.EIO, errno.EROFS, errno.ENOTDIR, errno.EACCES)


class ReadError(Exception):
    """A fault in the user's file or reading options. `detail` names the cause and is safe to show."""

    def __init__(self, code: ReadErrorCode, detail: str) -> None:
        super().__init__(code, detail)
        self.code = code
        self.detail = detail

    def __str__(self) -> str:
        return self.detail


@contextmanager
def blaming_the_file(what: str) -> Iterator[None]:
    """Parsing libraries answer damaged input with every kind of exception."""
    try:
        yield
    except (ReadError, MemoryError):
        raise
    except BaseException as error:
        # A panic in a Rust library is not an Exception.
        if not isinstance(error, Exception) and type(error).__name__ != "PanicException":
            raise
        if isinstance(error, OSError) and error.errno in _FAULTS_OF_THE_MACHINE:
            raise
        cause = " ".join(str(error).split())[:200] or type(error).__name__
        raise ReadError("unreadable_file", f"The {what} is damaged or cut short ({cause}).") from error
