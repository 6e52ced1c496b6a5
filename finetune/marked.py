"""Examples from the answers that one tenant's users marked right or wrong, read from the service's store."""

from collections.abc import Iterator
from typing import cast, get_args

from app.data_folder import DataFolder
from app.intake import Intake
from app.problems import ServiceError
from app.reading_options import read_limits
from app.schemas.answers import Verdict
from app.settings import Settings
from app.storage.backend import Backend, tenant_key
from app.storage.store import Store
from finetune.errors import FinetuneError
from finetune.examples import UNEXPLAINED, Example
from finetune.sources import WRITTEN_BY_A_MODEL, holds_a_finding, writer_of
from graphs.links import link_question
from graphs.question import Question
from graphs.validator.case import case_of
from sandbox.records import ValueType
from tabular.parser_process import Parser

PAGE = 100
SOURCE = "answers that users marked"


async def marked_examples(settings: Settings, tenant: str) -> list[Example]:
    if settings.schema_only:
        raise FinetuneError(
            "TABLEWRIGHT_SCHEMA_ONLY forbids showing cells to a model, and examples hold some."
        )
    data, examples = DataFolder(settings.data_dir), []
    data.open()
    try:
        async with Backend(settings, data).running() as backend:
            store = backend.store(tenant_key(tenant))
            intake = Intake(Parser(read_limits(settings)), data.scratch)
            for answer_id in _marked_programs(store):
                try:
                    examples.append(await _example(store, intake, answer_id))
                except ServiceError as error:
                    if error.code != "not_found":  # The service runs meanwhile, and users delete.
                        raise
    finally:
        data.close()
    if not examples:
        raise FinetuneError(
            f"The tenant {tenant!r} has no marked answer with a model's program. "
            "Give this command the TABLEWRIGHT_ settings of the service's store."
        )
    return examples


def _marked_programs(store: Store) -> Iterator[str]:
    for verdict in get_args(Verdict):
        page = store.answers.page(PAGE, None, None, verdict)
        while True:
            yield from (
                a.id for a in page.answers if a.program and a.type and a.strategy in WRITTEN_BY_A_MODEL
            )
            if not page.next:
                break
            page = store.answers.page(PAGE, page.next, None, verdict)


async def _example(store: Store, intake: Intake, answer_id: str) -> Example:
    record = store.answers.get(answer_id)
    answer = record.answer
    assert answer.program and answer.type and answer.feedback
    is_wrong = answer.feedback.verdict == "wrong"
    async with intake.tables(store, record.tables, keep_until=None) as taken:
        tables = [item.known for item in taken]
        asked = Question(answer.question, context=record.context, earlier=tuple(record.earlier))
        kind = cast(ValueType, answer.type)
        case = case_of(link_question(asked, tables), tables, answer.program.code, answer.value, kind)
    return Example(
        case=case,
        fault="logic" if is_wrong else None,
        # Not the user's comment, which the adapter could repeat to another tenant.
        reason=UNEXPLAINED if is_wrong else None,
        origin="model",
        writer=writer_of(answer.usage.model),
        fails_checks=holds_a_finding([check.name for check in answer.checks if not check.passed]),
        source=SOURCE,
        table=taken[0].content_key,
    )
