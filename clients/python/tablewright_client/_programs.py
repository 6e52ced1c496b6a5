"""The operations that run a program, and call no model."""

import inspect
import warnings
from collections.abc import Sequence
from pathlib import Path
from traceback import walk_stack

from tablewright_client._calls import READING_SECONDS, Call, Settings, fetch, id_of
from tablewright_client._errors import Conflict, DriftWarning, InvalidRequest, NotFound, TablewrightError
from tablewright_client._models.answers import Answer, Program, Rerun, Run
from tablewright_client._plans import Plan, computed
from tablewright_client._questions import advising_upload, get_answer, json_with
from tablewright_client._sources import Source, Tables, sources_of
from tablewright_client._wording import printable, shortened, value_text

NOT_COMPARED = (
    "These tables were not compared with the answer's own, as {cause}. "
    "A new category or another unit would go unnoticed."
)


def run(
    settings: Settings, code: str, tables: Tables, *, language: str = "pandas", chart: bool | None = None
) -> Plan[Run]:
    """Run a program in `pandas` or `sql` on tables, in the service's sandbox. No model is called."""
    body = yield from computed(
        lambda: json_with({"language": language, "code": code, "chart": chart}, tables)
    )
    call = Call("POST", "v1/runs", json=body, seconds=READING_SECONDS, repeatable=True)
    with advising_upload():
        return (yield from fetch(settings, call, Run))


def rerun(
    settings: Settings, answer: Answer | str, tables: Tables = None, *, store: bool = True
) -> Plan[Rerun]:
    """Run an answer's program again: on its own tables, or on others such as next month's file.

    Gives a DriftWarning if they differ in a way that could make the value wrong, and a UserWarning for any
    other doubt. With `store=False` the service keeps nothing, and checks only the texts in the filters.
    """
    if isinstance(answer, str):
        answer = yield from get_answer(settings, answer)
    if (program := answer.program) is None:
        raise ValueError(f"This answer is {answer.status}, and has no program.")
    sources = None if tables is None else (yield from computed(lambda: sources_of(tables)))
    if sources == []:  # The service would read the old tables, and give the old value.
        raise ValueError("There are no tables. To run it on the answer's own, leave `tables` out.")
    compared = (yield from _compared(settings, answer, sources or [])) if store else "`store` is False"
    if isinstance(compared, Answer):
        again = yield from _of_answer(settings, program, compared)
    else:
        plain = yield from run(settings, program.code, sources or _own(answer), language=program.language)
        doubts = [NOT_COMPARED.format(cause=compared)] if sources else []
        again = Rerun(**dict(plain), doubts=[*plain.drift, *doubts])
    _warn_of_doubts(again)
    return again


def _compared(settings: Settings, answer: Answer, sources: Sequence[Source]) -> Plan[Answer | str]:
    """A new answer with the service's checks, or why there can be none."""
    try:
        # First, so that the tables of an answer that was never stored go to no route that keeps them.
        stored = yield from get_answer(settings, answer)
    except NotFound:
        return "the answer is not stored"
    if stored.program != answer.program:
        return "the program was edited"
    body = yield from computed(lambda: json_with({}, sources))
    call = Call(
        "POST", f"v1/answers/{id_of(answer)}/rerun", json=body, seconds=READING_SECONDS, repeatable=True
    )
    try:
        with advising_upload():
            return (yield from fetch(settings, call, Answer))
    except (NotFound, Conflict, InvalidRequest) as error:
        # A plain run may still work. If the fault is in the tables, it raises the same error.
        return f"the service said: {error.detail.rstrip('.')}"


def _of_answer(settings: Settings, program: Program, answer: Answer) -> Plan[Rerun]:
    doubts = [
        check.detail or f"The check {check.name} failed." for check in answer.checks if not check.passed
    ]
    result: Run = answer
    if answer.status == "unanswerable":
        # Only a plain run says which error it was, or gives a value that is empty.
        try:
            result = yield from run(settings, program.code, _own(answer), language=program.language)
        except TablewrightError as error:
            for message in answer.drift:
                error.add_note(printable(message))
            raise
    fields = {name: getattr(result, name) for name in Run.model_fields} | {"warnings": answer.warnings}
    return Rerun(**fields, answer=answer, doubts=doubts)


def _own(answer: Answer) -> list[Source]:
    return [Source(table, name=table.name) for table in answer.tables]


def _warn_of_doubts(again: Rerun) -> None:
    if not again.doubts:
        return
    # Python shows a text once for each line. With the value in it, each turn of a loop is heard.
    text = f"The value {shortened(value_text(again), 80)} may be wrong. {' '.join(again.doubts)}"
    files = (Path(frame.f_code.co_filename) for frame, _ in walk_stack(inspect.currentframe()))
    level = next((n for n, file in enumerate(files, 1) if file.parent != Path(__file__).parent), 1)
    warnings.warn(printable(text), DriftWarning if again.drift else UserWarning, stacklevel=level)
