"""Tries each part that the service needs. One that fails doesn't keep the others from being tried."""

import asyncio
import tempfile
import time
from collections.abc import AsyncIterator, Callable
from contextlib import suppress
from pathlib import Path

from app.doctor.findings import Finding
from app.doctor.search_check import check_search
from app.doctor.store_checks import check_data_folder, check_database, check_files
from app.doctor.trial_question import check_question
from app.reading_options import read_limits
from app.role_models import RoleModels
from app.service import Service
from app.settings import PREFIX, Settings, StartError, load_settings, unknown_settings
from graphs.known_table import KnownTable, TableContents
from llms.budget import Budget
from llms.errors import ModelError
from llms.records import Message, Request, Role
from sandbox.errors import IsolationError, SandboxError
from sandbox.records import Language, Limits, TableFiles
from sandbox.runner import Sandbox
from tabular.errors import ReadError
from tabular.parser_process import Parser

CALL_SECONDS = 120
_TABLE = "item,units\npens,3\ninks,4\n"
_SUMS: dict[Language, str] = {"pandas": "df['units'].sum()", "sql": "SELECT SUM(units) FROM df"}


async def examine(tell: Callable[[Finding], None]) -> list[Finding]:
    """Each finding is told as it is made, since a model may take long to load."""
    findings = []
    async for finding in _findings():
        tell(finding)
        findings.append(finding)
    return findings


async def _findings() -> AsyncIterator[Finding]:
    for warning in unknown_settings():
        yield Finding("settings", "warning", warning)
    try:
        settings = load_settings()
    except StartError as error:
        yield Finding("settings", "failed", str(error), "Correct it. Nothing else can be checked until then.")
        return
    yield Finding("settings", "ok", "They are valid.")
    search = asyncio.create_task(check_search(settings))  # Its model loads while the others are checked.
    for check in (check_data_folder, check_database, check_files):
        yield await asyncio.to_thread(check, settings)
    with tempfile.TemporaryDirectory(prefix="tablewright-") as folder:
        finding, table = await _check_reader(settings, Path(folder))
        yield finding
        yield (sandbox := await _check_sandbox(settings, table))
        yield await search
        # A cached reply would say nothing of the server, and the store is not to be touched.
        apart = settings.model_copy(update={"llm_reply_cache": None, "data_dir": Path(folder) / "data"})
        async for finding in _check_models(apart, can_run=table is not None and sandbox.state != "failed"):
            yield finding


async def _check_reader(settings: Settings, folder: Path) -> tuple[Finding, TableFiles | None]:
    (folder / "sent").write_text(_TABLE)
    parser = Parser(read_limits(settings), max_parallel=1)
    try:
        [saved] = await parser.parse(folder / "sent", folder / "read", format="csv")
    except (ReadError, RuntimeError, OSError) as error:
        fix = f"Raise {PREFIX}READ_MEMORY_MIB and {PREFIX}READ_SECONDS if they are set, or else reinstall."
        return Finding("reader", "failed", f"A small file could not be read: {error}", fix), None
    finally:
        await parser.close()
    return Finding("reader", "ok", "A small file was read."), KnownTable("", "t", TableContents(saved)).files


async def _check_sandbox(settings: Settings, table: TableFiles | None) -> Finding:
    limits = Limits(seconds=settings.run_seconds, memory_mib=settings.run_memory_mib)
    sandbox = Sandbox(limits, allow_unisolated=settings.allow_unisolated_code)
    kernel = "Use Linux 5.13 or later, and let the container use Landlock and seccomp."
    resources = f"Raise {PREFIX}RUN_MEMORY_MIB and {PREFIX}RUN_SECONDS if they are set, or else reinstall."
    try:
        await sandbox.start()
        for language, code in _SUMS.items() if table else ():
            result = await sandbox.run(language, code, [table] if table else [])
            if result.value != 7:
                cause = result.failure.message if result.failure else f"It gave {result.value!r}, not 7."
                return Finding("sandbox", "failed", f"A sum in {language} failed. {cause}", resources)
    except SandboxError as error:
        return Finding(
            "sandbox", "failed", str(error), kernel if isinstance(error, IsolationError) else resources
        )
    finally:
        await sandbox.close()
    if not sandbox.isolation:
        return Finding("sandbox", "warning", "Code runs with NO ISOLATION.", kernel)
    return Finding("sandbox", "ok", f"Code runs under {' and '.join(sandbox.isolation)}.")


async def _check_models(settings: Settings, can_run: bool) -> AsyncIterator[Finding]:
    try:
        service = Service(settings)
    except StartError as error:
        fix = "Correct it; `tablewright-finetune export` writes a validator's folder. No model was tried."
        yield Finding("validator", "failed", str(error), fix)
        return
    models = service.models
    try:
        await models.start()
        with suppress(ModelError):  # The calls below say why.
            await models.wait_for_loading(None)
        yield (main := await _check_role(settings, models, "coder", "model"))
        if settings.endpoint("reasoner") != settings.endpoint("coder"):
            yield await _check_role(settings, models, "reasoner", "reasoner")
        if models.own_validator:
            yield await _check_role(settings, models, "validator", "validator")
        elif main.state != "failed":
            yield Finding(
                "validator", "ok", "It has no model of its own, so the main one is prompted to judge."
            )
        if can_run and main.state != "failed":
            yield await check_question(service)
    finally:
        await models.close()


async def _check_role(settings: Settings, models: RoleModels, role: Role, name: str) -> Finding:
    """By a real call, since a server can list its models and still fail every request."""
    tuned = role == "validator" and models.validator_is_tuned
    request = Request([Message("user", "Say OK.")], max_tokens=16, logprobs=tuned)
    try:
        info = await models.info(role)
        started = time.monotonic()
        [reply] = await models.complete(role, request, Budget(CALL_SECONDS))
    except ModelError as error:
        return Finding(name, "failed", error.whole, _model_fix(settings, role, tuned))
    seconds = time.monotonic() - started
    detail = f"{info.name} answered in {seconds:.1f} s. Its context holds {info.context_tokens:,} tokens."
    if tuned and not reply.first_token_probabilities:
        fix = "Serve it where `logprobs` are given, such as on vLLM or llama.cpp."
        return Finding(
            name, "warning", f"{detail} It gave no probabilities, so its threshold has no effect.", fix
        )
    return Finding(name, "ok", detail)


def _model_fix(settings: Settings, role: Role, tuned: bool) -> str:
    own = getattr(settings, f"{role}_base_url") or getattr(settings, f"{role}_model")
    if tuned and not own:
        return f"Check that {PREFIX}VALIDATOR_ADAPTER is a folder that `tablewright-finetune export` wrote."
    if settings.endpoint(role) is None:
        return (
            f"Check {PREFIX}LLM_MODEL, and that the model can be downloaded into {PREFIX}MODELS_DIR. "
            f"Or name a model server in {PREFIX}LLM_BASE_URL."
        )
    named = PREFIX + (role.upper() if own else "LLM")
    return f"Start the server, and check {named}_BASE_URL, {named}_MODEL and {named}_API_KEY."
