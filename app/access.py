"""Who may call, and whose store they see."""

import hmac
import ipaddress
from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Receive, Scope, Send

from app.fingerprints import digest
from app.observing import logs
from app.problems import ServiceError
from app.settings import Settings, StartError

LOCAL_TENANT = ""
MCP_PATHS = ("/mcp", "/mcp/")
FOREIGN_CALL = (
    "Without API keys, calls must be made to localhost or a name in TABLEWRIGHT_ALLOWED_HOSTS, "
    "and from no other site but those in TABLEWRIGHT_CORS_ORIGINS."
)
# It is stored. This much tells a tenant's keys apart, and is too little to recover one from.
_KEY_DIGEST_CHARACTERS = 6
_POLLED_PATHS = ("/readyz", "/metrics")


def is_loopback(host: str) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


def check_binding(settings: Settings, host: str) -> None:
    if not (is_loopback(host) or settings.api_keys or settings.allow_open_access):
        raise StartError(
            f"Anyone who can reach {host} could read every table. Set TABLEWRIGHT_API_KEYS=name:key, "
            "or, on a network that you trust, TABLEWRIGHT_ALLOW_OPEN_ACCESS=true."
        )


class Access:
    """Admits each request before its body is read, and names the tenant of those to /v1 or /mcp."""

    def __init__(self, app: ASGIApp, settings: Settings) -> None:
        self._app = app
        self._tenants = settings.tenants_by_key()
        self._hosts = settings.host_names()
        self._origins = settings.origins()
        self._any_host = settings.allow_open_access and not self._hosts

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        path, headers = scope["path"], Headers(scope=scope)
        if "/v1/" in path or path.endswith(MCP_PATHS):
            caller = self._key_holder(headers) if self._tenants else ("", self._local_caller(headers))
            scope["key_digest"], scope["tenant"] = caller
            logs.tag(tenant=scope["tenant"] or None)
        elif self._tenants:
            if path.endswith("/metrics"):
                self._key_holder(headers)
        elif path != "/healthz":
            # Probes and scrapers call by address, and it is only a name that another site can point here.
            name = _host_name(headers)
            if not (self._is_served(name) or (path in _POLLED_PATHS and _is_address(name))):
                raise ServiceError("forbidden", FOREIGN_CALL)
        await self._app(scope, receive, send)

    def _key_holder(self, headers: Headers) -> tuple[str, str]:
        """The key's digest, which stands for it in every process, and its tenant."""
        scheme, _, offered = headers.get("authorization", "").partition(" ")
        given = offered.strip().encode("latin-1")
        holders = [
            (key, name) for key, name in self._tenants.items() if hmac.compare_digest(key.encode(), given)
        ]
        if scheme.lower() != "bearer" or not holders:
            raise ServiceError("unauthorized", "Send a valid key as `Authorization: Bearer KEY`.")
        key, tenant = holders[0]
        return digest(key)[:_KEY_DIGEST_CHARACTERS], tenant

    def _local_caller(self, headers: Headers) -> str:
        """With no keys, a web page that the user visits must not be able to call the service."""
        origin = headers.get("origin")
        known_origin = (
            origin is None or origin in self._origins or origin.partition("://")[2] == headers.get("host")
        )
        if not (self._is_served(_host_name(headers)) and known_origin):
            raise ServiceError("forbidden", FOREIGN_CALL)
        return LOCAL_TENANT

    def _is_served(self, name: str) -> bool:
        return self._any_host or is_loopback(name) or name in self._hosts


def _host_name(headers: Headers) -> str:
    try:
        return urlsplit(f"//{headers.get('host', '')}").hostname or ""
    except ValueError:
        return ""


def _is_address(name: str) -> bool:
    try:
        return bool(ipaddress.ip_address(name))
    except ValueError:
        return False
