"""Asks a tuned validator: one token for the verdict, and a reason only when it rejects."""

from collections.abc import Mapping
from dataclasses import dataclass

from graphs.asking import send
from graphs.context import Context
from graphs.tokens import clip
from graphs.validator.case import APPROVAL, REJECTION, Case
from graphs.validator.say import Say
from llms.errors import ContextOverflow, ModelUnavailable
from llms.records import ModelInfo, Reply, Request

REASON_TOKENS = 40


@dataclass(frozen=True, kw_only=True)
class TunedModel(ModelInfo):
    threshold: float
    """A doubt above this calls the prompted judge."""
    earned: Mapping[str, Say]
    """By the name of each model on whose own programs it was measured."""


async def doubt_about(context: Context, model: TunedModel, case: Case) -> float:
    [verdict] = await send(context, "validator", Request(case.messages(), max_tokens=1, logprobs=True))
    doubt = probability_of_rejection(verdict)
    if doubt is None:
        raise ModelUnavailable(f"{model.name} gave neither {APPROVAL} nor {REJECTION}")
    return doubt


async def reason_against(context: Context, case: Case) -> str | None:
    grammar = f'root ::= "{REJECTION}: " [^\\n]+'
    try:
        [reply] = await send(context, "validator", Request(case.messages(), REASON_TOKENS, grammar=grammar))
    except (ModelUnavailable, ContextOverflow):
        return None
    word, _, reason = reply.text.partition(":")
    return clip(reason.strip(), REASON_TOKENS) if word.strip() == REJECTION else None


def probability_of_rejection(reply: Reply) -> float | None:
    """Between the two verdicts alone. A server that gives no probabilities is taken at its word."""
    probabilities = reply.first_token_probabilities or {reply.text.strip(): 1.0}
    approval, rejection = (probabilities.get(word, 0.0) for word in (APPROVAL, REJECTION))
    return rejection / (approval + rejection) if approval + rejection else None
