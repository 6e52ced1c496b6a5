"""What routes are handed."""

from typing import Annotated, Any

from fastapi import Depends, Query, Request

from app.service import Service
from app.storage.backend import Backend, tenant_key
from app.storage.store import Store
from app.vitals import Vitals

Limit = Annotated[int, Query(ge=1, le=1000, description="The most items on a page.", examples=[100])]


def id_query(prefix: str, description: str) -> Any:
    example = f"{prefix}_066374a1bc26690a1b3eaa6c163b"
    return Query(pattern=f"^{prefix}_[0-9a-f]{{28}}$", description=description, examples=[example])


async def _service(request: Request) -> Service:
    service: Service = request.app.state.service
    return service


TheService = Annotated[Service, Depends(_service)]


async def _vitals(request: Request) -> Vitals:
    vitals: Vitals = request.app.state.vitals
    return vitals


TheVitals = Annotated[Vitals, Depends(_vitals)]


async def _store(request: Request) -> Store:
    backend: Backend = request.app.state.backend
    return backend.store(tenant_key(request.scope["tenant"]))


TenantStore = Annotated[Store, Depends(_store)]
