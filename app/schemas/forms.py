"""The multipart forms: flat fields, with objects as JSON text."""

from typing import Any

from fastapi import UploadFile
from pydantic import BaseModel, ConfigDict, Field
from pydantic_core import from_json

from app.problems import ServiceError, users_input
from app.schemas.answers import AnswerRequest, QuestionFields
from app.schemas.tables import MAX_TABLES, Caption, Name, TableFields
from tabular.description import Reading

_FORMATS = "CSV, Excel, ODS, Word, PDF, HTML, Markdown, JSON, Parquet, Arrow, Docling, or a zip of these."


def _as_in_json(name: str) -> Any:
    return Field(None, description=TableFields.model_fields[name].description)


class _TableForm(Reading):
    """Each field of `reading` can also be sent on its own, which takes precedence."""

    model_config = ConfigDict(extra="forbid")

    name: Name | None = _as_in_json("name")
    caption: Caption | None = _as_in_json("caption")
    metadata: str | None = Field(None, description="A JSON object. It is kept, and repeated in evidence.")
    reading: str | None = Field(None, description="A JSON object, such as an earlier Table's `reading`.")
    partial: bool | None = _as_in_json("partial")
    format: str | None = Field(None, max_length=20, description="By default, told from the content.")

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
    file: UploadFile = Field(description=_FORMATS)


class _Files(BaseModel):
    file: list[UploadFile] = Field(default_factory=list, max_length=MAX_TABLES, description=_FORMATS)


class UploadForm(_TableForm, _File):
    """A file, and how to read and keep its tables."""

    replace: str | None = Field(
        None, description="A JSON object. Tables whose metadata has these values give way to the new ones."
    )


class AskForm(_TableForm, QuestionFields, _Files):
    """A question, and the files that it is about."""

    search_metadata: str | None = Field(
        None,
        description="A JSON object. With `search`, look only among the tables that have these values.",
        examples=['{"document": "q1-report"}'],
    )

    def question_fields(self) -> AnswerRequest:
        for name in () if self.file else _TableForm.model_fields:
            if getattr(self, name) is not None:
                advice = " To narrow a search, send `search_metadata`." if name == "metadata" else ""
                raise ServiceError("invalid_request", f"{name}: is about a file, and none was sent.{advice}")
        wanted = json_object("search_metadata", self.search_metadata) or None
        with users_input():
            return AnswerRequest(
                **self.model_dump(include=set(QuestionFields.model_fields)), search_metadata=wanted
            )


def json_object(field: str, text: str | None) -> dict[str, Any]:
    try:
        parsed = from_json(text or "{}")
    except ValueError as error:
        raise ServiceError("invalid_request", f"{field}: is not JSON ({error})") from None
    if not isinstance(parsed, dict):
        raise ServiceError("invalid_request", f"{field}: must be a JSON object")
    return parsed
