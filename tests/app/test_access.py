import pytest

from app.access import Access
from app.problems import ServiceError
from app.settings import Settings

COMPOSE = {"allow_open_access": True, "allowed_hosts": "api, Tables.Example,[fd00::1]"}
BROWSER_APP = {"cors_origins": "http://localhost:5173, https://App.Example:443/"}


async def refusal(settings, path, headers):
    async def app(scope, receive, send):
        assert ("tenant" in scope) == path.startswith("/v1/")

    raw = [(name.encode(), value.encode()) for name, value in headers.items()]
    try:
        return await Access(app, Settings(**settings))(
            {"type": "http", "path": path, "headers": raw}, None, None
        )
    except ServiceError as error:
        return error.code


@pytest.mark.anyio
@pytest.mark.parametrize(
    ("settings", "headers", "admitted"),
    [
        (COMPOSE, {"host": "api:8000"}, True),
        (COMPOSE, {"host": "tables.EXAMPLE"}, True),
        (COMPOSE, {"host": "[fd00::1]:8000"}, True),
        (COMPOSE, {"host": "localhost:8000"}, True),
        (COMPOSE, {"host": "api.elsewhere.example"}, False),
        (COMPOSE, {}, False),
        (COMPOSE, {"host": "api:8000", "origin": "https://elsewhere.example"}, False),
        ({"allowed_hosts": "api"}, {"host": "api"}, True),
        ({"allow_open_access": True}, {"host": "elsewhere.example"}, True),
        ({}, {"host": "api"}, False),
        ({}, {"host": "localhost:8000", "origin": "http://localhost:8000"}, True),
        ({}, {"host": "localhost:8000", "origin": "null"}, False),
        (BROWSER_APP, {"host": "localhost", "origin": "https://app.example"}, True),
        (BROWSER_APP, {"host": "localhost", "origin": "http://app.example"}, False),
        (BROWSER_APP, {"host": "app.example", "origin": "https://app.example"}, False),
        (COMPOSE | {"api_keys": "a:k"}, {"host": "elsewhere.example", "authorization": "Bearer k"}, True),
    ],
)
async def test_the_host_names_that_are_served(settings, headers, admitted):
    assert await refusal(settings, "/v1/tables", headers) == (None if admitted else "forbidden")


@pytest.mark.anyio
@pytest.mark.parametrize(
    ("settings", "host", "served"),
    [
        ({}, "localhost", "/ /static/a.js /docs /openapi.json /metrics /readyz /healthz"),
        ({}, "elsewhere.example", "/healthz"),
        (COMPOSE, "10.0.0.7:8000", "/metrics /readyz /healthz"),
        ({"api_keys": "a:k"}, "elsewhere.example", "/ /static/a.js /docs /openapi.json /readyz /healthz"),
    ],
)
async def test_what_is_served_beside_the_api(settings, host, served):
    paths = ["/", "/static/a.js", "/docs", "/openapi.json", "/metrics", "/readyz", "/healthz"]
    assert [path for path in paths if not await refusal(settings, path, {"host": host})] == served.split()
