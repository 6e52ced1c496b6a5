"""The method's settings and ablations. A stage left null is decided by `effort` and the model's size."""

from pydantic import BaseModel, ConfigDict, Field


class SmartOptions(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    flattening: bool | None = Field(None, description="The model words the headers; else code joins them.")
    understanding: bool | None = Field(None, description="The model sums up the table and question first.")
    validation: bool = Field(True, description="When off, the trace's ANSWER is taken as stated.")
    grounding: bool = Field(True, description="Also check each SELECT, each operand and the ANSWER.")
    filtering: bool = Field(True, description="When off, a table too large for the prompt gets no answer.")
    guided: bool | None = Field(None, description="The model picks labels, and the service writes the trace.")
    revisions: int = Field(3, ge=0, le=10, description="Revisions of a trace that fails its check.")
    temperature: float = Field(0.1, ge=0, le=2)
    max_tokens: int = Field(4096, ge=64, le=65_536, description="The length of one reply.")
