"""An upload finds the runs that hold its text, also once it has left their collection."""

import json

import sqlalchemy as sa
from alembic import op

from citewell.domain.documents import sha256

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    column = sa.Column("text_sha256", sa.String(64), nullable=False, server_default="")
    op.add_column("uploads", column)
    op.drop_index("ix_documents_url_hash")
    op.create_index("ix_documents_sha256", "documents", ["sha256"])
    connection = op.get_bind()
    uploads = sa.table("uploads", sa.column("reading"), sa.column("text_sha256"))
    parts = sa.table(
        "parts", *map(sa.column, ("sha256", "number")), sa.column("data", sa.LargeBinary)
    )
    for reading in connection.scalars(sa.select(uploads.c.reading).distinct()).all():
        stored = sa.select(parts.c.data).where(parts.c.sha256 == reading).order_by(parts.c.number)
        text = json.loads(b"".join(connection.scalars(stored)))["text"]
        own = uploads.update().where(uploads.c.reading == reading)
        connection.execute(own.values(text_sha256=sha256(text)))
