"""Large contents, stored once under their hash, and in parts so that none is in memory whole."""

import hashlib
from collections.abc import Iterable
from functools import partial
from io import BufferedIOBase
from typing import BinaryIO, cast

import sqlalchemy as sa

from citewell.store.tables import parts, uploads

PART_BYTES = 2**20


def digest_of(file: BinaryIO) -> str:
    file.seek(0)
    return hashlib.file_digest(cast(BufferedIOBase, file), "sha256").hexdigest()


def put(connection: sa.Connection, digest: str, file: BinaryIO) -> None:
    if connection.scalar(sa.select(parts.c.sha256).where(parts.c.sha256 == digest).limit(1)):
        return
    file.seek(0)
    for number, data in enumerate(iter(partial(file.read, PART_BYTES), b"")):
        connection.execute(parts.insert(), {"sha256": digest, "number": number, "data": data})


def joined(digest: sa.ColumnElement[str], upload: sa.ColumnElement[bool]) -> sa.Executable:
    """An upload's name beside each part, in one query so that a deletion cannot come between."""
    query = sa.select(uploads.c.name, parts.c.data)
    return query.outerjoin(parts, parts.c.sha256 == digest).where(upload).order_by(parts.c.number)


def drop_unused(connection: sa.Connection, digests: Iterable[str]) -> None:
    for digest in digests:
        used = sa.exists().where((uploads.c.sha256 == digest) | (uploads.c.reading == digest))
        connection.execute(parts.delete().where(parts.c.sha256 == digest, ~used))
