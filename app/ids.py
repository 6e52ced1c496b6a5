"""The ids of what is stored."""

import re
import secrets
import time
from typing import Literal

from app.problems import ServiceError

STACK = "stk"
_ID = re.compile(r"[a-z]{3}_[0-9a-f]{28}")


def new_id(prefix: Literal["tbl", "ans", "job", "dir", "col"]) -> str:
    """Sorts by the time of its making."""
    return f"{prefix}_{time.time_ns() // 1000:014x}{secrets.token_hex(7)}"


def checked_id(kind: str, wanted: str) -> str:
    """Keeps from the database what can't be an id, such as a NUL, which PostgreSQL refuses."""
    if not _ID.fullmatch(wanted):
        raise not_found(kind, wanted)
    return wanted


def not_found(kind: str, wanted: str) -> ServiceError:
    return ServiceError("not_found", f"There is no {kind} with the id {wanted[:100]!r}.")
