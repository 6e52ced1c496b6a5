"""How files are read, from the operator's settings and the command line."""

from dataclasses import replace

from app.problems import users_input
from app.settings import Settings
from tabular.description import Reading
from tabular.limits import ReadLimits


def read_limits(settings: Settings) -> ReadLimits:
    limits = ReadLimits(file_bytes=settings.max_file_mib * 2**20, run_memory_mib=settings.run_memory_mib)
    return replace(
        limits,
        seconds=settings.read_seconds or limits.seconds,
        memory_mib=settings.read_memory_mib or limits.memory_mib,
    )


def reading_from(json_text: str, sheet: str | None) -> Reading:
    with users_input():
        reading = Reading.model_validate_json(json_text or "{}")
    return reading.model_copy(update={"sheet": sheet}) if sheet else reading
