"""Checks the data folder, the database and the files. Nothing is created, migrated or written."""

import os
import shutil
import sqlite3
from pathlib import Path

from sqlalchemy import Connection, NullPool, create_engine, exc, text

from app.data_folder import DataFolder
from app.doctor.findings import Finding
from app.problems import ServiceError
from app.settings import Settings, StartError
from app.storage.backend import files_for
from app.storage.database import Database
from app.storage.migrating import revisions

LOW_DISK_GIB = 1


def check_data_folder(settings: Settings) -> Finding:
    name, root = "data folder", DataFolder(settings.data_dir).root
    nearest = next(path for path in (root, *root.parents) if os.path.lexists(path))
    if not (nearest.is_dir() and os.access(nearest, os.W_OK | os.X_OK)):
        fix = "Give this account the folder, or set TABLEWRIGHT_DATA_DIR to another."
        return Finding(name, "failed", f"{nearest} is not a folder that can be written.", fix)
    free = shutil.disk_usage(nearest).free / 2**30
    detail = f"{root} {'has' if nearest == root else 'will be created, and has'} {free:.1f} GiB free."
    if free < LOW_DISK_GIB:
        return Finding(name, "warning", detail, "Make room, or set TABLEWRIGHT_DATA_DIR to a larger disk.")
    return Finding(name, "ok", detail)


def check_database(settings: Settings) -> Finding:
    root = DataFolder(settings.data_dir).root
    try:
        if settings.database_url:
            return _check_postgres(Database(settings.database_url.get_secret_value(), root))
        return _check_sqlite(root / "store.sqlite")
    except StartError as error:
        detail, _, fix = str(error).partition(". ")
        return Finding("database", "failed", f"{detail}.", fix)
    except (ServiceError, exc.SQLAlchemyError, OSError) as error:
        fix = (
            "Start PostgreSQL, create the database, and check each part of TABLEWRIGHT_DATABASE_URL."
            if settings.database_url
            else f"Let this account read and write {root / 'store.sqlite'}, or restore it from a backup."
        )
        return Finding("database", "failed", _cause(error), fix)


def _check_sqlite(path: Path) -> Finding:
    if not path.exists():
        return Finding("database", "ok", "SQLite. It will be created at the first start.")
    if not os.access(path, os.R_OK | os.W_OK):
        raise PermissionError(f"{path} can't be read and written.")
    # Even a reader would create SQLite's log files. Without them, no process has the database open.
    mode = "mode=ro" if path.with_name(f"{path.name}-wal").exists() else "immutable=1"
    engine = create_engine(
        "sqlite://", creator=lambda: sqlite3.connect(f"{path.as_uri()}?{mode}", uri=True), poolclass=NullPool
    )
    with engine.connect() as connection:
        return Finding("database", "ok", f"SQLite. {_schema(connection)}")


def _check_postgres(database: Database) -> Finding:
    facts = text(
        "SELECT current_setting('server_version'), current_setting('server_encoding'), pg_is_in_recovery(),"
        " has_schema_privilege(current_schema(), 'CREATE'),"
        " has_database_privilege(current_database(), 'CREATE') OR to_regnamespace('dbos') IS NOT NULL"
    )
    try:
        with database.reading() as connection:
            version, encoding, is_standby, creates_tables, has_queue = connection.execute(facts).one()
            current, newest = revisions(connection)
            schema = _schema(connection)
    finally:
        database.close()
    if encoding != "UTF8":
        fix = "Create the database with ENCODING 'UTF8'."
        return Finding("database", "failed", f"Its encoding is {encoding}.", fix)
    if is_standby:
        fix = "Point TABLEWRIGHT_DATABASE_URL at the primary."
        return Finding("database", "failed", "This server is a read-only standby.", fix)
    if not (has_queue and (creates_tables or current == newest)):
        fix = "Make the user the database's owner, or grant it CREATE on the database and on its schema."
        return Finding("database", "failed", "The user may not create tables and the schema dbos.", fix)
    return Finding("database", "ok", f"PostgreSQL {version}. {schema}")


def _schema(connection: Connection) -> str:
    current, newest = revisions(connection)
    if current == newest:
        return f"It has this release's schema, {newest}."
    return f"The next start will {f'migrate it from schema {current}' if current else 'create its tables'}."


def check_files(settings: Settings) -> Finding:
    name, url, data = "files", settings.storage_url, DataFolder(settings.data_dir)
    if url is None:
        folder = data.root / "files"
        if os.path.lexists(folder) and not (folder.is_dir() and os.access(folder, os.W_OK | os.X_OK)):
            return Finding(name, "failed", f"{folder} can't be written.", "Give this account the folder.")
        if settings.database_url:
            fix = "For several machines, set TABLEWRIGHT_STORAGE_URL."
            return Finding(
                name, "warning", "They are in the data folder, but the database is a server's.", fix
            )
        return Finding(name, "ok", "They are in the data folder.")
    try:
        if files_for(settings, data).exists():
            return Finding(name, "ok", f"{url} answers. Writing to it was not tried.")
    except ServiceError as error:
        fix = "Check TABLEWRIGHT_STORAGE_URL and TABLEWRIGHT_S3_*, and that the keys may list the bucket."
        return Finding(name, "failed", _cause(error), fix)
    if settings.s3_endpoint_url:
        return Finding(
            name, "ok", f"The server answers. The bucket of {url} will be created at the next start."
        )
    fix = "Create it, or correct TABLEWRIGHT_STORAGE_URL."
    return Finding(name, "failed", f"The bucket of {url} doesn't exist.", fix)


def _cause(error: Exception) -> str:
    return str(error.__cause__ or error).partition("\n")[0]
