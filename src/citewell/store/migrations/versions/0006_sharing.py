"""Runs can be shared, people can sign in, and a key's searches are counted."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    op.add_column("keys", sa.Column("searches", sa.BigInteger, nullable=False, server_default="0"))
    op.add_column("keys", sa.Column("person", sa.String(64)))
    op.create_index("ix_keys_person", "keys", ["person"], unique=True)
    op.create_table(
        "sessions",
        sa.Column("hash", sa.String(64), primary_key=True),
        sa.Column("key_id", sa.String(32), sa.ForeignKey("keys.id"), nullable=False, index=True),
        sa.Column("rule", sa.Text, nullable=False),
        sa.Column("until", sa.Double, nullable=False),
    )
    parent = sa.ForeignKey("runs.id", ondelete="CASCADE")
    op.create_table(
        "shares",
        sa.Column("id", sa.String(32), primary_key=True),
        sa.Column("run_id", sa.String(32), parent, nullable=False),
        sa.Column("reader", sa.String(32), sa.ForeignKey("keys.id"), index=True),
        sa.Column("hash", sa.String(64), unique=True),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("minute", sa.BigInteger, nullable=False, server_default="0"),
        sa.Column("requests", sa.BigInteger, nullable=False, server_default="0"),
        sa.UniqueConstraint("run_id", "reader"),
    )
