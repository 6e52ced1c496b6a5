"""Asks one real question, the way a request would, and says what it took."""

from app.doctor.findings import Finding
from app.problems import known_error
from app.schemas.answers import Answer, QuestionFields
from app.schemas.tables import TableInput
from app.service import Service
from app.settings import PREFIX, StartError
from llms.errors import ModelError
from llms.records import ModelInfo

TABLE = "item,shop,units\npens,North,31\ninks,South,45\npads,North,17\n"
QUESTION, RIGHT_VALUE = "What is the total of units in the North shop?", 48
_FIX = f"Use a stronger model, or a faster server. For one under 3B parameters, set {PREFIX}LLM_SMALL=true."


async def check_question(service: Service) -> Finding:
    """It starts the service, and closes it."""
    try:
        async with service.running():
            fields = QuestionFields(question=QUESTION, store=False)
            answer = await service.answer(None, fields, [TableInput(name="stock", content=TABLE)])
            info = await service.models.info("coder")
    except Exception as error:
        if not (isinstance(error, StartError) or known_error(error)):
            raise
        cause = error.whole if isinstance(error, ModelError) else str(error)
        return Finding("question", "failed", cause, "Mend that, and run the doctor again.")
    cost = _cost(answer, info)
    if answer.value == RIGHT_VALUE:
        return Finding("question", "ok", f"A small sum was answered rightly ({answer.status}). {cost}")
    given = f"no answer ({answer.reason})" if answer.value is None else repr(answer.value)[:100]
    return Finding("question", "failed", f"A small sum got {given}, not {RIGHT_VALUE}. {cost}", _FIX)


def _cost(answer: Answer, info: ModelInfo) -> str:
    usage = answer.usage
    cost = (
        f"It took {usage.seconds:.1f} s and {usage.llm_calls} model call{'s' * (usage.llm_calls != 1)}, "
        f"with {usage.input_tokens:,} tokens read and {usage.output_tokens:,} written."
    )
    if speed := info.speed:
        cost += f" The model reads {speed.reading:,.0f} tokens a second, and writes {speed.writing:,.1f}."
    return f"{cost} It counts as slow, so it gets short prompts and few calls." if info.slow else cost
