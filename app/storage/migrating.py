"""Brings the database to this release's schema."""

from pathlib import Path

from sqlalchemy import inspect, text

from app.settings import StartError
from app.storage.database import Database

MIGRATIONS = Path(__file__).with_name("migrations")


def migrate(database: Database) -> None:
    """One transaction, so a crash leaves the old schema, and processes that start together take turns."""
    # A revision's file starts with its id, which spares most starts the import of Alembic.
    known = sorted(path.name.partition("_")[0] for path in (MIGRATIONS / "versions").glob("[0-9]*.py"))
    with database.altering() as connection:
        versioned = inspect(connection).has_table("alembic_version")
        current = connection.scalar(text("SELECT version_num FROM alembic_version")) if versioned else None
        if current == known[-1]:
            return
        if current is not None and current not in known:
            raise StartError(
                f"The store has schema {current}, from a newer release; this one knows up to {known[-1]}. "
                "Upgrade Tablewright, or give it another TABLEWRIGHT_DATA_DIR or TABLEWRIGHT_DATABASE_URL."
            )
        from alembic import command
        from alembic.config import Config

        config = Config(attributes={"connection": connection})
        config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
        command.upgrade(config, "head")
