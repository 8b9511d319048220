"""Runs are searched by their words, are grouped, and outlive the runs that they build on."""

import sqlalchemy as sa
from alembic import op

from citewell.store.search import searched

revision = "0004"
down_revision = "0003"


def _run_id() -> sa.Column[str]:
    of_run = sa.ForeignKey("runs.id", ondelete="CASCADE")
    return sa.Column("run_id", sa.String(32), of_run, primary_key=True)


def upgrade() -> None:
    op.add_column("runs", sa.Column("extends", sa.String(32)))
    op.add_column("runs", sa.Column("group_id", sa.String(32)))
    op.add_column(
        "runs", sa.Column("scheduled", sa.Boolean, nullable=False, server_default=sa.false())
    )
    texts = op.create_table(
        "search_texts",
        _run_id(),
        sa.Column("heading", sa.Text, nullable=False),
        sa.Column("words", sa.Text, nullable=False),
    )
    op.create_table(
        "baselines",
        _run_id(),
        sa.Column("began", sa.DateTime(timezone=True), nullable=False),
        sa.Column("report", sa.JSON),
        sa.Column("tabulated", sa.JSON),
    )
    op.create_table(
        "baseline_documents",
        _run_id(),
        sa.Column("url_hash", sa.String(64), primary_key=True),
        sa.Column("details", sa.JSON, nullable=False),
        sa.Column("text", sa.Text, nullable=False),
    )
    if op.get_bind().dialect.name == "postgresql":
        # The planner's samples of a column would outlive a run's deletion.
        for table, column in (
            ("search_texts", "heading"),
            ("search_texts", "words"),
            ("baseline_documents", "text"),
        ):
            op.execute(f"ALTER TABLE {table} ALTER COLUMN {column} SET STATISTICS 0")
        # Compressed, they would be unpacked again for each word of a search.
        op.execute("ALTER TABLE search_texts ALTER COLUMN words SET STORAGE EXTERNAL")
    _fill(op.get_bind(), texts)
    for name in ("extends", "group_id"):
        op.create_index(f"ix_runs_{name}", "runs", [name])
    listing = ["owner", "created_at", "id", "group_id", "scheduled", "changed"]
    op.create_index("ix_runs_listing", "runs", listing)


def _fill(connection: sa.Connection, texts: sa.Table) -> None:
    plain = ("id", "question", "owner", "created_at", "idempotency", "chain", "extends", "group_id")
    stored = [sa.column(name, sa.JSON) for name in ("options", "report")]
    runs = sa.table("runs", *map(sa.column, plain), sa.column("scheduled", sa.Boolean), *stored)
    watched = set(connection.scalars(sa.text("SELECT chain FROM watches")))
    listed = sa.select(*runs.c["id", "question", "owner", "idempotency", "chain", "options"])
    groups: dict[tuple[str, str], str] = {}
    for run in connection.execute(listed.order_by(runs.c.created_at)).all():
        own = runs.c.id == run.id
        report = connection.scalar(sa.select(runs.c.report).where(own)) or {}
        told = (report.get(name) or "" for name in ("title", "markdown", "previous"))
        connection.execute(texts.insert(), {"run_id": run.id, **searched(run.question, *told)})
        extends = run.options.get("extends")
        if earlier := run.options.get("refreshes") or extends:
            # A chain remembers its first run, even if the runs in between have been deleted.
            first = run.chain if run.chain not in (None, run.id) else earlier
            group = groups[run.owner, run.id] = groups.get((run.owner, first), first)
            # A watch gives each of its refreshes an idempotency key, and the web app gives none.
            scheduled = run.chain in watched and run.idempotency is not None
            linking = runs.update().where(own)
            connection.execute(linking.values(extends=extends, group_id=group, scheduled=scheduled))
