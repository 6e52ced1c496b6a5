"""How much room text gets in a prompt."""

from llms.records import ModelInfo
from llms.tokens import estimate_tokens

MAX_TABLE_TOKENS = 24_000
SMALL_MODEL_TABLE_TOKENS = 500
SLOW_MODEL_TABLE_TOKENS, AT_TOKENS_READ = 2200, 25


def table_room(model: ModelInfo) -> int:
    """The tokens for the tables. The other parts of a prompt get shares of this."""
    if model.small:
        return SMALL_MODEL_TABLE_TOKENS
    room = min(MAX_TABLE_TOKENS, model.context_tokens * 2 // 5)
    if not model.slow:
        return room
    # In doublings, so that the noise of a timing seldom changes a prompt.
    pace = int(model.speed.reading // AT_TOKENS_READ) if model.speed else 1
    return min(room, SLOW_MODEL_TABLE_TOKENS << max(pace.bit_length() - 1, 0))


def clip(text: str, tokens: int) -> str:
    """The start of the text, within about this many tokens."""
    while (size := estimate_tokens(text)) > max(tokens, 8):
        text = text[: int(len(text) * max(tokens, 8) / size * 0.95) - 1] + "…"
    return text
