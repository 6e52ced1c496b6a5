"""Verdicts on answers, and listing them."""

from alembic import op
from sqlalchemy import Column, Double, Text

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.add_column("answers", Column("subject", Text))
    op.add_column("answers", Column("rests_on", Text))
    op.add_column("answers", Column("verdict", Text))
    op.add_column("answers", Column("judged_at", Double))
    op.create_index("answers_by_subject", "answers", ["subject"])
    op.create_index("answers_by_tenant_id", "answers", ["tenant", "id"])
