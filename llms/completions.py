"""Read a chat completion: the visible text, and any trace of thinking."""

import math
import re
from dataclasses import dataclass

from pydantic import BaseModel, Field, NonNegativeInt

from llms.records import Reply, Usage
from llms.tokens import estimate_tokens

# Stop sequences and end-of-turn marks are billed, but not shown.
UNSEEN_TOKENS_TOLERATED = 32
# Far beyond any cap on visible text, so only a server that ignores the cap gets here.
MAX_TEXT_CHARACTERS = 100_000

_OPENED_THOUGHT = re.compile(
    r"\s*(?:<(think|thinking|thought)>(?P<tagged>.*?)(?:</\1>|\Z)|\[THINK](?P<bracketed>.*?)(?:\[/THINK]|\Z))\s*",
    re.DOTALL,
)
# Some templates open the tag in the prompt. A tag in the middle of a line is more likely quoted cell text.
_THOUGHT_END = re.compile(r"(?:^</think>|</think>[ \t]*$)\s*", re.MULTILINE)


class _Token(BaseModel):
    token: str
    logprob: float | None = None


class _Position(_Token):
    top_logprobs: list[_Token] | None = None


class _Logprobs(BaseModel):
    content: list[_Position] | None = None


class _Part(BaseModel):
    type: str
    text: str = ""


class _Message(BaseModel):
    content: str | list[_Part] | None = None
    reasoning: object = None
    reasoning_content: object = None
    refusal: object = None


class _Choice(BaseModel):
    message: _Message = _Message()  # Gemini leaves it out of a reply that it withholds.
    finish_reason: str | None = None
    logprobs: _Logprobs | None = None


class _Details(BaseModel):
    cached_tokens: NonNegativeInt | None = None
    reasoning_tokens: NonNegativeInt | None = None


class _Usage(BaseModel):
    prompt_tokens: NonNegativeInt | None = None
    completion_tokens: NonNegativeInt | None = None
    total_tokens: NonNegativeInt | None = None
    prompt_tokens_details: _Details | None = None
    completion_tokens_details: _Details | None = None


class CompletionBody(BaseModel):
    choices: list[_Choice] = Field(min_length=1)
    model: str | None = None
    usage: _Usage | None = None


@dataclass(frozen=True)
class Completion:
    replies: list[Reply]
    """Without those that the server withheld."""
    usage: Usage
    thought: bool
    counted: bool
    """The server said how many tokens were written, so hidden thinking would have shown."""


def starved_body(cap: int) -> CompletionBody:
    """What most servers send when thinking uses up the cap, for those that send an error."""
    usage = _Usage(completion_tokens=cap, completion_tokens_details=_Details(reasoning_tokens=cap))
    return CompletionBody(choices=[_Choice(finish_reason="length")], usage=usage)


def read_completion(
    body: CompletionBody, model: str, prompt_tokens: int, stop: tuple[str, ...]
) -> Completion:
    """`model` and `prompt_tokens` stand in where the server doesn't say."""
    replies, thought, shown_tokens = [], False, 0
    for choice in body.choices:
        content = choice.message.content or ""
        if not isinstance(content, str):
            thought |= any(part.type == "thinking" for part in content)
            content = "".join(part.text for part in content if part.type == "text")
        thinking, text = split_thinking(content)
        set_apart = str(choice.message.reasoning or choice.message.reasoning_content or "")
        shown_tokens += estimate_tokens((content + set_apart)[:MAX_TEXT_CHARACTERS])
        this_thought = bool((thinking + set_apart).strip())
        thought |= this_thought
        if choice.message.refusal or (choice.finish_reason or "").startswith(("content_filter", "refusal")):
            continue
        end = min((text.index(mark) for mark in stop if mark and mark in text), default=None)
        # After thinking or a tag, the first token is not the reply's.
        probabilities = {} if this_thought or text != content else _first_token_probabilities(choice)
        text = text[:end]
        cut_off = (choice.finish_reason == "length" and end is None) or len(text) > MAX_TEXT_CHARACTERS
        replies.append(Reply(well_formed(text[:MAX_TEXT_CHARACTERS]), cut_off, probabilities))

    counts = body.usage or _Usage()
    input_tokens = counts.prompt_tokens or prompt_tokens
    # Some servers count hidden thinking in the total alone.
    output_tokens = max(counts.completion_tokens or shown_tokens, (counts.total_tokens or 0) - input_tokens)
    thought |= bool((counts.completion_tokens_details or _Details()).reasoning_tokens)
    thought |= output_tokens > 2 * shown_tokens + UNSEEN_TOKENS_TOLERATED * len(body.choices)
    cached_tokens = (counts.prompt_tokens_details or _Details()).cached_tokens or 0
    usage = Usage(well_formed(body.model or model), input_tokens, output_tokens, cached_tokens)
    return Completion(replies, usage, thought, counted=bool(counts.completion_tokens))


def well_formed(text: str) -> str:
    """JSON can spell half of a character, which nothing downstream can store or send."""
    return text.encode(errors="replace").decode()


def split_thinking(content: str) -> tuple[str, str]:
    """The thinking and the visible text, from a server that leaves the one in front of the other."""
    if opened := _OPENED_THOUGHT.match(content):
        return opened["tagged"] or opened["bracketed"] or "", content[opened.end() :]
    if end := _THOUGHT_END.search(content):
        return content[: end.start()], content[end.end() :]
    return "", content


def _first_token_probabilities(choice: _Choice) -> dict[str, float]:
    if not (choice.logprobs and choice.logprobs.content):
        return {}
    first = choice.logprobs.content[0]
    probabilities: dict[str, float] = {}
    for option in first.top_logprobs or [first]:
        if option.logprob is not None:
            probability = math.exp(min(option.logprob, 0))
            probabilities[option.token] = probabilities.get(option.token, 0) + probability
    return probabilities
