"""Brings the database to this release's schema."""

from pathlib import Path

from sqlalchemy import Connection, inspect, text

from app.settings import StartError
from app.storage.database import Database

MIGRATIONS = Path(__file__).with_name("migrations")


def revisions(connection: Connection) -> tuple[str | None, str]:
    """The database's, which is None if it is new, and this release's. Raises StartError for a newer one."""
    # A revision's file starts with its id, which spares most starts the import of Alembic.
    known = sorted(path.name.partition("_")[0] for path in (MIGRATIONS / "versions").glob("[0-9]*.py"))
    versioned = inspect(connection).has_table("alembic_version")
    current = connection.scalar(text("SELECT version_num FROM alembic_version")) if versioned else None
    if current is not None and current not in known:
        raise StartError(
            f"The store has schema {current}, from a newer release; this one knows up to {known[-1]}. "
            "Upgrade Tablewright, or give it another TABLEWRIGHT_DATA_DIR or TABLEWRIGHT_DATABASE_URL."
        )
    return current, known[-1]


def migrate(database: Database) -> None:
    """One transaction, so a crash leaves the old schema, and processes that start together take turns."""
    with database.altering() as connection:
        current, newest = revisions(connection)
        if current == newest:
            return
        from alembic import command
        from alembic.config import Config

        config = Config(attributes={"connection": connection})
        config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
        command.upgrade(config, "head")
