"""Where a model is served, and what the operator says about it."""

from dataclasses import dataclass, field
from typing import Literal, get_args
from urllib.parse import urlsplit

Kind = Literal[
    "auto", "openai", "azure", "gemini", "anthropic", "openrouter", "vllm", "llamacpp", "ollama", "lmstudio"
]


@dataclass(frozen=True)
class Endpoint:
    """Whatever is None is asked of the server, or left to it."""

    base_url: str
    model: str | None = None
    api_key: str | None = field(default=None, repr=False)
    kind: Kind = "auto"
    context_tokens: int | None = None
    small: bool | None = None
    timeout_seconds: float = 300.0
    """For one call, retries included."""
    thinking: bool | None = None
    max_parallel: int = 8
    slow: bool | None = None

    def __post_init__(self) -> None:
        url = urlsplit(self.base_url)
        if url.scheme not in ("http", "https") or not url.hostname or url.port == 0:
            raise ValueError("a model's base URL must look like http://host:port/v1 or https://host/v1")
        if self.kind not in get_args(Kind):
            raise ValueError(f"a model server's kind must be one of {', '.join(get_args(Kind))}")
        key = (self.api_key or "").strip()
        if not (key.isascii() and key.isprintable()):
            raise ValueError("a model's API key must be one line of ASCII")
        for name in ("context_tokens", "timeout_seconds", "max_parallel"):
            value = getattr(self, name)
            if value is not None and not value > 0:
                raise ValueError(f"a model's {name} must be above zero, not {value}")
