"""When an earlier answer serves again, and what it then looks like."""

import asyncio
import re
from dataclasses import asdict

from app.fingerprints import code_digest, digest, folder_stamp
from app.ids import new_id
from app.intake import Taken
from app.posing import Posed
from app.presentation import reference_to
from app.role_models import RoleModels
from app.schemas.answers import Answer, QuestionFields, Step, Usage
from app.settings import ROLES, OperatingSettings, Settings
from app.stacks import stored_tables
from graphs.known_table import KnownTable
from llms.budget import Budget

# The question's own record holds the turns that `follows` stands for.
_NOT_IN_THE_KEY = {"store", "cache", "follows"}


class CacheKeys:
    """Every setting and option counts unless it is left out by name, so that a new one is safe by default."""

    def __init__(self, settings: Settings, models: RoleModels) -> None:
        self._models = models
        # Keys are dumped as asterisks, so a new key leaves the cache as it was.
        chosen = settings.model_dump(mode="json", exclude=set(OperatingSettings.model_fields))
        self._adapter = settings.validator_adapter
        code = code_digest("app", "graphs", "llms", "sandbox", "tabular")
        self._service = digest(chosen, code)

    async def of_the_service(self) -> str:
        """Its settings, its code and its models."""
        models = await asyncio.gather(*map(self._models.name, ROLES)), self._models.weights
        # The folder may be written, or written again, while the service runs.
        adapter = await asyncio.to_thread(folder_stamp, self._adapter) if self._adapter else None
        return digest(self._service, models, adapter)

    async def key(self, posed: Posed, taken: list[Taken]) -> str:
        """The tenant is not in it: each looks only among its own answers.

        The search for tables is made anew each time, and the key holds what it found.
        """
        question, fields, choice = posed.question, posed.fields, posed.choice
        options = {
            name: getattr(fields, name) for name in QuestionFields.model_fields.keys() - _NOT_IN_THE_KEY
        }
        known = [item.known for item in taken]
        fields_given = [(t.name, t.caption, t.partial, t.metadata) for t in (*known, *stored_tables(known))]
        tables = [item.content_key for item in taken], fields_given
        asked = asdict(question), options, [answer.id for answer in posed.marked_wrong]
        return digest(await self.of_the_service(), asked, tables, choice and choice.basis)


def repeated(earlier: Answer, tables: list[KnownTable], seconds: float, spent: Budget) -> Answer:
    """Cites this request's tables, which have the earlier one's names. `spent` went on finding them."""
    by_name = {table.name: table for table in (*stored_tables(tables), *tables)}
    ids = {name: table.id for name, table in by_name.items()}
    step = Step(node="cache", summary="The same question was answered before.", seconds=round(seconds, 3))
    changes = {
        "id": new_id("ans"),
        "cached": True,
        "feedback": None,
        "evidence": [item.model_copy(update={"table": ids[item.table_name]}) for item in earlier.evidence],
        "tables": [reference_to(by_name[item.name], used=item.used) for item in earlier.tables],
        "steps": [*earlier.steps, step],
        "usage": Usage.of(spent, earlier.usage.model).model_copy(update={"seconds": step.seconds}),
    }
    return earlier.model_copy(update=changes)


def reads_the_clock(code: str) -> bool:
    """Errs towards yes, which costs only a cache miss."""
    names = r"(?:utc)?now|today|(?:get_)?current_\w*(?:date|time)\w*|localtime\w*|time\.time"
    return re.search(rf"\b(?:{names})\b|\bage\(", code, re.IGNORECASE) is not None
