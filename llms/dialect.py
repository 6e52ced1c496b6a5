"""How to word a request for one model: its server's profile, less what the model has lately refused."""

import re
import time
from dataclasses import dataclass, field
from typing import Any

from llms.profiles import Profile
from llms.records import Request

TOP_LOGPROBS = 10
# Below this, thinking goes round in circles, so the choice is left to the server.
LOWEST_THINKING_TEMPERATURE = 0.7
# An error may be misread, or the server reconfigured. Learning it again costs one refused request.
MEMORY_SECONDS = 600
# A smaller number in a complaint about the cap is not a model's limit.
LOWEST_OUTPUT_LIMIT = 1024
COMMON_OUTPUT_LIMIT = 4096

_OTHER_NAME = {"max_tokens": "max_completion_tokens", "max_completion_tokens": "max_tokens"}


@dataclass
class Wording:
    """How a call departs from the profile."""

    left_out: set[str] = field(default_factory=set)
    cap_field: str | None = None
    output_limit: int | None = None
    guessed: set[str] = field(default_factory=set)
    """Left out together, as the server named none of them. That is never remembered."""

    def give_way(self, reason: str, sent: dict[str, Any]) -> bool:
        """Change what the refusal names first: "n must be 1 when temperature is 0" is about n.

        False if there is nothing left to change.
        """
        words = re.findall(r"\w+", reason.lower())
        culprit = next((word for word in words if word in sent), None)
        if culprit in _OTHER_NAME:
            return self._change_cap(culprit, sent[culprit], words)
        if culprit:
            self.left_out.add(culprit)
            return True
        extras = sent.keys() - {*_OTHER_NAME, "temperature"}
        self.guessed |= extras
        return bool(extras)

    def _change_cap(self, name: str, cap: int, words: list[str]) -> bool:
        numbers = (int(word) for word in words if word.isdecimal() and len(word) < 8)
        limit = max((number for number in numbers if LOWEST_OUTPUT_LIMIT <= number < cap), default=None)
        if limit or (cap > COMMON_OUTPUT_LIMIT and _OTHER_NAME[name] not in words):
            self.output_limit = limit or COMMON_OUTPUT_LIMIT
        elif self.cap_field is None:
            self.cap_field, self.output_limit = _OTHER_NAME[name], None
        else:
            return False
        return True


class Dialect:
    def __init__(self, profile: Profile) -> None:
        self.profile = profile
        self._worked, self._worked_until = Wording(), 0.0
        self._context_tokens, self._context_until = 0, 0.0

    def wording(self) -> Wording:
        """For a new call."""
        worked = self._worked if time.monotonic() < self._worked_until else Wording()
        return Wording(worked.left_out | set(self.profile.never_sent), worked.cap_field, worked.output_limit)

    def remember(self, wording: Wording) -> None:
        """For a wording that got a reply after a refusal, which shows that the refusal was read rightly."""
        # A grammar is refused for a fault of its own, and the next may have none.
        left_out = wording.left_out - set(self.profile.grammar_path)
        self._worked = Wording(left_out, wording.cap_field, wording.output_limit)
        self._worked_until = time.monotonic() + MEMORY_SECONDS

    @property
    def context_tokens(self) -> int | None:
        """The length that the server named when a prompt overflowed."""
        return self._context_tokens if time.monotonic() < self._context_until else None

    def remember_context(self, tokens: int) -> None:
        self._context_tokens, self._context_until = tokens, time.monotonic() + MEMORY_SECONDS

    def parameters(
        self, request: Request, cap: int, may_think: bool, switch: bool | None, wording: Wording
    ) -> dict[str, Any]:
        """The body's fields beside the model and the messages. `switch` turns thinking on or off."""
        body: dict[str, Any] = {wording.cap_field or self.profile.cap_field: cap}
        if request.n > 1:
            body["n"] = request.n
        if request.seed is not None:
            body["seed"] = request.seed
        if request.logprobs and "logprobs" not in wording.left_out:
            body |= {"logprobs": True, "top_logprobs": TOP_LOGPROBS}
        if switch is not None:
            body |= self.profile.thinking_on if switch else self.profile.thinking_off
        if not may_think or request.temperature >= LOWEST_THINKING_TEMPERATURE:
            body["temperature"] = request.temperature
        # Either would act on the thinking too. Stops are applied to the visible text on arrival.
        if not may_think:
            if request.stop:
                body["stop"] = list(request.stop)
            if request.grammar and self.profile.grammar_path:
                nested: Any = request.grammar
                for key in reversed(self.profile.grammar_path):
                    nested = {key: nested}
                body |= nested
        return {name: value for name, value in body.items() if name not in wording.left_out | wording.guessed}
