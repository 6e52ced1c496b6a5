"""Builds the HTTP application around a running service."""

from importlib.metadata import version
from typing import Any

from fastapi import Depends, FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.routing import APIRoute
from fastapi.security import HTTPBearer
from pydantic.alias_generators import to_camel
from starlette.exceptions import HTTPException

from app.access import Access
from app.admission import Admission, Limits
from app.middleware import PROBLEM_TYPE, BodyLimit, Supervision, problem_response
from app.problems import Problem, ServiceError, invalid_request
from app.routes import answers, health, jobs, runs, tables
from app.service import Service
from app.storage.backend import Backend

_CODE_BY_STATUS = {404: "not_found", 405: "invalid_request", 413: "too_large"}


def create_app(service: Service, backend: Backend) -> FastAPI:
    settings = service.settings
    app = FastAPI(
        title="Tablewright",
        summary="Send a table and a question; get a computed answer, its cells, its program and a status.",
        version=version("tablewright"),
        generate_unique_id_function=_operation_id,
        separate_input_output_schemas=False,
        redoc_url=None,
        exception_handlers={RequestValidationError: _invalid_request, HTTPException: _refused},
    )
    app.state.service, app.state.backend, app.state.limits = service, backend, Limits(settings)
    problem = {"description": "A problem", "content": {PROBLEM_TYPE: {"schema": Problem.model_json_schema()}}}
    problems: dict[int | str, dict[str, Any]] = {"4XX": problem, "5XX": problem}
    # Only declares the scheme: Access checks keys, before a body is read.
    bearer = Depends(HTTPBearer(auto_error=False))
    for router in (answers.router, tables.router, runs.router, jobs.router):
        app.include_router(router, prefix="/v1", responses=problems, dependencies=[bearer])
    app.include_router(health.router)
    app.add_middleware(BodyLimit, file_mib=settings.max_file_mib, json_mib=settings.max_json_mib)
    app.add_middleware(Admission, limits=app.state.limits)
    app.add_middleware(Access, settings=settings)
    app.add_middleware(Supervision)
    return app


def _operation_id(route: APIRoute) -> str:
    return to_camel(route.name)


async def _invalid_request(request: Request, error: RequestValidationError) -> Response:
    return problem_response(invalid_request(error.errors()))


async def _refused(request: Request, error: HTTPException) -> Response:
    if isinstance(error.__cause__, OSError):  # An upload couldn't be spooled, which is no fault of the body.
        return problem_response(error.__cause__)
    status = error.status_code if error.status_code in _CODE_BY_STATUS else None
    code = _CODE_BY_STATUS.get(error.status_code, "invalid_request")
    response = problem_response(ServiceError(code, error.detail, status))
    response.headers.update(error.headers or {})
    return response
