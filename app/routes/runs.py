"""Running a program, with no model."""

from fastapi import APIRouter

from app.routes.dependencies import TenantStore, TheService
from app.schemas.answers import Run, RunRequest

router = APIRouter(tags=["runs"])


@router.post("/runs")
async def create_run(request: RunRequest, service: TheService, store: TenantStore) -> Run:
    """Run pandas or SQL on tables, in the sandbox. An Answer's `program` runs here unchanged."""
    return await service.run(store, request)
