"""A run keeps its earlier reports when it is edited."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.add_column("runs", sa.Column("revision", sa.Integer, nullable=False, server_default="1"))
    parent = sa.ForeignKey("runs.id", ondelete="CASCADE")
    op.create_table(
        "revisions",
        sa.Column("run_id", sa.String(32), parent, primary_key=True),
        sa.Column("number", sa.Integer, primary_key=True),
        sa.Column("report", sa.JSON, nullable=False),
    )
