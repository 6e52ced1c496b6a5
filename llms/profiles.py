"""What each kind of server accepts."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any


@dataclass(frozen=True)
class Profile:
    assumed_context_tokens: int
    """Stands until the server or the operator gives the real figure."""
    cap_field: str = "max_tokens"
    takes_n: bool = True
    grammar_path: tuple[str, ...] = ()
    """Where in the body a GBNF grammar goes; empty if nowhere."""
    thinking_on: Mapping[str, Any] = field(default_factory=dict)
    thinking_off: Mapping[str, Any] = field(default_factory=lambda: {"reasoning_effort": "none"})
    shows_thinking: bool = False
    """A reply with no trace of thinking means that the model doesn't think."""
    lists_every_model: bool = False
    cuts_prompts_silently: bool = False


_OPENAI = Profile(assumed_context_tokens=128_000, cap_field="max_completion_tokens")
_TEMPLATED = Profile(
    assumed_context_tokens=8192,
    thinking_on={"chat_template_kwargs": {"enable_thinking": True}},
    thinking_off={"chat_template_kwargs": {"enable_thinking": False}},
    shows_thinking=True,
)

PROFILES: Mapping[str, Profile] = {
    "openai": _OPENAI,
    "azure": _OPENAI,
    "vllm": replace(_TEMPLATED, grammar_path=("structured_outputs", "grammar"), lists_every_model=True),
    # It refuses more choices than it has slots, and its prefix cache makes separate calls cheap.
    "llamacpp": replace(_TEMPLATED, grammar_path=("grammar",), takes_n=False),
    "ollama": Profile(
        assumed_context_tokens=4096,
        takes_n=False,
        thinking_on={"reasoning_effort": "medium"},
        shows_thinking=True,
        lists_every_model=True,
        cuts_prompts_silently=True,
    ),
    # A server that `auto` doesn't recognise. All but OpenAI's newer models know the cap's older name.
    "auto": Profile(assumed_context_tokens=32_768),
}
