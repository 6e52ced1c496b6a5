"""The ids under which several tables are read as one. Only the list of them is stored."""

from collections.abc import Sequence

from sqlalchemy import delete, insert, select

from app.fingerprints import digest
from app.ids import STACK, checked_id, not_found
from app.storage.database import Database
from app.storage.schema import stacks, tables


class Stacks:
    def __init__(self, database: Database, tenant: str) -> None:
        self._database = database
        self._tenant = tenant

    def add(self, table_ids: Sequence[str]) -> str:
        """The same tables in the same order get the same id."""
        ids = list(dict.fromkeys(table_ids))
        stack_id = f"{STACK}_{digest(self._tenant, ids)[:28]}"
        with self._database.writing(self._tenant, alone=True) as connection:
            mine = select(tables.c.id).where(tables.c.tenant == self._tenant, tables.c.id.in_(ids))
            if missing := set(ids) - set(connection.scalars(mine)):
                raise not_found("table", min(missing))
            connection.execute(delete(stacks).where(stacks.c.id == stack_id))
            rows = [{"table_id": id, "position": position} for position, id in enumerate(ids)]
            connection.execute(insert(stacks).values(id=stack_id, size=len(ids)), rows)
        return stack_id

    def or_itself(self, table_id: str) -> list[str]:
        return self.members(table_id) if table_id.startswith(STACK) else [table_id]

    def members(self, stack_id: str) -> list[str]:
        """It is gone as soon as one of them is."""
        query = (
            select(stacks.c.table_id, stacks.c.size)
            .join(tables)
            .where(stacks.c.id == checked_id("table", stack_id), tables.c.tenant == self._tenant)
        )
        with self._database.reading() as connection:
            rows = connection.execute(query.order_by(stacks.c.position)).all()
        if not rows or len(rows) < rows[0].size:
            raise not_found("table", stack_id)
        return [row.table_id for row in rows]
