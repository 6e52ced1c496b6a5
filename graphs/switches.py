"""Every method's settings and ablations, as the operator or an evaluation sets them."""

from pydantic import BaseModel, ConfigDict

from graphs.agent.options import AgentOptions
from graphs.critic.options import CriticOptions
from graphs.smart.options import SmartOptions


class Switches(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    agent: AgentOptions = AgentOptions()
    smart: SmartOptions = SmartOptions()
    critic: CriticOptions = CriticOptions()
