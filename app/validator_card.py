"""The file beside an exported adapter that says how to use it."""

from pathlib import Path
from typing import Literal, Self

from pydantic import BaseModel, ValidationError

from graphs.validator.case import PROMPT_VERSION
from graphs.validator.say import Say, Threshold
from llms.errors import ModelUnavailable

CARD_FILE = "validator.json"
GGUF_FILE = "adapter.gguf"
BASE_FILE = "base.gguf"
MAX_CARD_BYTES = 65_536


class ValidatorCard(BaseModel):
    format: Literal[1] = 1
    prompt_version: int
    base: str
    embedded_base: str
    """The same model, as the embedded server is to fetch it, or `BASE_FILE` if the folder holds it."""
    threshold: Threshold
    earned: dict[str, Say] = {}
    """See `TunedModel`."""

    @classmethod
    def read(cls, folder: Path) -> Self:
        path = folder / CARD_FILE
        try:
            with path.open("rb") as file:
                card = cls.model_validate_json(file.read(MAX_CARD_BYTES))
        except OSError as error:
            raise ModelUnavailable(f"the tuned validator's {path} can't be read: {error.strerror}") from None
        except ValidationError:
            raise ModelUnavailable(f"{path} is damaged, or was written by a later release") from None
        if card.prompt_version != PROMPT_VERSION:
            raise ModelUnavailable(
                f"the validator in {folder} was trained on another release's prompt. "
                "Train a new one with `tablewright-finetune`, or unset TABLEWRIGHT_VALIDATOR_ADAPTER"
            )
        return card

    def embedded_model(self, folder: Path) -> str:
        return str(folder / BASE_FILE) if self.embedded_base == BASE_FILE else self.embedded_base
