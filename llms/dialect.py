"""How to word a request for one model: its server's profile, less what the model has refused."""

import re
from typing import Any

from llms.profiles import Profile
from llms.records import Request

TOP_LOGPROBS = 10
# A smaller number in a complaint about the cap is not a model's limit.
LOWEST_OUTPUT_LIMIT = 256

# The words by which a server may name each parameter that a call can do without.
_DISPENSABLE = {
    "temperature": r"\btemperature\b",
    "logprobs": r"logprobs?\b",
    "stop": r"\bstop(?:_?sequences)?\b",
    "seed": r"\b(?:random_)?seed\b",
    "n": r"(?<![\w\\])n\b|\bn_cmpl\b|\bcandidate",
    "reasoning_effort": r"reasoning|\bthink",
    "chat_template_kwargs": r"chat_template_kwargs|enable_thinking",
    "grammar": r"\bgrammar\b",
    "structured_outputs": r"\bgrammar\b|structured.output",
}
_CAP = re.compile(r"max_(?:completion_|output_|new_)?tokens")
_UNKNOWN = re.compile(r"unsupported|not supported|unrecognized|unknown|extra|not permitted", re.IGNORECASE)
# One call's grammar or stop list may be at fault, or a call without sampling, and not the parameter itself.
_FAULTS_OF_ONE_CALL = ("grammar", "structured_outputs", "stop", "n")


class Dialect:
    def __init__(self, profile: Profile) -> None:
        self.profile = profile
        self.output_limit: int | None = None
        self._cap_field = profile.cap_field
        self._refused: set[str] = set() if profile.takes_n else {"n"}

    def choices(self, wanted: int, left_out: set[str]) -> int:
        return 1 if "n" in self._refused | left_out else wanted

    def parameters(
        self, request: Request, cap: int | None, may_think: bool, switch: bool | None, left_out: set[str]
    ) -> dict[str, Any]:
        """The body's fields beside the model and the messages. `switch` turns thinking on or off."""
        body: dict[str, Any] = {"temperature": request.temperature}
        if cap is not None:
            body[self._cap_field] = cap
        if request.n > 1:
            body["n"] = request.n
        if request.seed is not None:
            body["seed"] = request.seed
        if request.logprobs and "logprobs" not in self._refused:
            body |= {"logprobs": True, "top_logprobs": TOP_LOGPROBS}
        if switch is not None:
            body |= self.profile.thinking_on if switch else self.profile.thinking_off
        # Either would act on the thinking too. Stops are applied to the visible text on arrival.
        if request.stop and not may_think:
            body["stop"] = list(request.stop)
        if request.grammar and self.profile.grammar_path and not may_think:
            nested: Any = request.grammar
            for key in reversed(self.profile.grammar_path):
                nested = {key: nested}
            body |= nested
        return {name: value for name, value in body.items() if name not in self._refused | left_out}

    def give_way(self, reason: str, sent: dict[str, Any], left_out: set[str]) -> bool:
        """Learn from a refusal, adding to `left_out`. False if it names nothing that we can change."""
        for name, pattern in _DISPENSABLE.items():
            if name in sent and _position(pattern, reason) == _first_named(reason, sent):
                left_out.add(name)
                if name not in _FAULTS_OF_ONE_CALL or _UNKNOWN.search(reason):
                    self._refused.add(name)
                return True
        field = next(filter(_CAP.fullmatch, sent), None)
        if field is None or not _CAP.search(reason):
            return False
        if _UNKNOWN.search(reason):
            self._cap_field = "max_tokens" if field == "max_completion_tokens" else "max_completion_tokens"
            return True
        limits = [n for n in map(int, re.findall(r"\d+", reason)) if LOWEST_OUTPUT_LIMIT <= n < sent[field]]
        limit = max(limits, default=sent[field] // 2)
        if limit < LOWEST_OUTPUT_LIMIT:
            return False
        self.output_limit = limit
        return True


def _position(pattern: str, reason: str) -> int | None:
    found = re.search(pattern, reason, re.IGNORECASE)
    return found.start() if found else None


def _first_named(reason: str, sent: dict[str, Any]) -> int:
    """Where the culprit is named: "n must be 1 when temperature is 0" is about n."""
    patterns = [_CAP.pattern, *(pattern for name, pattern in _DISPENSABLE.items() if name in sent)]
    positions = (_position(pattern, reason) for pattern in patterns)
    return min((position for position in positions if position is not None), default=-1)
