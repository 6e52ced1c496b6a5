"""How far the embedded model has come with its download, conversion and load."""

import asyncio
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from app.role_models import RoleModels
from app.schemas.progress import Progress
from llms.errors import ModelUnavailable

LOOK_SECONDS = 0.5
# As `llms.embedded.hub` words a state that has a share.
_MEASURED = re.compile(r"(?P<activity>.+): (?P<detail>(?P<percent>\d{1,3})%.*)")


def progress_in(state: str) -> Progress:
    words = state.removesuffix(".")
    words = words[:1].upper() + words[1:]
    if found := _MEASURED.fullmatch(words):
        share = int(found["percent"]) / 100
        return Progress(stage="model", activity=found["activity"], detail=found["detail"], share=share)
    return Progress(stage="model", activity=words)


async def loading(models: RoleModels) -> Progress | None:
    """None where waiting would change nothing: the model has loaded, has failed, or is on a server."""
    if models.embedded:
        try:
            with suppress(ModelUnavailable):
                async with asyncio.timeout(0):
                    await models.embedded.wait_until_loaded()
        except TimeoutError:
            return progress_in(models.embedded.state)
    return None


@contextmanager
def following_the_load(models: RoleModels, tell: Callable[[Progress], None]) -> Iterator[None]:
    """Tells how the load is going, for as long as the block waits for it."""

    async def follow() -> None:
        while True:
            if progress := await loading(models):
                tell(progress)
            elif models.own_validator and (state := await models.fault("validator")):
                tell(progress_in(state))
            await asyncio.sleep(LOOK_SECONDS)

    follower = asyncio.create_task(follow())
    try:
        yield
    finally:
        follower.cancel()
