"""The agent's settings and ablations. A stage left null is decided by `effort` and the model's size."""

from pydantic import BaseModel, ConfigDict, Field


class AgentOptions(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    probes: bool | None = None
    planning: bool | None = None
    validator: bool | None = None
    repairs: int | None = Field(None, ge=0, le=5, description="Repairs of failing code under one plan.")
    plans: int | None = Field(None, ge=1, le=6, description="Plans for one question.")
