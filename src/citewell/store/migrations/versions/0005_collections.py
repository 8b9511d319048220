"""Uploads share their bytes, which are kept in parts, and may be gathered in collections."""

import hashlib

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"

PART_BYTES = 2**20


def upgrade() -> None:
    parts = op.create_table(
        "parts",
        sa.Column("sha256", sa.String(64), primary_key=True),
        sa.Column("number", sa.Integer, primary_key=True),
        sa.Column("data", sa.LargeBinary, nullable=False),
    )
    for name in ("sha256", "reading"):
        op.add_column("uploads", sa.Column(name, sa.String(64), nullable=False, server_default=""))
        op.create_index(f"ix_uploads_{name}", "uploads", [name])
    _move_to(parts, op.get_bind())
    for name in ("data", "document"):
        op.drop_column("uploads", name)
    op.create_index("ix_documents_url_hash", "documents", ["url_hash"])
    op.create_table(
        "collections",
        sa.Column("id", sa.String(32), primary_key=True),
        sa.Column("owner", sa.String(32), nullable=False, index=True),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("revision", sa.BigInteger, nullable=False, server_default="0"),
    )
    op.create_table(
        "collection_files",
        sa.Column(
            "collection_id",
            sa.String(32),
            sa.ForeignKey("collections.id", ondelete="CASCADE"),
            primary_key=True,
        ),
        sa.Column("name", sa.Text, primary_key=True),
        sa.Column(
            "upload_id",
            sa.String(32),
            sa.ForeignKey("uploads.id", ondelete="CASCADE"),
            nullable=False,
            index=True,
        ),
        sa.Column("added_at", sa.DateTime(timezone=True), nullable=False),
    )


def _move_to(parts: sa.Table, connection: sa.Connection) -> None:
    """One upload at a time, for all of them may not fit in memory."""
    plain = ("id", "sha256", "reading", "document")
    uploads = sa.table("uploads", *map(sa.column, plain), sa.column("data", sa.LargeBinary))
    stored: set[str] = set()

    def keep(data: bytes) -> str:
        digest = hashlib.sha256(data).hexdigest()
        if digest not in stored:
            stored.add(digest)
            for number, start in enumerate(range(0, len(data), PART_BYTES)):
                part = data[start : start + PART_BYTES]
                connection.execute(
                    parts.insert(), {"sha256": digest, "number": number, "data": part}
                )
        return digest

    for upload_id in connection.scalars(sa.select(uploads.c.id)).all():
        own = uploads.c.id == upload_id
        content = sa.select(uploads.c.data, sa.cast(uploads.c.document, sa.Text)).where(own)
        data, document = connection.execute(content).one()
        moved = {"sha256": keep(data), "reading": keep(document.encode()), "data": b""}
        connection.execute(uploads.update().where(own).values(moved))
