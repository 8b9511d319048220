"""Runs are watched, and know the chain of refreshes that they belong to."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    for name in ("previous", "chain"):
        op.add_column("runs", sa.Column(name, sa.String(32)))
        op.create_index(f"ix_runs_{name}", "runs", [name])
    op.add_column("runs", sa.Column("changed", sa.Integer))
    op.create_table(
        "watches",
        sa.Column("id", sa.String(32), primary_key=True),
        sa.Column("chain", sa.String(32), nullable=False, unique=True),
        sa.Column("owner", sa.String(32), nullable=False, index=True),
        sa.Column("run", sa.String(32), nullable=False),
        sa.Column("every", sa.Integer, nullable=False),
        sa.Column("max_cost", sa.Double),
        sa.Column("max_tokens", sa.BigInteger, nullable=False),
        sa.Column("next_at", sa.Double, nullable=False, index=True),
        sa.Column("turn", sa.BigInteger, nullable=False, server_default="0"),
        sa.Column("pending", sa.String(32)),
        sa.Column("baseline", sa.String(32), nullable=False),
        sa.Column("seen_until", sa.DateTime(timezone=True), nullable=False),
        sa.Column("last_at", sa.Double),
        sa.Column("last_outcome", sa.String(16)),
        sa.Column("last_problem", sa.Text),
        sa.Column("failures", sa.BigInteger, nullable=False, server_default="0"),
        sa.Column("streaks", sa.JSON, nullable=False),
        sa.Column("announced", sa.JSON, nullable=False),
    )
    op.create_table(
        "messages",
        sa.Column("id", sa.String(40), primary_key=True),
        sa.Column("body", sa.Text, nullable=False),
        sa.Column("created_at", sa.Double, nullable=False),
        sa.Column("due_at", sa.Double, nullable=False),
        sa.Column("tries", sa.BigInteger, nullable=False, server_default="0"),
        sa.Column("blocking", sa.Boolean, nullable=False, server_default=sa.false()),
        sa.Column("refused_by", sa.String(64)),
        sa.Column("problem", sa.Text),
    )
    _link_refreshes(op.get_bind())


def _link_refreshes(connection: sa.Connection) -> None:
    plain = ("id", "owner", "status", "created_at", "previous", "chain", "changed")
    stored = [sa.column(name, sa.JSON) for name in ("options", "report")]
    runs = sa.table("runs", *map(sa.column, plain), *stored)
    listed = sa.select(runs.c.id, runs.c.owner, runs.c.status, runs.c.options)
    chains: dict[tuple[str, str], str] = {}
    for run_id, owner, status, options in connection.execute(
        listed.order_by(runs.c.created_at)
    ).all():
        previous = options.get("refreshes")
        chain = chains[owner, run_id] = chains.get((owner, previous), run_id)
        if not previous:
            continue
        own, changed = runs.c.id == run_id, None
        if status in ("done", "partial", "no_evidence"):
            report = connection.scalar(sa.select(runs.c.report).where(own)) or {}
            changed = sum(
                each["change"]
                not in ("confirmed", "unreachable", (each.get("before") or {}).get("cause"))
                for each in report.get("changes", [])
            )
        linking = runs.update().where(own).values(previous=previous, chain=chain, changed=changed)
        connection.execute(linking)
