"""Liveness, readiness and metrics."""

import asyncio

from fastapi import APIRouter, Response
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest
from pydantic import BaseModel, Field

from app.model_loading import loading
from app.observing import metrics
from app.routes.dependencies import TheService, TheVitals
from app.schemas.progress import Progress

router = APIRouter(tags=["health"])


class Health(BaseModel):
    """The process is alive."""

    status: str = Field(description="Always `ok`.")


class Readiness(BaseModel):
    """Whether questions can be answered, and by what."""

    ready: bool = Field(description="Whether the model and the store answer.")
    detail: str | None = Field(description="What is going on, or what failed.")
    model: str | None = Field(description="The model that writes programs.")
    validator: str | None = Field(description="The model that judges answers at present.")
    validator_tuned: bool = Field(description="False where that model is only prompted to judge.")
    isolation: list[str] = Field(description="The mechanisms that confine programs.")
    store: bool = Field(description="Whether the database and the file storage answer.")
    loading: Progress | None = Field(
        None, description="Set while the embedded model is being downloaded, converted or loaded."
    )


@router.get("/healthz")
async def get_health() -> Health:
    """200 while the process lives."""
    return Health(status="ok")


@router.get("/readyz", responses={503: {"model": Readiness, "description": "Not ready; `detail` says why."}})
async def get_readiness(service: TheService, vitals: TheVitals, response: Response) -> Readiness:
    """503 unless the model and the store answer."""
    models = service.models
    # First, so that a load which ends meanwhile can't look like a fault.
    progress = await loading(models)
    model_fault, store_fault = await asyncio.gather(models.fault("coder", "reasoner"), vitals.store_fault())
    fault = store_fault or model_fault
    validator_fault = await models.fault("validator") if models.own_validator else None
    response.status_code = 503 if fault else 200
    return Readiness(
        ready=fault is None,
        detail=fault or validator_fault,
        model=await models.name("coder"),
        validator=await models.name("reasoner" if validator_fault else "validator"),
        validator_tuned=models.validator_is_tuned and not validator_fault,
        isolation=service.sandbox.isolation,
        store=store_fault is None,
        loading=progress if model_fault else None,
    )


@router.get("/metrics", response_class=PlainTextResponse)
async def get_metrics(vitals: TheVitals) -> Response:
    """This process's metrics, in Prometheus's text format."""
    await vitals.measure_queues()
    return Response(generate_latest(metrics.registry), media_type=CONTENT_TYPE_PLAIN_0_0_4)
