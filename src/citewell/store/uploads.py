"""Files that clients have sent, with the text that was read in them."""

import io
import secrets
from datetime import UTC, datetime
from typing import Any, BinaryIO
from urllib.parse import quote

import sqlalchemy as sa

from citewell.domain.documents import UPLOAD, Document, Frozen, PackedDocument, sha256
from citewell.domain.errors import NotFoundError, UsageError
from citewell.store import parts
from citewell.store.database import Database, take_turn
from citewell.store.tables import collection_files, collections, uploads

MOST_PER_KEY = 2000
BYTES_PER_KEY = 5 * 10**9
# Uploads share their parts, across keys too, so one is added or deleted at a time.
TURN = "uploads"
_LISTED = (uploads.c.id, uploads.c.name, uploads.c.size, uploads.c.created_at)


class Upload(Frozen):
    id: str
    name: str
    size: int
    sent_at: datetime  # the last time, if it was sent more than once

    @property
    def url(self) -> str:
        return _url(self.id, self.name)


class Uploads:
    def __init__(self, database: Database) -> None:
        self._database = database

    def sent_again(self, owner: str, name: str, digest: str) -> Upload | None:
        """The upload with this name and content, if there is one. It becomes the newest."""
        return self._database.run(lambda connection: _renew(connection, owner, name, digest))

    def require_room(self, owner: str, size: int) -> None:
        self._database.run(lambda connection: _require_room(connection, owner, size))

    def add(
        self, owner: str, name: str, data: bytes | BinaryIO, document: Document | PackedDocument
    ) -> Upload:
        """A new upload, or the one that has the same name and content."""
        self._database.reserve.require()
        file = io.BytesIO(data) if isinstance(data, bytes) else data
        if isinstance(document, Document):
            document = PackedDocument(sha256(document.text), document.model_dump_json().encode())
        read = io.BytesIO(document.json)
        digest, reading = parts.digest_of(file), parts.digest_of(read)
        size = file.seek(0, io.SEEK_END)
        row = {"id": secrets.token_hex(8), "name": name, "size": size}
        row["text_sha256"] = document.text_sha256

        def work(connection: sa.Connection) -> Upload:
            take_turn(connection, TURN)
            if known := _renew(connection, owner, name, digest):
                return known
            _require_room(connection, owner, size)
            parts.put(connection, digest, file)
            parts.put(connection, reading, read)
            adding = uploads.insert().values(owner=owner, sha256=digest, reading=reading, **row)
            adding = adding.values(created_at=datetime.now(UTC))
            return _upload(connection.execute(adding.returning(*_LISTED)).one())

        return self._database.run(work)

    def all(self, owner: str) -> list[Upload]:
        """Newest first."""
        query = sa.select(*_LISTED).where(uploads.c.owner == owner)
        return [*map(_upload, self._database.rows(query.order_by(uploads.c.created_at.desc())))]

    def get(self, owner: str, upload_id: str) -> Upload:
        for row in self._database.rows(sa.select(*_LISTED).where(_own(owner, upload_id))):
            return _upload(row)
        raise _missing(upload_id)

    def document(self, owner: str | None, upload_id: str) -> Document:
        """With no `owner`, whoever's it is."""
        own = uploads.c.id == upload_id if owner is None else _own(owner, upload_id)
        name, stored = self._content(uploads.c.reading, own, upload_id)
        return Document.model_validate_json(stored).model_copy(
            update={"url": _url(upload_id, name)}
        )

    def file(self, upload_id: str) -> tuple[str, bytes]:
        return self._content(uploads.c.sha256, uploads.c.id == upload_id, upload_id)

    def delete(self, owner: str, upload_id: str) -> None:
        """It also leaves its collections."""

        def work(connection: sa.Connection) -> None:
            take_turn(connection, TURN)
            holding = sa.select(collection_files.c.collection_id)
            holding = holding.where(collection_files.c.upload_id == upload_id)
            revising = collections.update().where(collections.c.id.in_(holding))
            connection.execute(revising.values(revision=collections.c.revision + 1))
            deleting = uploads.delete().where(_own(owner, upload_id))
            gone = connection.execute(
                deleting.returning(uploads.c.sha256, uploads.c.reading)
            ).first()
            if gone is None:
                raise _missing(upload_id)
            parts.drop_unused(connection, gone)

        self._database.run(work)

    def _content(
        self, digest: sa.ColumnElement[str], own: sa.ColumnElement[bool], upload_id: str
    ) -> tuple[str, bytes]:
        if not (rows := self._database.rows(parts.joined(digest, own))):
            raise _missing(upload_id)
        return rows[0].name, b"".join(row.data or b"" for row in rows)


def id_in(url: str) -> str:
    """Of the upload at this URL."""
    return url.removeprefix(UPLOAD).partition("/")[0]


def _url(upload_id: str, name: str) -> str:
    return f"{UPLOAD}{upload_id}/{quote(name)}"


def _renew(connection: sa.Connection, owner: str, name: str, digest: str) -> Upload | None:
    same = (uploads.c.owner == owner, uploads.c.name == name, uploads.c.sha256 == digest)
    # Earlier releases stored a file each time, so there may be several.
    newest = sa.select(uploads.c.id).where(*same).order_by(uploads.c.created_at.desc()).limit(1)
    renewing = uploads.update().where(uploads.c.id == newest.correlate(None).scalar_subquery())
    renewing = renewing.values(created_at=datetime.now(UTC)).returning(*_LISTED)
    row = connection.execute(renewing).first()
    return _upload(row) if row else None


def _require_room(connection: sa.Connection, owner: str, size: int) -> None:
    held = connection.scalars(sa.select(uploads.c.size).where(uploads.c.owner == owner)).all()
    if len(held) >= MOST_PER_KEY or sum(held) + size > BYTES_PER_KEY:
        raise UsageError(
            f"A key may hold {MOST_PER_KEY:,} uploads and {BYTES_PER_KEY // 10**9} GB. Delete some."
        )


def _upload(row: Any) -> Upload:
    sent_at = row.created_at.replace(tzinfo=UTC)
    return Upload(id=row.id, name=row.name, size=row.size, sent_at=sent_at)


def _own(owner: str, upload_id: str) -> sa.ColumnElement[bool]:
    return (uploads.c.owner == owner) & (uploads.c.id == upload_id)


def _missing(upload_id: str) -> NotFoundError:
    return NotFoundError(f"There is no upload {upload_id!r}.")
