"""The method's settings and ablations. A field left null is decided by `effort` and the model's size."""

from importlib.metadata import entry_points

from pydantic import BaseModel, ConfigDict, Field, field_validator

PLUGIN_GROUP = "tablewright.tools"
CODE_TOOLS = ("pandas", "sql")
BUILT_IN_TOOLS = ("subtable", *CODE_TOOLS)


class CriticOptions(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    rounds: int | None = Field(None, ge=0, le=10, description="Rounds of tools, at most.")
    n: int | None = Field(None, ge=1, le=20, description="Candidates from each tool in a round.")
    temperature: float | None = Field(None, ge=0, le=2)
    examples: int | None = Field(None, ge=0, le=2, description="Worked examples in a prompt.")
    question_tools: tuple[str, ...] | None = Field(None, description="Empty refines without tools.")
    claim_tools: tuple[str, ...] | None = Field(None, description="Empty refines without tools.")
    criticism: bool = Field(True, description="False calls the tools once, directly, and votes.")
    model_critic: bool | None = Field(None, description="False leaves criticism to rules and checks.")
    first_answer: bool | None = None
    first_answer_stands: bool | None = Field(None, description="Whether it may end the run, if accepted.")
    plugin_seconds: float = Field(120, gt=0, description="For one call of a plug-in.")

    @field_validator("question_tools", "claim_tools")
    @classmethod
    def _installed(cls, names: tuple[str, ...] | None) -> tuple[str, ...] | None:
        if others := set(names or ()) - set(BUILT_IN_TOOLS):
            known = {*BUILT_IN_TOOLS, *entry_points(group=PLUGIN_GROUP).names}
            if unknown := others - known:
                raise ValueError(f"no tool is called {min(unknown)!r}; there are {', '.join(sorted(known))}")
        return names and tuple(dict.fromkeys(names))


PAPER = CriticOptions(
    rounds=3,
    n=5,
    temperature=1.0,
    examples=2,
    question_tools=("subtable", "pandas"),
    claim_tools=("subtable", "pandas"),
    model_critic=True,
    first_answer=True,
    first_answer_stands=True,
)
