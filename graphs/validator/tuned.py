"""Asks a tuned validator: one token for the verdict, and a reason only when it rejects."""

from graphs.asking import send
from graphs.candidate import Check
from graphs.context import Context
from graphs.tokens import clip
from graphs.validator.case import APPROVAL, REJECTION, Case
from llms.errors import ContextOverflow, ModelUnavailable
from llms.records import Message, ModelInfo, Reply, Request

REASON_TOKENS = 40


async def judge(context: Context, model: ModelInfo, case: Case, threshold: float) -> Check:
    messages = case.messages()
    [verdict] = await send(context, "validator", Request(messages, max_tokens=1, logprobs=True))
    doubt = probability_of_rejection(verdict)
    if doubt is None:
        raise ModelUnavailable(f"{model.name} gave neither {APPROVAL} nor {REJECTION}")
    judged = f"Judged by {model.name}, tuned (doubt {doubt:.2f}, threshold {threshold:.2f})"
    if doubt <= threshold:
        return Check("validator", True, f"{judged}.")
    return Check.of(
        "validator", "doubt", f"{judged}: {await _reason(context, messages) or 'it looks wrong.'}"
    )


async def _reason(context: Context, messages: list[Message]) -> str | None:
    # Under a threshold of one half, the likelier word may still be the approval.
    grammar = f'root ::= "{REJECTION}: " [^\\n]+'
    try:
        [reply] = await send(context, "validator", Request(messages, REASON_TOKENS, grammar=grammar))
    except (ModelUnavailable, ContextOverflow):
        return None
    word, _, reason = reply.text.partition(":")
    return clip(reason.strip(), REASON_TOKENS) if word.strip() == REJECTION else None


def probability_of_rejection(reply: Reply) -> float | None:
    """Between the two verdicts alone. A server that gives no probabilities is taken at its word."""
    probabilities = reply.first_token_probabilities or {reply.text.strip(): 1.0}
    approval, rejection = (probabilities.get(word, 0.0) for word in (APPROVAL, REJECTION))
    return rejection / (approval + rejection) if approval + rejection else None
