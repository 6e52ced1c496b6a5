"""Asks a tuned validator: one token for the verdict, and a reason only when it rejects."""

from graphs.candidate import Check
from graphs.context import Context
from graphs.schema import clip
from graphs.validation.case import APPROVAL, REJECTION, Case
from llms.errors import ModelUnavailable
from llms.records import ModelInfo, Reply, Request

REASON_TOKENS = 40


async def judge(context: Context, model: ModelInfo, case: Case, threshold: float) -> Check:
    messages = case.messages()
    [verdict] = await context.complete("validator", Request(messages, max_tokens=1, logprobs=True))
    doubt = probability_of_rejection(verdict)
    if doubt is None:
        raise ModelUnavailable(f"{model.name} gave neither {APPROVAL} nor {REJECTION}")
    judged = f"Judged by {model.name}, tuned (doubt {doubt:.2f}, threshold {threshold:.2f})"
    if doubt <= threshold:
        return Check("validator", True, f"{judged}.")

    # Under a threshold of one half, the likelier word may still be the approval.
    grammar = f'root ::= "{REJECTION}: " [^\\n]+'
    [reply] = await context.complete("validator", Request(messages, REASON_TOKENS, grammar=grammar))
    word, _, reason = reply.text.partition(":")
    reason = reason.strip() if word.strip() == REJECTION else ""
    return Check("validator", False, f"{judged}: {clip(reason, REASON_TOKENS) or 'it looks wrong.'}")


def probability_of_rejection(reply: Reply) -> float | None:
    """Between the two verdicts alone. A server that gives no probabilities is taken at its word."""
    probabilities = reply.first_token_probabilities or {reply.text.strip(): 1.0}
    approval, rejection = (probabilities.get(word, 0.0) for word in (APPROVAL, REJECTION))
    return rejection / (approval + rejection) if approval + rejection else None
