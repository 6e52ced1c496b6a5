import re

from llms.budget import Budget
from llms.records import Message, Request


async def ask(models, budget=None, prompt="How many rows?", role="coder", **options):
    request = Request([Message("user", prompt)], **{"max_tokens": 50, **options})
    return await models.complete(role, request, budget or Budget())


async def texts(models, budget=None, **options):
    return [reply.text for reply in await ask(models, budget, **options)]


def telling(pattern):
    """A check of what an error tells the operator."""
    return lambda error: bool(re.search(pattern, error.whole))
