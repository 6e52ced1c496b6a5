"""Questions, answers and runs."""

from typing import Annotated, Any, Self

from pydantic import BaseModel, ConfigDict, Field, StringConstraints

from app.schemas.tables import MAX_TABLES, Id, TableInput
from graphs.conclusion import Status
from graphs.question import Effort, Strategy, Task
from llms.budget import Budget
from sandbox.protocol import MAX_CODE_CHARS
from sandbox.records import Language, ValueType
from tabular.description import TableWarning

MAX_QUESTION_CHARACTERS = 4000
MAX_CONTEXT_CHARACTERS = 100_000


class QuestionFields(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    question: Annotated[
        str, StringConstraints(strip_whitespace=True, min_length=1, max_length=MAX_QUESTION_CHARACTERS)
    ] = Field(description="The question, or the claim when `task` is `verify`.")
    strategy: Strategy = "auto"
    effort: Effort = "balanced"
    task: Task = "answer"
    answer_type: ValueType | None = Field(None, description="The type that the value must have.")
    context: str | None = Field(
        None, max_length=MAX_CONTEXT_CHARACTERS, description="Text around the table, or a glossary."
    )
    follows: Id | None = Field(None, description="An earlier answer's id. Its tables serve if none are sent.")
    max_seconds: float | None = Field(None, gt=0, le=86_400)
    max_llm_calls: int | None = Field(None, ge=1, le=1000)
    max_tokens: int | None = Field(None, ge=1, le=100_000_000, description="Input and output together.")
    store: bool = Field(True, description="False keeps neither the answer nor the tables sent with it.")
    cache: bool = Field(True, description="False works the answer out afresh, even if it was asked before.")


class AnswerRequest(QuestionFields):
    tables: list[TableInput] = Field(default_factory=list, max_length=MAX_TABLES)


class RunRequest(BaseModel):
    model_config = ConfigDict(extra="forbid")

    tables: list[TableInput] = Field(min_length=1, max_length=MAX_TABLES)
    language: Language = "pandas"
    code: str = Field(min_length=1, max_length=MAX_CODE_CHARS)


class Evidence(BaseModel):
    table: str = Field(description="The table's id.")
    table_name: str
    sheet: str | None
    range: str = Field(description="A1 notation in the source grid.")
    columns: list[str]
    precision: str = Field(description="`cell` where the rows were traced, else `column`.")
    role: str = Field(
        description="`value` for what was read or computed, `condition` for what chose the rows."
    )
    metadata: dict[str, Any]


class Run(BaseModel):
    value: Any
    type: str | None = Field(description="`boolean`, `number`, `text`, `date`, `list` or `table`.")
    evidence: list[Evidence]
    truncated: bool


class Program(BaseModel):
    language: str
    code: str


class Check(BaseModel):
    name: str
    passed: bool
    detail: str | None


class Step(BaseModel):
    node: str
    summary: str
    seconds: float


class Alternative(BaseModel):
    value: Any
    program: Program | None
    text: str


class Usage(BaseModel):
    model: str
    llm_calls: int
    input_tokens: int
    cached_input_tokens: int = Field(description="Those of `input_tokens` that the server didn't read again.")
    output_tokens: int
    replayed_calls: int = Field(description="Those of `llm_calls` that came from the reply cache.")
    seconds: float

    @classmethod
    def of(cls, budget: Budget, model: str) -> Self:
        """`model` is named where no call was answered."""
        return cls(
            model=", ".join(budget.models) or model,
            llm_calls=budget.llm_calls,
            input_tokens=budget.input_tokens,
            cached_input_tokens=budget.cached_tokens,
            output_tokens=budget.output_tokens,
            replayed_calls=budget.replayed_calls,
            seconds=round(budget.elapsed, 3),
        )


class TableReference(BaseModel):
    id: str
    name: str
    used: bool


class Answer(Run):
    id: str
    question: str
    status: Status
    reason: str | None = Field(description="`not_in_table`, `attempts_failed` or `budget_spent`.")
    unit: str | None
    text: str
    program: Program | None
    checks: list[Check]
    steps: list[Step]
    strategy: str = Field(description="The method that found the value.")
    alternatives: list[Alternative]
    warnings: list[TableWarning]
    tables: list[TableReference] = Field(description="In the order in which `program` expects them.")
    usage: Usage
    cached: bool = Field(False, description="It repeats an earlier answer, and no model was called.")
