"""The errors that each operation can give."""

from http import HTTPStatus

from app.access import FOREIGN_CALL
from app.middleware import PROBLEM_TYPE
from app.openapi.walking import Json, operations
from app.problems import STATUS_BY_CODE, Problem, ServiceError, problem_for

# What each status means, and an example's code and detail.
_ERRORS = {
    401: ("No valid key was sent.", "unauthorized", "Send a valid key as `Authorization: Bearer KEY`."),
    403: (
        "The service has no keys, and the call came from another site or by an unknown name.",
        "forbidden",
        FOREIGN_CALL,
    ),
    404: ("An id names nothing of yours.", "not_found", "There is no table with the id 'tbl_0'."),
    409: (
        "The Idempotency-Key was used for other requests, or the answer has no program that can run again.",
        "conflict",
        "This Idempotency-Key was used for other requests: job_06637a4e21c05b7d93f1a8c26e40.",
    ),
    413: (
        "An input is over a limit.",
        "too_large",
        "The request is over the limit of 16 MiB (TABLEWRIGHT_MAX_JSON_MIB).",
    ),
    422: ("The request, a file or a program is at fault.", "invalid_request", "question: Field required"),
    429: ("Too many requests.", "overloaded", "This key is over its limit of 600 requests a minute."),
    500: ("The service failed.", "internal", "The service failed. Its log has the cause."),
    503: ("It may work later.", "stopping", "The service is stopping. Send the request again."),
    507: ("Nothing more can be stored.", "storage_full", "The service's disk is full."),
}
_ALWAYS = (401, 403, 422, 429, 500, 503)
_WITH_A_BODY = {"/v1/jobs": {409}, "/v1/answers/{id}/rerun": {409}, "/v1/tables": set()}
_RETRY_AFTER = {
    "description": "Seconds to wait before trying again.",
    "schema": {"type": "integer"},
    "example": 5,
}
_PROBLEM = {"$ref": "#/components/schemas/Problem"}


def declare_errors(document: Json) -> None:
    components = document["components"]
    components["schemas"].setdefault("Problem", Problem.model_json_schema())
    components["responses"] = {_name(status): _response(status) for status in _ERRORS}
    for path, operation in operations(document):
        if path == "/metrics":
            operation["security"] = [{"key": []}]
            operation["responses"]["401"] = {"$ref": f"#/components/responses/{_name(401)}"}
        if not path.startswith("/v1/"):
            continue
        statuses = set(_ALWAYS)
        if "requestBody" in operation:
            statuses |= {413, 507} | _WITH_A_BODY.get(path, {404})
        if "{id}" in path:
            statuses |= {404, 413} if path.endswith(("/rows", "/grid")) else {404}
        replies = operation["responses"]
        others = {kind: replies.pop(kind) for kind in ("4XX", "5XX")}
        replies |= {str(one): {"$ref": f"#/components/responses/{_name(one)}"} for one in sorted(statuses)}
        for kind, reply in others.items():
            replies[kind] = reply | {"content": {PROBLEM_TYPE: {"schema": _PROBLEM}}}


def _name(status: int) -> str:
    return f"Error{status}"


def _response(status: int) -> Json:
    meaning, code, detail = _ERRORS[status]
    codes = ", ".join(f"`{name}`" for name, its in STATUS_BY_CODE.items() if its == status)
    example = problem_for(ServiceError(code, detail)).model_dump()
    response: Json = {
        "description": f"{meaning} Codes: {codes}.",
        "content": {PROBLEM_TYPE: {"schema": _PROBLEM, "example": example}},
    }
    if status in (HTTPStatus.TOO_MANY_REQUESTS, HTTPStatus.SERVICE_UNAVAILABLE):
        response["headers"] = {"Retry-After": _RETRY_AFTER}
    return response
