"""The client's exceptions.

TablewrightError
  ConnectionFailed        no reply, or only part of one
    TimedOut
  UnexpectedReply         a reply that isn't the service's, such as a proxy's error page
  ServiceError            a problem document; a code that is new to this client is raised as its branch
    RequestError          4xx: the request has to change
      InvalidRequest, NoTableFound, UnreadableFile, UnsupportedFormat, TooLarge,
      CodeFailed, TimeLimit, MemoryLimit, Unauthorized, Forbidden, NotFound, Conflict
    Unavailable           429 and 503: the same request may work later
      Overloaded, ModelUnavailable, StorageUnavailable, Stopping
    InternalError, StorageFull
"""

from tablewright_client._models.reply import Problem


class DriftWarning(UserWarning):
    """`rerun` was given tables that differ from the answer's own in a way that could make the value wrong."""


class TablewrightError(Exception):
    """The root of the tree."""

    status: int | None = None
    """The HTTP status, if there was a reply."""
    retry_after: float | None = None
    """The seconds that the reply asked the caller to wait."""
    request_id: str | None = None
    """Finds the request in the service's log."""


class ConnectionFailed(TablewrightError):
    """The service couldn't be reached, or its reply was cut off."""


class TimedOut(ConnectionFailed, TimeoutError):
    """The client stopped waiting."""


class UnexpectedReply(TablewrightError):
    """Something other than the service answered."""


class ServiceError(TablewrightError):
    """The service named a problem."""

    def __init__(self, problem: Problem) -> None:
        super().__init__(problem)
        self.problem = problem
        self.status, self.code, self.detail = problem.status, problem.code, problem.detail

    def __str__(self) -> str:
        return self.detail


class RequestError(ServiceError):
    """Sending the same request again won't help."""


class InvalidRequest(RequestError):
    """A field or an option is wrong."""


class NoTableFound(RequestError):
    """The file holds no table."""


class UnreadableFile(RequestError):
    """The file is damaged."""


class UnsupportedFormat(RequestError):
    """The file is of a kind that the service doesn't read."""


class TooLarge(RequestError):
    """An input is over its limit."""


class CodeFailed(RequestError):
    """The program of a run failed."""


class TimeLimit(RequestError):
    """A run, or the reading of a file, took too long."""


class MemoryLimit(RequestError):
    """A run, or the reading of a file, took too much memory."""


class Unauthorized(RequestError):
    """The key is missing or wrong."""


class Forbidden(RequestError):
    """The service doesn't take this request from this caller."""


class NotFound(RequestError):
    """No table, answer or job has this id."""


class Conflict(RequestError):
    """The idempotency key was used for other requests."""


class Unavailable(ServiceError):
    """The same request may work later."""


class Overloaded(Unavailable):
    """A rate or a queue is at its limit."""


class ModelUnavailable(Unavailable):
    """The model is loading or down."""


class StorageUnavailable(Unavailable):
    """The service's database or bucket failed."""


class Stopping(Unavailable):
    """The service was stopped before the request could finish."""


class InternalError(ServiceError):
    """The service failed. Its log has the cause, under `request_id`."""


class StorageFull(ServiceError):
    """The service's disk is full."""


_BY_CODE: dict[str, type[ServiceError]] = {
    "invalid_request": InvalidRequest,
    "no_table_found": NoTableFound,
    "unreadable_file": UnreadableFile,
    "unsupported_format": UnsupportedFormat,
    "too_large": TooLarge,
    "code_failed": CodeFailed,
    "time_limit": TimeLimit,
    "memory_limit": MemoryLimit,
    "unauthorized": Unauthorized,
    "forbidden": Forbidden,
    "not_found": NotFound,
    "conflict": Conflict,
    "overloaded": Overloaded,
    "model_unavailable": ModelUnavailable,
    "storage_unavailable": StorageUnavailable,
    "stopping": Stopping,
    "internal": InternalError,
    "storage_full": StorageFull,
}


def error_for(problem: Problem) -> ServiceError:
    if problem.code in _BY_CODE:
        return _BY_CODE[problem.code](problem)
    if problem.status in (429, 503):
        return Unavailable(problem)
    return RequestError(problem) if problem.status < 500 else ServiceError(problem)
