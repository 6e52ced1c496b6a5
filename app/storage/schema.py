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
    LargeBinary,
    MetaData,
    SmallInteger,
    Table,
    Text,
    false,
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
    # Null until it has been taken, in a store of an earlier release.
    Column("gist", Text),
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
    # The version of the code that made its summary and its rows in the next three tables.
    Column("indexed_by", Text, index=True),
    Index(None, "tenant", "id"),
)

# A digest of each key of a table's metadata with its value.
metadata_pairs = Table(
    "metadata_pairs",
    metadata,
    Column("pair", Text, primary_key=True),
    Column("table_id", Text, ForeignKey("tables.id", ondelete="CASCADE"), primary_key=True, index=True),
    sqlite_with_rowid=False,
)

index_entries = Table(
    "index_entries",
    metadata,
    Column("number", BigInteger().with_variant(Integer, "sqlite"), primary_key=True),
    Column("table_id", Text, ForeignKey("tables.id", ondelete="CASCADE"), nullable=False),
    Column("tenant", Text, nullable=False, index=True),
    Column("reading_id", Text, nullable=False),
    Column("terms", Integer, nullable=False),
    Column("title_terms", Integer, nullable=False),
    Column("marks", LargeBinary, nullable=False),
    # Equal for a tenant's tables that have the same columns.
    Column("layout", Text, index=True),
    Index(None, "table_id", unique=True),
)

# A space is a digest of the tenant and the model.
vectors = Table(
    "vectors",
    metadata,
    Column("number", BigInteger().with_variant(Integer, "sqlite"), primary_key=True),
    Column("entry", BigInteger, ForeignKey("index_entries.number", ondelete="CASCADE"), nullable=False),
    Column("space", Text, nullable=False),
    Column("vector", LargeBinary, nullable=False),
    Index(None, "space", "number"),
    Index(None, "entry", "space", unique=True),
    sqlite_autoincrement=True,
)

# A term is a digest of the tenant and a word. The weight is in the key so that a search reads nothing else.
postings = Table(
    "postings",
    metadata,
    Column("term", BigInteger, primary_key=True),
    Column(
        "entry",
        BigInteger,
        ForeignKey("index_entries.number", ondelete="CASCADE"),
        primary_key=True,
        index=True,
    ),
    Column("weight", SmallInteger, primary_key=True),
    sqlite_with_rowid=False,
)

stacks = Table(
    "stacks",
    metadata,
    Column("id", Text, primary_key=True),
    Column("table_id", Text, ForeignKey("tables.id", ondelete="CASCADE"), primary_key=True, index=True),
    Column("position", Integer, nullable=False),
    Column("size", Integer, nullable=False),
)

collections = Table(
    "collections",
    metadata,
    Column("id", Text, primary_key=True),
    Column("tenant", Text, nullable=False),
    Column("record", Text, nullable=False),
    Index(None, "tenant", "id"),
)

members = Table(
    "members",
    metadata,
    Column("collection_id", Text, ForeignKey("collections.id", ondelete="CASCADE"), primary_key=True),
    Column("table_id", Text, ForeignKey("tables.id", ondelete="CASCADE"), primary_key=True, index=True),
)

approved = Table(
    "approved",
    metadata,
    Column("collection_id", Text, ForeignKey("collections.id", ondelete="CASCADE"), primary_key=True),
    Column("subject", Text, primary_key=True),
    Column("question", Text, nullable=False),
    Column("layouts", Text, nullable=False),
    Column("record", Text, nullable=False),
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
    # Set for one that quotes no table, and so would be deleted with none.
    Column("tableless_since", Double, index=True),
    # Set where a model chose its tables, and that choice may serve again.
    Column("choice_key", Text, index=True),
    # These four repeat what the record holds, to be searched by.
    Column("collection_id", Text, index=True),
    Column("subject", Text, index=True),
    Column("rests_on", Text),
    Column("verdict", Text),
    Column("judged_at", Double),
    Index(None, "tenant", "id"),
)

quotes = Table(
    "quotes",
    metadata,
    Column("answer_id", Text, ForeignKey("answers.id", ondelete="CASCADE"), primary_key=True),
    Column("table_id", Text, ForeignKey("tables.id"), primary_key=True, index=True),
    # The answer neither read nor quotes the table, and so outlasts it.
    Column("only_listed", Boolean, nullable=False, server_default=false()),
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

# For each key with a rate limit, when its allowance will be whole again, in microseconds since 1970.
allowances = Table(
    "allowances",
    metadata,
    Column("caller", Text, primary_key=True),
    Column("whole_at", BigInteger, nullable=False),
)
