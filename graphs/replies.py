"""Takes what is wanted out of a model's untidy reply."""

import re

NOT_IN_TABLE = "NOT_IN_TABLE"
IF_UNSURE = "If another reading of the question is about as likely and would give another answer, say which"
MODEL_FOUND_NOTHING = "The model found nothing in the table that answers the question."

# Possessive, or a long run of spaces would be shared out between the two gaps in every possible way.
_FENCED = re.compile(r"```[ \t]*+([\w+-]*+)[ \t\r]*+\n(.*?)(?:```|\Z)", re.DOTALL)
_INLINE = re.compile(r"^\s*`{1,3}(?:python |sql )?([^`]+)`{1,3}\s*$")
_LACKING = re.compile(rf"""^(?:[^#\n=]*[^#\n='"\w]|['"])?{NOT_IN_TABLE}\b""", re.MULTILINE)
_COMMENT = re.compile(r'^[ \t]*#.*|(?:^|\s)-- .*|"""(?s:.*?)"""', re.MULTILINE)
_OUTPUT_FENCES = {"text", "output", "plaintext", "json", "bash", "sh", "console"}


def code_in(reply: str) -> str:
    return tagged_code_in(reply)[1]


def tagged_code_in(reply: str) -> tuple[str, str]:
    """The last fenced block of code, closed or not, after its tag; with no fence, the whole reply."""
    blocks = [(tag.lower(), body) for tag, body in _FENCED.findall(reply) if body.strip()]
    tagged = [block for block in blocks if block[0] and block[0] not in _OUTPUT_FENCES]
    if found := tagged or [block for block in blocks if not block[0]]:
        return found[-1][0], found[-1][1].strip("\n").rstrip()
    inline = _INLINE.match(reply)
    return "", (inline[1] if inline else reply).strip()


def declares_lacking(reply: str) -> bool:
    """Whether the model said that the table can't answer. A string or comment beside code doesn't say so."""
    code = _COMMENT.sub("", reply)
    return _LACKING.search(code) is not None if code.strip() else NOT_IN_TABLE in reply
