"""Token counts without a tokenizer: every model has its own, and most would need a download."""

import math
import re
from collections.abc import Iterable

from llms.records import Message

TOKENS_AROUND_A_MESSAGE = 8
LETTERS_PER_TOKEN = 4
CAPITALS_PER_TOKEN = 1.5
SPACES_PER_TOKEN = 8

_PIECES = re.compile(
    r"(?P<code> ?(?=[A-Za-z]{0,8}[0-9])(?=[0-9]{0,8}[A-Za-z])[A-Za-z0-9]{6,})"
    r"| ?(?P<word>[A-Z]?[a-z]+)| ?(?P<capitals>[A-Z]+(?![a-z]))|(?P<spaces> +)"
    r"|(?P<foreign>[^\x00-\x7f]+)| ?(?P<other>.)",
    re.DOTALL,
)
_CONSONANT_CLUSTER = re.compile(r"[^aeiouy]{3}", re.IGNORECASE)


def estimate_tokens(text: str) -> int:
    """A count that errs high: each digit and sign is a token, and so is each byte outside ASCII."""
    total = 0
    for piece in _PIECES.finditer(text):
        if word := piece["word"]:
            # Letters that can't be pronounced are codes, which fall apart into many tokens.
            total += math.ceil(len(word) / LETTERS_PER_TOKEN) + len(_CONSONANT_CLUSTER.findall(word))
        elif code := piece["code"]:
            total += len(code)
        elif capitals := piece["capitals"]:
            total += math.ceil(len(capitals) / CAPITALS_PER_TOKEN)
        elif spaces := piece["spaces"]:
            total += math.ceil(len(spaces) / SPACES_PER_TOKEN)
        elif foreign := piece["foreign"]:
            total += len(foreign.encode(errors="surrogatepass"))
        else:
            total += 1
    return total


def estimate_prompt_tokens(messages: Iterable[Message]) -> int:
    return sum(estimate_tokens(message.content) + TOKENS_AROUND_A_MESSAGE for message in messages)
