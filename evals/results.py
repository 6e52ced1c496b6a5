"""A run's options and results, and the folder that keeps them."""

from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal

from filelock import FileLock, Timeout
from pydantic import BaseModel, ConfigDict, ValidationError

from evals.errors import EvalError
from evals.questions import Inputs, Item, first_fault


class Options(BaseModel):
    """Whatever can change a run's answers."""

    questions: Path
    questions_sha256: str
    scorer: str
    sample: int | None = None
    seed: int = 0
    baseline: str | None = None
    strategy: str = "auto"
    effort: str = "balanced"
    max_seconds: float | None = None
    switches: dict[str, Any] = {}
    shuffle_columns: bool = False
    settings: dict[str, str] = {}
    model: str | None = None

    @property
    def benchmark(self) -> str:
        return f"{self.questions.parent.name}/{self.questions.stem}"

    @property
    def method(self) -> str:
        return self.baseline or f"{self.strategy}, {self.effort}"


class Cost(BaseModel):
    model: str
    llm_calls: int
    input_tokens: int
    cached_input_tokens: int = 0
    output_tokens: int
    replayed_calls: int = 0
    seconds: float


class GivenAnswer(BaseModel):
    """The part of an Answer that is scored. The rest is kept as it came."""

    model_config = ConfigDict(extra="allow")

    status: str
    reason: str | None = None
    value: Any
    unit: str | None = None
    program: dict[str, str] | None = None
    parts: list[dict[str, Any]] = []
    checks: list[dict[str, Any]] = []
    usage: Cost


class Outcome(BaseModel):
    answer: GivenAnswer | None = None
    error: str | None = None
    """Why the request failed."""
    rerun: Literal["same", "different", "failed"] | None = None
    """What the answer's program gave at /v1/runs; None where there was nothing to run."""
    rerun_detail: str | None = None


Answerer = Callable[[Inputs, Path], Awaitable[Outcome]]
"""Answers a question about the table in a file."""


class Judgement(BaseModel):
    model: str
    agrees: bool | None
    """None where the judge's reply was neither yes nor no."""


class Verdict(BaseModel):
    right: bool
    official: bool | None
    """Under the benchmark's own rule alone; None where there is no such rule."""
    conventions: list[str] = []
    """Ours, which the answer needed in order to count as right."""
    rouge_l: float | None = None


class Result(Outcome):
    item: Item
    verdict: Verdict
    judgement: Judgement | None = None


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._options = path / "options.json"
        self._results = path / "results.jsonl"

    @contextmanager
    def locked(self) -> Iterator[None]:
        self.path.mkdir(parents=True, exist_ok=True)
        try:
            held = FileLock(self.path / ".lock").acquire(timeout=0)
        except Timeout:
            raise EvalError(f"Another run is writing to {self.path}.") from None
        with held:
            yield

    def options(self) -> Options:
        try:
            return Options.model_validate_json(self._options.read_bytes())
        except (FileNotFoundError, NotADirectoryError):
            raise EvalError(f"{self.path} is not a run's folder: it has no options.json.") from None
        except ValidationError as error:
            raise EvalError(f"{self._options}: {first_fault(error)}") from None

    def check(self, options: Options) -> None:
        """Refuses options other than the saved results'. A sample may grow, since samples are nested."""
        results = self.results()
        if not results:
            return
        before, now = self.options().model_dump(), options.model_dump()
        free = {"questions", "sample"} | (set() if options.model else {"model"})
        if options.sample is not None and options.sample < (before["sample"] or len(results)):
            free.remove("sample")
        changed = [name for name in now if name not in free and before[name] != now[name]]
        if changed:
            changes = "; ".join(f"{name} was {before[name]}, and is now {now[name]}" for name in changed)
            raise EvalError(f"{self.path} holds a run with other options ({changes}). Choose another --out.")

    def begin(self, options: Options) -> None:
        self.check(options)
        _replace(self._options, options.model_dump_json(indent=2) + "\n")
        self.rewrite(self.results())

    def results(self) -> list[Result]:
        """A last line without its line end was cut short by a crash, and is left out."""
        content = self._results.read_bytes() if self._results.exists() else b""
        results = []
        for number, line in enumerate(content.split(b"\n")[:-1], 1):
            try:
                results.append(Result.model_validate_json(line))
            except ValidationError as error:
                raise EvalError(f"{self._results}, line {number}: {first_fault(error)}") from None
        return results

    def add(self, result: Result) -> None:
        with self._results.open("a", encoding="utf-8") as file:
            file.write(result.model_dump_json() + "\n")

    def rewrite(self, results: list[Result]) -> None:
        _replace(self._results, "".join(result.model_dump_json() + "\n" for result in results))


def _replace(path: Path, text: str) -> None:
    draft = path.with_suffix(".draft")
    draft.write_text(text, encoding="utf-8")
    draft.replace(path)
