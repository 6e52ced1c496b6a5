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
    validator_tuned: bool = Field(description="False where that model is only prompted to judge.")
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
    validator_fault = await models.fault("validator") if models.own_validator else None
    response.status_code = 503 if fault else 200
    return Readiness(
        ready=fault is None,
        detail=fault or validator_fault,
        model=await models.name("coder"),
        validator=await models.name("reasoner" if validator_fault else "validator"),
        validator_tuned=models.is_tuned("validator") and not validator_fault,
        isolation=service.sandbox.isolation,
    )
