"""Errors as RFC 9457 problem documents."""

import errno
import logging
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from http import HTTPStatus
from typing import Any

from pydantic import BaseModel, Field, ValidationError

from llms.errors import ModelUnavailable
from tabular.errors import ReadError

logger = logging.getLogger("tablewright")

MAX_FAULTS_NAMED = 5
STATUS_BY_CODE = {
    "no_table_found": 422,
    "unreadable_file": 422,
    "unsupported_format": 422,
    "invalid_request": 422,
    "code_failed": 422,
    "time_limit": 422,
    "memory_limit": 422,
    "unauthorized": 401,
    "forbidden": 403,
    "not_found": 404,
    "conflict": 409,
    "too_large": 413,
    "overloaded": 429,
    "internal": 500,
    "model_unavailable": 503,
    "storage_unavailable": 503,
    "stopping": 503,
    "storage_full": 507,
}
# Python changed its phrases for these in 3.13.
_TITLES = {413: "Content Too Large", 422: "Unprocessable Content"}


class Problem(BaseModel):
    """An RFC 9457 problem document."""

    type: str = Field("about:blank", description="The kind of problem is in `code`.")
    title: str = Field(description="The HTTP status in words.")
    status: int = Field(description="The HTTP status.")
    code: str = Field(description="The kind of problem. Codes are stable, and new ones may be added.")
    detail: str = Field(description="The cause, in words.")


class ServiceError(Exception):
    """A fault that the caller is told about. `detail` names the cause."""

    def __init__(
        self, code: str, detail: str, status: int | None = None, *, retry_seconds: int | None = None
    ) -> None:
        super().__init__(detail)
        self.code = code
        self.detail = detail
        self.status = status or STATUS_BY_CODE[code]
        self.retry_seconds = retry_seconds


def invalid_request(faults: Sequence[Mapping[str, Any]]) -> ServiceError:
    """From pydantic's account of what is wrong with a request."""
    details = []
    for fault in faults[:MAX_FAULTS_NAMED]:
        place = ".".join(str(part) for part in fault["loc"] if part not in ("body", "query", "path"))
        if fault["type"] == "json_invalid":
            details.append(
                f"This is not JSON: {fault['ctx']['error']}" + (place and f" at character {place}")
            )
        elif isinstance(fault.get("input"), bytes) and not place:
            details.append("The body must be sent with `Content-Type: application/json`")
        else:
            details.append(f"{place[:200] or 'body'}: {fault['msg'].removeprefix('Value error, ')}")
    return ServiceError("invalid_request", "; ".join(details))


@contextmanager
def users_input() -> Iterator[None]:
    """Inside, a model that fails to validate is the caller's fault, not the service's."""
    try:
        yield
    except ValidationError as error:
        raise invalid_request(error.errors()) from None


def known_error(error: BaseException) -> ServiceError | None:
    """None for a fault in the service itself."""
    if isinstance(error, ReadError):
        return ServiceError(error.code, error.detail)
    if isinstance(error, ModelUnavailable):
        more = "" if error.whole == str(error) else ". The service's log has more."
        return ServiceError("model_unavailable", f"{error}{more}")
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
        return ServiceError("storage_full", "The service's disk is full.")
    return error if isinstance(error, ServiceError) else None


def problem_for(error: BaseException) -> Problem:
    known = known_error(error)
    if known is None:
        logger.error("A request failed", exc_info=error)
        known = ServiceError("internal", "The service failed. Its log has the cause.")
    detail = known.detail.encode(errors="replace").decode()
    return Problem(
        title=_TITLES.get(known.status) or HTTPStatus(known.status).phrase,
        status=known.status,
        code=known.code,
        detail=detail,
    )
