"""Alembic's entry point. The caller supplies the connection, and holds the transaction and the lock."""

from alembic import context

context.configure(connection=context.config.attributes["connection"], transactional_ddl=True)
context.run_migrations()
