"""What a caller sends to a model, and what it gets back."""

from dataclasses import dataclass, field
from typing import Literal

Role = Literal["coder", "reasoner", "validator"]


@dataclass(frozen=True)
class Message:
    role: Literal["system", "user", "assistant"]
    content: str


@dataclass(frozen=True)
class Request:
    messages: list[Message]
    max_tokens: int | None = None
    """Room for the visible reply. None is a generous default."""
    temperature: float = 0.0
    n: int = 1
    stop: tuple[str, ...] = ()
    grammar: str | None = None
    """GBNF with a `root` rule; ignored where the server has no grammars."""
    seed: int | None = None
    logprobs: bool = False


@dataclass(frozen=True)
class Reply:
    text: str
    """Without any thinking."""
    cut_off: bool = False
    """It didn't reach its end. That goes for an empty reply too."""
    first_token_probabilities: dict[str, float] = field(default_factory=dict)
    """The likeliest first tokens, where they were asked for and the server gives them.

    llama.cpp gives them as they were before any grammar was applied.
    """


@dataclass(frozen=True)
class Speed:
    """Tokens a second, as the server timed them."""

    reading: float
    writing: float


@dataclass(frozen=True)
class ModelInfo:
    name: str
    context_tokens: int
    supports_grammar: bool
    small: bool
    """Too small to keep a free format: it gets worked examples, short prompts and grammars."""
    parameters: float | None = None
    speed: Speed | None = None
    slow: bool = False
    """Each token is a wait that the user feels, as on a CPU: it gets short prompts and few calls."""


@dataclass(frozen=True)
class Usage:
    """What one answered call cost."""

    model: str
    input_tokens: int
    output_tokens: int
    cached_tokens: int = 0
    """The part of `input_tokens` that the server had read before."""
