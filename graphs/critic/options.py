"""The method's settings and ablations."""

from pydantic import BaseModel, ConfigDict


class CriticOptions(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)
