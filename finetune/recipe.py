"""The choices that make a training run what it is, and the folder that keeps the run."""

from pathlib import Path

from pydantic import BaseModel, ValidationError

from finetune.errors import FinetuneError
from graphs.validator.case import PROMPT_VERSION


class Recipe(BaseModel):
    base: str
    epochs: float
    learning_rate: float
    rank: int
    top_layers: int | None
    batch: int
    start_from: Path | None
    seed: int
    prompt_version: int = PROMPT_VERSION
    examples: dict[str, int] = {}
    """How many came from each source."""
    data_sha256: str = ""


class Run:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.adapter = folder / "adapter"
        self.checkpoint = folder / "checkpoint.pt"
        self.losses = folder / "losses.json"
        self.figures = folder / "evaluation.json"
        self.scores = folder / "scores.jsonl"
        self._recipe = folder / "recipe.json"

    def begin(self, recipe: Recipe) -> None:
        if self.checkpoint.exists() or self.adapter.exists():
            before, now = self._saved_recipe().model_dump(), recipe.model_dump()
            if changed := [name for name in now if before[name] != now[name]]:
                raise FinetuneError(
                    f"{self.folder} holds a run with another {', '.join(changed)}. Choose another --out."
                )
            return
        self._recipe.write_text(recipe.model_dump_json(indent=2) + "\n", "utf-8")

    def finished_recipe(self) -> Recipe:
        if not self.adapter.is_dir():
            raise FinetuneError(f"{self.folder} holds no finished run. Run `tablewright-finetune train`.")
        recipe = self._saved_recipe()
        if recipe.prompt_version != PROMPT_VERSION:
            raise FinetuneError(
                f"{self.folder} was trained on another version of the prompt. Train again, in a new --out."
            )
        return recipe

    def _saved_recipe(self) -> Recipe:
        try:
            return Recipe.model_validate_json(self._recipe.read_bytes())
        except ValidationError:
            raise FinetuneError(f"{self._recipe} is damaged.") from None
