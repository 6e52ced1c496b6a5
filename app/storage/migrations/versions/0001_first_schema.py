"""The first schema. A released revision is never edited."""

from typing import Any

from alembic import op
from sqlalchemy import BigInteger, Boolean, Column, Double, ForeignKeyConstraint, Integer, Text
from sqlalchemy import PrimaryKeyConstraint as PrimaryKey

revision = "0001"
down_revision = None

_INDEXES = {
    "folders": ["state"],
    "readings": ["original_id", "tenant upload_key"],
    "tables": ["folder_id", "reread_from", "expires_at", "tenant id"],
    "answers": ["follows", "cache_key"],
    "quotes": ["table_id"],
    "jobs": ["status", "ended_at"],
    "job_questions": ["answer_id", "job_id settled position"],
}


def upgrade() -> None:
    _create(
        "processes", "id", {"id": Text, "beats": BigInteger, "failover_seconds": Double, "job_slots": Integer}
    )
    _create("folders", "id", {"id": Text, "state": Text, "writer": Text, "record": Text})
    _create(
        "readings",
        "folder_id",
        {
            "folder_id": Text,
            "original_id": Text,
            "tenant": Text,
            "upload_key": Text,
            "position": Integer,
            "tables_in_file": Integer,
            "record": Text,
        },
        references=[("folder_id", "folders.id", None), ("original_id", "folders.id", None)],
    )
    _create(
        "tables",
        "id",
        {
            "id": Text,
            "tenant": Text,
            "folder_id": Text,
            "reread_from": Text,
            "expires_at": Double,
            "record": Text,
        },
        optional="reread_from expires_at",
        references=[("folder_id", "readings.folder_id", None)],
    )
    _create(
        "answers",
        "id",
        {
            "id": Text,
            "tenant": Text,
            "follows": Text,
            "cache_key": Text,
            "created_at": Double,
            "record": Text,
        },
        optional="follows cache_key",
    )
    _create(
        "quotes",
        "answer_id table_id",
        {"answer_id": Text, "table_id": Text},
        references=[("answer_id", "answers.id", "CASCADE"), ("table_id", "tables.id", None)],
    )
    _create(
        "jobs",
        "id",
        {
            "id": Text,
            "tenant": Text,
            "status": Text,
            "total": Integer,
            "done": Integer,
            "idempotency_key": Text,
            "requests_digest": Text,
            "created_at": Double,
            "ended_at": Double,
        },
        optional="idempotency_key ended_at",
    )
    _create(
        "job_questions",
        "job_id position",
        {
            "job_id": Text,
            "position": Integer,
            "settled": Boolean,
            "tries": Integer,
            "strikes": Integer,
            "not_before": Double,
            "answer_id": Text,
            "problem": Text,
            "request": Text,
        },
        optional="answer_id problem request",
        references=[("job_id", "jobs.id", "CASCADE"), ("answer_id", "answers.id", "SET NULL")],
    )
    for table, indexes in _INDEXES.items():
        for columns in map(str.split, indexes):
            op.create_index(f"{table}_by_{'_'.join(columns)}", table, columns)
    op.create_index("jobs_by_tenant_idempotency_key", "jobs", ["tenant", "idempotency_key"], unique=True)


def _create(
    table: str,
    key: str,
    columns: dict[str, Any],
    optional: str = "",
    references: list[tuple[str, str, str | None]] | None = None,
) -> None:
    op.create_table(
        table,
        *(Column(name, kind, nullable=name in optional.split()) for name, kind in columns.items()),
        PrimaryKey(*key.split(), name=f"{table}_pk"),
        *(
            ForeignKeyConstraint([column], [target], name=f"{table}_{column}_fk", ondelete=on_delete)
            for column, target, on_delete in references or []
        ),
    )
