"""The database's tables as they are today. Each change needs a revision in migrations/versions.

Times are seconds since 1970, and records are JSON text, since both mean the same in either database.
"""

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    Double,
    ForeignKey,
    Index,
    Integer,
    MetaData,
    Table,
    Text,
)

# SQLite alters a table by copying it, which needs every constraint to have a name.
NAMING = {
    "pk": "%(table_name)s_pk",
    "fk": "%(table_name)s_%(column_0_name)s_fk",
    "ix": "%(table_name)s_by_%(column_0_N_name)s",
}
metadata = MetaData(naming_convention=NAMING)

processes = Table(
    "processes",
    metadata,
    Column("id", Text, primary_key=True),
    Column("beats", BigInteger, nullable=False),
    Column("failover_seconds", Double, nullable=False),
    Column("job_slots", Integer, nullable=False),
)

folders = Table(
    "folders",
    metadata,
    Column("id", Text, primary_key=True),
    Column("state", Text, nullable=False, index=True),
    Column("writer", Text, nullable=False),
    Column("record", Text, nullable=False),
)

# One table of one file, read one way. Identical uploads of a tenant share it.
readings = Table(
    "readings",
    metadata,
    Column("folder_id", Text, ForeignKey("folders.id"), primary_key=True),
    Column("original_id", Text, ForeignKey("folders.id"), nullable=False, index=True),
    Column("tenant", Text, nullable=False),
    Column("upload_key", Text, nullable=False),
    Column("position", Integer, nullable=False),
    Column("tables_in_file", Integer, nullable=False),
    Column("record", Text, nullable=False),
    Index(None, "tenant", "upload_key"),
)

tables = Table(
    "tables",
    metadata,
    Column("id", Text, primary_key=True),
    Column("tenant", Text, nullable=False),
    Column("folder_id", Text, ForeignKey("readings.folder_id"), nullable=False, index=True),
    Column("reread_from", Text, index=True),
    Column("expires_at", Double, index=True),
    Column("record", Text, nullable=False),
    Index(None, "tenant", "id"),
)

answers = Table(
    "answers",
    metadata,
    Column("id", Text, primary_key=True),
    Column("tenant", Text, nullable=False),
    Column("follows", Text, index=True),
    Column("cache_key", Text, index=True),
    Column("created_at", Double, nullable=False),
    Column("record", Text, nullable=False),
)

quotes = Table(
    "quotes",
    metadata,
    Column("answer_id", Text, ForeignKey("answers.id", ondelete="CASCADE"), primary_key=True),
    Column("table_id", Text, ForeignKey("tables.id"), primary_key=True, index=True),
)

jobs = Table(
    "jobs",
    metadata,
    Column("id", Text, primary_key=True),
    Column("tenant", Text, nullable=False),
    Column("status", Text, nullable=False, index=True),
    Column("total", Integer, nullable=False),
    Column("done", Integer, nullable=False),
    Column("idempotency_key", Text),
    Column("requests_digest", Text, nullable=False),
    Column("created_at", Double, nullable=False),
    Column("ended_at", Double, index=True),
    Index(None, "tenant", "idempotency_key", unique=True),
)

job_questions = Table(
    "job_questions",
    metadata,
    Column("job_id", Text, ForeignKey("jobs.id", ondelete="CASCADE"), primary_key=True),
    Column("position", Integer, primary_key=True, autoincrement=False),
    Column("settled", Boolean, nullable=False),
    Column("tries", Integer, nullable=False),
    Column("strikes", Integer, nullable=False),
    Column("not_before", Double, nullable=False),
    Column("answer_id", Text, ForeignKey("answers.id", ondelete="SET NULL"), index=True),
    Column("problem", Text),
    Column("request", Text),
    Index(None, "job_id", "settled", "position"),
)
