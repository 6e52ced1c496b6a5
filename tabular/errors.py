"""Why a file could not become a table."""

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


class ReadError(Exception):
    """A fault in the user's file or reading options. `detail` names the cause and is safe to show."""

    def __init__(self, code: ReadErrorCode, detail: str) -> None:
        super().__init__(code, detail)
        self.code = code
        self.detail = detail

    def __str__(self) -> str:
        return self.detail
