"""The service's models without the service, for baselines and the judge."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

import langsmith

from app.role_models import RoleModels
from app.settings import StartError, load_settings
from evals.errors import EvalError
from llms.errors import ModelUnavailable


@asynccontextmanager
async def local_models(reply_cache: Path | None) -> AsyncIterator[RoleModels]:
    try:
        settings = load_settings()
        cache = reply_cache or settings.llm_reply_cache
        models = RoleModels(settings.model_copy(update={"llm_reply_cache": cache}))
    except StartError as error:
        raise EvalError(str(error)) from None
    langsmith.configure(enabled=False)
    try:
        await models.start()
        await models.wait_for_loading(None)
        yield models
    except ModelUnavailable as error:
        raise EvalError(f"The model can't be used: {error.whole}") from None
    finally:
        await models.close()
