"""Collections, their approved programs, stacks of tables, and vectors. The backfill adds the layouts."""

from alembic import op
from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    ForeignKeyConstraint,
    Integer,
    LargeBinary,
    Text,
    false,
)
from sqlalchemy import PrimaryKeyConstraint as PrimaryKey

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.add_column("answers", Column("collection_id", Text))
    op.add_column("answers", Column("choice_key", Text))
    op.add_column("quotes", Column("only_listed", Boolean, nullable=False, server_default=false()))
    op.add_column("index_entries", Column("layout", Text))
    op.create_table(
        "collections",
        *_texts("id", "tenant", "record"),
        PrimaryKey("id", name="collections_pk"),
    )
    op.create_table(
        "members",
        *_texts("collection_id", "table_id"),
        PrimaryKey("collection_id", "table_id", name="members_pk"),
        _goes_with("members", "collection_id", "collections.id"),
        _goes_with("members", "table_id", "tables.id"),
    )
    op.create_table(
        "approved",
        *_texts("collection_id", "subject", "question", "layouts", "record"),
        PrimaryKey("collection_id", "subject", name="approved_pk"),
        _goes_with("approved", "collection_id", "collections.id"),
    )
    op.create_table(
        "stacks",
        *_texts("id", "table_id"),
        *(Column(name, Integer, nullable=False) for name in ("position", "size")),
        PrimaryKey("id", "table_id", name="stacks_pk"),
        _goes_with("stacks", "table_id", "tables.id"),
    )
    op.create_table(
        "vectors",
        Column("number", BigInteger().with_variant(Integer, "sqlite"), nullable=False),
        Column("entry", BigInteger, nullable=False),
        *_texts("space"),
        Column("vector", LargeBinary, nullable=False),
        PrimaryKey("number", name="vectors_pk"),
        _goes_with("vectors", "entry", "index_entries.number"),
        sqlite_autoincrement=True,
    )
    for table, *columns in (
        ("answers", "collection_id"),
        ("answers", "choice_key"),
        ("index_entries", "layout"),
        ("collections", "tenant", "id"),
        ("members", "table_id"),
        ("stacks", "table_id"),
        ("vectors", "space", "number"),
    ):
        op.create_index(f"{table}_by_{'_'.join(columns)}", table, columns)
    op.create_index("vectors_by_entry_space", "vectors", ["entry", "space"], unique=True)


def _texts(*names: str) -> list[Column[str]]:
    return [Column(name, Text, nullable=False) for name in names]


def _goes_with(table: str, column: str, target: str) -> ForeignKeyConstraint:
    return ForeignKeyConstraint([column], [target], name=f"{table}_{column}_fk", ondelete="CASCADE")
