"""What routes are handed."""

from typing import Annotated

from fastapi import Depends, Request

from app.service import Service
from app.store import Store


async def _service(request: Request) -> Service:
    service: Service = request.app.state.service
    return service


TheService = Annotated[Service, Depends(_service)]


async def _store(request: Request, service: TheService) -> Store:
    return service.data.store(request.scope["tenant"])


TenantStore = Annotated[Store, Depends(_store)]
