"""Builds the HTTP application around a running service."""

from functools import cache, partial
from importlib.metadata import version
from typing import Any

from fastapi import APIRouter, Depends, FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.routing import APIRoute
from fastapi.security import HTTPBearer
from fastapi.telemetry import TelemetryConfig
from pydantic.alias_generators import to_camel
from starlette.exceptions import HTTPException
from starlette.middleware.cors import CORSMiddleware
from starlette.routing import Route

from app.access import MCP_PATHS, Access
from app.admission import Admission, Limits
from app.jobs.worker import Worker
from app.middleware import BodyLimit, HeadLimit, Supervision, problem_response
from app.observing.requests import Observation, Operation
from app.openapi.document import openapi_document
from app.problems import ServiceError, invalid_request
from app.routes import (
    answers,
    collections,
    downloads,
    evidence,
    explorer,
    grids,
    health,
    jobs,
    labels,
    page,
    runs,
    tables,
)
from app.routes.mcp import McpEndpoint
from app.service import Service
from app.settings import Settings
from app.storage.allowances import RateLimit
from app.storage.backend import Backend
from app.vitals import Vitals

_CODE_BY_STATUS = {404: "not_found", 405: "invalid_request", 408: "invalid_request", 413: "too_large"}
_V1 = [
    module.router for module in (answers, downloads, evidence, labels, tables, grids, collections, runs, jobs)
]
_OTHER_PROBLEMS: dict[int | str, dict[str, Any]] = {
    "4XX": {"description": "Another fault in the request."},
    "5XX": {"description": "Another fault in the service."},
}
# Only declares the scheme: Access checks keys, before a body is read.
_BEARER = HTTPBearer(
    scheme_name="key",
    description="One of TABLEWRIGHT_API_KEYS. A service that has none takes any.",
    auto_error=False,
)
# FastAPI's own telemetry records queries and errors' messages, and other programs' variables can start it.
_NO_TELEMETRY: TelemetryConfig = {"tracing": False, "metrics": False, "logs": False, "auto_configure": False}


def routed_app() -> FastAPI:
    """The routes and their OpenAPI document, with no service behind them."""
    app = FastAPI(
        title="Tablewright",
        summary="Send a table and a question; get a computed answer, its cells, its program and a status.",
        version=version("tablewright"),
        generate_unique_id_function=_operation_id,
        docs_url=None,
        redoc_url=None,
        telemetry=_NO_TELEMETRY,
        exception_handlers={RequestValidationError: _invalid_request, HTTPException: _refused},
    )
    app.openapi = cache(partial(openapi_document, app))  # type: ignore[method-assign]
    for router in _V1:
        app.include_router(router, prefix="/v1", responses=_OTHER_PROBLEMS, dependencies=[Depends(_BEARER)])
    for router in (health.router, explorer.router, page.router):
        app.include_router(router)
    return app


def create_app(service: Service, backend: Backend, worker: Worker) -> FastAPI:
    settings, app = service.settings, routed_app()
    app.state.service, app.state.backend, app.state.limits = (service, backend, Limits(settings))
    app.state.vitals = Vitals(backend, worker, app.state.limits)
    mcp = McpEndpoint(app, settings.max_json_mib * 2**20, settings.mcp_wait_seconds)
    app.router.routes.extend(Route(path, mcp) for path in MCP_PATHS)
    app.add_middleware(BodyLimit, file_mib=settings.max_file_mib, json_mib=settings.max_json_mib)
    per_minute = settings.rate_limit_per_minute
    rate = RateLimit(per_minute, backend.database) if per_minute else None
    app.add_middleware(Admission, limits=app.state.limits, rate=rate)
    _guard(app, settings)
    if origins := settings.origins():
        app.add_middleware(
            CORSMiddleware,
            allow_origins=origins,
            allow_methods=["*"],
            allow_headers=["*"],
            allow_private_network=True,
            expose_headers=["Content-Disposition", "Retry-After", "X-Request-Id"],
        )
    observed = _operations("/v1", *_V1) + _operations("", health.router)
    app.add_middleware(Observation, operations=observed + [Operation("POST", path) for path in MCP_PATHS])
    return app


def create_worker_app(service: Service, backend: Backend, worker: Worker) -> FastAPI:
    """Only /healthz, /readyz and /metrics."""
    app = FastAPI(openapi_url=None, telemetry=_NO_TELEMETRY, exception_handlers={HTTPException: _refused})
    app.state.service, app.state.vitals = service, Vitals(backend, worker, None)
    app.include_router(health.router)
    _guard(app, service.settings)
    return app


def _guard(app: FastAPI, settings: Settings) -> None:
    app.add_middleware(Access, settings=settings)
    app.add_middleware(HeadLimit)
    app.add_middleware(Supervision)


def _operations(prefix: str, *routers: APIRouter) -> list[Operation]:
    routes = [route for router in routers for route in router.routes if isinstance(route, APIRoute)]
    return [Operation(method, prefix + route.path) for route in routes for method in route.methods or ()]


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
