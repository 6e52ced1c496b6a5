"""The multipart forms: flat fields, with objects as JSON text."""

from typing import Any

from fastapi import UploadFile
from pydantic import BaseModel, ConfigDict, Field
from pydantic_core import from_json

from app.problems import ServiceError, users_input
from app.schemas.answers import QuestionFields
from app.schemas.tables import MAX_TABLES, Caption, Name, TableFields
from tabular.description import Reading


class _TableForm(Reading):
    """Each field of `reading` can also be sent on its own, which takes precedence."""

    model_config = ConfigDict(extra="forbid")

    name: Name | None = None
    caption: Caption | None = None
    metadata: str | None = Field(None, description="A JSON object.")
    reading: str | None = Field(None, description="A JSON object, such as an earlier Table's `reading`.")
    partial: bool | None = None
    format: str | None = Field(None, max_length=20)

    def table_fields(self) -> TableFields:
        overrides = self.model_dump(include=set(Reading.model_fields), exclude_none=True)
        with users_input():
            return TableFields.model_validate(
                {
                    **self.model_dump(include={"name", "caption", "partial"}),
                    "metadata": json_object("metadata", self.metadata),
                    "reading": json_object("reading", self.reading) | overrides,
                }
            )


class _File(BaseModel):
    file: UploadFile


class _Files(BaseModel):
    file: list[UploadFile] = Field(default_factory=list, max_length=MAX_TABLES)


class UploadForm(_TableForm, _File):
    pass


class AskForm(_TableForm, QuestionFields, _Files):
    pass


def json_object(field: str, text: str | None) -> dict[str, Any]:
    try:
        parsed = from_json(text or "{}")
    except ValueError as error:
        raise ServiceError("invalid_request", f"{field}: is not JSON ({error})") from None
    if not isinstance(parsed, dict):
        raise ServiceError("invalid_request", f"{field}: must be a JSON object")
    return parsed
