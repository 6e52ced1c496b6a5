"""Every method's settings and ablations, as the operator or an evaluation sets them."""

from typing import TypeVar

from pydantic import BaseModel, ConfigDict

from graphs.agent.options import AgentOptions
from graphs.critic.options import CriticOptions
from graphs.smart.options import SmartOptions

_Value = TypeVar("_Value")


class Switches(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    agent: AgentOptions = AgentOptions()
    smart: SmartOptions = SmartOptions()
    critic: CriticOptions = CriticOptions()
    search: bool | None = None
    """Whether the query search takes part. By default it does for a small model."""


def chosen(switch: _Value | None, default: _Value) -> _Value:
    """False and 0 are choices too: only a switch left null takes the default."""
    return default if switch is None else switch
