import pytest

from app.access import Access
from app.problems import ServiceError
from app.settings import Settings

COMPOSE = {"allow_open_access": True, "allowed_hosts": "api, Tables.Example,[fd00::1]"}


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
        (COMPOSE | {"api_keys": "a:k"}, {"host": "elsewhere.example", "authorization": "Bearer k"}, True),
    ],
)
async def test_the_host_names_that_are_served(settings, headers, admitted):
    async def app(scope, receive, send):
        pass

    raw = [(name.encode(), value.encode()) for name, value in headers.items()]
    scope = {"type": "http", "path": "/v1/tables", "headers": raw}
    call = Access(app, Settings(**settings))(scope, None, None)
    if admitted:
        await call
        assert "tenant" in scope
    else:
        with pytest.raises(ServiceError, match="ALLOWED_HOSTS"):
            await call
