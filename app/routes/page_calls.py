"""What only the page asks of the service. These routes change with it, and are no part of the API."""

import asyncio
import io
import json
import tempfile
from pathlib import Path
from typing import Literal, Self

from fastapi import APIRouter, Response
from pydantic import BaseModel, ConfigDict, Field, JsonValue, model_validator

from app.downloads.pieces import Piece
from app.downloads.preparing import FORMATS
from app.downloads.sheets import sheet_of
from app.intake import Upload
from app.routes.dependencies import TenantStore, TheService
from app.schemas.tables import TableFields, Tables
from app.storage.records import ORIGINAL

MAX_CELLS = 1_000_000

# Under /v1, so that they need a key and take their turn like any other call.
router = APIRouter(prefix="/v1/page")


class ShownTable(BaseModel):
    """A result that the service doesn't store: a run's, or one reading's of an ambiguous question."""

    model_config = ConfigDict(extra="forbid")

    format: Literal["xlsx", "csv"]
    columns: list[str] = Field(min_length=1)
    rows: list[list[JsonValue]]
    units: list[str | None]

    @model_validator(mode="after")
    def _is_a_table(self) -> Self:
        if any(len(row) != len(self.columns) for row in self.rows):
            raise ValueError("each row must have a value for each column")
        if len(self.rows) * len(self.columns) > MAX_CELLS:
            raise ValueError(f"the table must have at most {MAX_CELLS:,} cells")
        json.dumps(self.rows, allow_nan=False)  # Raises ValueError for a number that no sheet can hold.
        return self


@router.post("/files")
def write_file(table: ShownTable, service: TheService) -> Response:
    piece = Piece(None, "table", table.columns, table.rows, table.units, None, may_be_cut=False)
    format, file = FORMATS[table.format], io.BytesIO()
    format.write([sheet_of(piece, piece.names, lambda: [piece.rows])], file, service.data.scratch)
    return Response(file.getvalue(), media_type=format.media_type)


@router.post("/tables/{id}/readings", status_code=201)
async def read_again(id: str, fields: TableFields, service: TheService, store: TenantStore) -> Tables:
    """Uploads the table's stored file anew, since a browser no longer has it after a reload."""
    stored = await asyncio.to_thread(store.tables.get, id)
    with tempfile.TemporaryDirectory(dir=service.data.scratch) as scratch:
        folder = Path(scratch) / "sent"
        folder.mkdir()
        await asyncio.to_thread(store.tables.get_original, stored, folder)
        with (folder / ORIGINAL).open("rb") as file:
            return await service.upload(store, Upload(file, stored.table.source.file, fields), None)
