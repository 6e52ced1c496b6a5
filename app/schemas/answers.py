"""Questions, answers and runs."""

from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, StringConstraints

from app.schemas.evidence import Evidence
from app.schemas.tables import MAX_TABLES, Id, MetadataFilter, TableInput
from graphs.decide import Status
from graphs.question import Effort, Strategy, Task
from llms.budget import Budget
from sandbox.protocol import MAX_CODE_CHARS
from sandbox.records import Language, ValueType
from tabular.description import TableWarning

MAX_QUESTION_CHARACTERS = 4000
MAX_CONTEXT_CHARACTERS = 100_000
MAX_COMMENT_CHARACTERS = 2000

Verdict = Literal["right", "wrong"]

ChartWish = Annotated[
    bool | None,
    Field(description="True adds a chart wherever the value allows one, false never. Null: where it helps."),
]


class QuestionFields(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    question: Annotated[
        str, StringConstraints(strip_whitespace=True, min_length=1, max_length=MAX_QUESTION_CHARACTERS)
    ] = Field(description="The question, or the claim when `task` is `verify`.")
    strategy: Strategy = Field("auto", description="The method. `auto` chooses, and checks one with another.")
    effort: Effort = Field("balanced", description="How many attempts and checks to spend.")
    task: Task = Field("answer", description="`verify` judges a claim, and gives a boolean.")
    answer_type: ValueType | None = Field(None, description="The type that the value must have.")
    context: str | None = Field(
        None, max_length=MAX_CONTEXT_CHARACTERS, description="Text around the table, or a glossary."
    )
    follows: Id | None = Field(None, description="An earlier answer's id. Its tables serve if none are sent.")
    search: bool = Field(False, description="With no tables sent, find them among the uploaded ones.")
    collection: Id | None = Field(
        None,
        description="A collection's id. It gives its definitions and approved programs, and, with no tables "
        "sent, the tables to choose from.",
    )
    chart: ChartWish = None
    explain: bool = Field(False, description="Add an `explanation`, which costs one more model call.")
    max_seconds: float | None = Field(
        None, gt=0, le=86_400, description="Stop after this long, with the best value so far."
    )
    max_llm_calls: int | None = Field(None, ge=1, le=1000, description="Stop after this many model calls.")
    max_tokens: int | None = Field(
        None, ge=1, le=100_000_000, description="Stop after this many tokens, input and output together."
    )
    store: bool = Field(True, description="False keeps neither the answer nor the tables sent with it.")
    cache: bool = Field(True, description="False works the answer out afresh, even if it was asked before.")


class AnswerRequest(QuestionFields):
    """A question, and the tables that it is about."""

    tables: list[TableInput] = Field(
        default_factory=list,
        max_length=MAX_TABLES,
        description="May be empty with `follows`, `search` or `collection`.",
    )
    search_metadata: MetadataFilter | None = Field(
        None,
        description="With `search` or `collection`, look only among tables with this metadata. "
        'In place of a value, `{"$in": [...]}` takes any of several.',
    )


class RunRequest(BaseModel):
    """A program, and the tables that it reads."""

    model_config = ConfigDict(extra="forbid")

    tables: list[TableInput] = Field(min_length=1, max_length=MAX_TABLES, description="The first is `df`.")
    language: Language = Field("pandas", description="Python with pandas, or DuckDB's SQL.")
    code: str = Field(
        min_length=1,
        max_length=MAX_CODE_CHARS,
        description="It sees `df`, `totals` and `tables[name]`. The last expression is the value.",
    )
    chart: ChartWish = None


class RerunRequest(BaseModel):
    """The tables to run an answer's program on."""

    model_config = ConfigDict(extra="forbid")

    tables: list[TableInput] = Field(
        default_factory=list,
        max_length=MAX_TABLES,
        description="Each takes the place of the answer's table with its name, or else with its columns, "
        "or else of the next in order. The answer's other tables stay.",
    )


class Part(BaseModel):
    """One of several results."""

    name: str = Field(description="What it is.")
    type: str | None = Field(description="As for a value. Null if it is missing.")
    value: Any = Field(description="Exact, and of the kind that `type` names.")
    unit: str | None = Field(description="Its unit, where that is known.")


class Run(BaseModel):
    """A computed value, and where it came from."""

    value: Any = Field(description='Of the kind that `type` names. A table is `{"columns", "rows"}`.')
    type: str | None = Field(description="`boolean`, `number`, `text`, `date`, `list` or `table`.")
    evidence: list[Evidence] = Field(description="The cells that were used, the value's own first.")
    truncated: bool = Field(description="The value was cut to the size limit.")
    chart: dict[str, Any] | None = Field(None, description="A Vega-Lite spec, built from the value by code.")
    parts: list[Part] = Field(default_factory=list, description="The named results. Empty for a single one.")
    row_count: int | None = Field(None, description="The rows of a table or items of a list, before any cut.")
    warnings: list[TableWarning] = Field(
        default_factory=list,
        description="`drift` for each text in the program's filters that no cell matches.",
    )


class Program(BaseModel):
    """It runs unchanged in `POST /v1/runs`, and gives the same value."""

    language: str = Field(description="`pandas` or `sql`.")
    code: str = Field(description="The program's text.")


class Check(BaseModel):
    """One test of an answer."""

    name: str = Field(description="What was tested. New names may be added.")
    passed: bool = Field(description="Every check passes in a `verified` answer.")
    detail: str | None = Field(description="What was found, in words.")


class Step(BaseModel):
    """One step of the work."""

    node: str = Field(description="The step's name.")
    summary: str = Field(description="What it did, in words.")
    seconds: float = Field(description="How long it took.")


class Alternative(BaseModel):
    """One reading of an ambiguous question."""

    value: Any = Field(description="The value under this reading.")
    program: Program | None = Field(description="What computed it.")
    text: str = Field(description="The value in words.")


class Assumption(BaseModel):
    """A choice that changes the value."""

    text: str = Field(description="The choice, in words.")
    otherwise: Any = Field(description="The value without it. Null if that is unknown, or large.")


class LabelCount(BaseModel):
    """How often one label was given."""

    label: str = Field(description="The label.")
    rows: int = Field(description="The rows that got it.")


class Labelling(BaseModel):
    """Texts that a model sorted by their meaning. `GET /v1/answers/{id}/labels` has each row."""

    instruction: str = Field(description="What the model was asked about each text.")
    column: str | None = Field(description="The column that holds the texts.")
    text_count: int = Field(description="How many different texts were labelled.")
    counts: list[LabelCount] = Field(description="The commonest label first.")


class Usage(BaseModel):
    """What the answer cost."""

    model: str = Field(description="The models that were called.")
    llm_calls: int = Field(description="Calls to them.")
    input_tokens: int = Field(description="Tokens sent to them.")
    cached_input_tokens: int = Field(description="Those of `input_tokens` that the server didn't read again.")
    output_tokens: int = Field(description="Tokens that they wrote.")
    replayed_calls: int = Field(description="Those of `llm_calls` that came from the reply cache.")
    seconds: float = Field(description="The time taken.")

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
    """A table that a question was put to."""

    id: str = Field(description="The table's id.")
    name: str = Field(description="What the program calls it.")
    used: bool = Field(description="Whether the program read it.")
    stacked: list[str] = Field(
        default_factory=list,
        description="The ids of stored tables that were read as one. `id` is then for questions and runs.",
    )


class FeedbackRequest(BaseModel):
    """A verdict on an answer."""

    model_config = ConfigDict(extra="forbid")

    verdict: Verdict = Field(description="A `wrong` answer never comes from the cache again.")
    comment: str | None = Field(
        None,
        max_length=MAX_COMMENT_CHARACTERS,
        description="With `wrong`, the next try at the question is shown it.",
        examples=["Leave out cancelled orders."],
    )


class Feedback(BaseModel):
    """The verdict that an answer was given."""

    verdict: str = Field(description="`right` or `wrong`.")
    comment: str | None = Field(description="As it was sent.")


class Answer(Run):
    """A value, its cells, its program, and how far to trust it."""

    id: str = Field(description="For `follows`, and to fetch it again.")
    question: str = Field(description="As it was asked.")
    status: Status = Field(
        description="`verified`: computed, with every check passed and a second attempt agreeing. "
        "`unverified`: the best value found; see `checks`. `ambiguous`: see `alternatives`. "
        "`unanswerable`: no value; see `reason`."
    )
    reason: str | None = Field(description="`not_in_table`, `attempts_failed` or `budget_spent`.")
    unit: str | None = Field(description="The value's unit, as the table gives it.")
    column_units: list[str | None] = Field(
        default_factory=list, description="For a table, the unit of each column, where that is known."
    )
    text: str = Field(description="The value, formatted for a person to read. No model writes it.")
    explanation: str | None = Field(
        None,
        description="Prose with checked figures. Null unless `explain` or the question asks for it.",
    )
    assumptions: list[Assumption] = Field(default_factory=list, description="The choices behind the value.")
    clarify: str | None = Field(
        None, description="With `ambiguous`, a question to put back. Send the reply with `follows`."
    )
    labellings: list[Labelling] = Field(default_factory=list, description="Free text that a model labelled.")
    program: Program | None = Field(description="Null with no value, or one that the model merely stated.")
    checks: list[Check] = Field(description="Those that failed say why an answer isn't `verified`.")
    steps: list[Step] = Field(description="The work, in order.")
    strategy: str = Field(description="The method that found the value.")
    alternatives: list[Alternative] = Field(description="The readings of an `ambiguous` question.")
    warnings: list[TableWarning] = Field(description="Guesses and ties that could change the value.")
    tables: list[TableReference] = Field(description="In the order in which `program` expects them.")
    usage: Usage = Field(description="What it cost.")
    cached: bool = Field(False, description="It repeats an earlier answer, and no model was called.")
    feedback: Feedback | None = Field(None, description="Null until it is marked right or wrong.")
    follows: str | None = Field(None, description="The id of the answer that it follows.")
    collection: str | None = Field(None, description="The id of the collection that it was asked in.")


class AnswerPage(BaseModel):
    """Some of the stored answers."""

    answers: list[Answer] = Field(description="Newest first.")
    next: str | None = Field(description="The `cursor` of the next page, or null after the last.")
