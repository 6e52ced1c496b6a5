"""Liveness and readiness."""

from fastapi import APIRouter, Response
from pydantic import BaseModel, Field

from app.routes.dependencies import TheService

router = APIRouter(tags=["health"])


class Health(BaseModel):
    status: str


class Readiness(BaseModel):
    ready: bool
    detail: str | None = Field(description="What is going on, or what failed.")
    model: str | None
    validator: str | None = Field(description="The model that judges answers at present.")
    isolation: list[str]


@router.get("/healthz")
async def get_health() -> Health:
    """200 while the process lives."""
    return Health(status="ok")


@router.get("/readyz", responses={503: {"model": Readiness}})
async def get_readiness(service: TheService, response: Response) -> Readiness:
    """503 until the model answers."""
    models = service.models
    fault = await models.fault("coder", "reasoner")
    validator_fault = None if fault else await models.fault("validator")
    response.status_code = 503 if fault else 200
    return Readiness(
        ready=fault is None,
        detail=fault or validator_fault,
        model=await models.name("coder"),
        validator=await models.name("reasoner" if validator_fault else "validator"),
        isolation=service.sandbox.isolation,
    )
