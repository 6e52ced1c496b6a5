"""What each kind of server accepts."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from llms.endpoint import Kind


@dataclass(frozen=True)
class Profile:
    assumed_context_tokens: int
    """Stands until the server or the operator gives the real figure."""
    hosts: tuple[str, ...] = ()
    """The domains by which it is recognised."""
    owner: str | None = None
    """Or what its list of models has under `owned_by`."""
    path: str = "/v1"
    """For a base URL that has none."""
    cap_field: str = "max_tokens"
    never_sent: frozenset[str] = frozenset()
    grammar_path: tuple[str, ...] = ()
    """Where in the body a GBNF grammar goes; empty if nowhere."""
    thinking_on: Mapping[str, Any] = field(default_factory=dict)
    thinking_off: Mapping[str, Any] = field(default_factory=lambda: {"reasoning_effort": "none"})
    shows_thinking: bool = False
    """It never hides a model's thinking, and its switch is safe to send unasked."""
    lists_every_model: bool = False
    listed_is_usable: bool = True
    """A model that it lists will answer to this key."""
    cuts_prompts_silently: bool = False


_OPENAI = Profile(128_000, hosts=("openai.com",), cap_field="max_completion_tokens")
_TEMPLATED = Profile(
    8192,
    thinking_on={"chat_template_kwargs": {"enable_thinking": True}},
    thinking_off={"chat_template_kwargs": {"enable_thinking": False}},
    shows_thinking=True,
)

PROFILES: Mapping[Kind, Profile] = {
    "openai": _OPENAI,
    # It lists the models that could be deployed, not the deployments.
    "azure": replace(
        _OPENAI, hosts=("azure.com", "azure.us", "azure.cn"), path="/openai/v1", listed_is_usable=False
    ),
    # It refuses a seed, and its newer models loop at a low temperature.
    "gemini": Profile(
        128_000,
        hosts=("generativelanguage.googleapis.com",),
        path="/v1beta/openai",
        never_sent=frozenset({"n", "seed", "logprobs", "temperature"}),
    ),
    "anthropic": Profile(
        200_000, hosts=("anthropic.com",), never_sent=frozenset({"n", "seed", "logprobs"}), thinking_off={}
    ),
    # Its list needs no key.
    "openrouter": Profile(
        32_768,
        hosts=("openrouter.ai",),
        path="/api/v1",
        thinking_on={"reasoning": {"enabled": True}},
        thinking_off={"reasoning": {"effort": "none"}},
        listed_is_usable=False,
    ),
    "vllm": replace(
        _TEMPLATED, owner="vllm", grammar_path=("structured_outputs", "grammar"), lists_every_model=True
    ),
    # It refuses more choices than it has slots, and its prefix cache makes separate calls cheap.
    "llamacpp": replace(_TEMPLATED, owner="llamacpp", grammar_path=("grammar",), never_sent=frozenset({"n"})),
    "ollama": Profile(
        4096,
        never_sent=frozenset({"n"}),
        thinking_on={"reasoning_effort": "medium"},
        shows_thinking=True,
        lists_every_model=True,
        cuts_prompts_silently=True,
    ),
    "lmstudio": Profile(4096, owner="organization_owner", shows_thinking=True),
    # A server that isn't recognised. All but OpenAI's newer models know the cap's older name.
    "auto": Profile(32_768),
}


def kind_at(host: str) -> Kind:
    for kind, profile in PROFILES.items():
        if any(f".{host}".endswith(f".{domain}") for domain in profile.hosts):
            return kind
    return "auto"
