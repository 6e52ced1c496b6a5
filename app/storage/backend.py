"""Opens the database and the files that the settings name, and looks after them."""

import asyncio
import hashlib
import time
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from itertools import groupby

from sqlalchemy import delete, exc, exists, select

from app.data_folder import DataFolder
from app.problems import ServiceError, logger
from app.settings import Settings, StartError
from app.storage.answers import Answers
from app.storage.approved import Approved
from app.storage.backfill import Backfill
from app.storage.backlog import Backlog
from app.storage.collections import Collections
from app.storage.database import Database
from app.storage.files import Files, LocalFiles
from app.storage.first_format import move_in
from app.storage.folders import Folders
from app.storage.heartbeat import Heartbeat
from app.storage.jobs import Jobs
from app.storage.migrating import migrate
from app.storage.open_tables import OpenTables
from app.storage.schema import answers, index_entries, job_questions, jobs, quotes, tables
from app.storage.second_readings import link_second_readings
from app.storage.stacks import Stacks
from app.storage.store import Store
from app.storage.tables import Tables
from app.storage.vectors import HeldVectors, Vectors

EXPIRY_BATCH = 200


def tenant_key(name: str) -> str:
    """How a tenant is known in the store. Format 1 kept only this digest."""
    return hashlib.sha256(name.encode()).hexdigest()[:32]


class Backend:
    def __init__(self, settings: Settings, data: DataFolder) -> None:
        self._settings = settings
        self.data = data
        url = settings.database_url
        self.database = Database(url.get_secret_value() if url else None, data.root)
        self.files = files_for(settings, data)
        self.folders = Folders(self.database, self.files, data.process_id)
        self.backlog = Backlog(self.database)
        self.heartbeat = Heartbeat(
            self.database, data.process_id, settings.failover_seconds, settings.job_slots
        )
        self.open_tables = OpenTables(
            self.files, self.folders, data.scratch / "copies", settings.table_cache_mib * 2**20
        )
        self._held_vectors = HeldVectors()
        self._backfill = Backfill(self.database, self.folders, data.scratch, self.store)

    def store(self, key: str) -> Store:
        """Takes a `tenant_key`."""
        vectors = Vectors(self.database, self._held_vectors, key)
        return Store(
            key,
            Tables(self.database, self.folders, vectors, key),
            vectors,
            Stacks(self.database, key),
            Collections(self.database, key),
            Approved(self.database, key),
            Answers(self.database, key),
            Jobs(self.database, key),
            self.open_tables,
        )

    def stores_with_uploads(self) -> list[Store]:
        with self.database.reading() as connection:
            return list(map(self.store, connection.scalars(select(index_entries.c.tenant).distinct())))

    def open(self) -> None:
        """Raises StartError, which says what to mend."""
        with _starting("The file storage (TABLEWRIGHT_STORAGE_URL, or else the data folder) can't be used"):
            self.files.check()
        with _starting("The database (TABLEWRIGHT_DATABASE_URL, or else the data folder) can't be used"):
            self.database.even_when_full(lambda: migrate(self.database))
            self.heartbeat.start(self.data.dead_processes)
        try:
            with _starting("The earlier store can't be moved to the current format, and is unchanged"):
                move_in(self.data.root, self.data.scratch, self.store)
        except StartError:
            self.close()
            raise
        link_second_readings(self.database, self.data.scratch, self.store)
        self.database.keep_reserve()
        self._backfill.start()

    def close(self) -> None:
        self._backfill.stop()
        self.heartbeat.stop()
        self.database.close()

    @asynccontextmanager
    async def running(self) -> AsyncIterator["Backend"]:
        await asyncio.to_thread(self.open)
        upkeep = asyncio.create_task(self._keep_up())
        try:
            yield self
        finally:
            upkeep.cancel()
            await asyncio.to_thread(self.close)

    def probe(self) -> None:
        """Raises ServiceError unless the database and the files answer."""
        self.heartbeat.living()
        if not self.files.exists():
            raise ServiceError("storage_unavailable", "The bucket, or the folder of files, is gone.")

    def sweep(self) -> None:
        self._delete_expired_jobs()
        self._delete_expired_tables()
        self._delete_tableless_answers()
        self.folders.sweep()
        self.database.keep_reserve()

    async def _keep_up(self) -> None:
        while True:
            try:
                await self.open_tables.drop_deleted()
                await asyncio.to_thread(self.sweep)
            except ServiceError as error:
                logger.warning("Expired data could not be removed: %s", error.detail)
            except Exception:
                logger.exception("Expired data could not be removed")
            await asyncio.sleep(self.heartbeat.seconds)

    def _delete_expired_jobs(self) -> None:
        expired = jobs.c.ended_at < time.time() - self._settings.job_retention_hours * 3600
        with self.database.reading() as connection:
            found = connection.execute(
                select(jobs.c.id, jobs.c.tenant).where(expired).limit(EXPIRY_BATCH)
            ).all()
        for job in found:
            with self.database.writing(job.tenant, alone=True) as connection:
                connection.execute(delete(jobs).where(jobs.c.id == job.id))

    def _delete_tableless_answers(self) -> None:
        """Those for which a search found no table."""
        old = answers.c.tableless_since < time.time() - self._settings.inline_retention_hours * 3600
        in_a_job = exists().where(job_questions.c.answer_id == answers.c.id)
        with self.database.reading() as connection:
            found = connection.execute(
                select(answers.c.tenant, answers.c.id).where(old, ~in_a_job).limit(EXPIRY_BATCH)
            ).all()
        for tenant, rows in groupby(sorted(found), lambda row: row.tenant):
            with self.database.writing(tenant, alone=True) as connection:
                connection.execute(delete(answers).where(answers.c.id.in_([row.id for row in rows])))

    def _delete_expired_tables(self) -> None:
        """A job's results must last as long as the job, so the tables that they rest on do too."""
        needed = select(job_questions.c.answer_id.label("id")).cte("needed", recursive=True)
        needed = needed.union(select(answers.c.follows).where(answers.c.id == needed.c.id))
        quoted = select(quotes.c.table_id).where(quotes.c.answer_id.in_(select(needed.c.id)))
        in_a_job = tables.c.id.in_(quoted)
        query = select(tables.c.tenant, tables.c.id).where(tables.c.expires_at < time.time(), ~in_a_job)
        while True:
            with self.database.reading() as connection:
                found = sorted(connection.execute(query.limit(EXPIRY_BATCH)))
            for tenant, rows in groupby(found, lambda row: row.tenant):
                self.store(tenant).tables.delete_all([row.id for row in rows])
            if len(found) < EXPIRY_BATCH:
                return


def files_for(settings: Settings, data: DataFolder) -> Files:
    if settings.storage_url is None:
        return LocalFiles(data.root / "files")
    from app.storage.s3_files import S3Files

    return S3Files(settings)


@contextmanager
def _starting(failure: str) -> Iterator[None]:
    try:
        yield
    except (ServiceError, OSError, exc.DBAPIError) as error:
        cause = str(error.__cause__ or error).partition("\n")[0]
        raise StartError(f"{failure}: {cause}") from error
