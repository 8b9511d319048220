"""Files that clients have sent, with the text that was read in them."""

import secrets
from datetime import UTC, datetime
from urllib.parse import quote

import sqlalchemy as sa

from citewell.domain.documents import UPLOAD, Document, Frozen
from citewell.domain.errors import NotFoundError, UsageError
from citewell.store.database import Database
from citewell.store.tables import uploads

MOST_PER_KEY = 2000
BYTES_PER_KEY = 5 * 10**9


class Upload(Frozen):
    id: str
    name: str
    size: int


class Uploads:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add(self, owner: str, name: str, data: bytes, document: Document) -> Upload:
        held = self.all(owner)
        if len(held) >= MOST_PER_KEY or sum(u.size for u in held) + len(data) > BYTES_PER_KEY:
            raise UsageError(
                f"A key may hold {MOST_PER_KEY:,} uploads and {BYTES_PER_KEY // 10**9} GB. "
                "Delete some."
            )
        upload = Upload(id=secrets.token_hex(8), name=name, size=len(data))
        placed = document.model_copy(update={"url": f"{UPLOAD}{upload.id}/{quote(name)}"})
        row = {"data": data, "document": placed.model_dump(mode="json"), **upload.model_dump()}
        self._database.change(
            uploads.insert().values(owner=owner, created_at=datetime.now(UTC), **row)
        )
        return upload

    def all(self, owner: str, since: datetime | None = None) -> list[Upload]:
        query = sa.select(uploads.c.id, uploads.c.name, uploads.c.size)
        query = query.where(uploads.c.created_at > since) if since else query
        query = query.where(uploads.c.owner == owner).order_by(uploads.c.created_at.desc())
        return [Upload.model_validate(r, from_attributes=True) for r in self._database.rows(query)]

    def document(self, owner: str, upload_id: str) -> Document:
        query = sa.select(uploads.c.document).where(_own(owner, upload_id))
        if (stored := self._database.value(query)) is None:
            raise _missing(upload_id)
        return Document.model_validate(stored)

    def file(self, upload_id: str) -> tuple[str, bytes]:
        query = sa.select(uploads.c.name, uploads.c.data).where(uploads.c.id == upload_id)
        for name, data in self._database.rows(query):
            return name, data
        raise _missing(upload_id)

    def delete(self, owner: str, upload_id: str) -> None:
        if not self._database.change(uploads.delete().where(_own(owner, upload_id))):
            raise _missing(upload_id)


def _own(owner: str, upload_id: str) -> sa.ColumnElement[bool]:
    return (uploads.c.owner == owner) & (uploads.c.id == upload_id)


def _missing(upload_id: str) -> NotFoundError:
    return NotFoundError(f"There is no upload {upload_id!r}.")
