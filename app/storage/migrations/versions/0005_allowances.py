"""Rate limits that hold across processes."""

from alembic import op
from sqlalchemy import BigInteger, Column, PrimaryKeyConstraint, Text

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    op.create_table(
        "allowances",
        Column("caller", Text, nullable=False),
        Column("whole_at", BigInteger, nullable=False),
        PrimaryKeyConstraint("caller", name="allowances_pk"),
    )
